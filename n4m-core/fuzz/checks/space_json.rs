//! The reader of search-space JSON.

use n4m_core::{Optimizer, SearchSpace, Status};

use super::studies;

pub fn check(input: &[u8]) {
    let space = match SearchSpace::from_json(&String::from_utf8_lossy(input)) {
        Ok(space) => space,
        Err(error) => {
            let status = error.status();
            return assert!(matches!(status, Status::InvalidArgument | Status::Unsupported));
        }
    };
    assert_eq!(SearchSpace::from_json(&space.to_json().unwrap()).unwrap(), space);
    assert_eq!(SearchSpace::from_bytes(&space.to_bytes().unwrap()).unwrap(), space);

    // Any change of the text also tries another sampler and pruner.
    let options = studies::options(input.iter().copied().map(usize::from).sum());
    match Optimizer::new(&space, options) {
        Ok(optimizer) => studies::go_on(optimizer),
        Err(error) => assert_eq!(error.status(), Status::Unsupported, "{error}"),
    }
}

pub fn seeds() -> Vec<Vec<u8>> {
    studies::spaces().iter().map(|space| space.to_json().unwrap().into_bytes()).collect()
}
