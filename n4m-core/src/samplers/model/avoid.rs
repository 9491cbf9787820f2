//! Places that candidates should keep away from, whatever a model thinks of them.

use fearless_simd::{dispatch, prelude::*};
use fearless_simd_macros::simd;

use super::{Archive, Cloud, Cube, Metric};
use crate::math::matrix::Matrix;
use crate::math::simd::level;
use crate::study::{History, TrialStatus};

/// How many of the latest trials are searched for failures.
const FAILURE_WINDOW: usize = 256;

/// What a candidate loses near a failure. It still beats no candidate.
const NEAR_FAILURE: f64 = 1e6;

pub(crate) struct Avoider {
    metric: Metric,
    scratch: Matrix,
}

impl Avoider {
    pub fn new(cube: &Cube) -> Self {
        Self { metric: cube.metric(true), scratch: Matrix::default() }
    }

    /// Rules out the candidates that would tell little more than a running trial will.
    pub fn running(&mut self, archive: &Archive, history: &History, cloud: &mut Cloud) {
        let (clearance, (candidates, scores)) = (1.0 / history.len() as f64, cloud.for_scoring());
        let running = archive.running(history);
        if running.clone().next().is_none() {
            return;
        }
        let nearest = self.nearest(archive, running, candidates);
        for (score, distance) in scores.iter_mut().zip(nearest) {
            if distance < clearance * clearance {
                *score = f64::NEG_INFINITY;
            }
        }
    }

    /// A regression cannot follow the cliff at the edge of a region that fails. So candidates fall
    /// behind unless they are twice as far from every failure as from some other trial.
    pub fn failures(&mut self, archive: &Archive, history: &History, cloud: &mut Cloud) {
        let latest = history.ended().iter().rev().take(FAILURE_WINDOW).copied();
        let failed = |&id: &usize| history.entries()[id].status == TrialStatus::Failed;
        if !latest.clone().any(|id| failed(&id)) {
            return;
        }
        let (candidates, scores) = cloud.for_scoring();
        let failures = self.nearest(archive, latest.clone().filter(failed), candidates);
        let best = archive.elite.top(8).iter().map(|best| best.1);
        let others = self.nearest(archive, latest.filter(|id| !failed(id)).chain(best), candidates);
        for ((score, failure), other) in scores.iter_mut().zip(failures).zip(others) {
            if 4.0 * other > failure {
                *score -= NEAR_FAILURE;
            }
        }
    }

    /// The squared distance from each candidate to the nearest of these trials.
    fn nearest(
        &mut self,
        archive: &Archive,
        trials: impl Iterator<Item = usize>,
        candidates: &Matrix,
    ) -> Vec<f64> {
        let mut nearest = vec![f64::MAX; candidates.columns()];
        self.scratch.reset(1, nearest.len());
        for id in trials {
            dispatch!(level(), simd => self.lower(simd, archive.point(id), candidates, &mut nearest));
        }
        nearest
    }

    #[simd]
    fn lower<S: Simd>(&mut self, simd: S, point: &[f64], candidates: &Matrix, nearest: &mut [f64]) {
        let distances = self.scratch.blocks_mut(0);
        self.metric.distances(simd, point.iter().copied(), candidates, 0, distances);
        for (least, &distance) in nearest.iter_mut().zip(distances.as_flattened()) {
            *least = if distance < *least { distance } else { *least };
        }
    }
}
