//! A cheap model that ranks the candidates for a generation: kernel regression on the latest
//! trials.

use super::Run;
use super::gaussian::Gaussian;
use crate::math::matrix::Matrix;
use crate::samplers::model::{Archive, Cloud, Cube, Process, rank};
use crate::study::History;

/// The model rests on this many of the run's latest trials, and of its best.
const LATEST: usize = 40;
const BEST: usize = 8;

/// The length scales follow the spread of this share of those trials, the better ones.
const LEADING: f64 = 0.6;

/// How far the spread of each dimension is drawn toward the mean of all.
const POOLING: f64 = 0.4;

/// The weights in the kernel of a step of one such spread, and of another category, times the
/// number of dimensions.
const SHARPNESS: f64 = 0.25;
const MISMATCH: f64 = 0.4;

const NOISE: f64 = 3e-4;
const OFFSETS: [f64; 2] = [0.2, 1.0];

pub(super) struct Screen {
    process: Process,
    /// As (loss, id), best first. Trials that did not complete come last.
    trials: Vec<(f64, usize)>,
    whitened: Matrix,
    prediction: Matrix,
}

impl Screen {
    pub fn new(cube: &Cube) -> Self {
        Self {
            process: Process::new(cube.metric(false), NOISE),
            trials: Vec::new(),
            whitened: Matrix::default(),
            prediction: Matrix::default(),
        }
    }

    /// With a `shape`, distances are measured where it is round.
    pub fn score(
        &mut self,
        run: &Run,
        shape: Option<&Gaussian>,
        archive: &Archive,
        history: &History,
        cloud: &mut Cloud,
    ) {
        self.choose_trials(run, archive, history);
        let (mut candidates, scores) = cloud.for_scoring();
        // Categories and inactive coordinates have no place in the mapping.
        let shape = shape.filter(|_| archive.cube.nominals == 0 && !archive.cube.has_conditions());
        if let Some(shape) = shape {
            shape.whiten(&mut self.process.points);
        }
        self.fit_lengths(&archive.cube, if shape.is_some() { 1.0 } else { POOLING });
        if let Some(shape) = shape {
            self.whitened.copy_from(candidates);
            shape.whiten(&mut self.whitened);
            candidates = &self.whitened;
        }
        self.process.condition();
        self.process.predict(candidates, false, &mut self.prediction);
        scores.iter_mut().zip(self.prediction.row(0)).for_each(|(score, mean)| *score = -mean);
    }

    fn choose_trials(&mut self, run: &Run, archive: &Archive, history: &History) {
        let Self { process, trials, .. } = self;
        let latest = run.trials.start.max(run.trials.end.saturating_sub(LATEST))..run.trials.end;
        trials.clear();
        trials.extend(run.elite.top(BEST).iter().filter(|best| best.1 < latest.start));
        trials.extend(latest.map(|id| (history.loss(id).unwrap_or(f64::INFINITY), id)));
        rank(trials);
        process.set_points(trials.iter().map(|&(_, id)| archive.point(id)));
        process.targets.warp(trials, &OFFSETS);
    }

    fn fit_lengths(&mut self, cube: &Cube, pooling: f64) {
        let Process { points, metric, .. } = &mut self.process;
        let count = (points.columns() as f64 * LEADING).ceil();
        for (d, variance) in metric.weights.iter_mut().enumerate() {
            let row = &points.row(d)[..count as usize];
            let mean = row.iter().sum::<f64>() / count;
            *variance = row.iter().map(|x| (x - mean) * (x - mean)).sum::<f64>() / count;
        }
        cube.pool(&mut metric.weights, pooling);
        for (weight, dimension) in metric.weights.iter_mut().zip(&cube.dimensions) {
            let total = if dimension.nominal { MISMATCH } else { SHARPNESS / (*weight + 1e-24) };
            *weight = total / cube.len() as f64;
        }
    }
}
