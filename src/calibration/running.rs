//! Long work in the core, with the interpreter released and Ctrl-C heard.

use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use n4m_core::calibration::{Control, Progress};
use n4m_core::{Result, Status};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::context::Context;
use crate::errors::OrRaise;

/// How often the work takes the interpreter back, to run signal handlers and to report.
const INTERVAL: Duration = Duration::from_millis(50);

/// Runs `work`, calling `report(fraction, best_score)` now and then.
pub(super) fn run<T: Send>(
    py: Python<'_>,
    context: Option<&Bound<'_, Context>>,
    report: Option<Py<PyAny>>,
    work: impl FnOnce(Control) -> Result<T> + Send,
) -> PyResult<T> {
    let threads = context.map_or(Ok(0), |context| context.get().num_threads(py))?;
    let state = Mutex::new((Instant::now() + INTERVAL, None::<PyErr>));
    let monitor = |progress: Progress| {
        let (due, raised) = &mut *state.lock().unwrap_or_else(PoisonError::into_inner);
        if Instant::now() >= *due {
            let listen = |py: Python<'_>| {
                py.check_signals()?;
                report.iter().try_for_each(|report| {
                    report.call1(py, (progress.fraction, progress.best_score)).map(drop)
                })
            };
            *raised = Python::try_attach(listen).and_then(PyResult::err);
            *due = Instant::now() + INTERVAL;
        }
        raised.is_none()
    };
    let outcome =
        py.detach(|| work(Control { threads: threads.max(0) as usize, monitor: Some(&monitor) }));
    match (state.into_inner().unwrap_or_else(PoisonError::into_inner).1, outcome) {
        (Some(raised), _) => Err(raised),
        (_, Err(error)) if error.status() == Status::ShapeMismatch => Err(value_error(error)),
        (_, outcome) => outcome.or_raise(),
    }
}

pub(super) fn value_error(error: n4m_core::Error) -> PyErr {
    PyValueError::new_err(error.message().to_owned())
}
