//! The extension module `n4m._native`. It converts; every rule lives in `n4m-core`.

mod calibration;
mod context;
mod convert;
mod driver;
mod enums;
mod errors;
mod handle;
mod keywords;
mod optimizer;
mod records;
mod space;
mod table;
mod trial;

use std::env::consts::{ARCH, OS};

use pyo3::prelude::*;

#[pymodule]
fn _native(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("VERSION", n4m_core::VERSION)?;
    module.add("ABI_VERSION", n4m_core::ABI_VERSION)?;
    let profile = if cfg!(debug_assertions) { "debug" } else { "release" };
    module.add("BUILD", format!("{profile} build for {ARCH} {OS}"))?;
    module.add("STATUS_NAMES", errors::status_names())?;
    module.add_class::<context::Context>()?;
    module.add_class::<space::SearchSpace>()?;
    module.add_class::<optimizer::Optimizer>()?;
    module.add_class::<trial::Trial>()?;
    module.add_function(wrap_pyfunction!(table::trial_table, module)?)?;
    driver::register(module)?;
    calibration::register(module)
}
