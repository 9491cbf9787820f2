//! The native half of `finetune_estimator`.

use n4m_core::Code;
use n4m_core::calibration::Finetune;
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};

use super::arrays::Matrix;
use super::plan::ValidationPlan;
use super::{ALGORITHM, count, flag, running};
use crate::enums::METRIC;
use crate::errors::{OrRaise, wrong_type};
use crate::keywords::Keywords;
use crate::records::{RecordClass, trial_records};
use crate::space::SearchSpace;

static RESULT: RecordClass = RecordClass::new("n4m.model_selection._finetune", "FinetuneResult");

/// `settings` is `(estimator, n_trials, scale)`.
#[pyfunction]
#[pyo3(signature = (settings, x, y, plan, space, report, **keywords))]
pub(super) fn finetune<'py>(
    settings: [Bound<'py, PyAny>; 3],
    x: Matrix<'py>,
    y: Matrix<'py>,
    plan: &Bound<'py, PyAny>,
    space: &Bound<'py, PyAny>,
    report: Py<PyAny>,
    keywords: Option<&Bound<'py, PyDict>>,
) -> PyResult<Bound<'py, PyAny>> {
    let (py, [estimator, n_trials, scale]) = (plan.py(), settings);
    let n_trials = count(&n_trials, "n_trials", 1)?;
    let plan =
        plan.cast::<ValidationPlan>().map_err(|_| wrong_type("plan", "a ValidationPlan", plan))?;
    let space =
        space.cast::<SearchSpace>().map_err(|_| wrong_type("space", "a SearchSpace", space))?;
    let (plan, space) = (plan.get().snapshot(py)?, space.get().snapshot(py)?);
    let algorithm = ALGORITHM.parse(&estimator, "estimator")?;
    let Keywords { options, context } = Keywords::parse("finetune_estimator", keywords)?;
    let search = Finetune { algorithm, n_trials, options, scale: flag(&scale, "scale")? };

    let (x, y) = (x.samples(), y.samples());
    let selection = running::run(py, context.as_ref(), Some(report), |control| {
        search.run(x, y, &plan, &space, control)
    })?;

    let best_params = PyDict::new(py);
    let declares = |name| space.axes().iter().any(|axis| axis.name == name);
    if declares("n_components") {
        best_params.set_item("n_components", selection.best.n_components)?;
    }
    if declares("sparsity_lambda") {
        best_params.set_item("sparsity_lambda", selection.best.sparsity_lambda)?;
    }
    let fields = [
        selection.best_score.into_bound_py_any(py)?,
        best_params.into_any(),
        METRIC.member(py, options.metric.code())?,
        ALGORITHM.member(py, algorithm.code())?,
        PyTuple::new(py, trial_records(py, selection.optimizer.trace(0).or_raise()?)?)?.into_any(),
        selection.timed_out.into_bound_py_any(py)?,
        n_trials.into_bound_py_any(py)?,
    ];
    RESULT.build(py, &fields)
}
