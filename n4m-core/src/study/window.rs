//! Support for a driver that keeps a window of trials in flight on workers.
//!
//! Such a driver [commits](Optimizer::commit) each trial whole, in the order of ids, and asks for
//! a new one after each commit. The events then do not depend on which worker finishes first, and
//! a checkpoint never holds half a trial.

use super::{Entry, Optimizer, Outcome, PrunerView, Trial, TrialId, TrialStatus};
use crate::checkpoint::{MAX_BYTES, MAX_COUNT, Reader, Writer};
use crate::error::ensure;
use crate::{Result, pruners, samplers};

impl Optimizer {
    /// Like [`ask`](Self::ask), but gives `None` once there are `total` trials, after the timeout,
    /// and while a generation waits for its running trials.
    pub fn ask_up_to(&mut self, total: usize) -> Result<Option<Trial<'_>>> {
        let now = self.elapsed();
        if self.history.len() >= total || self.check_open(now).is_err() {
            return Ok(None);
        }
        self.start_trial(now).map(Some)
    }

    /// The pruner as it stood at the ask of this trial. A loaded study gives the same view.
    pub fn pruner_view(&self, id: TrialId) -> Result<PrunerView> {
        let row = self.row_of(id)?;
        let asked = self.history.entries()[row].ask_sequence;
        let only_asks_since =
            self.history.next_sequence() - asked == (self.history.len() - row) as i64;
        let outlook = match only_asks_since {
            true => self.pruner.outlook(row),
            false => pruners::replay(&self.options, &self.history, asked).outlook(row),
        };
        Ok(PrunerView { maximize: self.options.maximizes(), outlook })
    }

    /// Tells all that became of a running trial: its scores at steps 0, 1 and so on, and then its
    /// outcome, unless the pruner ends it on the way. Steps that it has reported are skipped.
    pub fn commit(&mut self, id: TrialId, scores: &[f64], outcome: Outcome) -> Result<()> {
        let trial = self.trial(id)?;
        let status = trial.status();
        ensure!(status == TrialStatus::Running, InvalidArgument, "trial {id} is already {status}");
        ensure!(
            scores.iter().all(|score| score.is_finite()),
            InvalidArgument,
            "the intermediate scores of trial {id} must be finite"
        );
        outcome.check()?;
        let reported = trial.reports().last().map_or(0, |last| last.step as usize + 1);
        for (step, &score) in (0..i32::MAX).zip(scores).skip(reported) {
            if self.tell_intermediate(id, step, score)? {
                return Ok(());
            }
        }
        self.tell_result(id, outcome)
    }

    /// Refills a window of `width` trials that was left to drain, up to `total` trials in all.
    ///
    /// A run that went on would have asked between its last commits. This takes those commits
    /// back and makes them again, with the asks in their places. The new trials are running.
    pub fn refill(&mut self, width: usize, total: usize) -> Result<()> {
        let drained = self.history.last_commits((self.history.len() + 1).saturating_sub(width));
        if drained == 0 || self.history.len() >= total {
            return Ok(());
        }
        let mut asking = Ok(());
        for (row, entry) in self.take_back(drained)? {
            asking = asking.and_then(|()| self.fill(width, total));
            for report in &entry.reports {
                self.pruner.judge(row, report.step, self.history.loss_of(report.score));
            }
            self.history.recommit(row, entry);
            self.pruner.note_end(&self.history, row);
        }
        asking
    }

    /// Refuses with `Unsupported` if `total` trials might not fit a checkpoint, even without
    /// reports and errors.
    pub fn check_room(&self, total: usize) -> Result<()> {
        const TRIAL_BYTES: usize = 76;
        const CELL_BYTES: usize = 21;
        ensure!(
            total <= MAX_COUNT,
            Unsupported,
            "a checkpoint holds at most {MAX_COUNT} trials, but n_trials is {total}"
        );
        let (axes, columns) = (self.space.axes(), self.space.columns());
        let labels = axes.iter().filter_map(|axis| axis.labels().iter().map(String::len).max());
        let cells = columns.iter().map(|column| CELL_BYTES + column.name.len());
        let each = (TRIAL_BYTES + cells.chain(labels).sum::<usize>()) as u64;
        let coming = total.saturating_sub(self.history.len()) as u64;
        let (needed, limit) = (self.save()?.len() as u64 + coming * each, MAX_BYTES as u64);
        ensure!(
            needed <= limit,
            Unsupported,
            "a checkpoint holds at most {limit} bytes, which is {} trials of this space, but \
             n_trials is {total}",
            total as u64 - (needed - limit).div_ceil(each)
        );
        Ok(())
    }

    fn fill(&mut self, width: usize, total: usize) -> Result<()> {
        while self.history.running() < width && self.ask_up_to(total)?.is_some() {}
        Ok(())
    }

    /// Undoes the last commits, and returns them in the order in which they were made.
    fn take_back(&mut self, commits: usize) -> Result<Vec<(usize, Entry)>> {
        let mut history = self.history.clone();
        let undone = history.take_back(commits);
        // The sampler's state dates from the last ask, but its caches may have seen the commits.
        let mut state = Writer::default();
        self.sampler.save(&history, &mut state);
        let mut sampler = samplers::create(&self.space, &self.options)?;
        sampler.restore(&self.space, &history, &mut Reader::new(&state.finish()?))?;
        self.pruner = pruners::replay(&self.options, &history, i64::MAX);
        (self.history, self.sampler) = (history, sampler);
        Ok(undone)
    }
}
