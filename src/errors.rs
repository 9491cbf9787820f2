//! The one place where refusals become Python exceptions.

use std::collections::BTreeMap;

use n4m_core::{Code, Error, Status};
use pyo3::exceptions::{PyRuntimeError, PyTypeError};
use pyo3::prelude::*;

pyo3::import_exception!(n4m._errors, N4MError);
pyo3::import_exception!(n4m._errors, PartialBatchError);

/// The name of every status, by its number.
pub(crate) fn status_names() -> BTreeMap<i32, &'static str> {
    Status::members().map(|status| (status.code(), status.name())).chain([(0, "OK")]).collect()
}

/// An `N4MError` with this status.
#[cold]
pub(crate) fn refusal(status: Status, message: impl Into<String>) -> PyErr {
    N4MError::new_err((status.code(), message.into()))
}

pub(crate) trait OrRaise<T> {
    /// Turns an error of the core into an `N4MError`.
    fn or_raise(self) -> PyResult<T>;
}

impl<T> OrRaise<T> for Result<T, Error> {
    #[inline]
    fn or_raise(self) -> PyResult<T> {
        self.map_err(|error| refusal(error.status(), error.message()))
    }
}

pub(crate) fn partial_batch(error: &Error, trials: Vec<Py<PyAny>>) -> PyErr {
    PartialBatchError::new_err((error.status().code(), trials, error.message().to_owned()))
}

/// The error for any use of a closed object.
#[cold]
pub(crate) fn closed(class: &str) -> PyErr {
    PyRuntimeError::new_err(format!("{class} is closed"))
}

/// A `TypeError` that says "`argument` must be `expected`", and what it was.
#[cold]
pub(crate) fn wrong_type(argument: &str, expected: &str, value: &Bound<'_, PyAny>) -> PyErr {
    PyTypeError::new_err(format!("{argument} must be {expected}, got {}", describe(value)))
}

/// The start of a value's `repr`, and its type.
pub(crate) fn describe(value: &Bound<'_, PyAny>) -> String {
    let class = value.get_type().name().map(|name| name.to_string()).unwrap_or_default();
    format!("{:.80} ({class})", format!("{value:?}"))
}
