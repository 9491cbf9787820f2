//! The trials of a study by column, for `n4m._table`.

use n4m_core::space::{CheckedAxis, ParameterKind};
use n4m_core::study::{Report, Trace, TrialError};
use n4m_core::{Code, Domain, Trial};
use numpy::{Element, PyArray1};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList};

use crate::convert::to_python;
use crate::errors::OrRaise;
use crate::optimizer::Optimizer;

/// The fields of a `TrialTable`, with those of each `Column` as a dict.
#[pyfunction]
pub(crate) fn trial_table<'py>(optimizer: &Bound<'py, Optimizer>) -> PyResult<Bound<'py, PyDict>> {
    let py = optimizer.py();
    let (maximize, trace) =
        optimizer.get().handle.with(py, |study| (study.options().maximizes(), study.trace(0)))?;
    let trace = trace.or_raise()?;
    let reports: Vec<&Report> = trace.trials().flat_map(Trial::reports).collect();
    let errors = trace.trials().map(|trial| trial.error().map(TrialError::message));

    let table = PyDict::new(py);
    table.set_item("maximize", maximize)?;
    table.set_item("status", each(py, &trace, |trial| trial.status().code() as i8))?;
    table.set_item("score", each(py, &trace, |trial| trial.score().unwrap_or(f64::NAN)))?;
    table.set_item("duration", each(py, &trace, Trial::duration))?;
    table.set_item("error", PyList::new(py, errors)?)?;
    table.set_item("n_steps", each(py, &trace, |trial| trial.reports().len() as i64))?;
    table.set_item("steps", PyArray1::from_iter(py, reports.iter().map(|one| one.step)))?;
    table.set_item("step_scores", PyArray1::from_iter(py, reports.iter().map(|one| one.score)))?;
    table.set_item("columns", columns(py, &trace)?)?;
    Ok(table)
}

fn each<'py, 'a, T: Element>(
    py: Python<'py>,
    trace: &'a Trace,
    read: impl Fn(Trial<'a>) -> T,
) -> Bound<'py, PyArray1<T>> {
    PyArray1::from_iter(py, trace.trials().map(read))
}

fn columns<'py>(py: Python<'py>, trace: &Trace) -> PyResult<Vec<Bound<'py, PyDict>>> {
    let space = trace.space();
    let convert = |(position, column): (usize, &n4m_core::space::Column)| {
        let fields = describe(py, &space.axes()[column.axis])?;
        let stored = |trial: Trial<'_>| {
            let param = trial.param_at(position);
            if param.is_active() { param.stored() } else { f64::NAN }
        };
        fields.set_item("name", &column.name)?;
        fields.set_item("values", each(py, trace, stored))?;
        Ok(fields)
    };
    space.columns().iter().enumerate().map(convert).collect()
}

fn describe<'py>(py: Python<'py>, axis: &CheckedAxis) -> PyResult<Bound<'py, PyDict>> {
    let (fields, domain) = (PyDict::new(py), axis.domain());
    let grid = match *domain {
        Domain::Int { low, high, step, .. } => Some((low as f64, high as f64, step as f64)),
        Domain::Float { low, high, step, .. } => Some((low, high, step)),
        Domain::SortedTuple { low, high, integer, .. } => Some((low, high, f64::from(integer))),
        Domain::Categorical(_) | Domain::Ordinal(_) => None,
    };
    fields.set_item("grid", grid)?;
    fields.set_item("integer", domain.is_integer())?;
    fields
        .set_item("log", matches!(axis.kind(), ParameterKind::LogInt | ParameterKind::LogFloat))?;
    fields.set_item("choices", Vec::from_iter(domain.choices().map(|one| to_python(py, one))))?;
    Ok(fields)
}
