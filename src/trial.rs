//! `n4m.model_selection.Trial`.

use n4m_core::space::{CheckedSpace, ParameterKind};
use n4m_core::study::{Param, TrialId};
use n4m_core::{Code, Status};
use pyo3::exceptions::PyOverflowError;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString, PyTuple, PyType};

use crate::convert::{strict_int, to_python};
use crate::enums::TRIAL_STATUS;
use crate::errors::{OrRaise, describe, refusal};
use crate::optimizer::Optimizer;

/// A proposed configuration: a live view into its optimizer, which it keeps alive.
#[pyclass(frozen, module = "n4m.model_selection")]
pub(crate) struct Trial {
    pub optimizer: Py<Optimizer>,
    pub id: TrialId,
}

impl Trial {
    #[inline]
    fn read<T>(
        &self,
        py: Python<'_>,
        read: impl FnOnce(n4m_core::Trial<'_>) -> n4m_core::Result<T>,
    ) -> PyResult<T> {
        self.optimizer.get().handle.with(py, |study| read(study.trial(self.id)?))?.or_raise()
    }

    /// The id that a report to `optimizer` means by `trial`, which is an id or a `Trial`.
    #[inline]
    pub fn id_in(optimizer: &Bound<'_, Optimizer>, trial: &Bound<'_, PyAny>) -> PyResult<TrialId> {
        let py = trial.py();
        let unknown = |message| refusal(Status::InvalidArgument, message);
        let Ok(trial) = trial.cast_exact::<Self>().map(Bound::get) else {
            return strict_int(trial, "trial_id").map_err(|error| {
                match error.is_instance_of::<PyOverflowError>(py) {
                    true => unknown(format!("there is no trial {}", describe(trial))),
                    false => error,
                }
            });
        };
        // A copy of the study has the same trial under this id; an unrelated study does not.
        if !trial.optimizer.is(optimizer) {
            let twin = Self { optimizer: optimizer.clone().unbind(), id: trial.id };
            if !twin.params(py)?.eq(trial.params(py)?)? {
                return Err(unknown(format!("trial {} belongs to another study", trial.id)));
            }
        }
        Ok(trial.id)
    }
}

#[pymethods]
impl Trial {
    /// The number of the trial, counted from 0.
    #[getter]
    fn id(&self, py: Python<'_>) -> PyResult<TrialId> {
        self.optimizer.get().handle.with(py, |_| self.id)
    }

    /// Where the trial stands now.
    #[getter]
    fn status<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        TRIAL_STATUS.member(py, self.read(py, |trial| Ok(trial.status().code()))?)
    }

    /// The step of the latest intermediate report, or 0 without one.
    #[getter]
    fn rung(&self, py: Python<'_>) -> PyResult<i32> {
        self.read(py, |trial| Ok(trial.rung()))
    }

    /// The seconds from the ask to the end, or 0 while the trial runs.
    #[getter]
    fn duration(&self, py: Python<'_>) -> PyResult<f64> {
        self.read(py, |trial| Ok(trial.duration()))
    }

    /// A new dict of the active parameters. A sorted tuple is one `tuple` under its own name.
    #[getter]
    fn params<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let values = self.read(py, |trial| Ok(active_values(py, trial)))?;
        self.optimizer.get().layout.params(py, &values)
    }

    /// The value of any parameter as an integer, rounded with halves away from zero.
    fn get_int(&self, py: Python<'_>, name: &str) -> PyResult<i64> {
        self.read(py, |trial| trial.param(name)?.as_int())
    }

    /// The value of any parameter as a float. A string choice gives its index.
    fn get_float(&self, py: Python<'_>, name: &str) -> PyResult<f64> {
        self.read(py, |trial| Ok(trial.param(name)?.as_float()))
    }

    /// The index and label of a choice, or `(-1, None)` on a numeric axis.
    fn get_category<'py>(
        &self,
        py: Python<'py>,
        name: &str,
    ) -> PyResult<(isize, Option<Bound<'py, PyString>>)> {
        self.read(py, |trial| {
            Ok(match trial.param(name)?.choice() {
                Some((index, label)) => (index as isize, Some(PyString::new(py, label))),
                None => (-1, None),
            })
        })
    }

    /// Whether the conditions of a parameter are met. An inactive one can still be read.
    fn is_active(&self, py: Python<'_>, name: &str) -> PyResult<bool> {
        self.read(py, |trial| Ok(trial.param(name)?.is_active()))
    }

    /// A trial of `optimizer`, or of a closed one for `None`.
    #[classmethod]
    fn _restore(
        class: &Bound<'_, PyType>,
        optimizer: Option<Py<Optimizer>>,
        id: TrialId,
    ) -> PyResult<Self> {
        let closed = || Py::new(class.py(), Optimizer::closed(class.py()));
        Ok(Self { optimizer: optimizer.map_or_else(closed, Ok)?, id })
    }

    /// A trial travels with its whole study, so that a `PartialBatchError` can be pickled.
    fn __reduce__<'py>(this: &Bound<'py, Self>) -> PyResult<Bound<'py, PyTuple>> {
        let Self { optimizer, id } = this.get();
        let open = optimizer.get().handle.check_open(this.py()).ok().map(|()| optimizer);
        (this.get_type().getattr("_restore")?, (open, id)).into_pyobject(this.py())
    }

    fn __repr__(&self, py: Python<'_>) -> String {
        let state = self.read(py, |trial| Ok((trial.status(), trial.score())));
        match (state, self.params(py)) {
            (Ok((status, score)), Ok(params)) => {
                let score = score.map(|score| format!(", score={score:?}")).unwrap_or_default();
                format!("<Trial {}: {status}{score}, params={params}>", self.id)
            }
            _ => format!("<Trial {}: closed>", self.id),
        }
    }
}

/// An object for each active column, as [`Layout::params`] takes them.
#[inline]
pub(crate) fn active_values<'py>(
    py: Python<'py>,
    trial: n4m_core::Trial<'_>,
) -> Vec<Option<Bound<'py, PyAny>>> {
    let convert = |param: Param<'_>| param.is_active().then(|| to_python(py, param.value()));
    trial.params().map(convert).collect()
}

/// How the columns of a space appear in `Trial.params`.
pub(crate) struct Layout {
    /// The name of each axis, and its length if it is a tuple.
    axes: Vec<(Py<PyString>, Option<usize>)>,
    /// Has every name as a key. Copying it is quicker than growing a dict.
    template: Py<PyDict>,
}

impl Layout {
    pub fn new(py: Python<'_>, space: &CheckedSpace) -> PyResult<Self> {
        let (template, mut axes) = (PyDict::new(py), Vec::new());
        for axis in space.axes() {
            // Interned, so that `params["name"]` and `**params` compare pointers.
            let name = PyString::intern(py, axis.name());
            template.set_item(&name, py.None())?;
            let is_tuple = axis.kind() == ParameterKind::SortedTuple;
            axes.push((name.unbind(), is_tuple.then(|| axis.columns().len())));
        }
        Ok(Self { axes, template: template.unbind() })
    }

    /// The layout of a closed optimizer, which nothing reads.
    pub fn empty(py: Python<'_>) -> Self {
        Self { axes: Vec::new(), template: PyDict::new(py).unbind() }
    }

    /// The dict of a trial's [`active_values`].
    pub fn params<'py>(
        &self,
        py: Python<'py>,
        mut values: &[Option<Bound<'py, PyAny>>],
    ) -> PyResult<Bound<'py, PyDict>> {
        let all_active = values.iter().all(Option::is_some);
        let params = if all_active { self.template.bind(py).copy()? } else { PyDict::new(py) };
        for (name, length) in &self.axes {
            let own;
            (own, values) = values.split_at(length.unwrap_or(1));
            match (&own[0], length) {
                (None, _) => {}
                (Some(value), None) => params.set_item(name, value)?,
                (Some(_), Some(_)) => params.set_item(name, PyTuple::new(py, own)?)?,
            }
        }
        Ok(params)
    }
}
