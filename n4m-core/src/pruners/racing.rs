//! Hoeffding races: reports are repeated observations of one quantity, such as a fold's score.

use std::collections::BTreeSet;

use super::Judge;
use super::ranking::Loss;

/// ln(2 / δ), for a confidence of 1 − δ = 95%.
const LOG_ODDS: f64 = 3.688_879_454_113_936_3;

#[derive(Clone, Copy, Default)]
struct Tally {
    sum: f64,
    count: usize,
}

impl Tally {
    /// The mean, once there are enough observations to race with.
    fn mean(self) -> Option<Loss> {
        (self.count >= 2).then(|| Loss(self.sum / self.count as f64 + 0.0))
    }

    fn radius(self, range: f64) -> f64 {
        range * (LOG_ODDS / (2.0 * self.count as f64)).sqrt()
    }
}

pub(super) struct Racing {
    tallies: Vec<Tally>,
    /// Means and ids, the best first.
    standings: BTreeSet<(Loss, usize)>,
    lowest: f64,
    highest: f64,
}

impl Racing {
    pub fn new() -> Self {
        Self {
            tallies: Vec::new(),
            standings: BTreeSet::new(),
            lowest: f64::INFINITY,
            highest: f64::NEG_INFINITY,
        }
    }
}

impl Judge for Racing {
    fn judge(&mut self, trial: usize, _step: i32, loss: f64) -> bool {
        self.lowest = self.lowest.min(loss);
        self.highest = self.highest.max(loss);
        self.tallies.resize(self.tallies.len().max(trial + 1), Tally::default());
        let before = self.tallies[trial];
        let tally = Tally { sum: before.sum + loss, count: before.count + 1 };
        self.tallies[trial] = tally;
        if let Some(mean) = before.mean() {
            self.standings.remove(&(mean, trial));
        }
        let Some(mean) = tally.mean() else { return false };
        let rival = self.standings.first().copied();
        self.standings.insert((mean, trial));

        let range = if self.highest > self.lowest { self.highest - self.lowest } else { 1.0 };
        rival.is_some_and(|(rival_mean, rival)| {
            mean.0 - tally.radius(range) > rival_mean.0 + self.tallies[rival].radius(range)
        })
    }
}
