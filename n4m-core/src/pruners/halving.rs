//! Successive halving: alone (ASHA), and in brackets (Hyperband).

use std::iter::successors;

use rustc_hash::FxHashMap;

use super::ranking::Ranking;
use super::{Judge, Outlook};
use crate::study::Options;

pub(super) struct Asha {
    factor: usize,
    rungs: FxHashMap<i32, Ranking>,
}

impl Asha {
    pub fn new(options: &Options) -> Self {
        let factor = if options.reduction_factor == 0 { 3 } else { options.reduction_factor };
        Self { factor: factor as usize, rungs: FxHashMap::default() }
    }
}

impl Judge for Asha {
    /// Prunes a trial when the places at its rung, one per `factor` trials, are all held by
    /// strictly better ones.
    fn judge(&mut self, _trial: usize, step: i32, loss: f64) -> bool {
        let rung = self.rungs.entry(step).or_default();
        rung.insert(loss, (rung.len() + 1) / self.factor);
        rung.last_leader().is_some_and(|last| last < loss)
    }

    fn outlook(&self, _trial: usize) -> Outlook {
        // The holder of the last place, counting a place that one more report would open.
        let cutoff = |(&step, rung): (&i32, &Ranking)| {
            let opens_a_place = (rung.len() + 1).is_multiple_of(self.factor);
            Some((step, if opens_a_place { rung.first_other() } else { rung.last_leader() }?))
        };
        Outlook::Cutoffs(self.rungs.iter().filter_map(cutoff).collect())
    }
}

pub(super) struct Hyperband {
    /// The steps at which a power of the factor has been spent. Bracket `b` skips the first `b`.
    rungs: Vec<i32>,
    brackets: Vec<Asha>,
}

impl Hyperband {
    pub fn new(options: &Options) -> Self {
        let factor = Asha::new(options).factor as i32;
        let rungs: Vec<_> = successors(Some(1), |&spent: &i32| spent.checked_mul(factor))
            .take_while(|&spent| spent <= options.max_resource)
            .map(|spent| spent - 1)
            .collect();
        Self { brackets: rungs.iter().map(|_| Asha::new(options)).collect(), rungs }
    }
}

impl Judge for Hyperband {
    fn judge(&mut self, trial: usize, step: i32, loss: f64) -> bool {
        let bracket = trial % self.brackets.len();
        self.rungs[bracket..].contains(&step) && self.brackets[bracket].judge(trial, step, loss)
    }

    fn outlook(&self, trial: usize) -> Outlook {
        self.brackets[trial % self.brackets.len()].outlook(trial)
    }
}
