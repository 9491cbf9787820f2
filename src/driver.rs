//! What the loop of `optimize` needs beyond ask and tell. Each call is whole or not at all,
//! whenever Ctrl-C comes.

use std::fs::{File, TryLockError};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use n4m_core::study::{TrialId, TrialStatus};
use n4m_core::{Outcome, Pruner};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyFloat, PyInt, PyMapping, PyType};

use crate::convert::real;
use crate::enums::TRIAL_STATUS;
use crate::errors::OrRaise;
use crate::optimizer::{Optimizer, wire_text, with_values};
use crate::trial::active_values;

pub(crate) fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("MAX_CHECKPOINT_BYTES", n4m_core::checkpoint::MAX_BYTES)?;
    module.add_class::<Window>()?;
    module.add_class::<PrunerView>()?;
    module.add_class::<FileLock>()?;
    module.add_function(wrap_pyfunction!(cpu_count, module)?)?;
    module.add_function(wrap_pyfunction!(as_score, module)?)
}

/// What a worker needs to run a trial: its id, its parameters and, with a pruner, a view of that.
type Job<'py> = (TrialId, Bound<'py, PyDict>, Option<PrunerView>);

/// A trial whose objective gave no finite number: its id, its view, what that was, and whether it
/// was raised.
type Unusual<'py> = (TrialId, Option<PrunerView>, Bound<'py, PyAny>, bool);

const REPORT_INTERVAL: Duration = Duration::from_millis(50);

/// An optimizer on its way to `total` trials.
#[pyclass(frozen, module = "n4m._native")]
struct Window {
    optimizer: Py<Optimizer>,
    total: usize,
}

impl Window {
    fn with<T>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(&mut n4m_core::Optimizer) -> n4m_core::Result<T>,
    ) -> PyResult<T> {
        self.optimizer.get().handle.with(py, work)?.or_raise()
    }

    fn job<'py>(&self, py: Python<'py>, id: TrialId) -> PyResult<Job<'py>> {
        let (values, view) = self.with(py, |study| {
            let prunes = study.options().pruner != Pruner::None;
            let view = prunes.then(|| study.pruner_view(id)).transpose()?;
            Ok((active_values(py, study.trial(id)?), view))
        })?;
        Ok((id, self.optimizer.get().layout.params(py, &values)?, view.map(PrunerView)))
    }
}

#[pymethods]
impl Window {
    #[new]
    fn new(optimizer: Py<Optimizer>, total: usize) -> Self {
        Self { optimizer, total }
    }

    /// A new trial, or `None` if there can be none for now.
    fn ask<'py>(&self, py: Python<'py>) -> PyResult<Option<Job<'py>>> {
        let ask = |study: &mut n4m_core::Optimizer| {
            study.ask_up_to(self.total).map(|trial| trial.map(|trial| trial.id()))
        };
        self.optimizer.get().asking(py, 1, ask)?.or_raise()?.map(|id| self.job(py, id)).transpose()
    }

    /// Runs new trials for as long as `objective` returns finite numbers, and now and then passes
    /// the [`progress`](Self::progress) to `report`. This halves the cost of the plainest trial.
    fn run_plain<'py>(
        &self,
        objective: &Bound<'py, PyAny>,
        report: &Bound<'py, PyAny>,
    ) -> PyResult<Option<Unusual<'py>>> {
        let (py, mut due) = (objective.py(), Instant::now() + REPORT_INTERVAL);
        while let Some((id, params, view)) = self.ask(py)? {
            let returned = match objective.call1((params,)) {
                Ok(returned) => returned,
                Err(error) => {
                    return Ok(Some((
                        id,
                        view,
                        error.into_value(py).into_any().into_bound(py),
                        true,
                    )));
                }
            };
            let plain = returned.is_instance_of::<PyFloat>() || returned.is_instance_of::<PyInt>();
            match plain.then(|| returned.extract::<f64>()) {
                Some(Ok(score)) if score.is_finite() => {
                    self.with(py, |study| study.tell(id, score))?
                }
                _ => return Ok(Some((id, view, returned, false))),
            }
            if Instant::now() >= due {
                report.call1(self.progress(py)?)?;
                due = Instant::now() + REPORT_INTERVAL;
            }
        }
        report.call1(self.progress(py)?).map(|_| None)
    }

    /// The trials that were asked and have not ended.
    fn running<'py>(&self, py: Python<'py>) -> PyResult<Vec<Job<'py>>> {
        let ids: Vec<_> = self.with(py, |study| {
            let trials = study.trials().take(self.total);
            let running = trials.filter(|trial| trial.status() == TrialStatus::Running);
            Ok(running.map(|trial| trial.id()).collect())
        })?;
        ids.into_iter().map(|id| self.job(py, id)).collect()
    }

    /// The number of trials that have ended, and the best score.
    fn progress(&self, py: Python<'_>) -> PyResult<(usize, Option<f64>)> {
        self.with(py, |study| Ok((study.ended(), study.best().ok().and_then(|best| best.score()))))
    }

    fn commit(
        &self,
        id: TrialId,
        steps: Vec<f64>,
        status: &Bound<'_, PyAny>,
        score: f64,
        error: Option<&Bound<'_, PyAny>>,
    ) -> PyResult<()> {
        let (py, status) = (status.py(), TRIAL_STATUS.parse(status, "status")?);
        let error = error.map(wire_text).transpose()?.unwrap_or_default();
        self.with(py, |study| study.commit(id, &steps, Outcome::from_wire(status, score, &error)?))
    }

    fn refill(&self, py: Python<'_>, width: usize) -> PyResult<()> {
        let handle = &self.optimizer.get().handle;
        handle.detached(py, |study| study.refill(width, self.total))?.or_raise()
    }

    fn check_room(&self, py: Python<'_>) -> PyResult<()> {
        self.optimizer.get().handle.detached(py, |study| study.check_room(self.total))?.or_raise()
    }

    fn has_tried_or_queued(&self, params: &Bound<'_, PyMapping>) -> PyResult<bool> {
        with_values(params, |values| {
            self.with(params.py(), |study| study.has_tried_or_queued(values))
        })
    }
}

/// The pruner as it stood when one trial was asked. It can be pickled.
#[pyclass(module = "n4m._native")]
struct PrunerView(n4m_core::study::PrunerView);

#[pymethods]
impl PrunerView {
    #[new]
    fn new(bytes: &[u8]) -> PyResult<Self> {
        n4m_core::study::PrunerView::from_bytes(bytes).or_raise().map(Self)
    }

    fn should_prune(&mut self, step: i32, score: f64) -> bool {
        self.0.should_prune(step, score)
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<(Bound<'py, PyType>, (Vec<u8>,))> {
        Ok((py.get_type::<Self>(), (self.0.to_bytes().or_raise()?,)))
    }
}

/// An open file that can be locked. The system drops the lock when its holder dies.
#[pyclass(weakref, module = "n4m._native")]
struct FileLock(Option<File>);

#[pymethods]
impl FileLock {
    #[new]
    fn new(path: PathBuf) -> PyResult<Self> {
        Ok(Self(Some(File::options().write(true).open(path)?)))
    }

    /// Takes the lock, unless it is held through another opening of the file.
    fn try_lock(&self) -> PyResult<bool> {
        match self.0.as_ref().map(File::try_lock) {
            Some(Err(TryLockError::Error(error))) => Err(error.into()),
            attempt => Ok(matches!(attempt, Some(Ok(())))),
        }
    }

    fn close(&mut self) {
        self.0 = None;
    }
}

/// The CPUs that this process may use, which in a container are fewer than the machine has.
#[pyfunction]
fn cpu_count() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// What an objective gave, as a float.
#[pyfunction]
fn as_score(value: &Bound<'_, PyAny>) -> PyResult<f64> {
    real(value, "a score of the objective")
}
