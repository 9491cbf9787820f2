//! `n4m.model_selection.Optimizer`.

use std::time::{Duration, Instant};

use n4m_core::study::{TrialError, TrialId};
use n4m_core::{Outcome, Sampler, Status, Value};
use pyo3::IntoPyObjectExt;
use pyo3::exceptions::{PyMemoryError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict, PyMapping, PyString, PyTuple, PyType};

use crate::context::Context;
use crate::convert::{argument, immutable_bytes, real, scalar, strict_int};
use crate::enums::TRIAL_STATUS;
use crate::errors::{OrRaise, describe, partial_batch, refusal, wrong_type};
use crate::handle::Handle;
use crate::keywords::{Keywords, keywords_of};
use crate::records::{TRIAL_ERROR, trial_records};
use crate::space::SearchSpace;
use crate::trial::{Layout, Trial};

const CLASS: &str = "Optimizer";

/// A batch lets go of the study this often, so that signal handlers can run, and even use it.
const BATCH_SLICE: Duration = Duration::from_millis(20);

/// From this many parameters or trials in a batch, asking takes long enough to let other threads
/// run. Below, getting the interpreter back from a busy thread would cost more than the ask.
const MANY: usize = 64;

argument!(final_score: f64 = real("score"));

/// A study: `ask` proposes a trial, and `tell` reports how it scored.
///
/// The same space, options and events give the same proposals, bit for bit. Threads may share one
/// optimizer. An enum option also takes the name of a member, as in `sampler="tpe"`.
#[pyclass(frozen, weakref, module = "n4m.model_selection")]
pub(crate) struct Optimizer {
    pub handle: Handle<n4m_core::Optimizer>,
    pub layout: Layout,
    asks_are_slow: bool,
}

impl Optimizer {
    pub fn wrap(py: Python<'_>, study: n4m_core::Optimizer) -> PyResult<Self> {
        Ok(Self {
            layout: Layout::new(py, study.space())?,
            asks_are_slow: study.options().sampler == Sampler::GpEi
                || study.space().columns().len() >= MANY,
            handle: Handle::new(CLASS, study),
        })
    }

    pub fn closed(py: Python<'_>) -> Self {
        Self { handle: Handle::closed(CLASS), layout: Layout::empty(py), asks_are_slow: false }
    }

    #[inline]
    pub fn asking<T: Send>(
        &self,
        py: Python<'_>,
        count: usize,
        work: impl FnOnce(&mut n4m_core::Optimizer) -> T + Send,
    ) -> PyResult<T> {
        match self.asks_are_slow || count >= MANY {
            true => self.handle.detached(py, work),
            false => self.handle.with(py, work),
        }
    }
}

#[pymethods]
impl Optimizer {
    #[new]
    #[pyo3(
        signature = (space, **keywords),
        text_signature = "(space, *, sampler='random', pruner='none', direction='auto', \
            metric='rmse', eval_mode='mean', n_startup_trials=10, seed=0, timeout_seconds=0.0, \
            max_resource=0, reduction_factor=0, context=None)"
    )]
    fn new(space: &Bound<'_, SearchSpace>, keywords: Option<&Bound<'_, PyDict>>) -> PyResult<Self> {
        let Keywords { options, context } = Keywords::parse(CLASS, keywords)?;
        check_context(context.as_ref())?;
        let study = space
            .get()
            .handle
            .with(space.py(), |space| n4m_core::Optimizer::new(space, options))?;
        Self::wrap(space.py(), study.or_raise()?)
    }

    /// Proposes a trial, which runs until it is told.
    fn ask(this: &Bound<'_, Self>) -> PyResult<Trial> {
        let id = this.get().asking(this.py(), 1, |study| study.ask().map(|trial| trial.id()))?;
        Ok(Trial { id: id.or_raise()?, optimizer: this.clone().unbind() })
    }

    /// Asks up to `n` times. The list is short at the end of a generation or at the timeout.
    ///
    /// Any other failure after the first trial raises `PartialBatchError` with the trials so far.
    fn ask_batch(this: &Bound<'_, Self>, n: &Bound<'_, PyAny>) -> PyResult<Vec<Py<PyAny>>> {
        let (py, n) = (this.py(), strict_int::<i32>(n, "n")?);
        this.get().handle.check_open(py)?;
        let negative =
            |_| refusal(Status::InvalidArgument, format!("n must not be negative, got {n}"));
        let n = usize::try_from(n).map_err(negative)?;
        let (mut ids, mut trials) = (Vec::new(), Vec::new());
        loop {
            let goes_on =
                this.get().asking(py, n, |study| extend_for_a_while(study, &mut ids, n))?;
            let fresh = &ids[trials.len()..];
            trials.try_reserve(fresh.len()).map_err(|_| PyMemoryError::new_err(()))?;
            for &id in fresh {
                trials.push(Trial { optimizer: this.clone().unbind(), id }.into_py_any(py)?);
            }
            match goes_on {
                Ok(true) => py.check_signals()?,
                Err(error) if !trials.is_empty() => return Err(partial_batch(&error, trials)),
                done => return done.or_raise().map(|_| trials),
            }
        }
    }

    /// Completes a trial, given as itself or by its id, with a finite score.
    fn tell(
        this: &Bound<'_, Self>,
        trial_id: &Bound<'_, PyAny>,
        score: &Bound<'_, PyAny>,
    ) -> PyResult<()> {
        let (id, score) = (Trial::id_in(this, trial_id)?, real(score, "score")?);
        this.get().handle.with(this.py(), |study| study.tell(id, score))?.or_raise()
    }

    /// Ends a trial as completed, pruned, failed or cancelled. The last two keep an `error`.
    #[pyo3(signature = (trial_id, status, score=0.0, error=None))]
    fn tell_result(
        this: &Bound<'_, Self>,
        trial_id: &Bound<'_, PyAny>,
        status: &Bound<'_, PyAny>,
        #[pyo3(from_py_with = final_score)] score: f64,
        error: Option<&Bound<'_, PyAny>>,
    ) -> PyResult<()> {
        let (id, status) = (Trial::id_in(this, trial_id)?, TRIAL_STATUS.parse(status, "status")?);
        let error = error.map(wire_text).transpose()?.unwrap_or_default();
        let tell = |study: &mut n4m_core::Optimizer| {
            study.tell_result(id, Outcome::from_wire(status, score, &error)?)
        };
        this.get().handle.with(this.py(), tell)?.or_raise()
    }

    /// Reports the score at a step above the last one. `True` means the trial is now pruned.
    fn tell_intermediate(
        this: &Bound<'_, Self>,
        trial_id: &Bound<'_, PyAny>,
        step: &Bound<'_, PyAny>,
        score: &Bound<'_, PyAny>,
    ) -> PyResult<bool> {
        let id = Trial::id_in(this, trial_id)?;
        let (step, score) = (strict_int(step, "step")?, real(score, "score")?);
        this.get()
            .handle
            .with(this.py(), |study| study.tell_intermediate(id, step, score))?
            .or_raise()
    }

    /// Queues values for a coming ask; the sampler fills in the rest. Give a choice as itself.
    fn enqueue(&self, params: &Bound<'_, PyMapping>) -> PyResult<()> {
        let py = params.py();
        self.handle.with(py, |study| study.check_queue())?.or_raise()?;
        with_values(params, |values| {
            self.handle.with(py, |study| study.enqueue(values))?.or_raise()
        })
    }

    /// The options, as keywords that make an `Optimizer` like this one.
    #[getter]
    fn options<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        keywords_of(py, &self.handle.with(py, |study| *study.options())?)
    }

    /// The best completed trial and its score, or `None` while there is none.
    fn best(this: &Bound<'_, Self>) -> PyResult<Option<(Trial, f64)>> {
        let best = this.get().handle.with(this.py(), |study| {
            study.best().ok().and_then(|trial| Some((trial.id(), trial.score()?)))
        })?;
        Ok(best.map(|(id, score)| (Trial { optimizer: this.clone().unbind(), id }, score)))
    }

    /// Records of the trials from `since_id` on, which outlive the optimizer.
    #[pyo3(signature = (since_id=0))]
    fn get_trials<'py>(
        &self,
        py: Python<'py>,
        #[pyo3(from_py_with = first_id)] since_id: TrialId,
    ) -> PyResult<Vec<Bound<'py, PyAny>>> {
        trial_records(py, self.handle.with(py, |study| study.trace(since_id))?.or_raise()?)
    }

    /// The whole study as N4MOPT bytes, running trials and queued warm starts included.
    fn save<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyBytes>> {
        Ok(PyBytes::new(py, &self.handle.detached(py, |study| study.save())?.or_raise()?))
    }

    /// Restores a saved study. Given the same events, it goes on exactly as the original would.
    #[classmethod]
    #[pyo3(signature = (checkpoint, *, context=None))]
    fn load(
        _class: &Bound<'_, PyType>,
        checkpoint: &Bound<'_, PyAny>,
        context: Option<&Bound<'_, Context>>,
    ) -> PyResult<Self> {
        let (py, bytes) = (checkpoint.py(), immutable_bytes(checkpoint, "checkpoint")?);
        let bytes = bytes.as_bytes();
        if bytes.is_empty() {
            return Err(PyValueError::new_err("checkpoint is empty"));
        }
        check_context(context)?;
        Self::wrap(py, py.detach(|| n4m_core::Optimizer::load(bytes)).or_raise()?)
    }

    fn __reduce__<'py>(
        this: &Bound<'py, Self>,
    ) -> PyResult<(Bound<'py, PyAny>, (Bound<'py, PyBytes>,))> {
        Ok((this.get_type().getattr("load")?, (this.get().save(this.py())?,)))
    }

    /// Whether `other` has the same space and options, whatever its trials.
    fn configuration_matches(&self, other: &Bound<'_, Self>) -> PyResult<bool> {
        // One lock at a time: `other` may be this optimizer, or be comparing itself with it.
        let read = |study: &mut n4m_core::Optimizer| (*study.options(), study.space().clone());
        Ok(self.handle.with(other.py(), read)? == other.get().handle.with(other.py(), read)?)
    }

    /// Frees the study; its `Trial`s can no longer be read. A second call does nothing.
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

    fn __repr__(&self, py: Python<'_>) -> String {
        self.handle.repr(py, |study| {
            let (options, trials) = (study.options(), study.trials().len());
            let goal = if options.maximizes() { "maximize" } else { "minimize" };
            let best = study.best().ok().and_then(|trial| trial.score());
            let best = best.map(|score| format!(", best={score:?}")).unwrap_or_default();
            format!(
                "{goal}, sampler={}, pruner={}, trials={trials}{best}",
                options.sampler, options.pruner
            )
        })
    }
}

/// Asks until the batch is over (`false`), or its slice of time is (`true`).
fn extend_for_a_while(
    study: &mut n4m_core::Optimizer,
    batch: &mut Vec<TrialId>,
    n: usize,
) -> n4m_core::Result<bool> {
    let start = Instant::now();
    while batch.len() < n && study.extend_batch(batch)? {
        if start.elapsed() > BATCH_SLICE {
            return Ok(true);
        }
    }
    Ok(false)
}

fn check_context(context: Option<&Bound<'_, Context>>) -> PyResult<()> {
    match context.map(|context| context.get().num_threads(context.py())) {
        Some(Err(_)) => Err(refusal(Status::NullPointer, "Context is closed")),
        _ => Ok(()),
    }
}

fn first_id(value: &Bound<'_, PyAny>) -> PyResult<TrialId> {
    strict_int(value, "since_id").ok().filter(|id| *id >= 0).ok_or_else(|| {
        let value = describe(value);
        PyValueError::new_err(format!("since_id must be an integer in [0, 2^63 - 1], got {value}"))
    })
}

/// Lends the items of a warm start to `work`.
pub(crate) fn with_values<T>(
    params: &Bound<'_, PyMapping>,
    work: impl FnOnce(&[(&str, Value<'_>)]) -> PyResult<T>,
) -> PyResult<T> {
    let items: Vec<(Bound<'_, PyString>, Bound<'_, PyAny>)> = params.items()?.extract()?;
    let mut values = Vec::with_capacity(items.len());
    for (name, value) in &items {
        let name = name.to_str()?;
        let typed =
            scalar(value, name).unwrap_or_else(|_| real(value, name).ok().map(Value::Float));
        values.push((name, typed.ok_or_else(|| not_a_scalar(name, value))?));
    }
    work(&values)
}

fn not_a_scalar(name: &str, value: &Bound<'_, PyAny>) -> PyErr {
    let value = describe(value);
    let message = format!("{name:?}: only a single number or choice can be enqueued, got {value}");
    refusal(Status::InvalidArgument, message)
}

/// A plain message as it is, and a `TrialError` in its wire form.
pub(crate) fn wire_text(error: &Bound<'_, PyAny>) -> PyResult<String> {
    if let Ok(text) = error.cast::<PyString>() {
        return match text.to_str()? {
            text if text.contains('\0') => Err(PyValueError::new_err("error must not contain NUL")),
            text => Ok(text.to_owned()),
        };
    }
    if !TRIAL_ERROR.is_instance(error)? {
        return Err(wrong_type("error", "a str, a TrialError or None", error));
    }
    let text = |field: &str| {
        let value = error.getattr(field)?;
        let text = value.cast::<PyString>().map_err(|_| wrong_type(field, "a str", &value))?;
        text.to_str().map(str::to_owned)
    };
    let flag = error.getattr("retryable")?;
    let retryable = flag.extract().map_err(|_| wrong_type("retryable", "a bool", &flag))?;
    match TrialError::new(text("code")?, text("message")?, retryable) {
        Ok(error) => Ok(error.to_wire()),
        Err(fault) => Err(PyValueError::new_err(fault.to_string())),
    }
}
