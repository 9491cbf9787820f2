//! The optimizer through the public API of the crate.

#[path = "../../fuzz/checks/mod.rs"]
mod checks;
mod damage;
mod lifecycle;
mod parity;
#[path = "../../../parity/hpo/tape.rs"]
mod tape;

use std::path::{Path, PathBuf};

/// The files of a folder of the repository that have this extension, in order.
fn files(folder: &str, extension: &str) -> Vec<PathBuf> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(folder);
    let mut paths: Vec<_> = folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|own| own == extension));
    paths.sort();
    paths
}
