//! The extension module `n4m._native`. It converts; every rule lives in `n4m-core`.

mod calibration;

use pyo3::prelude::*;

#[pymodule]
fn _native(module: &Bound<'_, PyModule>) -> PyResult<()> {
    calibration::register(module)
}
