//! The state of a Python object that threads may share and that can be closed.

use std::sync::{Mutex, MutexGuard, PoisonError};

use pyo3::prelude::*;
use pyo3::sync::MutexExt;

use crate::errors::closed;

/// Calls on one handle run one after another.
///
/// Work under the lock must not run Python code, nor create a container, which may start the
/// garbage collector: a finalizer that used the same object would wait for ever.
pub(crate) struct Handle<T> {
    class: &'static str,
    state: Mutex<Option<T>>,
}

impl<T: Send> Handle<T> {
    pub fn new(class: &'static str, state: T) -> Self {
        Self { class, state: Mutex::new(Some(state)) }
    }

    /// A handle that is closed from the start.
    pub fn closed(class: &'static str) -> Self {
        Self { class, state: Mutex::new(None) }
    }

    /// Runs short work on the state, or raises if the handle is closed.
    #[inline]
    pub fn with<R>(&self, py: Python<'_>, work: impl FnOnce(&mut T) -> R) -> PyResult<R> {
        self.lock(py).as_mut().map(work).ok_or_else(|| closed(self.class))
    }

    /// Like [`with`](Self::with), but other Python threads run meanwhile.
    pub fn detached<R: Send>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(&mut T) -> R + Send,
    ) -> PyResult<R> {
        py.detach(|| self.state.lock().unwrap_or_else(PoisonError::into_inner).as_mut().map(work))
            .ok_or_else(|| closed(self.class))
    }

    pub fn check_open(&self, py: Python<'_>) -> PyResult<()> {
        self.with(py, |_| ())
    }

    /// Waits for a call in progress, then frees the state.
    pub fn close(&self, py: Python<'_>) {
        self.lock(py).take();
    }

    /// `<Class: summary>`, which never raises.
    pub fn repr(&self, py: Python<'_>, summary: impl FnOnce(&mut T) -> String) -> String {
        format!("<{}: {}>", self.class, self.with(py, summary).unwrap_or_else(|_| "closed".into()))
    }

    #[inline]
    fn lock(&self, py: Python<'_>) -> MutexGuard<'_, Option<T>> {
        self.state.lock_py_attached(py).unwrap_or_else(PoisonError::into_inner)
    }
}
