//! Which trials count as good.

use super::{Lens, WINDOW};
use crate::math::{SplitMix64, exp, ln};
use crate::samplers::model::{Archive, rank};
use crate::study::History;

const MOST: usize = 25;

/// The squared gap between two categories, for the separation of good trials.
const MISMATCH: f64 = 0.13;

#[derive(Default)]
pub(super) struct Good {
    /// As (id, merit), best first.
    pub trials: Vec<(usize, f64)>,
    /// The best and the latest completed trials, as (loss, id), best first.
    ranked: Vec<(f64, usize)>,
}

impl Good {
    /// Some trial must have completed.
    pub fn rank(&mut self, archive: &Archive, history: &History) {
        let latest = history.len().saturating_sub(WINDOW)..history.len();
        self.ranked.clear();
        self.ranked.extend(archive.elite.top(MOST).iter().filter(|best| best.1 < latest.start));
        self.ranked.extend(latest.filter_map(|id| Some((history.loss(id)?, id))));
        rank(&mut self.ranked);
    }

    /// From 0 to 1: how nearly the best four losses agree, beside their gap to the median.
    pub fn convergence(&self) -> f64 {
        let last = self.ranked.len() - 1;
        // Halved, or the gap between two huge losses would overflow.
        let gap = |rank: usize| 0.5 * self.ranked[rank.min(last)].0 - 0.5 * self.ranked[0].0;
        if gap(3) == 0.0 { 1.0 } else { 1.0 / (1.0 + 130.0 * (gap(3) / gap(3.max(last / 2)))) }
    }

    pub fn choose(&mut self, archive: &Archive, lens: &Lens, rng: &mut SplitMix64) {
        let wanted = MOST.min((5.0 + 0.1 * archive.judged as f64 + rng.unit()) as usize);
        let separation = lens.separation * archive.cube.len() as f64;
        let eligible = if separation > 0.0 { self.ranked.len().div_ceil(2) } else { wanted };
        self.trials.clear();
        for &(_, id) in self.ranked.iter().take(eligible) {
            let apart = |&(other, _): &(usize, f64)| distance(archive, id, other) > separation;
            if self.trials.len() < wanted && (separation == 0.0 || self.trials.iter().all(apart)) {
                self.trials.push((id, 0.0));
            }
        }
        let count = self.trials.len() as f64;
        for (rank, (_, merit)) in self.trials.iter_mut().enumerate() {
            *merit = exp(lens.steepness * ln(1.0 - rank as f64 / count));
        }
    }
}

/// The squared distance between two trials, over the dimensions that are active in both.
fn distance(archive: &Archive, a: usize, b: usize) -> f64 {
    let gaps = archive.point(a).iter().zip(archive.point(b)).map(|(a, b)| (a - b) * (a - b));
    let differing = gaps.zip(&archive.cube.dimensions).filter(|&(gap, _)| gap > 0.0);
    differing.map(|(gap, dimension)| if dimension.nominal { MISMATCH } else { gap }).sum()
}
