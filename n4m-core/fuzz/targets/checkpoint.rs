#![no_main]

use n4m_fuzz::checks::checkpoint::{check, seeds};

libfuzzer_sys::fuzz_target!(
    init: n4m_fuzz::seed_corpus(env!("CARGO_BIN_NAME"), seeds()),
    |input: &[u8]| check(input)
);
