use std::fs;
use std::path::Path;

use serde_json::Value as Json;

use crate::{files, tape};

fn read(path: &Path) -> Json {
    println!("{}", path.display());
    serde_json::from_slice(&fs::read(path).unwrap()).unwrap()
}

#[test]
fn golden_tapes_replay_straight_and_through_checkpoints() {
    let paths = files("parity/hpo/tapes", "json");
    assert_eq!(paths.len(), 14);
    for path in paths {
        let tape = read(&path);
        tape::replay(&tape, 0);
        tape::replay(&tape, 17);
    }
}

/// The other tapes have log axes or too many dimensions, and the Python tests allow for those.
#[test]
fn the_tapes_of_the_reference_that_need_no_tolerance_replay() {
    let tapes = files("tests/fixtures/reference/tapes", "json").into_iter().map(|path| read(&path));
    let exact = tapes.filter(|tape| {
        !tape["space"].to_string().contains("log_")
            && tape["columns"].as_array().unwrap().len() <= 52
    });
    let checkpoints: Vec<_> = exact.map(|tape| tape::replay(&tape, 5)).collect();
    assert!(checkpoints.len() >= 7);
}
