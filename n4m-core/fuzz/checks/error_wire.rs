//! The reader of `n4m.error.v1|CODE|0 or 1|message`.

use n4m_core::study::TrialStatus;
use n4m_core::{Code, Optimizer, Options, Outcome, Status};

use super::studies;

pub fn check(input: &[u8]) {
    let text = String::from_utf8_lossy(input);
    for status in TrialStatus::members() {
        match Outcome::from_wire(status, 1.0, &text) {
            Ok(outcome) => check_outcome(outcome, &text),
            Err(error) => assert_eq!(error.status(), Status::InvalidArgument),
        }
    }
}

fn check_outcome(outcome: Outcome, text: &str) {
    let (Outcome::Failed(error) | Outcome::Cancelled(error)) = &outcome else {
        return assert_eq!(text, "");
    };
    match text.starts_with("n4m.error.v") {
        true => assert_eq!(error.to_wire(), text),
        false => assert!(error.message() == text || text.is_empty()),
    }
    assert_eq!(Outcome::from_wire(outcome.status(), 1.0, &error.to_wire()).unwrap(), outcome);

    let mut optimizer = Optimizer::new(&studies::spaces()[0], Options::default()).unwrap();
    let id = optimizer.ask().unwrap().id();
    optimizer.tell_result(id, outcome.clone()).unwrap();
    let mut resumed = Optimizer::load(&optimizer.save().unwrap()).unwrap();
    assert_eq!(resumed.trial(id).unwrap().error(), Some(error));
    resumed.tell_result(id, outcome).unwrap();
    studies::go_on(resumed);
}

pub fn seeds() -> Vec<Vec<u8>> {
    let texts = ["", "no memory", "n4m.error.v1|FIT_2|1|rank 0 | naïve", "n4m.error.v1|AB|0|x"];
    texts.map(Vec::from).into()
}
