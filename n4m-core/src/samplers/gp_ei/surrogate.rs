//! The model of the loss: which trials it rests on, and the fit of its length scales.

use crate::math::{exp, ln};
use crate::samplers::model::{Archive, Cube, Process, rank};
use crate::study::{History, TrialStatus};

/// The logs of the length scales and of the noise stay within these.
pub(super) const LOG_BOUNDS: std::ops::RangeInclusive<f64> = -18.0..=5.0;

/// The model rests on at most this many trials: so many of the best, and then the latest.
const CAPACITY: usize = 128;
const BEST: usize = 48;

/// The rival warps of the losses, of which the likeliest is used.
const OFFSETS: [f64; 7] = [0.006, 0.02, 0.07, 0.25, 0.8, 2.5, 8.0];

/// Keeps the search from the corners of the cube, which attract it merely by being far away.
const PESSIMISM: f64 = 0.5;

/// The steps that the logs take at each ask.
const STEPS: usize = 3;

/// The precision of a prior that the ordered dimensions have the same length scale.
const KINSHIP: f64 = 1.8;

pub(super) struct Surrogate {
    pub process: Process,
    /// The log of each length scale, then of the noise. Each fit starts from the last.
    pub logs: Vec<f64>,
    priors: Vec<Prior>,
    /// The working set, as (loss, id), best first.
    trials: Vec<(f64, usize)>,
}

/// A normal prior on one of the logs.
struct Prior {
    mean: f64,
    deviation: f64,
    first_step: f64,
}

impl Surrogate {
    pub fn new(cube: &Cube) -> Self {
        // Distances grow with the dimensions, and so must length scales (Hvarfner and others, 2024).
        let relative = cube.len() as f64 / 5.0;
        let growth = 0.5 * ln(relative) + 0.4 * ln(relative.min(2.0));
        let lengths = cube.dimensions.iter().map(|dimension| {
            let (length, deviation) = if dimension.nominal { (1.5, 1.0) } else { (0.25, 1.5) };
            Prior { mean: ln(length) + growth, deviation, first_step: 0.2 }
        });
        let noise = Prior { mean: -8.0, deviation: 3.0, first_step: 0.6 };
        let priors: Vec<Prior> = lengths.chain([noise]).collect();
        let mut process = Process::new(cube.metric(false), exp(priors[cube.len()].mean));
        process.pessimism = PESSIMISM;
        let logs = priors.iter().map(|prior| bounded(prior.mean)).collect();
        Self { process, logs, priors, trials: Vec::new() }
    }

    pub fn fit(&mut self, archive: &Archive, history: &History) {
        self.choose_trials(archive, history);
        self.process.set_points(self.trials.iter().map(|&(_, id)| archive.point(id)));
        self.process.targets.warp(&self.trials, &OFFSETS);
        self.climb(&archive.cube);
        self.condition();
    }

    fn choose_trials(&mut self, archive: &Archive, history: &History) {
        let elite = archive.elite.top(BEST);
        let others = (history.ended().iter().rev().take(4 * CAPACITY))
            .filter(|&&id| elite.iter().all(|best| best.1 != id))
            .filter_map(|&id| {
                Some((history.loss(id).or_else(|| guess_pruned(history, elite, id))?, id))
            });
        self.trials.clear();
        self.trials.extend(elite.iter().copied().chain(others).take(CAPACITY));
        rank(&mut self.trials);
    }

    /// Raises the posterior density of the logs by resilient propagation, which needs only the
    /// signs of the gradient and so no line search.
    fn climb(&mut self, cube: &Cube) {
        let mut slopes = vec![0.0; self.logs.len()];
        let mut moves = vec![0.0_f64; self.logs.len()];
        for _ in 0..STEPS {
            self.condition();
            self.process.likelihood_gradient(&mut slopes);
            let shared = cube.mean(&self.logs);
            cube.ordered().for_each(|d| slopes[d] -= KINSHIP * (self.logs[d] - shared));
            for (d, (log, prior)) in self.logs.iter_mut().zip(&self.priors).enumerate() {
                let slope = slopes[d] - (*log - prior.mean) / (prior.deviation * prior.deviation);
                let size = match slope * moves[d] {
                    0.0 => prior.first_step,
                    agreement if agreement > 0.0 => 1.3 * moves[d].abs(),
                    _ => 0.5 * moves[d].abs(),
                };
                moves[d] = if slope > 0.0 { size } else { -size };
                *log = bounded(*log + moves[d]);
            }
        }
    }

    fn condition(&mut self) {
        let weights = &mut self.process.metric.weights;
        weights
            .iter_mut()
            .zip(&self.logs)
            .for_each(|(weight, log)| *weight = 5.0 * exp(-2.0 * log));
        self.process.noise = exp(self.logs[weights.len()]);
        self.process.condition();
    }
}

fn bounded(log: f64) -> f64 {
    log.clamp(*LOG_BOUNDS.start(), *LOG_BOUNDS.end())
}

/// Where a pruned trial stands in the model: as far behind the best trial as it was at its last
/// step, and never among the leaders.
fn guess_pruned(history: &History, elite: &[(f64, usize)], id: usize) -> Option<f64> {
    let entry = &history.entries()[id];
    if entry.status != TrialStatus::Pruned {
        return None;
    }
    let (best, leader) = elite[0];
    let reports = &history.entries()[leader].reports;
    let lag = entry.reports.last().and_then(|own| {
        let rival = &reports[reports.binary_search_by_key(&own.step, |report| report.step).ok()?];
        Some(history.loss_of(own.score) - history.loss_of(rival.score))
    });
    let least = elite[elite.len() / 3].0;
    Some(lag.map_or(elite[elite.len() - 1].0, |lag| (best + lag).clamp(least, f64::MAX)))
}
