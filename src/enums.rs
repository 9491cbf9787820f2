//! The `IntEnum` classes of `n4m._enums`, as arguments and as results.

use n4m_core::Code;
use pyo3::exceptions::{PyOverflowError, PyValueError};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyString, PyType};

use crate::convert::strict_int;
use crate::errors::{OrRaise, describe, wrong_type};

pub(crate) static CATEGORY_TYPE: EnumClass = EnumClass::new("CategoryType");
pub(crate) static CONSTRAINT_KIND: EnumClass = EnumClass::new("ConstraintKind");
pub(crate) static DIRECTION: EnumClass = EnumClass::new("Direction");
pub(crate) static EVAL_MODE: EnumClass = EnumClass::new("EvalMode");
pub(crate) static METRIC: EnumClass = EnumClass::new("Metric");
pub(crate) static PARAMETER_KIND: EnumClass = EnumClass::new("ParameterKind");
pub(crate) static PRUNER: EnumClass = EnumClass::new("Pruner");
pub(crate) static SAMPLER: EnumClass = EnumClass::new("Sampler");
pub(crate) static TRIAL_STATUS: EnumClass = EnumClass::new("TrialStatus");

const MODULE: &str = "n4m._enums";

struct Member {
    code: i32,
    name: String,
    object: Py<PyAny>,
}

/// A class of `n4m._enums`, whose members are looked up once.
pub(crate) struct EnumClass {
    name: &'static str,
    members: PyOnceLock<Vec<Member>>,
}

impl EnumClass {
    pub const fn new(name: &'static str) -> Self {
        Self { name, members: PyOnceLock::new() }
    }

    /// The member with this number.
    pub fn member<'py>(&self, py: Python<'py>, code: i32) -> PyResult<Bound<'py, PyAny>> {
        let member = self.members(py)?.iter().find(|member| member.code == code);
        let unknown = || PyValueError::new_err(format!("{code} is not a valid {}", self.name));
        Ok(member.ok_or_else(unknown)?.object.bind(py).clone())
    }

    /// Reads a member, its name in any letter case, or a plain integer. The core decides whether
    /// an integer is declared.
    pub fn parse<T: Code>(&self, value: &Bound<'_, PyAny>, argument: &str) -> PyResult<T> {
        T::from_code(self.code(value, argument)?).or_raise()
    }

    /// Like [`parse`](Self::parse), but gives the number as it is.
    pub fn code(&self, value: &Bound<'_, PyAny>, argument: &str) -> PyResult<i32> {
        static BASE: PyOnceLock<Py<PyType>> = PyOnceLock::new();
        let py = value.py();
        let members = self.members(py)?;
        let name = value.cast::<PyString>().ok().map(|name| name.to_string_lossy());
        let named =
            |member: &Member| name.as_ref().is_some_and(|n| n.eq_ignore_ascii_case(&member.name));
        if let Some(member) = members.iter().find(|member| member.object.is(value) || named(member))
        {
            return Ok(member.code);
        }
        let unknown = || {
            let names: Vec<_> = members.iter().map(|member| member.name.to_lowercase()).collect();
            let (names, value) = (names.join(", "), describe(value));
            PyValueError::new_err(format!("{argument} must be one of {names}; got {value}"))
        };
        match strict_int(value, argument) {
            _ if name.is_some() => Err(unknown()),
            Ok(code) if !value.is_instance(BASE.import(py, MODULE, "_Code")?)? => Ok(code),
            Err(error) if error.is_instance_of::<PyOverflowError>(py) => Err(unknown()),
            _ => {
                Err(wrong_type(argument, &format!("a member of {}, or its name", self.name), value))
            }
        }
    }

    fn members(&self, py: Python<'_>) -> PyResult<&[Member]> {
        let members = self.members.get_or_try_init(py, || {
            let read = |object: PyResult<Bound<'_, PyAny>>| {
                let object = object?;
                let (code, name) = (object.extract()?, object.getattr("name")?.extract()?);
                Ok(Member { code, name, object: object.unbind() })
            };
            py.import(MODULE)?.getattr(self.name)?.try_iter()?.map(read).collect::<PyResult<_>>()
        })?;
        Ok(members)
    }
}
