//! The trials as points of the cube. All of it is a cache of the history.

use super::Cube;
use super::novelty::Novelty;
use crate::math::SplitMix64;
use crate::samplers::{Point, Request};
use crate::space::CheckedSpace;
use crate::study::{History, TrialStatus};

/// How many of the latest trials are searched for running ones to keep clear of.
const RUNNING_WINDOW: usize = 128;

/// A start-up trial keeps away from this many before it, and so many are drawn inward.
const DESIGN: usize = 10;

/// The variance assumed of a dimension that is active in none of the trials at hand.
const UNKNOWN_SPREAD: f64 = 0.05;

/// Sorts (loss, id) best first. The later of two equals leads, so a search drifts across a plateau.
pub(crate) fn rank(trials: &mut [(f64, usize)]) {
    trials.sort_unstable_by(order);
}

fn order(a: &(f64, usize), b: &(f64, usize)) -> std::cmp::Ordering {
    a.0.total_cmp(&b.0).then(b.1.cmp(&a.1))
}

/// The best completed trials as (loss, id), best first.
#[derive(Debug, Default)]
pub(crate) struct Elite(Vec<(f64, usize)>);

impl Elite {
    const CAPACITY: usize = 64;

    pub fn offer(&mut self, loss: f64, id: usize) {
        let rank = self.0.partition_point(|other| order(other, &(loss, id)).is_lt());
        if rank < Self::CAPACITY {
            self.0.truncate(Self::CAPACITY - 1);
            self.0.insert(rank, (loss, id));
        }
    }

    pub fn top(&self, count: usize) -> &[(f64, usize)] {
        &self.0[..count.min(self.0.len())]
    }

    /// One of the `count` best trials, the better the likelier. There must be one.
    pub fn favourite(&self, count: usize, rng: &mut SplitMix64) -> usize {
        rng.early(self.top(count)).1
    }
}

#[derive(Debug)]
pub(crate) struct Archive {
    pub cube: Cube,
    pub novelty: Novelty,
    pub elite: Elite,
    /// The number of trials that are completed or pruned.
    pub judged: usize,
    /// By trial and dimension; NaN where inactive.
    coordinates: Vec<f64>,
    asked: usize,
    ended: usize,
}

impl Archive {
    pub fn new(space: &CheckedSpace) -> Self {
        let cube = Cube::new(space);
        Self {
            novelty: Novelty::new(space),
            elite: Elite::default(),
            judged: 0,
            coordinates: Vec::new(),
            asked: 0,
            ended: 0,
            cube,
        }
    }

    pub fn catch_up(&mut self, history: &History) {
        for id in self.asked..history.len() {
            let (values, active) = (history.values(id), history.active(id));
            self.novelty.record(values, active);
            let located = self.cube.locate(values).zip(&self.cube.dimensions);
            self.coordinates
                .extend(located.map(|(x, d)| if active[d.column] { x } else { f64::NAN }));
        }
        for &id in &history.ended()[self.ended..] {
            let status = history.entries()[id].status;
            self.judged +=
                usize::from(matches!(status, TrialStatus::Completed | TrialStatus::Pruned));
            if let Some(loss) = history.loss(id) {
                self.elite.offer(loss, id);
            }
        }
        (self.asked, self.ended) = (history.len(), history.ended().len());
    }

    /// The coordinates of a trial, with NaN where inactive.
    #[inline(always)]
    pub fn point(&self, id: usize) -> &[f64] {
        &self.coordinates[id * self.cube.len()..][..self.cube.len()]
    }

    /// The mean of a dimension over the weighted trials in which it is active, or NaN.
    pub fn mean(&self, d: usize, trials: impl Iterator<Item = (usize, f64)>) -> f64 {
        weighted_mean(self.active_coordinates(d, trials))
    }

    /// The variance that goes with that mean. For a nominal dimension, it is the share of those
    /// trials that differ from the first.
    pub fn spread(&self, d: usize, trials: impl Iterator<Item = (usize, f64)> + Clone) -> f64 {
        let active = || self.active_coordinates(d, trials.clone());
        let Some((first, _)) = active().next() else { return UNKNOWN_SPREAD };
        if self.cube.dimensions[d].nominal {
            return weighted_mean(active().map(|(x, weight)| (f64::from(x != first), weight)));
        }
        let mean = weighted_mean(active());
        weighted_mean(active().map(|(x, weight)| ((x - mean) * (x - mean), weight)))
    }

    fn active_coordinates(
        &self,
        d: usize,
        trials: impl Iterator<Item = (usize, f64)>,
    ) -> impl Iterator<Item = (f64, f64)> {
        trials.map(move |(id, weight)| (self.point(id)[d], weight)).filter(|(x, _)| !x.is_nan())
    }

    /// Whether a model has enough to go on. Failures prolong the start, but only so far.
    pub fn has_started(&self, startup_trials: usize) -> bool {
        !self.elite.top(1).is_empty()
            && (self.judged >= startup_trials || self.ended / 2 >= startup_trials)
    }

    /// Writes an untried configuration that fills gaps among the latest trials, axis by axis.
    pub fn explore(&mut self, request: &Request, rng: &mut SplitMix64, point: &mut Point) {
        let latest = request.id().saturating_sub(DESIGN)..request.id();
        let mut stream = SplitMix64::new(rng.word());
        let pull = if request.id() < DESIGN { self.cube.inward_pull() } else { 0.0 };
        let (reach, shrink) = (1.0 - 0.5 * pull, 1.0 - 0.95 * pull * stream.unit());
        let coordinates = self.cube.dimensions.iter().enumerate().map(|(d, dimension)| {
            let (reach, shrink) = if dimension.is_wide() { (reach, shrink) } else { (1.0, 1.0) };
            let mut roomiest = (f64::NEG_INFINITY, 0.5);
            for _ in 0..5 {
                let x = 0.5 + reach * (stream.unit() - 0.5);
                // Measured round a circle, or the bounds would always have the most room.
                let gaps = latest.clone().map(|id| (self.point(id)[d] - x).abs());
                let room = gaps.fold(1.0, |least: f64, gap| least.min(gap.min(reach - gap)));
                if room > roomiest.0 {
                    roomiest = (room, x);
                }
            }
            0.5 + shrink * (roomiest.1 - 0.5)
        });
        self.cube.decode(request.space, coordinates, rng, point);
        if !(request.settle(point) && self.novelty.accepts(point)) {
            self.novelty.draw(request, rng, point);
        }
    }

    /// The latest trials that are still running.
    pub fn running<'a>(
        &self,
        history: &'a History,
    ) -> impl Iterator<Item = usize> + Clone + use<'a> {
        let window = if self.asked == self.ended { 0 } else { RUNNING_WINDOW };
        (self.asked.saturating_sub(window)..self.asked)
            .filter(|&id| history.entries()[id].status == TrialStatus::Running)
    }
}

fn weighted_mean(terms: impl Iterator<Item = (f64, f64)>) -> f64 {
    let (sum, mass) = terms.fold((0.0, 0.0), |(sum, mass), (x, w)| (sum + w * x, mass + w));
    sum / mass
}
