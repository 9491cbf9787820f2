//! Everything that has happened in a study.

use super::{Outcome, Report, TrialError, TrialStatus};
use crate::Result;
use crate::error::ensure;

/// One trial, apart from its parameters.
#[derive(Clone, Debug)]
pub(crate) struct Entry {
    pub status: TrialStatus,
    /// 0 unless the trial is completed.
    pub score: f64,
    pub reports: Vec<Report>,
    pub error: Option<Box<TrialError>>,
    pub ask_sequence: i64,
    pub terminal_sequence: Option<i64>,
    /// The age of the study at the ask.
    pub asked_at: f64,
    pub duration: f64,
}

impl Entry {
    fn running(ask_sequence: i64, asked_at: f64) -> Self {
        Self {
            status: TrialStatus::Running,
            score: 0.0,
            reports: Vec::new(),
            error: None,
            ask_sequence,
            terminal_sequence: None,
            asked_at,
            duration: 0.0,
        }
    }

    /// Whether the trial has ended in just this way.
    pub fn ended_as(&self, outcome: &Outcome) -> bool {
        self.status == outcome.status()
            && match outcome {
                Outcome::Completed(score) => self.score == *score,
                Outcome::Pruned => true,
                Outcome::Failed(error) | Outcome::Cancelled(error) => {
                    self.error.as_deref() == Some(error)
                }
            }
    }
}

/// The trials of a study, by id. It only grows, so a cache can catch up with it by remembering
/// how many trials, and how many of [`ended`](Self::ended), it has seen.
///
/// A *loss* is a score with the direction applied: lower is better, and −0 never occurs.
#[derive(Clone, Debug)]
pub(crate) struct History {
    width: usize,
    sign: f64,
    values: Vec<f64>,
    active: Vec<bool>,
    entries: Vec<Entry>,
    ended: Vec<usize>,
    best: Option<usize>,
    next_sequence: i64,
}

impl History {
    pub fn new(width: usize, maximize: bool) -> Self {
        Self {
            width,
            sign: if maximize { -1.0 } else { 1.0 },
            values: Vec::new(),
            active: Vec::new(),
            entries: Vec::new(),
            ended: Vec::new(),
            best: None,
            next_sequence: 0,
        }
    }

    /// The number of trials, which is also the next id.
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    /// The stored values of a trial, by column.
    pub fn values(&self, id: usize) -> &[f64] {
        &self.values[id * self.width..][..self.width]
    }

    /// Which columns of a trial are active.
    pub fn active(&self, id: usize) -> &[bool] {
        &self.active[id * self.width..][..self.width]
    }

    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    /// The loss of a completed trial.
    pub fn loss(&self, id: usize) -> Option<f64> {
        let entry = &self.entries[id];
        (entry.status == TrialStatus::Completed).then(|| self.loss_of(entry.score))
    }

    /// The loss of a final or intermediate score.
    pub fn loss_of(&self, score: f64) -> f64 {
        self.sign * score + 0.0
    }

    /// The ids of the trials that have ended, in the order in which they did.
    pub fn ended(&self) -> &[usize] {
        &self.ended
    }

    /// The number of trials that have not ended.
    pub fn running(&self) -> usize {
        self.len() - self.ended.len()
    }

    /// The completed trial with the lowest loss, and among equals the lowest id.
    pub fn best(&self) -> Option<usize> {
        self.best
    }

    /// Whether trial `id` is completed, and ranks before the completed trial `incumbent`.
    pub fn beats(&self, id: usize, incumbent: Option<usize>) -> bool {
        let rank = |id| self.loss(id).map(|loss| (loss, id));
        rank(id).is_some_and(|own| incumbent.and_then(rank).is_none_or(|other| own < other))
    }

    /// The number of events so far.
    pub fn next_sequence(&self) -> i64 {
        self.next_sequence
    }

    /// Makes room for one more trial, so that running out of memory is an error and not an abort.
    pub(super) fn reserve(&mut self) -> Result<()> {
        ensure!(
            self.values.try_reserve(self.width).is_ok()
                && self.active.try_reserve(self.width).is_ok()
                && self.entries.try_reserve(1).is_ok(),
            OutOfMemory,
            "there is no memory for more than {} trials of {} parameters",
            self.len(),
            self.width
        );
        Ok(())
    }

    pub(super) fn start(&mut self, values: &[f64], active: &[bool], now: f64) {
        let entry = Entry::running(self.take_sequence(), now);
        self.push(values, active, entry);
    }

    pub(super) fn report(&mut self, id: usize, step: i32, score: f64, should_prune: bool) {
        let sequence = self.take_sequence();
        self.entries[id].reports.push(Report { sequence, step, score, should_prune });
    }

    pub(super) fn end(&mut self, id: usize, outcome: Outcome, now: f64) {
        let sequence = self.take_sequence();
        let entry = &mut self.entries[id];
        entry.status = outcome.status();
        entry.terminal_sequence = Some(sequence);
        entry.duration = (now - entry.asked_at).max(0.0);
        match outcome {
            Outcome::Completed(score) => entry.score = score,
            Outcome::Pruned => {}
            Outcome::Failed(error) | Outcome::Cancelled(error) => entry.error = Some(error.into()),
        }
        self.note_end(id);
    }

    /// How many trials, all from `first` on, were reported whole and ended by the latest events.
    pub(super) fn last_commits(&self, first: usize) -> usize {
        let mut next = self.next_sequence;
        let is_commit = |&&id: &&usize| {
            let Entry { reports, terminal_sequence, .. } = &self.entries[id];
            let events = reports.iter().map(|report| report.sequence).chain(*terminal_sequence);
            let end = next;
            next -= reports.len() as i64 + 1;
            id >= first && events.eq(next..end)
        };
        self.ended.iter().rev().take_while(is_commit).count()
    }

    /// Sets some of the [`last_commits`](Self::last_commits) running again, and returns them as
    /// they were. Every cache of the history is then void.
    pub(super) fn take_back(&mut self, commits: usize) -> Vec<(usize, Entry)> {
        let ids = self.ended.split_off(self.ended.len() - commits);
        let reopen = |id: usize| {
            let entry = &mut self.entries[id];
            self.next_sequence -= entry.reports.len() as i64 + 1;
            (id, std::mem::replace(entry, Entry::running(entry.ask_sequence, entry.asked_at)))
        };
        let undone = ids.into_iter().map(reopen).collect();
        self.best = None;
        for id in std::mem::take(&mut self.ended) {
            self.note_end(id);
        }
        undone
    }

    /// Makes a commit that was taken back the latest.
    pub(super) fn recommit(&mut self, id: usize, mut entry: Entry) {
        for report in &mut entry.reports {
            report.sequence = self.take_sequence();
        }
        entry.terminal_sequence = Some(self.take_sequence());
        self.entries[id] = entry;
        self.note_end(id);
    }

    /// Appends a saved trial. [`resume`](Self::resume) must follow the last one.
    pub fn push(&mut self, values: &[f64], active: &[bool], entry: Entry) {
        self.values.extend_from_slice(values);
        self.active.extend_from_slice(active);
        self.entries.push(entry);
    }

    /// Works out what follows from the saved trials.
    pub fn resume(&mut self, next_sequence: i64) {
        self.next_sequence = next_sequence;
        let ends = self.entries.iter().zip(0..);
        let mut ends: Vec<_> =
            ends.filter_map(|(entry, id)| Some((entry.terminal_sequence?, id))).collect();
        ends.sort_unstable();
        for (_, id) in ends {
            self.note_end(id);
        }
    }

    /// A copy of the trials from `first` on, renumbered from 0, for reading only.
    pub(super) fn tail(&self, first: usize) -> Self {
        Self {
            values: self.values[first * self.width..].to_vec(),
            active: self.active[first * self.width..].to_vec(),
            entries: self.entries[first..].to_vec(),
            ended: Vec::new(),
            best: None,
            ..*self
        }
    }

    fn note_end(&mut self, id: usize) {
        self.ended.push(id);
        if self.beats(id, self.best) {
            self.best = Some(id);
        }
    }

    fn take_sequence(&mut self) -> i64 {
        self.next_sequence += 1;
        self.next_sequence - 1
    }
}
