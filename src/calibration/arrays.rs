//! NumPy arrays as arguments. `n4m._arrays` brings whatever the user holds to these forms.

use n4m_core::calibration::Samples;
use numpy::{PyReadonlyArray1, PyReadonlyArray2};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;

/// A matrix that is read in place.
#[derive(FromPyObject)]
pub(super) enum Matrix<'py> {
    F64(PyReadonlyArray2<'py, f64>),
    F32(PyReadonlyArray2<'py, f32>),
}

impl Matrix<'_> {
    pub fn samples(&self) -> Samples<'_> {
        match self {
            Self::F64(array) => Samples::F64(array.as_array()),
            Self::F32(array) => Samples::F32(array.as_array()),
        }
    }
}

/// A one-dimensional list of integers that are not negative.
pub(super) fn indices(value: &Bound<'_, PyAny>, argument: &str) -> PyResult<Vec<usize>> {
    static AS_INDICES: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    let array =
        AS_INDICES.import(value.py(), "n4m._arrays", "as_indices")?.call1((value, argument))?;
    let array: PyReadonlyArray1<i64> = array.extract()?;
    let array = array.as_array();
    match array.iter().find(|&&index| usize::try_from(index).is_err()) {
        Some(index) => {
            Err(PyValueError::new_err(format!("{argument} must not be negative, got {index}")))
        }
        None => Ok(array.iter().map(|&index| index as usize).collect()),
    }
}

pub(super) fn to_int64(indices: impl IntoIterator<Item = usize>) -> Vec<i64> {
    indices.into_iter().map(|index| index as i64).collect()
}
