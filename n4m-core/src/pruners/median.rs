//! The median stopping rule.

use rustc_hash::FxHashMap;

use super::ranking::Ranking;
use super::{Judge, Outlook};
use crate::study::{History, Options, TrialStatus};

pub(super) struct Median {
    least_peers: usize,
    /// What the completed trials reported at each step. The lower half leads.
    steps: FxHashMap<i32, Ranking>,
}

impl Median {
    pub fn new(options: &Options) -> Self {
        Self { least_peers: options.n_startup_trials as usize, steps: FxHashMap::default() }
    }

    fn median_at(&self, step: i32) -> Option<f64> {
        let peers = self.steps.get(&step).filter(|peers| peers.len() >= self.least_peers)?;
        let upper = peers.first_other()?;
        Some(if peers.len() % 2 == 1 { upper } else { 0.5 * peers.last_leader()? + 0.5 * upper })
    }
}

impl Judge for Median {
    fn judge(&mut self, _trial: usize, step: i32, loss: f64) -> bool {
        self.median_at(step).is_some_and(|median| median < loss)
    }

    fn outlook(&self, _trial: usize) -> Outlook {
        let cutoff = |&step| Some((step, self.median_at(step)?));
        Outlook::Cutoffs(self.steps.keys().filter_map(cutoff).collect())
    }

    fn note_end(&mut self, history: &History, trial: usize) {
        let entry = &history.entries()[trial];
        if entry.status == TrialStatus::Completed {
            for report in &entry.reports {
                let peers = self.steps.entry(report.step).or_default();
                peers.insert(history.loss_of(report.score), peers.len().div_ceil(2));
            }
        }
    }
}
