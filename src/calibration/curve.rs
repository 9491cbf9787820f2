//! The native half of `component_curve`.

use n4m_core::calibration::Curve;
use n4m_core::{Code, Metric, Result};
use numpy::{IntoPyArray, PyArray1};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use super::arrays::{Matrix, to_int64};
use super::plan::ValidationPlan;
use super::{ALGORITHM, estimator, running};
use crate::context::Context;
use crate::enums::METRIC;
use crate::errors::OrRaise;

const METRICS: [Metric; 4] = [Metric::Rmse, Metric::Mse, Metric::Mae, Metric::R2];

/// The fields of a `ComponentCurve`.
#[pyfunction]
pub(super) fn curve<'py>(
    settings: &Bound<'py, PyAny>,
    x: Matrix<'py>,
    y: Matrix<'py>,
    plan: &Bound<'py, ValidationPlan>,
    metric: &Bound<'py, PyAny>,
    context: Option<&Bound<'py, Context>>,
    report: Py<PyAny>,
) -> PyResult<Bound<'py, PyDict>> {
    let py = settings.py();
    let (estimator, metric) =
        (estimator(settings, "max_components")?, METRIC.parse::<Metric>(metric, "metric")?);
    let (x, y, plan) = (x.samples(), y.samples(), plan.get().snapshot(py)?);
    let curve =
        running::run(py, context, Some(report), |control| estimator.curve(x, y, &plan, control))?;

    let fields = PyDict::new(py);
    fields.set_item("estimator", ALGORITHM.member(py, estimator.algorithm.code())?)?;
    fields.set_item("metric", METRIC.member(py, metric.code())?)?;
    fields
        .set_item("n_components", PyArray1::from_vec(py, to_int64(1..=curve.max_components())))?;
    fields.set_item("best_n_components", curve.best_count(metric).or_raise()?)?;
    fields.set_item("one_se_n_components", curve.one_standard_error_count(metric).or_raise()?)?;
    fields.set_item("scores", by_metric(py, &curve, Curve::scores)?)?;
    fields.set_item("standard_errors", by_metric(py, &curve, Curve::standard_errors)?)?;
    fields.set_item("fold_scores", by_metric(py, &curve, Curve::fold_scores)?)?;
    fields.set_item("target_scores", by_metric(py, &curve, Curve::target_scores)?)?;
    let (rows, folds): (Vec<_>, Vec<_>) = curve.tests().iter().copied().unzip();
    fields.set_item("rows", PyArray1::from_vec(py, to_int64(rows)))?;
    fields.set_item("folds", PyArray1::from_vec(py, to_int64(folds)))?;
    fields.set_item("predictions", curve.into_predictions().into_pyarray(py))?;
    Ok(fields)
}

fn by_metric<'py, A: IntoPyArray>(
    py: Python<'py>,
    curve: &Curve,
    read: fn(&Curve, Metric) -> Result<A>,
) -> PyResult<Bound<'py, PyDict>> {
    let arrays = PyDict::new(py);
    for metric in METRICS {
        arrays.set_item(metric.name(), read(curve, metric).or_raise()?.into_pyarray(py))?;
    }
    Ok(arrays)
}
