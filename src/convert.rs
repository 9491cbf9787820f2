//! Scalars on their way between Python and Rust. Nothing wraps, is cut short or becomes a string.

use n4m_core::Value;
use pyo3::exceptions::{PyOverflowError, PyTypeError};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyBytes, PyFloat, PyInt, PyMemoryView, PyString};

use crate::errors::{describe, wrong_type};

/// A Python or NumPy integer. `TypeError` for anything else, `bool` and `float` included;
/// `OverflowError` if it does not fit.
#[inline]
pub(crate) fn strict_int<T: TryFrom<i64>>(value: &Bound<'_, PyAny>, argument: &str) -> PyResult<T> {
    if !value.is_exact_instance_of::<PyInt>() {
        check_int(value, argument)?;
    }
    value.extract::<i64>().ok().and_then(|wide| T::try_from(wide).ok()).ok_or_else(|| {
        let bits = 8 * size_of::<T>();
        let value = describe(value);
        PyOverflowError::new_err(format!("{argument} must fit a {bits}-bit integer, got {value}"))
    })
}

/// A strict integer of any size, modulo 2^64.
pub(crate) fn seed(value: &Bound<'_, PyAny>) -> PyResult<u64> {
    check_int(value, "seed")?.bitand(u64::MAX)?.extract()
}

fn check_int<'py>(value: &Bound<'py, PyAny>, argument: &str) -> PyResult<Bound<'py, PyAny>> {
    let is_bool = value.is_instance_of::<PyBool>() || numpy_kind(value) == Some('b');
    (!is_bool)
        .then(|| value.call_method0(intern!(value.py(), "__index__")).ok())
        .flatten()
        .ok_or_else(|| wrong_type(argument, "an integer", value))
}

/// Any real number: a Python or NumPy scalar, or an array without dimensions.
#[inline]
pub(crate) fn real(value: &Bound<'_, PyAny>, argument: &str) -> PyResult<f64> {
    if let Ok(float) = value.cast::<PyFloat>() {
        return Ok(float.value());
    }
    let refuse = || wrong_type(argument, "a real number", value);
    // NumPy would drop an imaginary part, and parse a string.
    if !value.is_instance_of::<PyInt>()
        && numpy_kind(value).is_some_and(|kind| !"fiub".contains(kind))
    {
        return Err(refuse());
    }
    value.extract().map_err(|error: PyErr| match error.is_instance_of::<PyTypeError>(value.py()) {
        true => refuse(),
        false => error,
    })
}

/// A string, integer, float or boolean, of Python or NumPy; `None` for anything else.
pub(crate) fn scalar<'a>(
    value: &'a Bound<'_, PyAny>,
    argument: &str,
) -> PyResult<Option<Value<'a>>> {
    if let Ok(text) = value.cast::<PyString>() {
        return Ok(Some(Value::Str(text.to_str()?)));
    }
    let kind = if value.is_instance_of::<PyBool>() {
        Some('b')
    } else if value.is_instance_of::<PyInt>() {
        Some('i')
    } else if value.is_instance_of::<PyFloat>() {
        Some('f')
    } else {
        let ndim = value.getattr(intern!(value.py(), "ndim")).and_then(|ndim| ndim.extract::<u8>());
        numpy_kind(value).filter(|_| ndim.is_ok_and(|ndim| ndim == 0))
    };
    Ok(match kind {
        Some('b') => Some(Value::Bool(value.is_truthy()?)),
        Some('i' | 'u') => Some(Value::Int(strict_int(value, argument)?)),
        Some('f') => Some(Value::Float(value.extract()?)),
        _ => None,
    })
}

fn numpy_kind(value: &Bound<'_, PyAny>) -> Option<char> {
    let py = value.py();
    value.getattr_opt(intern!(py, "dtype")).ok()??.getattr(intern!(py, "kind")).ok()?.extract().ok()
}

/// The content of a bytes-like object, which no other thread can change.
pub(crate) fn immutable_bytes<'py>(
    value: &Bound<'py, PyAny>,
    argument: &str,
) -> PyResult<Bound<'py, PyBytes>> {
    if let Ok(bytes) = value.cast::<PyBytes>() {
        return Ok(bytes.clone());
    }
    let view = PyMemoryView::from(value).map_err(|_| wrong_type(argument, "bytes-like", value))?;
    Ok(view.call_method0("tobytes")?.cast_into()?)
}

/// The Python object for a value. None of these is tracked by the garbage collector.
#[inline]
pub(crate) fn to_python<'py>(py: Python<'py>, value: Value<'_>) -> Bound<'py, PyAny> {
    match value {
        Value::Int(value) => PyInt::new(py, value).into_any(),
        Value::Float(value) => PyFloat::new(py, value).into_any(),
        Value::Str(value) => PyString::new(py, value).into_any(),
        Value::Bool(value) => PyBool::new(py, value).to_owned().into_any(),
    }
}

/// Defines a `from_py_with` function for an argument that has a default.
macro_rules! argument {
    ($function:ident: $type:ty = $convert:ident($name:literal)) => {
        fn $function(value: &Bound<'_, PyAny>) -> PyResult<$type> {
            $crate::convert::$convert(value, $name)
        }
    };
}
pub(crate) use argument;
