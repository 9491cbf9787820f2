//! The tree-structured Parzen estimator (Bergstra, Bardenet, Bengio and Kégl, 2011).
//!
//! Candidates are drawn from kernels around the best trials, and the one with the highest ratio of
//! their density to that of the other trials is proposed. Both densities use the same joint
//! kernel, which makes the ratio a local estimate of the chance of a good result.

use fearless_simd::{dispatch, f64x8, prelude::*};
use fearless_simd_macros::simd;

use super::model::{Archive, Cloud, Metric, Step};
use super::{Point, Proposer, Request};
use crate::math::matrix::{Matrix, load};
use crate::math::simd::level;
use crate::math::{SplitMix64, exp, ln};
use crate::space::CheckedSpace;
use crate::study::{History, TrialStatus};

/// The other trials' density rests on this many of the latest, which bounds the cost of an ask.
const WINDOW: usize = 192;

pub(super) struct Tpe {
    startup_trials: usize,
    archive: Archive,
    /// The best trials with their weights, best first.
    good: Vec<(usize, f64)>,
    /// By dimension: how far candidates stray from a good trial.
    widths: Vec<f64>,
    kernel: Metric,
    cloud: Cloud,
    centre: Vec<f64>,
    densities: Matrix,
}

impl Tpe {
    pub fn new(space: &CheckedSpace, startup_trials: usize) -> Self {
        let archive = Archive::new(space);
        Self {
            startup_trials,
            good: Vec::new(),
            widths: vec![0.0; archive.cube.len()],
            kernel: archive.cube.metric(true),
            cloud: Cloud::default(),
            centre: Vec::new(),
            densities: Matrix::default(),
            archive,
        }
    }

    fn fit(&mut self) {
        let (trials, dimensions) = (self.archive.judged as f64, self.archive.cube.len() as f64);
        let count = (3.71_f64 + 0.0494_f64 * trials).min(25.0_f64);
        let best = self.archive.elite.top(count as usize);
        self.good.clear();
        let power = 1.16_f64;
        let weight = |rank: usize| exp(power * ln(1.0 - rank as f64 / best.len() as f64));
        self.good.extend(best.iter().enumerate().map(|(rank, &(_, id))| (id, weight(rank))));
        let floor = 0.0883_f64 * exp(2.0_f64 * ln(30.0 / trials) + 1.13_f64 * ln(dimensions / 5.0));
        let sharp = 2.96_f64 * exp(-1.1_f64 * ln(dimensions / 5.0));
        let pool = 0.275_f64;
        let mut mean = (0.0, 1e-9);
        for (d, dimension) in self.archive.cube.dimensions.iter().enumerate() {
            self.widths[d] = self.archive.spread(d, self.good.iter().copied()).unwrap_or(0.05);
            if !dimension.nominal {
                mean = (mean.0 + self.widths[d], mean.1 + 1.0);
            }
        }
        for (d, dimension) in self.archive.cube.dimensions.iter().enumerate() {
            let spread = self.widths[d];
            (self.widths[d], self.kernel.weights[d]) = if dimension.nominal {
                (0.085_f64 + 0.617_f64 * spread, 0.953_f64 / (1.0 + 57.5_f64 * spread))
            } else {
                let cell = 0.692_f64 / dimension.count;
                let variance =
                    (1.0 - pool) * spread + pool * mean.0 / mean.1 + floor * floor + cell * cell;
                (variance.sqrt(), sharp / variance)
            };
        }
    }

    /// Fills the cloud from the good trials' kernels, stretched by `reach`.
    fn draw(&mut self, request: &Request, reach: f64, rng: &mut SplitMix64) {
        let Self { archive, good, cloud, centre, .. } = self;
        let count =
            (43.9_f64 as usize * archive.cube.len()).min(128.0_f64 as usize).next_multiple_of(8);
        cloud.reset(&archive.cube, count);
        let wild = (count as f64 * 0.0319_f64) as usize;
        let (pick, diff, base, heavy, sparse, rate) =
            (3.24_f64, 0.0764_f64, 0.936_f64, 0.48_f64, 0.666_f64, 3.7_f64);
        let cross = 0.134_f64;
        for index in wild..count {
            let parent = good[(good.len() as f64 * exp(pick * ln(rng.unit()))) as usize].0;
            archive.centre(parent, &archive.elite, rng, centre);
            let mut scale = reach * base * exp(heavy * super::model::normal(rng.word()));
            let mut rate = if rng.unit() < sparse {
                scale *= 2.64_f64;
                rate / archive.cube.len() as f64
            } else {
                1.0
            };
            if rng.unit() < diff {
                let a = archive
                    .point(good[(good.len() as f64 * exp(pick * ln(rng.unit()))) as usize].0);
                let pool = archive.elite.top((good.len() as f64 * 4.69_f64) as usize);
                let b = archive.point(pool[rng.below(pool.len())].1);
                let f = 1.28_f64 * (0.5 + rng.unit());
                for (d, x) in centre.iter_mut().enumerate() {
                    if !archive.cube.dimensions[d].nominal && !(a[d] - b[d]).is_nan() {
                        *x += f * (a[d] - b[d]);
                    }
                }
                scale *= 2.56_f64;
                rate = 1.0;
            } else if rng.unit() < cross {
                for (d, x) in centre.iter_mut().enumerate() {
                    let y = archive
                        .point(good[(good.len() as f64 * exp(pick * ln(rng.unit()))) as usize].0)
                        [d];
                    if !y.is_nan() {
                        *x = y;
                    }
                }
            }
            cloud.place(index, centre.iter().copied(), Step { scale, rate });
        }
        (0..wild).for_each(|index| cloud.place_anywhere(index, rng));
        cloud.scatter(request, &archive.cube, &self.widths, rng);
    }

    #[simd]
    fn score<S: Simd>(&mut self, simd: S, history: &History) {
        let (candidates, scores) = self.cloud.for_scoring();
        self.densities.reset(3, scores.len());
        let is_good = |id| self.good.iter().any(|&(good, _)| good == id);
        let others = (history.len().saturating_sub(WINDOW)..history.len()).filter_map(|id| {
            let weight = match history.entries()[id].status {
                TrialStatus::Cancelled => return None,
                _ if is_good(id) => return None,
                TrialStatus::Failed => 3.0_f64,
                TrialStatus::Running => 1.0_f64,
                _ => 1.0,
            };
            Some((id, 0.0, weight))
        });
        let own = 0.729_f64;
        let squarings = 5.73_f64 as u32;
        let inv = 1.0 / f64::from(1 << squarings);
        for (id, merit, weight) in self.good.iter().map(|&(id, w)| (id, w, own)).chain(others) {
            let point = self.archive.point(id).iter().copied();
            let [distances, good, all] = self.densities.split_rows();
            self.kernel.distances(simd, point, candidates, 0, distances);
            for ((distance, good), all) in distances.iter().zip(good).zip(all) {
                let mut kernel = f64x8::splat(simd, 1.0) / (load(simd, distance) * inv + 1.0);
                for _ in 0..squarings {
                    kernel *= kernel;
                }
                (load(simd, good) + kernel * merit).store_array(good);
                (load(simd, all) + kernel * weight).store_array(all);
            }
        }
        let prior = 0.000377_f64 * exp(-0.064_f64 * ln(self.archive.cube.len() as f64 / 5.0));
        let hope = 0.0289_f64;
        for (score, (good, all)) in
            scores.iter_mut().zip(self.densities.row(1).iter().zip(self.densities.row(2)))
        {
            *score = (good + prior * hope) / (all + prior);
        }
    }
}

impl Proposer for Tpe {
    fn propose(&mut self, request: &Request<'_>, rng: &mut SplitMix64, point: &mut Point) {
        self.archive.catch_up(request.history);
        if !self.archive.has_started(self.startup_trials) {
            return self.archive.explore(request, rng, point);
        }
        self.fit();
        // In a discrete space the neighbourhood of the good trials may be used up.
        for reach in [1.0, 4.0] {
            self.draw(request, reach, rng);
            dispatch!(level(), simd => self.score(simd, request.history));
            self.archive.keep_clear(request.history, &mut self.cloud);
            let all = 0..self.cloud.len();
            if self.cloud.take_best(all, &self.archive, request, rng, point).is_some() {
                return;
            }
        }
        self.archive.novelty.draw(request, rng, point);
    }
}
