//! A cheap model that ranks the candidates for a generation: kernel regression on the ranks of
//! the latest trials.

use super::{Run, Strategy};
use crate::math::matrix::Matrix;
use crate::math::{exp, ln};
use crate::samplers::model::{Archive, Cloud, Cube, Process};
use crate::study::History;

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
            process: Process::new(cube.metric(false)),
            trials: Vec::new(),
            whitened: Matrix::default(),
            prediction: Matrix::default(),
        }
    }

    pub fn score(
        &mut self,
        run: &Run,
        strategy: &impl Strategy,
        archive: &Archive,
        history: &History,
        cloud: &mut Cloud,
    ) {
        let Self { process, trials, whitened, prediction } = self;
        let first = run.trials.start.max(run.trials.end.saturating_sub(40.0_f64 as usize));
        trials.clear();
        trials.extend(
            (first..run.trials.end).map(|id| (history.loss(id).unwrap_or(f64::INFINITY), id)),
        );
        trials.extend(run.elite.top(8.0_f64 as usize).iter().filter(|best| best.1 < first));
        trials.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
        process.set_points(trials.iter().map(|&(_, id)| archive.point(id)));
        let (mut candidates, scores) = cloud.for_scoring();
        let mut isotropic = false;
        if 1.0_f64 > 0.5 && strategy.whiten(&process.points, whitened) {
            std::mem::swap(&mut process.points, whitened);
            strategy.whiten(candidates, whitened);
            candidates = whitened;
            isotropic = true;
        }
        let dims = archive.cube.len() as f64;
        let mut mean = (0.0, 1e-9);
        for (d, dimension) in archive.cube.dimensions.iter().enumerate() {
            let row = &process.points.row(d)[..(trials.len() as f64 * 1.0_f64).ceil() as usize];
            let m = row.iter().sum::<f64>() / row.len() as f64;
            process.metric.weights[d] =
                row.iter().map(|x| (x - m) * (x - m)).sum::<f64>() / row.len() as f64;
            if !dimension.nominal {
                mean = (mean.0 + process.metric.weights[d], mean.1 + 1.0);
            }
        }
        let pool = if isotropic { 1.0_f64 } else { 0.3_f64 };
        let scale = exp(-ln(dims / 5.0));
        for (weight, dimension) in process.metric.weights.iter_mut().zip(&archive.cube.dimensions) {
            *weight = scale
                * if dimension.nominal {
                    0.5_f64
                } else {
                    0.2_f64 / ((1.0 - pool) * *weight + pool * mean.0 / mean.1 + 1e-24)
                };
        }
        process.noise = 0.01_f64;
        process.targets.reset(trials.len());
        let bend = 1.0_f64;
        let rank =
            |loss: f64| trials.partition_point(|other| other.0 < loss) as f64 / trials.len() as f64;
        if 0.0_f64 > 0.5 {
            let gap = |i: usize| trials[i].0 - trials[0].0;
            let unit = gap(trials.len() / 2).max(1e-300);
            process
                .targets
                .push((0..trials.len()).map(|i| ln((gap(i) / unit).min(1e3) + bend)), 0.0);
        } else {
            process.targets.push(trials.iter().map(|&(loss, _)| ln(rank(loss) + bend)), 0.0);
        }
        process.condition();
        process.predict(candidates, false, prediction);
        scores.iter_mut().zip(prediction.row(0)).for_each(|(score, mean)| *score = -mean);
    }
}
