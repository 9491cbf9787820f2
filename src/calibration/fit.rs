//! The native half of `n4m.estimators`.

use n4m_core::calibration::{Block, LinearMap};
use numpy::{IntoPyArray, PyArray2, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};

use super::arrays::Matrix;
use super::{estimator, running};

/// The attributes of a fitted estimator, by name.
#[pyfunction]
pub(super) fn fit<'py>(
    settings: &Bound<'py, PyAny>,
    x: Matrix<'py>,
    y: Matrix<'py>,
) -> PyResult<Bound<'py, PyDict>> {
    let (py, estimator) = (settings.py(), estimator(settings, "n_components")?);
    let (x, y) = (x.samples(), y.samples());
    let model = running::run(py, None, None, |control| estimator.fit(x, y, control))?;

    let attributes = PyDict::new(py);
    attributes.set_item("intercept_", model.intercept().into_pyarray(py))?;
    attributes.set_item("_prediction", map_arrays(py, model.prediction)?)?;
    attributes.set_item("n_orthogonal_", model.n_orthogonal)?;
    if let Some(vip) = model.vip {
        attributes.set_item("vip_", vip.into_pyarray(py))?;
    }
    set_block(&attributes, "x", model.x)?;
    set_block(&attributes, "y", model.y)?;
    Ok(attributes)
}

fn set_block(attributes: &Bound<'_, PyDict>, side: &str, block: Block) -> PyResult<()> {
    let py = attributes.py();
    let Block {
        weights,
        rotations,
        loadings,
        scores,
        explained_variance_ratio,
        projection,
        reconstruction,
        ..
    } = block;
    for (name, matrix) in
        [("weights", weights), ("rotations", rotations), ("loadings", loadings), ("scores", scores)]
    {
        attributes.set_item(format!("{side}_{name}_"), matrix.into_pyarray(py))?;
    }
    attributes.set_item(
        format!("{side}_explained_variance_ratio_"),
        explained_variance_ratio.into_pyarray(py),
    )?;
    attributes.set_item(format!("_{side}_reconstruction"), map_arrays(py, reconstruction)?)?;
    attributes.set_item(format!("_{side}_projection"), map_arrays(py, projection)?)
}

fn map_arrays(py: Python<'_>, map: LinearMap) -> PyResult<Bound<'_, PyTuple>> {
    (map.centre.into_pyarray(py), map.matrix.into_pyarray(py), map.offset.into_pyarray(py))
        .into_pyobject(py)
}

/// `(x - centre) @ matrix + offset`.
#[pyfunction]
pub(super) fn apply_linear_map<'py>(
    py: Python<'py>,
    x: Matrix<'py>,
    centre: PyReadonlyArray1<'py, f64>,
    matrix: PyReadonlyArray2<'py, f64>,
    offset: PyReadonlyArray1<'py, f64>,
) -> PyResult<Bound<'py, PyArray2<f64>>> {
    let map = LinearMap {
        centre: centre.as_array().to_owned(),
        matrix: matrix.as_array().to_owned(),
        offset: offset.as_array().to_owned(),
    };
    let x = x.samples();
    Ok(running::run(py, None, None, |control| map.apply(x, control))?.into_pyarray(py))
}
