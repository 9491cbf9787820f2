//! The frozen dataclasses of `n4m._records`, built from a trace.

use n4m_core::Code;
use n4m_core::study::{Param, Report, Trace, TrialId};
use pyo3::exceptions::PyKeyError;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyDict, PyString, PyTuple, PyType};
use pyo3::{IntoPyObjectExt, ffi};

use crate::convert::to_python;
use crate::enums::{CATEGORY_TYPE, PARAMETER_KIND, TRIAL_STATUS};

pub(crate) static TRIAL_ERROR: RecordClass = RecordClass::new("n4m._records", "TrialError");
static INTERMEDIATE_VALUE: RecordClass = RecordClass::new("n4m._records", "IntermediateValue");
static TRIAL_PARAMETER: RecordClass = RecordClass::new("n4m._records", "TrialParameter");
static TRIAL_RECORD: RecordClass = RecordClass::new("n4m._records", "TrialRecord");

/// A dataclass that is filled in directly, because a frozen `__init__` is several times slower.
pub(crate) struct RecordClass {
    module: &'static str,
    name: &'static str,
    class_and_fields: PyOnceLock<(Py<PyType>, Vec<Py<PyString>>)>,
}

impl RecordClass {
    pub const fn new(module: &'static str, name: &'static str) -> Self {
        Self { module, name, class_and_fields: PyOnceLock::new() }
    }

    pub fn is_instance(&self, value: &Bound<'_, PyAny>) -> PyResult<bool> {
        value.is_instance(self.resolve(value.py())?.0.bind(value.py()))
    }

    /// Makes an instance from the value of each field, in order.
    pub fn build<'py>(
        &self,
        py: Python<'py>,
        values: &[Bound<'py, PyAny>],
    ) -> PyResult<Bound<'py, PyAny>> {
        let (class, fields) = self.resolve(py)?;
        // SAFETY: the thread is attached, and for a class written in Python this is all that
        // `object.__new__` does. It returns a new reference, or NULL with an exception set.
        let record = unsafe {
            Bound::from_owned_ptr_or_err(py, ffi::PyType_GenericAlloc(class.as_ptr().cast(), 0))?
        };
        for (field, value) in fields.iter().zip(values) {
            // SAFETY: all three objects are alive. This is `object.__setattr__`.
            if unsafe {
                ffi::PyObject_GenericSetAttr(record.as_ptr(), field.as_ptr(), value.as_ptr())
            } < 0
            {
                return Err(PyErr::fetch(py));
            }
        }
        Ok(record)
    }

    fn resolve(&self, py: Python<'_>) -> PyResult<&(Py<PyType>, Vec<Py<PyString>>)> {
        self.class_and_fields.get_or_try_init(py, || {
            let class = py.import(self.module)?.getattr(self.name)?.cast_into::<PyType>()?;
            let fields = class.getattr("__match_args__")?.extract()?;
            Ok((class.unbind(), fields))
        })
    }
}

/// What the records of one trace share. It stands in for their `param_details` and
/// `intermediates` until those are read: they cost far more than all other fields together.
#[pyclass(frozen, module = "n4m._native")]
struct Source {
    trace: Trace,
    names: Vec<Py<PyString>>,
    /// Has every name as a key. Copying it is quicker than growing a dict.
    template: Py<PyDict>,
}

#[pymethods]
impl Source {
    fn __call__<'py>(
        &self,
        py: Python<'py>,
        id: TrialId,
        field: &str,
    ) -> PyResult<Bound<'py, PyAny>> {
        let trial = self.trace.trial(id).ok_or_else(|| PyKeyError::new_err(id))?;
        if field == "param_details" {
            return self.by_name(py, trial, |param| trial_parameter(py, param));
        }
        let reports = trial.reports().iter().map(|report| intermediate_value(py, report));
        Ok(PyTuple::new(py, reports.collect::<PyResult<Vec<_>>>()?)?.into_any())
    }
}

impl Source {
    fn by_name<'py>(
        &self,
        py: Python<'py>,
        trial: n4m_core::Trial<'_>,
        convert: impl Fn(Param<'_>) -> PyResult<Bound<'py, PyAny>>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let dict = self.template.bind(py).copy()?;
        for (name, param) in self.names.iter().zip(trial.params()) {
            dict.set_item(name, convert(param)?)?;
        }
        Ok(dict.into_any())
    }
}

/// A `TrialRecord` for each trial of `trace`.
pub(crate) fn trial_records(py: Python<'_>, trace: Trace) -> PyResult<Vec<Bound<'_, PyAny>>> {
    let (template, mut names) = (PyDict::new(py), Vec::new());
    for column in trace.space().columns() {
        let name = PyString::intern(py, &column.name);
        template.set_item(&name, py.None())?;
        names.push(name.unbind());
    }
    let source = Bound::new(py, Source { trace, names, template: template.unbind() })?;
    source.get().trace.trials().map(|trial| trial_record(&source, trial)).collect()
}

fn trial_record<'py>(
    source: &Bound<'py, Source>,
    trial: n4m_core::Trial<'_>,
) -> PyResult<Bound<'py, PyAny>> {
    let py = source.py();
    let intermediates = match trial.reports() {
        [] => PyTuple::empty(py).into_any(),
        _ => source.clone().into_any(),
    };
    let error = trial.error().map(|error| {
        let code = error.code().into_bound_py_any(py)?;
        let message = error.message().into_bound_py_any(py)?;
        TRIAL_ERROR.build(py, &[code, message, error.retryable().into_bound_py_any(py)?])
    });
    let fields = [
        trial.id().into_bound_py_any(py)?,
        trial.ask_sequence().into_bound_py_any(py)?,
        trial.terminal_sequence().into_bound_py_any(py)?,
        source.get().by_name(py, trial, |param| Ok(to_python(py, param.value())))?,
        source.clone().into_any(),
        TRIAL_STATUS.member(py, trial.status().code())?,
        trial.score().into_bound_py_any(py)?,
        trial.rung().into_bound_py_any(py)?,
        trial.duration().into_bound_py_any(py)?,
        intermediates,
        error.transpose()?.into_bound_py_any(py)?,
    ];
    TRIAL_RECORD.build(py, &fields)
}

fn intermediate_value<'py>(py: Python<'py>, report: &Report) -> PyResult<Bound<'py, PyAny>> {
    let fields = [
        report.sequence.into_bound_py_any(py)?,
        report.step.into_bound_py_any(py)?,
        report.score.into_bound_py_any(py)?,
        report.should_prune.into_bound_py_any(py)?,
    ];
    INTERMEDIATE_VALUE.build(py, &fields)
}

fn trial_parameter<'py>(py: Python<'py>, param: Param<'_>) -> PyResult<Bound<'py, PyAny>> {
    let (domain, (index, label)) = (param.axis().domain(), param.choice().unzip());
    let category_type = domain.category_type().map(|kind| CATEGORY_TYPE.member(py, kind.code()));
    let fields = [
        param.as_float().into_bound_py_any(py)?,
        PARAMETER_KIND.member(py, domain.kind().code())?,
        index.into_bound_py_any(py)?,
        label.into_bound_py_any(py)?,
        category_type.transpose()?.into_bound_py_any(py)?,
        domain.is_integer().into_bound_py_any(py)?,
        param.is_active().into_bound_py_any(py)?,
    ];
    TRIAL_PARAMETER.build(py, &fields)
}
