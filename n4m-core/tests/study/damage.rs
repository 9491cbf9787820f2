//! Checkpoints that are changed, and then given a valid checksum again.

use std::fs;

use n4m_core::study::TrialStatus;
use n4m_core::{Optimizer, Status};
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngSeed};

use crate::files;

fn fnv(bytes: &[u8]) -> [u8; 8] {
    let mix = |hash: u64, &byte| (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3);
    bytes.iter().fold(0xcbf2_9ce4_8422_2325, mix).to_le_bytes()
}

/// Writes `patch` at `offset`, and mends both fingerprints and the checksum.
fn patched(mut file: Vec<u8>, offset: usize, patch: &[u8]) -> Vec<u8> {
    let space_end = 48 + u64::from_le_bytes(*file[40..].first_chunk().unwrap()) as usize;
    let end = file.len() - 8;
    file[offset..][..patch.len()].copy_from_slice(patch);
    for (at, covered) in
        [(32, 48..space_end), (space_end, space_end + 16..space_end + 68), (end, 0..end)]
    {
        let hash = fnv(&file[covered]);
        file[at..][..8].copy_from_slice(&hash);
    }
    file
}

fn checkpoints() -> Vec<Vec<u8>> {
    let folders = ["parity/hpo/checkpoints", "tests/fixtures/reference/checkpoints"];
    folders
        .iter()
        .flat_map(|folder| files(folder, "n4mopt"))
        .map(|path| fs::read(path).unwrap())
        .collect()
}

fn patches() -> impl Strategy<Value = Vec<u8>> {
    let floats = vec![f64::NAN, f64::INFINITY, f64::MAX, -1.0, 0.0, 5e-324];
    prop_oneof![
        any::<u8>().prop_map(|byte| vec![byte]),
        (0u8..4).prop_map(|byte| vec![byte]),
        prop::sample::select(vec![0, 100_000, i32::MAX, -1])
            .prop_map(|word| word.to_le_bytes().to_vec()),
        prop::sample::select(floats).prop_map(|float| float.to_le_bytes().to_vec()),
    ]
}

#[test]
fn whatever_loads_can_go_on_and_be_saved_again() {
    let files = checkpoints();
    let config = Config {
        cases: 3000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    };
    proptest!(config, |(file: Index, place: Index, patch in patches())| {
        let file = file.get(&files);
        let offset = 32 + place.index(file.len() - 48);
        match Optimizer::load(&patched(file.clone(), offset, &patch)) {
            Ok(optimizer) => go_on(optimizer),
            Err(error) => {
                prop_assert!(matches!(error.status(), Status::CorruptBuffer | Status::VersionIncompatible));
            }
        }
    });
}

fn go_on(mut optimizer: Optimizer) {
    let running = optimizer.trials().filter(|trial| trial.status() == TrialStatus::Running);
    for id in running.map(|trial| trial.id()).collect::<Vec<_>>() {
        optimizer.tell(id, 1.0).unwrap();
    }
    for score in 0..2 {
        // A changed timeout or warm start may well refuse the ask.
        if let Ok(id) = optimizer.ask().map(|trial| trial.id()) {
            optimizer.tell(id, f64::from(score)).unwrap();
        }
    }
    let reloaded = Optimizer::load(&optimizer.save().unwrap()).unwrap();
    assert_eq!(reloaded.trials().len(), optimizer.trials().len());
}
