//! Views of trials and their parameters.

use std::fmt;
use std::sync::Arc;

use super::{Entry, History, TrialError, TrialStatus};
use crate::Result;
use crate::error::ensure;
use crate::space::{CheckedAxis, CheckedSpace, Value};

/// The number of a trial. Ids count from 0, in the order of asking.
pub type TrialId = i64;

/// An intermediate score, with the pruner's answer to it.
///
/// ```
/// # let mut space = n4m_core::SearchSpace::new();
/// # space.add("k", n4m_core::Domain::int(1, 9))?;
/// # let mut optimizer = n4m_core::Optimizer::new(&space, Default::default())?;
/// let id = optimizer.ask()?.id();
/// optimizer.tell_intermediate(id, 3, 0.5)?;
/// let report = optimizer.trial(id)?.reports()[0];
/// assert_eq!((report.step, report.score, report.should_prune), (3, 0.5, false));
/// # Ok::<(), n4m_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Report {
    /// Its place among all the asks, reports and ends of the study.
    pub sequence: i64,
    /// The step that was reported.
    pub step: i32,
    /// The score at that step.
    pub score: f64,
    /// Whether the report ended the trial.
    pub should_prune: bool,
}

/// One column of one trial.
///
/// ```
/// # let mut space = n4m_core::SearchSpace::new();
/// # space.add("k", n4m_core::Domain::int(1, 9))?;
/// # let mut optimizer = n4m_core::Optimizer::new(&space, Default::default())?;
/// optimizer.enqueue(&[("k", 4.into())])?;
/// let k = optimizer.ask()?.param("k")?;
/// assert_eq!((k.name(), k.is_active(), k.choice()), ("k", true, None));
/// assert_eq!((k.value(), k.as_int()?, k.as_float()), (n4m_core::Value::Int(4), 4, 4.0));
/// # Ok::<(), n4m_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Param<'a> {
    name: &'a str,
    axis: &'a CheckedAxis,
    stored: f64,
    active: bool,
}

impl<'a> Param<'a> {
    /// The name of the axis, or `name#0`, `name#1` and so on for the elements of a tuple.
    pub fn name(self) -> &'a str {
        self.name
    }

    /// The axis that it belongs to.
    pub fn axis(self) -> &'a CheckedAxis {
        self.axis
    }

    /// Whether its conditions are met. An inactive parameter still has a legal value.
    pub fn is_active(self) -> bool {
        self.active
    }

    /// The value, in its declared type.
    pub fn value(self) -> Value<'a> {
        let domain = self.axis.domain();
        domain.choice(self.stored as usize).unwrap_or_else(|| match domain.is_integer() {
            true => Value::Int(self.stored as i64),
            false => Value::Float(self.stored),
        })
    }

    /// The index and label of the choice, if the axis is categorical or ordinal.
    pub fn choice(self) -> Option<(usize, &'a str)> {
        let index = self.stored as usize;
        self.axis.labels().get(index).map(|label| (index, label.as_str()))
    }

    /// The number itself, or the index of the choice.
    pub fn stored(self) -> f64 {
        self.stored
    }

    /// The value as a number. A string gives its index, and a boolean 0 or 1.
    pub fn as_float(self) -> f64 {
        self.value().number().unwrap_or(self.stored)
    }

    /// [`as_float`](Self::as_float), rounded with halves away from zero.
    pub fn as_int(self) -> Result<i64> {
        let rounded = self.as_float().round();
        ensure!(
            (i64::MIN as f64..i64::MAX as f64).contains(&rounded),
            InvalidArgument,
            "{:?} is {rounded:?}, which does not fit a 64-bit integer",
            self.name
        );
        Ok(rounded as i64)
    }
}

/// A proposed configuration and what became of it, borrowed from an
/// [`Optimizer`](super::Optimizer) or a [`Trace`].
///
/// ```
/// # let mut space = n4m_core::SearchSpace::new();
/// # space.add("k", n4m_core::Domain::int(1, 9))?;
/// # let mut optimizer = n4m_core::Optimizer::new(&space, Default::default())?;
/// let trial = optimizer.ask()?;
/// for param in trial.params().filter(|param| param.is_active()) {
///     println!("{} = {}", param.name(), param.value());
/// }
/// let id = trial.id();
/// optimizer.tell(id, 0.25)?;
/// assert_eq!(optimizer.trial(id)?.score(), Some(0.25));
/// # Ok::<(), n4m_core::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct Trial<'a> {
    pub(super) space: &'a CheckedSpace,
    pub(super) history: &'a History,
    pub(super) row: usize,
    pub(super) id: TrialId,
}

impl<'a> Trial<'a> {
    /// The id by which the trial is told.
    pub fn id(self) -> TrialId {
        self.id
    }

    /// The parameter with this name.
    pub fn param(self, name: &str) -> Result<Param<'a>> {
        Ok(self.param_at(self.space.column_named(name)?))
    }

    /// Every parameter, active or not, in the order of [`CheckedSpace::columns`].
    pub fn params(self) -> impl ExactSizeIterator<Item = Param<'a>> {
        (0..self.space.columns().len()).map(move |column| self.param_at(column))
    }

    /// Where the trial stands.
    pub fn status(self) -> TrialStatus {
        self.entry().status
    }

    /// The score, if the trial is completed.
    pub fn score(self) -> Option<f64> {
        (self.status() == TrialStatus::Completed).then_some(self.entry().score)
    }

    /// The reason, if the trial failed or was cancelled.
    pub fn error(self) -> Option<&'a TrialError> {
        self.entry().error.as_deref()
    }

    /// The intermediate scores, by rising step.
    pub fn reports(self) -> &'a [Report] {
        &self.entry().reports
    }

    /// The step of the latest report, or 0 without one.
    pub fn rung(self) -> i32 {
        self.reports().last().map_or(0, |report| report.step)
    }

    /// The seconds from the ask to the end, or 0 while the trial runs.
    pub fn duration(self) -> f64 {
        self.entry().duration
    }

    /// The place of the ask among all the events of the study.
    pub fn ask_sequence(self) -> i64 {
        self.entry().ask_sequence
    }

    /// The place of the end among all the events of the study, once there is one.
    pub fn terminal_sequence(self) -> Option<i64> {
        self.entry().terminal_sequence
    }

    fn entry(self) -> &'a Entry {
        &self.history.entries()[self.row]
    }

    /// The parameter at this position of [`CheckedSpace::columns`].
    ///
    /// # Panics
    /// If there are not that many columns.
    #[inline]
    pub fn param_at(self, position: usize) -> Param<'a> {
        let column = &self.space.columns()[position];
        Param {
            name: &column.name,
            axis: &self.space.axes()[column.axis],
            stored: self.history.values(self.row)[position],
            active: self.history.active(self.row)[position],
        }
    }
}

impl fmt::Debug for Trial<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let active = self.params().filter(|param| param.active);
        f.debug_struct("Trial")
            .field("id", &self.id)
            .field("status", &self.status())
            .field("score", &self.score())
            .field("params", &Vec::from_iter(active.map(|param| (param.name, param.value()))))
            .finish()
    }
}

/// A copy of trials at one moment, which outlives its optimizer.
///
/// ```
/// # let mut space = n4m_core::SearchSpace::new();
/// # space.add("k", n4m_core::Domain::int(1, 9))?;
/// # let mut optimizer = n4m_core::Optimizer::new(&space, Default::default())?;
/// for _ in 0..5 {
///     optimizer.ask()?;
/// }
/// let trace = optimizer.trace(3)?;
/// drop(optimizer);
/// assert!(trace.trials().map(|trial| trial.id()).eq([3, 4]));
/// assert!(trace.trial(2).is_none());
/// # Ok::<(), n4m_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Trace {
    pub(super) space: Arc<CheckedSpace>,
    pub(super) history: History,
    pub(super) first: TrialId,
}

impl Trace {
    /// The space of the study.
    pub fn space(&self) -> &CheckedSpace {
        &self.space
    }

    /// The trial with this id, if the copy holds it.
    pub fn trial(&self, id: TrialId) -> Option<Trial<'_>> {
        let row = usize::try_from(id.checked_sub(self.first)?).ok()?;
        (row < self.history.len()).then(|| self.row(row))
    }

    /// The trials, by rising id.
    pub fn trials(&self) -> impl ExactSizeIterator<Item = Trial<'_>> {
        (0..self.history.len()).map(|row| self.row(row))
    }

    fn row(&self, row: usize) -> Trial<'_> {
        Trial { space: &self.space, history: &self.history, row, id: self.first + row as TrialId }
    }
}
