//! Replays the tape on standard input, and writes the study's checkpoint to standard output.

#[path = "../tape.rs"]
mod tape;
#[cfg(target_family = "wasm")]
mod wasm;

#[cfg(target_family = "wasm")]
use wasm::main;

#[cfg(not(target_family = "wasm"))]
fn main() -> std::io::Result<()> {
    use std::io::{Write, stdin, stdout};

    stdout().write_all(&tape::replay(&serde_json::from_reader(stdin().lock())?, 0))
}
