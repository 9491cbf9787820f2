//! `n4m.model_selection.ValidationPlan`.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use n4m_core::calibration::ValidationPlan as Plan;
use numpy::PyArray1;
use pyo3::exceptions::{PyMemoryError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyTuple, PyType};

use super::arrays::{indices, to_int64};
use super::count;
use super::running::value_error;
use crate::convert;
use crate::errors::wrong_type;
use crate::handle::Handle;

type Rows<'py> = Bound<'py, PyArray1<i64>>;

/// Which rows each fold trains on and tests. The plan keeps its own copy of the indices.
#[pyclass(frozen, weakref, module = "n4m.model_selection")]
pub(super) struct ValidationPlan {
    handle: Handle<Arc<Plan>>,
    /// The number of rows that the plan is for.
    #[pyo3(get)]
    n_samples: usize,
    /// Kept apart from the handle, since it stays readable after `close`.
    n_folds: AtomicUsize,
}

impl ValidationPlan {
    fn wrap(plan: n4m_core::Result<Plan>) -> PyResult<Self> {
        let plan = plan.map_err(value_error)?;
        let (n_samples, n_folds) = (plan.n_samples(), plan.n_folds().into());
        Ok(Self { handle: Handle::new("ValidationPlan", Arc::new(plan)), n_samples, n_folds })
    }

    /// The plan as it is now, which a later `add_fold` or `close` leaves alone.
    pub fn snapshot(&self, py: Python<'_>) -> PyResult<Arc<Plan>> {
        self.handle.with(py, |plan| plan.clone())
    }

    fn push(&self, train: &Bound<'_, PyAny>, test: &Bound<'_, PyAny>) -> PyResult<()> {
        let py = train.py();
        self.handle.check_open(py)?;
        let (train, test) = (indices(train, "train_indices")?, indices(test, "test_indices")?);
        self.handle
            .with(py, |plan| Arc::make_mut(plan).add_fold(train, test).map(drop))?
            .map_err(value_error)?;
        self.n_folds.fetch_add(1, Relaxed);
        Ok(())
    }
}

fn fold_count(cv: Option<&Bound<'_, PyAny>>) -> PyResult<Option<usize>> {
    cv.map(|cv| count(cv, "cv", 2)).transpose()
}

#[pymethods]
impl ValidationPlan {
    #[new]
    fn new(n_samples: &Bound<'_, PyAny>) -> PyResult<Self> {
        Self::wrap(Plan::new(count(n_samples, "n_samples", 2)?))
    }

    /// Fold `k` tests the rows whose id is `k`. `cv` defaults to the largest id plus one.
    #[classmethod]
    #[pyo3(signature = (fold_ids, *, cv=None))]
    fn from_fold_ids(
        _class: &Bound<'_, PyType>,
        fold_ids: &Bound<'_, PyAny>,
        cv: Option<&Bound<'_, PyAny>>,
    ) -> PyResult<Self> {
        let ids = indices(fold_ids, "fold_ids")?;
        if ids.is_empty() {
            return Err(wrong_type("fold_ids", "an integer for each sample", fold_ids));
        }
        Self::wrap(Plan::from_fold_ids(&ids, fold_count(cv)?))
    }

    /// One fold for each `(train_indices, test_indices)` pair.
    #[classmethod]
    fn from_splits(
        _class: &Bound<'_, PyType>,
        n_samples: &Bound<'_, PyAny>,
        splits: &Bound<'_, PyAny>,
    ) -> PyResult<Self> {
        let plan = Self::new(n_samples)?;
        for split in splits.try_iter()? {
            let split = split?;
            match &split.try_iter()?.take(3).collect::<PyResult<Vec<_>>>()?[..] {
                [train, test] => plan.push(train, test)?,
                _ => {
                    return Err(PyValueError::new_err(format!(
                        "each of splits must be a (train, test) pair, got {split:.80}"
                    )));
                }
            }
            splits.py().check_signals()?;
        }
        match plan.n_folds() {
            0 => Err(PyValueError::new_err(
                "splits must hold at least one (train, test) pair, got none",
            )),
            _ => Ok(plan),
        }
    }

    /// The folds of a scikit-learn splitter: those of `splitter.split(X, y, groups)`.
    #[classmethod]
    #[pyo3(signature = (splitter, X, y=None, groups=None))]
    #[allow(non_snake_case)]
    fn from_splitter(
        class: &Bound<'_, PyType>,
        splitter: &Bound<'_, PyAny>,
        X: &Bound<'_, PyAny>,
        y: Option<&Bound<'_, PyAny>>,
        groups: Option<&Bound<'_, PyAny>>,
    ) -> PyResult<Self> {
        let splits = splitter.call_method1("split", (X, y, groups))?;
        Self::from_splits(class, X.len()?.into_pyobject(X.py())?.as_any(), &splits)
    }

    /// `cv` folds of nearly equal size: runs of consecutive rows, or a shuffle fixed by `seed`.
    #[classmethod]
    #[pyo3(signature = (n_samples, cv, *, seed=None))]
    fn k_fold(
        _class: &Bound<'_, PyType>,
        n_samples: &Bound<'_, PyAny>,
        cv: &Bound<'_, PyAny>,
        seed: Option<&Bound<'_, PyAny>>,
    ) -> PyResult<Self> {
        let seed = seed.map(convert::seed).transpose()?;
        Self::wrap(Plan::k_fold(count(n_samples, "n_samples", 2)?, count(cv, "cv", 2)?, seed))
    }

    /// One fold for each row.
    #[classmethod]
    fn leave_one_out(_class: &Bound<'_, PyType>, n_samples: &Bound<'_, PyAny>) -> PyResult<Self> {
        Self::wrap(Plan::leave_one_out(count(n_samples, "n_samples", 2)?))
    }

    /// Keeps rows with the same label together: one fold a group, or `cv` folds of like size.
    #[classmethod]
    #[pyo3(signature = (groups, *, cv=None))]
    fn from_groups(
        _class: &Bound<'_, PyType>,
        groups: &Bound<'_, PyAny>,
        cv: Option<&Bound<'_, PyAny>>,
    ) -> PyResult<Self> {
        let codes = groups.py().import("n4m._arrays")?.call_method1("group_codes", (groups,))?;
        Self::wrap(Plan::from_groups(&indices(&codes, "groups")?, fold_count(cv)?))
    }

    /// Appends a fold and returns the plan. Repeats and overlap are refused when it is used.
    fn add_fold<'py>(
        this: Bound<'py, Self>,
        train_indices: &Bound<'py, PyAny>,
        test_indices: &Bound<'py, PyAny>,
    ) -> PyResult<Bound<'py, Self>> {
        this.get().push(train_indices, test_indices).map(|()| this)
    }

    /// The `(train, test)` rows of each fold, ascending. scikit-learn takes the list as `cv`.
    fn splits<'py>(&self, py: Python<'py>) -> PyResult<Vec<(Rows<'py>, Rows<'py>)>> {
        let array = |rows| PyArray1::from_vec(py, to_int64(rows));
        // Leave-one-out is small here, but lists a square of rows.
        let rows = self.n_samples.saturating_mul(self.n_folds());
        std::hint::black_box(&mut Vec::<i64>::new()).try_reserve(rows).map_err(|_| {
            PyMemoryError::new_err(format!("the splits list {rows} rows, more than memory holds"))
        })?;
        Ok(self.snapshot(py)?.splits().map(|(train, test)| (array(train), array(test))).collect())
    }

    /// The number of folds.
    #[getter]
    fn n_folds(&self) -> usize {
        self.n_folds.load(Relaxed)
    }

    /// Frees the indices. A second call does nothing.
    fn close(&self, py: Python<'_>) {
        self.handle.close(py);
    }

    fn __enter__(this: Bound<'_, Self>) -> PyResult<Bound<'_, Self>> {
        this.get().handle.check_open(this.py()).map(|()| this)
    }

    #[pyo3(signature = (*exception))]
    fn __exit__(&self, exception: &Bound<'_, PyTuple>) {
        self.close(exception.py());
    }

    fn __reduce__<'py>(
        &self,
        py: Python<'py>,
    ) -> PyResult<(Bound<'py, PyAny>, Bound<'py, PyTuple>)> {
        let (class, plan) = (py.get_type::<Self>(), self.snapshot(py)?);
        Ok(match plan.fold_ids() {
            Some(ids) => (
                class.getattr("from_fold_ids")?,
                (PyArray1::from_vec(py, to_int64(ids)),).into_pyobject(py)?,
            ),
            None if plan.n_folds() == 0 => (class.into_any(), (self.n_samples,).into_pyobject(py)?),
            None => (
                class.getattr("from_splits")?,
                (self.n_samples, self.splits(py)?).into_pyobject(py)?,
            ),
        })
    }

    fn __repr__(&self, py: Python<'_>) -> String {
        self.handle
            .repr(py, |plan| format!("{} folds of {} samples", plan.n_folds(), plan.n_samples()))
    }
}
