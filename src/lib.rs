//! The extension module `n4m._native`. It converts; every rule lives in `n4m-core`.

use pyo3::prelude::*;

#[pymodule]
mod _native {}
