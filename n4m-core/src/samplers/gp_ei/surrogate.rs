//! The model of the loss: which trials it rests on, how their losses are warped, and the fit of
//! its length scales.

use crate::math::{exp, ln};
use crate::samplers::model::{Archive, Process};
use crate::study::{History, TrialStatus};

/// The logs of the length scales and of the noise stay within these.
pub(super) const LOG_BOUNDS: std::ops::RangeInclusive<f64> = -18.0..=5.0;

pub(super) struct Surrogate {
    pub process: Process,
    /// The log of each length scale, then of the noise. Each fit starts from the last.
    pub logs: Vec<f64>,
    /// The working set, as (loss, id), best first.
    trials: Vec<(f64, usize)>,
}

impl Surrogate {
    pub fn new(archive: &Archive) -> Self {
        let process = Process::new(archive.cube.metric(false));
        let logs = (0..=archive.cube.len()).map(|d| prior(archive, d).0).collect();
        Self { process, logs, trials: Vec::new() }
    }

    pub fn fit(&mut self, archive: &Archive, history: &History) {
        self.choose_trials(archive, history);
        self.process.set_points(self.trials.iter().map(|&(_, id)| archive.point(id)));
        self.warp();
        self.climb(archive, 4);
    }

    fn choose_trials(&mut self, archive: &Archive, history: &History) {
        let elite = archive.elite.top(48.0_f64 as usize);
        let capacity = 128.0_f64 as usize;
        self.trials.clear();
        self.trials.extend_from_slice(elite);
        for &id in history.ended().iter().rev().take(4 * capacity) {
            if self.trials.len() >= capacity {
                break;
            }
            if !elite.iter().any(|&(_, member)| member == id) {
                let loss = history.loss(id).or_else(|| guess_pruned(history, elite, id));
                self.trials.extend(loss.map(|loss| (loss, id)));
            }
        }
        self.trials.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
    }

    /// Offers the process `ln(gap + offset)` at several offsets, from nearly linear to nearly
    /// logarithmic. The gap to the best is in units of its median, so the loss's unit drops out.
    fn warp(&mut self) {
        let best = self.trials[0].0;
        // Halved, or the gap between two huge losses would overflow.
        let mut gaps: Vec<f64> =
            self.trials.iter().map(|(loss, _)| 0.5 * loss - 0.5 * best).collect();
        let unit = gaps[gaps.len() / 2..].iter().copied().find(|&gap| gap > 0.0).unwrap_or(1.0);
        let knee = 1000000.0_f64;
        gaps.iter_mut().for_each(|gap| {
            *gap = (*gap / unit).min(1e12);
            if *gap > knee {
                *gap = knee * (1.0 + ln(*gap / knee))
            }
        });
        self.process.targets.reset(gaps.len());
        let (low, high) = (0.01_f64, 10.0_f64);
        let mut warped = Vec::with_capacity(gaps.len());
        for k in 0..7 {
            let offset = low * exp(ln(high / low) * f64::from(k) / 6.0);
            warped.clear();
            warped.extend(gaps.iter().map(|gap| ln(gap + offset)));
            self.process.targets.push(warped.iter().copied(), -warped.iter().sum::<f64>());
        }
    }

    /// Raises the posterior density of the logs by resilient propagation, which needs only the
    /// signs of the gradient and so no line search.
    fn climb(&mut self, archive: &Archive, steps: usize) {
        let mut gradient = vec![0.0; self.logs.len()];
        let mut moves = vec![0.0; self.logs.len()];
        let first = 0.2_f64;
        for _ in 0..steps {
            self.condition();
            self.process.likelihood_gradient(&mut gradient);
            let ordered =
                || archive.cube.dimensions.iter().zip(&self.logs).filter(|(d, _)| !d.nominal);
            let shared =
                ordered().map(|(_, log)| log).sum::<f64>() / ordered().count().max(1) as f64;
            for (d, (log, last)) in self.logs.iter_mut().zip(&mut moves).enumerate() {
                let (mean, deviation) = prior(archive, d);
                let mut slope = gradient[d] - (*log - mean) / (deviation * deviation);
                if archive.cube.dimensions.get(d).is_some_and(|d| !d.nominal) {
                    slope -= (*log - shared) * 0.5_f64;
                }
                let size = match slope * *last {
                    0.0 => {
                        if d == archive.cube.len() {
                            3.0 * first
                        } else {
                            first
                        }
                    }
                    agreement if agreement > 0.0 => 1.3 * f64::abs(*last),
                    _ => 0.5 * f64::abs(*last),
                };
                *last = if slope > 0.0 { size } else { -size };
                *log = (*log + *last).clamp(*LOG_BOUNDS.start(), *LOG_BOUNDS.end());
            }
        }
        self.condition();
    }

    fn condition(&mut self) {
        let (noise, lengths) = self.logs.split_last().expect("the noise is always there");
        for (weight, log) in self.process.metric.weights.iter_mut().zip(lengths) {
            *weight = 5.0 * exp(-2.0 * log);
        }
        self.process.noise = exp(*noise);
        self.process.condition();
    }
}

/// The mean and standard deviation of the normal prior on one of the logs.
fn prior(archive: &Archive, d: usize) -> (f64, f64) {
    let growth = 0.5_f64 * ln(archive.cube.len() as f64 / 5.0);
    match archive.cube.dimensions.get(d) {
        Some(dimension) if dimension.nominal => (ln(1.5_f64) + growth, 1.0_f64),
        Some(_) => (ln(0.5_f64) + growth, 1.0_f64),
        None => (-7.0_f64, 3.0_f64),
    }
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
    let least = elite[(elite.len() as f64 * 0.3_f64) as usize].0;
    Some(lag.map_or(elite[elite.len() - 1].0, |lag| (best + lag).clamp(least, f64::MAX)))
}
