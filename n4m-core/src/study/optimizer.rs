//! The ask/tell state machine. Every call does what can fail first, and then commits.

use std::collections::VecDeque;
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use super::clock::Clock;
use super::{History, Options, Outcome, Trace, Trial, TrialId, TrialStatus, WarmStart};
use crate::error::{bail, ensure};
use crate::math::SplitMix64;
use crate::pruners::{self, Judge};
use crate::samplers::{self, MAX_ATTEMPTS, Point, Proposer, Request};
use crate::space::{CheckedSpace, SearchSpace, Value};
use crate::{Error, Result};

/// A study: it proposes trials, and learns from what it is told about them.
///
/// A refused call changes nothing, except that an ask which finds no configuration within the
/// hard constraints spends its random draws and its warm start.
///
/// ```
/// use n4m_core::{Domain, Optimizer, Options, Pruner, SearchSpace};
///
/// let mut space = SearchSpace::new();
/// space.add("rate", Domain::log_float(1e-3, 1.0))?;
/// let mut optimizer = Optimizer::new(&space, Options { pruner: Pruner::Asha, ..Options::default() })?;
/// optimizer.enqueue(&[("rate", 1.0.into())])?;
///
/// 'trials: for _ in 0..20 {
///     let trial = optimizer.ask()?;
///     let (id, rate) = (trial.id(), trial.param("rate")?.as_float());
///     let mut loss = 1.0;
///     for step in 0..9 {
///         loss *= 1.0 - rate / 2.0;
///         if optimizer.tell_intermediate(id, step, loss)? {
///             continue 'trials;
///         }
///     }
///     optimizer.tell(id, loss)?;
/// }
/// assert_eq!(optimizer.best()?.id(), 0);
/// # Ok::<(), n4m_core::Error>(())
/// ```
pub struct Optimizer {
    pub(crate) space: Arc<CheckedSpace>,
    pub(crate) options: Options,
    pub(crate) history: History,
    pub(crate) queue: VecDeque<WarmStart>,
    pub(crate) rng: SplitMix64,
    pub(crate) sampler: Box<dyn Proposer>,
    pub(super) pruner: Box<dyn Judge>,
    clock: Clock,
    generation_size: Option<usize>,
    scratch: Point,
}

/// A failure of [`Optimizer::ask_batch`].
///
/// ```
/// use n4m_core::space::{ConstraintKind, Reference};
/// use n4m_core::{Domain, Optimizer, Options, SearchSpace};
///
/// let mut space = SearchSpace::new();
/// let both = ["a", "b"].map(|name| Reference::choice(name, true));
/// space
///     .add("a", Domain::categorical([false, true]))?
///     .add("b", Domain::categorical([false, true]))?
///     .add_constraint(ConstraintKind::Exclude, both)?;
/// let mut optimizer = Optimizer::new(&space, Options::default())?;
/// optimizer.enqueue(&[("a", false.into())])?;
/// optimizer.enqueue(&[("a", true.into()), ("b", true.into())])?;
/// assert_eq!(optimizer.ask_batch(5).unwrap_err().trials, [0]);
/// # Ok::<(), n4m_core::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{error}")]
pub struct BatchError {
    /// Why the batch stopped.
    pub error: Error,
    /// The trials made before that. They are running, and must be told like any others.
    pub trials: Vec<TrialId>,
}

impl Optimizer {
    /// Starts a study on a copy of `space`.
    pub fn new(space: &SearchSpace, options: Options) -> Result<Self> {
        options.check()?;
        let space = space.check()?;
        let sampler = options.sampler;
        if let Some((kind, _)) = space.rules.hard.first() {
            ensure!(
                sampler.supports_hard_constraints(),
                Unsupported,
                "the sampler {sampler} cannot honour the hard constraint {kind}; random, lhs, \
                 ternary and tpe can"
            );
        }
        Ok(Self {
            history: History::new(space.columns().len(), options.maximizes()),
            queue: VecDeque::new(),
            rng: SplitMix64::new(options.seed),
            sampler: samplers::create(&space, &options)?,
            pruner: pruners::create(&options),
            clock: Clock::system(0.0),
            generation_size: samplers::generation_size(sampler, &space),
            scratch: Point::new(&space),
            space: Arc::new(space),
            options,
        })
    }

    /// Measures timeouts and durations by `clock` from now on; only its differences matter.
    /// On `wasm32-unknown-unknown`, time stands still until a clock is set.
    ///
    /// ```
    /// # let mut space = n4m_core::SearchSpace::new();
    /// # space.add("k", n4m_core::Domain::int(1, 9))?;
    /// # let mut optimizer = n4m_core::Optimizer::new(&space, Default::default())?;
    /// optimizer.set_clock(|| std::time::Duration::ZERO);
    /// let id = optimizer.ask()?.id();
    /// optimizer.tell(id, 1.0)?;
    /// assert_eq!(optimizer.trial(id)?.duration(), 0.0);
    /// # Ok::<(), n4m_core::Error>(())
    /// ```
    pub fn set_clock(&mut self, clock: impl Fn() -> Duration + Send + Sync + 'static) {
        self.clock = Clock::new(self.elapsed(), Box::new(clock));
    }

    /// The age of the study in seconds, without the time that it spent as a checkpoint.
    pub fn elapsed(&self) -> f64 {
        self.clock.age()
    }

    /// The space that is searched.
    pub fn space(&self) -> &Arc<CheckedSpace> {
        &self.space
    }

    /// The options, as given.
    pub fn options(&self) -> &Options {
        &self.options
    }

    /// The number of trials in a generation of ga, pso or cmaes.
    pub fn generation_size(&self) -> Option<usize> {
        self.generation_size
    }

    /// Whether both studies have the same space and options, whatever their trials.
    pub fn configuration_matches(&self, other: &Self) -> bool {
        self.options == other.options && self.space == other.space
    }

    /// Queues values for a coming ask; the sampler fills in the other axes. A categorical or
    /// ordinal axis takes the choice itself.
    pub fn enqueue(&mut self, params: &[(&str, Value<'_>)]) -> Result<()> {
        self.check_queue()?;
        self.queue.push_back(WarmStart::from_values(&self.space, params)?);
        Ok(())
    }

    /// Whether a trial has these values, or a queued warm start gives them.
    pub fn has_tried_or_queued(&self, params: &[(&str, Value<'_>)]) -> Result<bool> {
        let wanted = WarmStart::from_values(&self.space, params)?;
        let tried = |row| {
            let values = self.history.values(row);
            let mut wanted = wanted.values().iter();
            wanted.all(|&(axis, value)| values[self.space.axes()[axis].column()] == value)
        };
        let queued =
            |start: &WarmStart| wanted.values().iter().all(|pair| start.values().contains(pair));
        Ok((0..self.history.len()).any(tried) || self.queue.iter().any(queued))
    }

    /// Like [`enqueue`](Self::enqueue), but a choice is given by its index, as in the C ABI.
    #[doc(hidden)]
    pub fn enqueue_indexed(&mut self, params: &[(&str, f64)]) -> Result<()> {
        self.check_queue()?;
        self.queue.push_back(WarmStart::new(&self.space, params)?);
        Ok(())
    }

    /// Refuses with `Unsupported` if the sampler takes no warm starts.
    #[doc(hidden)]
    pub fn check_queue(&self) -> Result<()> {
        let sampler = self.options.sampler;
        ensure!(
            sampler.supports_enqueue(),
            Unsupported,
            "the sampler {sampler} takes no warm starts; random, sobol, lhs, ternary and tpe do"
        );
        Ok(())
    }

    /// Proposes a trial.
    ///
    /// # Errors
    /// `Cancelled` after the timeout. `InvalidArgument` while the last generation has a running
    /// trial, or when no draw meets the hard constraints.
    pub fn ask(&mut self) -> Result<Trial<'_>> {
        let now = self.elapsed();
        self.check_open(now)?;
        self.start_trial(now)
    }

    /// Asks up to `n` times. The batch comes short if it meets the timeout or the end of a
    /// generation, which is an error only before the first trial.
    ///
    /// ```
    /// # let mut space = n4m_core::SearchSpace::new();
    /// # space.add("k", n4m_core::Domain::int(1, 9))?;
    /// # let mut optimizer = n4m_core::Optimizer::new(&space, Default::default())?;
    /// for id in optimizer.ask_batch(4).map_err(|failed| failed.error)? {
    ///     let k = optimizer.trial(id)?.param("k")?.as_float();
    ///     optimizer.tell(id, k * k)?;
    /// }
    /// assert!(optimizer.trials().all(|trial| trial.score().is_some()));
    /// # Ok::<(), n4m_core::Error>(())
    /// ```
    pub fn ask_batch(&mut self, n: usize) -> Result<Vec<TrialId>, BatchError> {
        let mut trials = Vec::new();
        while trials.len() < n {
            match self.extend_batch(&mut trials) {
                Ok(true) => {}
                Ok(false) => break,
                Err(error) => return Err(BatchError { error, trials }),
            }
        }
        Ok(trials)
    }

    /// One step of [`ask_batch`](Self::ask_batch), for callers that must be able to interrupt
    /// it: adds a trial to `batch`, or returns `false` if the batch has to stay short.
    #[doc(hidden)]
    pub fn extend_batch(&mut self, batch: &mut Vec<TrialId>) -> Result<bool> {
        ensure!(batch.try_reserve(1).is_ok(), OutOfMemory, "there is no memory for a longer batch");
        let now = self.elapsed();
        match self.check_open(now) {
            Ok(()) => batch.push(self.start_trial(now)?.id()),
            Err(error) if batch.is_empty() => return Err(error),
            Err(_) => return Ok(false),
        }
        Ok(true)
    }

    /// Completes a trial with a finite score.
    pub fn tell(&mut self, id: TrialId, score: f64) -> Result<()> {
        self.tell_result(id, Outcome::Completed(score))
    }

    /// Ends a trial. Repeating its outcome is harmless; changing it is refused.
    pub fn tell_result(&mut self, id: TrialId, outcome: Outcome) -> Result<()> {
        let row = self.row_of(id)?;
        outcome.check()?;
        let entry = &self.history.entries()[row];
        if entry.status != TrialStatus::Running {
            ensure!(
                entry.ended_as(&outcome),
                InvalidArgument,
                "trial {id} is already {}, and its outcome cannot be changed",
                entry.status
            );
            return Ok(());
        }
        self.history.end(row, outcome, self.clock.age());
        self.pruner.note_end(&self.history, row);
        Ok(())
    }

    /// Reports the score of a running trial at a step above its last one. `true` means that the
    /// pruner has ended the trial. Repeating the latest report gives the same answer again.
    pub fn tell_intermediate(&mut self, id: TrialId, step: i32, score: f64) -> Result<bool> {
        let row = self.row_of(id)?;
        ensure!(step >= 0, InvalidArgument, "step must not be negative, got {step}");
        ensure!(
            score.is_finite(),
            InvalidArgument,
            "an intermediate score must be finite, got {score}"
        );
        let entry = &self.history.entries()[row];
        let running = entry.status == TrialStatus::Running;
        match entry.reports.last() {
            Some(last)
                if (last.step, last.score) == (step, score) && (running || last.should_prune) =>
            {
                return Ok(last.should_prune);
            }
            _ if !running => {
                bail!(
                    InvalidArgument,
                    "trial {id} is already {}, and takes no report",
                    entry.status
                )
            }
            Some(last) if step <= last.step => bail!(
                InvalidArgument,
                "trial {id} has reported step {}, so step must be higher, got {step}",
                last.step
            ),
            _ => {}
        }
        let prune = self.pruner.judge(row, step, self.history.loss_of(score));
        self.history.report(row, step, score, prune);
        if prune {
            self.tell_result(id, Outcome::Pruned)?;
        }
        Ok(prune)
    }

    /// The completed trial with the best score, and among equals the first.
    ///
    /// # Errors
    /// `NotFitted` while no trial has completed.
    pub fn best(&self) -> Result<Trial<'_>> {
        match self.history.best() {
            Some(row) => Ok(self.view(row)),
            None => bail!(NotFitted, "no trial has completed"),
        }
    }

    /// The trial with this id.
    pub fn trial(&self, id: TrialId) -> Result<Trial<'_>> {
        Ok(self.view(self.row_of(id)?))
    }

    /// All trials, by rising id.
    pub fn trials(&self) -> impl ExactSizeIterator<Item = Trial<'_>> + DoubleEndedIterator {
        (0..self.history.len()).map(|row| self.view(row))
    }

    /// The number of trials that are no longer running.
    pub fn ended(&self) -> usize {
        self.history.ended().len()
    }

    /// Copies the trials with an id of at least `since_id`.
    pub fn trace(&self, since_id: TrialId) -> Result<Trace> {
        ensure!(since_id >= 0, InvalidArgument, "since_id must not be negative, got {since_id}");
        let first = since_id.min(self.history.len() as TrialId);
        Ok(Trace { space: self.space.clone(), history: self.history.tail(first as usize), first })
    }

    /// Brings the clock and the pruner in line with a history that was loaded.
    pub(crate) fn resume(&mut self, elapsed: f64) {
        self.clock = Clock::system(elapsed);
        self.pruner = pruners::replay(&self.options, &self.history, i64::MAX);
    }

    /// Refuses for the two reasons that merely cut a batch short.
    pub(super) fn check_open(&self, now: f64) -> Result<()> {
        let timeout = self.options.timeout_seconds;
        ensure!(
            timeout == 0.0 || now < timeout,
            Cancelled,
            "timeout_seconds ({timeout}) has passed"
        );
        let asked = self.history.len();
        if let Some(size) = self.generation_size.filter(|&size| asked.is_multiple_of(size)) {
            let running = self.history.running();
            ensure!(
                running == 0,
                InvalidArgument,
                "{} works in generations of {size}: tell the {running} running trials before \
                 asking again",
                self.options.sampler
            );
        }
        Ok(())
    }

    pub(super) fn start_trial(&mut self, now: f64) -> Result<Trial<'_>> {
        self.history.reserve()?;
        let warm_start = self.queue.pop_front();
        let fixed = warm_start.as_ref().map(|start| start.by_axis(self.space.axes().len()));
        let request = Request::new(&self.space, &self.history, fixed.as_deref().unwrap_or(&[]));
        self.sampler.propose(&request, &mut self.rng, &mut self.scratch);
        ensure!(
            request.settle(&mut self.scratch),
            InvalidArgument,
            "none of {MAX_ATTEMPTS} draws met the hard constraints{}",
            if warm_start.is_some() { " with the enqueued values, which are dropped" } else { "" }
        );
        self.history.start(&self.scratch.values, &self.scratch.active, now);
        Ok(self.view(self.history.len() - 1))
    }

    pub(super) fn row_of(&self, id: TrialId) -> Result<usize> {
        let asked = self.history.len();
        match usize::try_from(id) {
            Ok(row) if row < asked => Ok(row),
            _ => bail!(InvalidArgument, "there is no trial {id}: {asked} have been asked"),
        }
    }

    fn view(&self, row: usize) -> Trial<'_> {
        Trial { space: &self.space, history: &self.history, row, id: row as TrialId }
    }
}

impl fmt::Debug for Optimizer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Optimizer")
            .field("options", &self.options)
            .field("trials", &self.history.len())
            .finish_non_exhaustive()
    }
}
