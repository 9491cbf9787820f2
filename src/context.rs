//! `n4m.Context`.

use pyo3::prelude::*;
use pyo3::types::PyTuple;

use crate::convert::{self, strict_int};
use crate::handle::Handle;

/// Settings of the machine, and not of the search. Passing one is never required.
#[pyclass(frozen, weakref, module = "n4m")]
pub(crate) struct Context {
    num_threads: Handle<i32>,
}

#[pymethods]
impl Context {
    #[new]
    fn new() -> Self {
        Self { num_threads: Handle::new("Context", 0) }
    }

    /// The threads that cross-validation may use; 0 for all cores. Results do not depend on it.
    #[getter]
    pub fn num_threads(&self, py: Python<'_>) -> PyResult<i32> {
        self.num_threads.with(py, |count| *count)
    }

    #[setter]
    fn set_num_threads(&self, value: &Bound<'_, PyAny>) -> PyResult<()> {
        let wanted = strict_int(value, "num_threads")?;
        self.num_threads.with(value.py(), |count| *count = wanted)
    }

    /// Has no effect, since nothing draws from a context: give `seed=` to the optimizer.
    fn set_seed(&self, seed: &Bound<'_, PyAny>) -> PyResult<()> {
        convert::seed(seed)?;
        self.num_threads.check_open(seed.py())
    }

    /// Ends the use of this context. A second call does nothing.
    fn close(&self, py: Python<'_>) {
        self.num_threads.close(py);
    }

    fn __enter__(this: Bound<'_, Self>) -> PyResult<Bound<'_, Self>> {
        this.get().num_threads.check_open(this.py()).map(|()| this)
    }

    #[pyo3(signature = (*exception))]
    fn __exit__(&self, exception: &Bound<'_, PyTuple>) {
        self.close(exception.py());
    }

    fn __repr__(&self, py: Python<'_>) -> String {
        self.num_threads.repr(py, |count| format!("num_threads={count}"))
    }
}
