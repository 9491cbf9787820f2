//! What must hold for any input to a reader. The fuzz targets and the tests both run these checks.

pub mod checkpoint;
pub mod error_wire;
pub mod space_json;
mod studies;

/// A reader under test.
pub struct Target {
    /// The name of its fuzz target, which is also the extension of its files in `kept/`.
    pub name: &'static str,
    /// Panics if the input breaks a promise.
    pub check: fn(&[u8]),
    /// Inputs that the reader takes.
    pub seeds: fn() -> Vec<Vec<u8>>,
}

pub const TARGETS: [Target; 3] = [
    Target { name: "checkpoint", check: checkpoint::check, seeds: checkpoint::seeds },
    Target { name: "space_json", check: space_json::check, seeds: space_json::seeds },
    Target { name: "error_wire", check: error_wire::check, seeds: error_wire::seeds },
];
