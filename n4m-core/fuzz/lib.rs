//! What the fuzz targets share.

use std::fs;
use std::path::Path;

pub mod checks;

/// Adds inputs that today's code writes to the corpus, which libFuzzer reads afterwards.
pub fn seed_corpus(target: &str, seeds: Vec<Vec<u8>>) {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("corpus").join(target);
    fs::create_dir_all(&folder).unwrap();
    for (number, seed) in seeds.iter().enumerate() {
        fs::write(folder.join(format!("seed-{number}")), seed).unwrap();
    }
}
