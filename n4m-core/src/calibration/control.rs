//! How a long call uses threads, reports its progress and is stopped.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::thread::{self, ThreadId};

use crate::Result;
use crate::error::ensure;

/// How a fit or a cross-validation runs. Neither field changes a result.
///
/// ```
/// # use n4m_core::calibration::{Algorithm, Control, Estimator};
/// # let x = ndarray::Array2::from_shape_fn((30, 3), |(i, j)| ((i * (j + 2) + j) % 7) as f64);
/// # let y = x.dot(&ndarray::array![1.0, -2.0, 0.5]);
/// let control = Control { threads: 1, monitor: Some(&|_| false) };
/// let stopped = Estimator::new(Algorithm::Pcr, 2).fit(&x, &y, control).unwrap_err();
/// assert_eq!(stopped.status(), n4m_core::Status::Cancelled);
/// ```
#[derive(Clone, Copy, Default)]
pub struct Control<'a> {
    /// The most threads to use, the calling one included; 0 means one for each core, or
    /// `OMP_NUM_THREADS` if that is set and fewer.
    pub threads: usize,
    /// Called very often, and only on the calling thread. Returning `false` ends the call with
    /// [`Status::Cancelled`](crate::Status::Cancelled).
    pub monitor: Option<&'a (dyn Fn(Progress) -> bool + Sync)>,
}

impl std::fmt::Debug for Control<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Control").field("threads", &self.threads).finish_non_exhaustive()
    }
}

/// How far a call has come.
///
/// ```
/// # use n4m_core::calibration::{Algorithm, Control, Estimator};
/// # let x = ndarray::Array2::from_shape_fn((30, 3), |(i, j)| ((i * (j + 2) + j) % 7) as f64);
/// # let y = x.dot(&ndarray::array![1.0, -2.0, 0.5]);
/// let show = |progress: n4m_core::calibration::Progress| {
///     eprint!("\r{:3.0}%", 100.0 * progress.fraction);
///     true
/// };
/// Estimator::new(Algorithm::Pcr, 2).fit(&x, &y, Control { threads: 0, monitor: Some(&show) })?;
/// # Ok::<(), n4m_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Progress {
    /// An estimate of the share of the work that is done, from 0 to 1.
    pub fraction: f64,
    /// The best score so far, once a trial has completed.
    pub best_score: Option<f64>,
}

/// What the threads of one call share.
pub(super) struct Watch<'a> {
    pub control: Control<'a>,
    caller: ThreadId,
    stopped: AtomicBool,
    steps_planned: f64,
    steps_done: AtomicU64,
    best_score: AtomicU64,
}

impl<'a> Watch<'a> {
    /// A step is one product for one fold.
    pub fn new(control: Control<'a>, steps_planned: f64) -> Self {
        Self {
            control,
            caller: thread::current().id(),
            stopped: AtomicBool::new(false),
            steps_planned,
            steps_done: AtomicU64::new(0),
            best_score: AtomicU64::new(f64::NAN.to_bits()),
        }
    }

    pub fn advance(&self, steps: usize) {
        self.steps_done.fetch_add(steps as u64, Relaxed);
    }

    pub fn set_best_score(&self, score: f64) {
        self.best_score.store(score.to_bits(), Relaxed);
    }

    /// Fails once the monitor has asked to stop.
    pub fn check(&self) -> Result<()> {
        if let Some(monitor) = self.control.monitor
            && thread::current().id() == self.caller
            && !self.stopped.load(Relaxed)
            && !monitor(self.progress())
        {
            self.stopped.store(true, Relaxed);
        }
        ensure!(!self.stopped.load(Relaxed), Cancelled, "the call was interrupted");
        Ok(())
    }

    fn progress(&self) -> Progress {
        let best_score = f64::from_bits(self.best_score.load(Relaxed));
        Progress {
            fraction: (self.steps_done.load(Relaxed) as f64 / self.steps_planned).min(1.0),
            best_score: (!best_score.is_nan()).then_some(best_score),
        }
    }
}
