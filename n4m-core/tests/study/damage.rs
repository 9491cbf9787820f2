//! The checks of the fuzz targets, on seeded changes to valid inputs.

use std::fs;

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngSeed};

use crate::checks::{TARGETS, checkpoint};
use crate::files;

fn patches() -> impl Strategy<Value = Vec<u8>> {
    let floats = vec![f64::NAN, f64::INFINITY, f64::MAX, -1.0, 0.0, 5e-324];
    prop_oneof![
        any::<u8>().prop_map(|byte| vec![byte]),
        (0u8..4).prop_map(|byte| vec![byte]),
        (b'0'..=b'9').prop_map(|digit| vec![digit]),
        prop::sample::select(vec![0, 100_000, i32::MAX, -1])
            .prop_map(|word| word.to_le_bytes().to_vec()),
        prop::sample::select(floats).prop_map(|float| float.to_le_bytes().to_vec()),
    ]
}

fn check_patched(check: fn(&[u8]), seeds: &[Vec<u8>]) {
    let config = Config {
        cases: 1500,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    };
    proptest!(config, |(seed: Index, place: Index, patch in patches())| {
        let mut input = seed.get(seeds).clone();
        let start = place.index(input.len() + 1);
        let end = input.len().min(start + patch.len());
        input.splice(start..end, patch);
        check(&input);
    });
}

#[test]
fn whatever_a_reader_takes_can_go_on_and_be_saved_again() {
    for target in TARGETS {
        println!("{}", target.name);
        check_patched(target.check, &(target.seeds)());
    }
}

#[test]
fn so_can_whatever_loads_from_the_files_of_other_releases() {
    let folders = ["parity/hpo/checkpoints", "tests/fixtures/reference/checkpoints"];
    let paths = folders.iter().flat_map(|folder| files(folder, "n4mopt"));
    let seeds: Vec<_> = paths.map(|path| checkpoint::payload(&fs::read(path).unwrap())).collect();
    check_patched(checkpoint::check, &seeds);
}

#[test]
fn so_can_whatever_loads_with_extreme_numbers_in_the_state_of_its_sampler() {
    for path in files("parity/hpo/checkpoints", "n4mopt") {
        let payload = checkpoint::payload(&fs::read(path).unwrap());
        for float in [f64::NAN, f64::NEG_INFINITY, f64::MAX, -18.0, -0.0, 5e-324, 1.0, 5.0] {
            // The state ends the payload.
            for patch in (1..=12).map(|count| float.to_le_bytes().repeat(count)) {
                checkpoint::check(&[&payload[..payload.len() - patch.len()], &patch].concat());
            }
        }
    }
}
