//! Bindings of cross-validated selection and fitting. The typed Python layer calls them.

mod arrays;
mod curve;
mod finetune;
mod fit;
mod plan;
mod running;

use n4m_core::calibration::Estimator;
use pyo3::exceptions::{PyOverflowError, PyValueError};
use pyo3::prelude::*;

use crate::convert::{real, strict_int};
use crate::enums::EnumClass;
use crate::errors::{describe, wrong_type};

static ALGORITHM: EnumClass = EnumClass::new("Algorithm");

pub(crate) fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<plan::ValidationPlan>()?;
    module.add_function(wrap_pyfunction!(finetune::finetune, module)?)?;
    module.add_function(wrap_pyfunction!(curve::curve, module)?)?;
    module.add_function(wrap_pyfunction!(fit::fit, module)?)?;
    module.add_function(wrap_pyfunction!(fit::apply_linear_map, module)?)
}

/// Reads `(algorithm, n_components, sparsity_lambda, scale)`, calling the count `count_name`.
fn estimator(settings: &Bound<'_, PyAny>, count_name: &str) -> PyResult<Estimator> {
    let [algorithm, count, sparsity_lambda, scale]: [Bound<'_, PyAny>; 4] = settings.extract()?;
    Ok(Estimator {
        algorithm: ALGORITHM.parse(&algorithm, "estimator")?,
        n_components: self::count(&count, count_name, 1)?,
        sparsity_lambda: real(&sparsity_lambda, "sparsity_lambda")?,
        scale: flag(&scale, "scale")?,
    })
}

/// A strict integer from `least` to 2^31 - 1.
fn count(value: &Bound<'_, PyAny>, argument: &str, least: i32) -> PyResult<usize> {
    match strict_int::<i32>(value, argument) {
        Ok(count) if count >= least => Ok(count as usize),
        Err(error) if !error.is_instance_of::<PyOverflowError>(value.py()) => Err(error),
        _ => Err(PyValueError::new_err(format!(
            "{argument} must lie in [{least}, {}], got {}",
            i32::MAX,
            describe(value)
        ))),
    }
}

fn flag(value: &Bound<'_, PyAny>, argument: &str) -> PyResult<bool> {
    value.extract().map_err(|_| wrong_type(argument, "True or False", value))
}
