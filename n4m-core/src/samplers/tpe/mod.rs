//! The tree-structured Parzen estimator (Bergstra, Bardenet, Bengio and Kégl, 2011).
//!
//! Candidates are drawn from kernels around the good trials, and the one with the highest ratio of
//! their density to that of all trials is proposed. Both densities use the same joint kernel,
//! which makes the ratio a local estimate of the chance of a good result.

mod good;
mod lens;

use fearless_simd::{dispatch, f64x8, prelude::*};
use fearless_simd_macros::simd;
use good::Good;
use lens::Lens;

use super::model::{Archive, Avoider, Centres, Cloud, Metric, Step, normal};
use super::{Point, Proposer, Request};
use crate::math::matrix::{LANES, Matrix, load};
use crate::math::simd::level;
use crate::math::{SplitMix64, exp};
use crate::space::CheckedSpace;
use crate::study::{History, TrialStatus};

/// Beside the best trials, the model sees this many of the latest, which bounds its cost.
const WINDOW: usize = 192;

/// The number of candidates for each dimension, and in all.
const CANDIDATES: (usize, usize) = (40, 128);

/// The share of candidates that stray far in one or two dimensions, and little in the others.
const SPARSE: f64 = 0.3;

/// A failed trial repels as much as this many poor ones.
const FAILURE_WEIGHT: f64 = 3.0;

pub(super) struct Tpe {
    startup_trials: usize,
    archive: Archive,
    good: Good,
    kernel: Metric,
    cloud: Cloud,
    avoider: Avoider,
    /// The mean of the good trials, with NaN where they have none.
    mean: Vec<f64>,
    centre: Vec<f64>,
    densities: Matrix,
}

impl Tpe {
    pub fn new(space: &CheckedSpace, startup_trials: usize) -> Self {
        let archive = Archive::new(space);
        Self {
            startup_trials,
            good: Good::default(),
            kernel: archive.cube.metric(true),
            cloud: Cloud::new(&archive.cube),
            avoider: Avoider::new(&archive.cube),
            mean: vec![f64::NAN; archive.cube.len()],
            centre: Vec::new(),
            densities: Matrix::default(),
            archive,
        }
    }

    fn fit(&mut self, request: &Request, rng: &mut SplitMix64) -> &'static Lens {
        let Self { archive, good, kernel, cloud, mean, .. } = self;
        good.rank(archive, request.history);
        let lens = Lens::choose(archive, good.convergence(), rng);
        good.choose(archive, lens, rng);
        let trials = good.trials.iter().copied();
        for (d, spread) in cloud.widths.iter_mut().enumerate() {
            *spread = archive.spread(d, trials.clone());
        }
        archive.cube.ordered().for_each(|d| mean[d] = archive.mean(d, trials.clone()));
        lens.shape(archive, &mut cloud.widths, &mut kernel.weights);
        // A warm start may hold a dimension far from all good trials, which must still be felt.
        for (weight, dimension) in kernel.weights.iter_mut().zip(&archive.cube.dimensions) {
            if request.fixed(dimension.axis).is_some() {
                *weight = weight.min(4.0);
            }
        }
        lens
    }

    /// Fills the cloud from the good trials' kernels, stretched by `reach`.
    fn draw(&mut self, request: &Request, lens: &Lens, reach: f64, rng: &mut SplitMix64) {
        let Self { archive, good, cloud, mean, centre, .. } = self;
        let dimensions = archive.cube.len();
        cloud.reset(&archive.cube, (CANDIDATES.0 * dimensions).clamp(LANES, CANDIDATES.1));
        let uniform = cloud.len().div_ceil(64);
        (0..uniform).for_each(|index| cloud.place_anywhere(index, rng));
        let centres = Centres::new(archive, &archive.elite);
        let shrink = 2.0 * lens.shrink * rng.unit();
        for index in uniform..cloud.len() {
            centres.write(rng.early(&good.trials).0, rng, centre);
            let scale = reach * exp(0.3 * normal(rng.word()));
            let step = match rng.unit() < SPARSE {
                true => Step { scale: 2.0 * scale, rate: 1.5 / dimensions as f64 },
                false => Step { scale, rate: 1.0 },
            };
            let shrunk = |(&x, &mean): (&f64, &f64)| match mean.is_nan() {
                true => x,
                false => x + shrink * (mean - x),
            };
            cloud.place(index, centre.iter().zip(&*mean).map(shrunk), step);
        }
        if rng.unit() < archive.cube.swap_rate(archive.judged) + 0.25 * good.convergence() {
            cloud.swap(0..cloud.len(), &archive.cube, archive.point(good.trials[0].0), rng);
        }
        cloud.scatter(request, &archive.cube, rng);
    }

    #[simd]
    fn score<S: Simd>(&mut self, simd: S, lens: &Lens, history: &History) {
        let (candidates, scores) = self.cloud.for_scoring();
        self.densities.reset(3, scores.len());
        let good = self.good.trials.iter().map(|&(id, merit)| (id, merit, 1.0));
        let others = (history.len().saturating_sub(WINDOW)..history.len())
            .filter(|&id| self.good.trials.iter().all(|good| good.0 != id))
            .filter_map(|id| match history.entries()[id].status {
                TrialStatus::Cancelled => None,
                TrialStatus::Failed => Some((id, 0.0, FAILURE_WEIGHT)),
                _ => Some((id, 0.0, 1.0)),
            });
        for (id, merit, weight) in good.chain(others) {
            let point = self.archive.point(id).iter().copied();
            let [distances, good, all] = self.densities.split_rows();
            self.kernel.distances(simd, point, candidates, 0, distances);
            for ((distance, good), all) in distances.iter().zip(good).zip(all) {
                let kernel = bell(load(simd, distance));
                (load(simd, good) + kernel * merit).store_array(good);
                (load(simd, all) + kernel * weight).store_array(all);
            }
        }
        let densities = self.densities.row(1).iter().zip(self.densities.row(2));
        for (score, (good, all)) in scores.iter_mut().zip(densities) {
            *score = (good + lens.prior_weight * lens.prior_merit) / (all + lens.prior_weight);
        }
    }
}

/// `(1 + x / 32)^−32`: a kernel of Student's t, close to `exp(−x)` and much cheaper.
#[inline(always)]
fn bell<S: Simd>(x: f64x8<S>) -> f64x8<S> {
    // The cap keeps the result clear of the slow subnormals.
    let (one, cap) = (f64x8::splat(x.simd, 1.0), f64x8::splat(x.simd, 1e6));
    let mut kernel = one / (x.simd_lt(cap).select(x, cap) * (1.0 / 32.0) + one);
    for _ in 0..5 {
        kernel *= kernel;
    }
    kernel
}

impl Proposer for Tpe {
    fn propose(&mut self, request: &Request<'_>, rng: &mut SplitMix64, point: &mut Point) {
        self.archive.catch_up(request.history);
        if !self.archive.has_started(self.startup_trials) {
            return self.archive.explore(request, rng, point);
        }
        let lens = self.fit(request, rng);
        // In a discrete space the neighbourhood of the good trials may be used up.
        for reach in [1.0, 4.0] {
            self.draw(request, lens, reach, rng);
            dispatch!(level(), simd => self.score(simd, lens, request.history));
            self.avoider.running(&self.archive, request.history, &mut self.cloud);
            let all = 0..self.cloud.len();
            if self.cloud.take_best(all, &self.archive, request, rng, point).is_some() {
                return;
            }
        }
        self.archive.novelty.draw(request, rng, point);
    }
}
