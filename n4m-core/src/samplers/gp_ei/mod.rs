//! Bayesian optimization with a Gaussian process and expected improvement (Jones, Schonlau and
//! Welch, 1998).

mod surrogate;

use fearless_simd::{dispatch, prelude::*};
use fearless_simd_macros::simd;
use surrogate::{LOG_BOUNDS, Surrogate};

use super::model::{Archive, Cloud, Metric, Step};
use super::{Point, Proposer, Request};
use crate::Result;
use crate::checkpoint::{Reader, Writer};
use crate::error::ensure;
use crate::math::matrix::Matrix;
use crate::math::simd::level;
use crate::math::{SplitMix64, exp, ln};
use crate::space::CheckedSpace;
use crate::study::{History, TrialStatus};

pub(super) struct GpEi {
    startup_trials: usize,
    archive: Archive,
    surrogate: Surrogate,
    cloud: Cloud,
    /// By dimension: the size of a step in the search for the highest improvement.
    widths: Vec<f64>,
    /// The best candidates so far, best first, with their scores.
    leaders: Vec<(f64, Vec<f64>)>,
    plain: Metric,
    posterior: Matrix,
    region: Vec<(f64, f64)>,
}

impl GpEi {
    pub fn new(space: &CheckedSpace, startup_trials: usize) -> Self {
        let archive = Archive::new(space);
        Self {
            startup_trials,
            surrogate: Surrogate::new(&archive),
            cloud: Cloud::default(),
            widths: vec![0.0; archive.cube.len()],
            leaders: Vec::new(),
            plain: archive.cube.metric(true),
            posterior: Matrix::default(),
            region: Vec::new(),
            archive,
        }
    }

    /// Bounds the search to a box around the best trial, as wide as the good trials are spread.
    fn choose_region(&mut self, global: bool) {
        let archive = &self.archive;
        let good =
            archive.elite.top((4.0_f64 + 0.05_f64 * archive.judged as f64).min(25.0) as usize);
        let best = archive.point(good[0].1);
        let floor = 0.05_f64 * exp(1.0_f64 * ln(30.0 / archive.judged as f64));
        let (mut mean, mut logs, mut count) = (0.0, 0.0, 1e-9);
        for (d, dimension) in archive.cube.dimensions.iter().enumerate() {
            self.widths[d] =
                archive.spread(d, good.iter().map(|&(_, id)| (id, 1.0))).unwrap_or(0.1);
            if !dimension.nominal {
                mean += self.widths[d];
                logs += self.surrogate.logs[d];
                count += 1.0;
            }
        }
        self.region.clear();
        let pool = 0.5_f64;
        for (d, dimension) in archive.cube.dimensions.iter().enumerate() {
            let stretch = exp(0.5_f64 * (self.surrogate.logs[d] - logs / count));
            let variance = (1.0 - pool) * self.widths[d]
                + (pool * mean / count + floor * floor) * stretch * stretch;
            let radius = if global { 1.0_f64 } else { 1.5_f64 * variance.sqrt() }
                .max(1.2_f64 / dimension.count)
                .min(1.0);
            let free = dimension.nominal || best[d].is_nan();
            self.region.push(if free { (0.0, 1.0) } else { (best[d] - radius, best[d] + radius) });
            self.widths[d] = if dimension.nominal { 0.3_f64 } else { (radius * 0.5).min(0.25) };
        }
    }

    /// The first cloud: around the best trials at many scales, and anywhere.
    fn draw_widely(&mut self, global: bool, rng: &mut SplitMix64) {
        let Self { archive, cloud, .. } = self;
        cloud.reset(&archive.cube, 192.0_f64 as usize);
        let (good, mut centre) = (archive.elite.top(if global { 16 } else { 4 }), Vec::new());
        for index in 0..cloud.len() {
            if global && index % 3 == 0 {
                cloud.place_anywhere(index, rng);
                continue;
            }
            let parent = good[(good.len() as f64 * rng.unit() * rng.unit()) as usize].1;
            archive.centre(parent, &archive.elite, rng, &mut centre);
            let rate = if index % 2 == 0 { 1.0 } else { 2.0_f64 / centre.len() as f64 };
            let scale = 1.5 * exp(-3.0_f64 * rng.unit() * rng.unit());
            cloud.place(index, centre.iter().copied(), Step { scale, rate });
        }
    }

    /// A later cloud: around and between the leaders.
    fn draw_closely(&mut self, reach: f64, rng: &mut SplitMix64) {
        let Self { archive, cloud, leaders, .. } = self;
        cloud.reset(&archive.cube, 48.0_f64 as usize);
        for index in 0..cloud.len() {
            let mut leader =
                || &leaders[(leaders.len() as f64 * rng.unit() * rng.unit()) as usize].1;
            let (one, other) = (leader(), leader());
            let blend = if index % 2 == 0 { 0.0 } else { 0.5 };
            let dimensions = archive.cube.dimensions.iter().zip(one.iter().zip(other));
            let centre =
                dimensions.map(|(d, (&a, &b))| if d.nominal { a } else { a + blend * (b - a) });
            let rate = if index % 4 < 2 { 1.0 } else { 2.0_f64 / one.len() as f64 };
            cloud.place(index, centre, Step { scale: reach * exp(-2.5 * rng.unit()), rate });
        }
    }

    fn score(&mut self, history: &History) {
        let (candidates, scores) = self.cloud.for_scoring();
        let process = &mut self.surrogate.process;
        process.predict(candidates, true, &mut self.posterior);
        let best = process.incumbent();
        let boldness = 1.0_f64;
        let posterior = self.posterior.row(0).iter().zip(self.posterior.row(1));
        for (score, (mean, deviation)) in scores.iter_mut().zip(posterior) {
            *score = log_improvement(best - mean, boldness * deviation);
        }
        for (d, &(low, high)) in self.region.iter().enumerate() {
            for (score, &x) in scores.iter_mut().zip(candidates.row(d)) {
                *score = if x < low || x > high { *score - 1e3 } else { *score };
            }
        }
        dispatch!(level(), simd => self.avoid_failures(simd, history));
        self.archive.keep_clear(history, &mut self.cloud);
    }

    /// A failure says nothing of the loss, so it stays out of the process. Instead, candidates
    /// fall behind unless their nearest trial is clearly one that did not fail.
    #[simd]
    fn avoid_failures<S: Simd>(&mut self, simd: S, history: &History) {
        let latest = &history.ended()[history.ended().len().saturating_sub(256)..];
        let failed = |id: usize| history.entries()[id].status == TrialStatus::Failed;
        if !latest.iter().any(|&id| failed(id)) {
            return;
        }
        let (candidates, scores) = self.cloud.for_scoring();
        let nearest = &mut self.posterior;
        nearest.reset(3, scores.len());
        (1..3).for_each(|row| nearest.row_mut(row).fill(f64::MAX));
        for id in latest.iter().copied().chain(self.archive.elite.top(8).iter().map(|best| best.1))
        {
            let [distances, success, failure] = nearest.split_rows();
            let point = self.archive.point(id).iter().copied();
            self.plain.distances(simd, point, candidates, 0, distances);
            let least = if failed(id) { failure } else { success }.as_flattened_mut();
            for (least, &distance) in least.iter_mut().zip(distances.as_flattened()) {
                *least = if distance < *least { distance } else { *least };
            }
        }
        for (score, (success, failure)) in
            scores.iter_mut().zip(nearest.row(1).iter().zip(nearest.row(2)))
        {
            if 2.0_f64 * success > *failure {
                *score -= 1e6;
            }
        }
    }

    fn update_leaders(&mut self, request: &Request, rng: &mut SplitMix64, point: &mut Point) {
        const LEADERS: usize = 6;
        for _ in 0..LEADERS {
            let all = 0..self.cloud.len();
            let Some((index, score)) =
                self.cloud.take_best(all, &self.archive, request, rng, point)
            else {
                break;
            };
            let rank = self.leaders.partition_point(|leader| leader.0 >= score);
            if rank == LEADERS {
                break;
            }
            self.leaders.truncate(LEADERS - 1);
            self.leaders.insert(rank, (score, self.cloud.points.column(index).collect()));
        }
    }
}

impl Proposer for GpEi {
    fn propose(&mut self, request: &Request<'_>, rng: &mut SplitMix64, point: &mut Point) {
        let history = request.history;
        self.archive.catch_up(history);
        if !self.archive.has_started(self.startup_trials) {
            return self.archive.explore(request, rng, point);
        }
        self.surrogate.fit(&self.archive, history);
        let running = self.archive.running(history).map(|id| self.archive.point(id));
        self.surrogate.process.believe(running);
        let global = (request.id() as f64 * 0.618_033_988_75).fract() < 0.25_f64;
        self.choose_region(global);
        self.leaders.clear();
        let mut reach = 1.0_f64;
        for _ in 0..6.0_f64 as usize {
            if self.leaders.is_empty() {
                self.draw_widely(global, rng);
            } else {
                self.draw_closely(reach, rng);
                reach *= 0.7_f64;
            }
            self.cloud.scatter(request, &self.archive.cube, &self.widths, rng);
            self.score(history);
            self.update_leaders(request, rng, point);
        }
        if let Some((_, best)) = self.leaders.first() {
            self.archive.cube.decode(request.space, best.iter().copied(), rng, point);
            // The tuples have been drawn again, and may now make a repeat.
            if request.settle(point) && self.archive.novelty.accepts(point) {
                return;
            }
        }
        self.archive.novelty.draw(request, rng, point);
    }

    fn revision(&self) -> Option<u32> {
        Some(1)
    }

    fn save(&self, _: &History, out: &mut Writer) {
        self.surrogate.logs.iter().for_each(|&log| out.f64(log));
    }

    fn restore(&mut self, _: &CheckedSpace, _: &History, input: &mut Reader<'_>) -> Result<()> {
        for log in &mut self.surrogate.logs {
            *log = input.f64()?;
            ensure!(
                LOG_BOUNDS.contains(log),
                CorruptBuffer,
                "a log scale of gp_ei must lie in {LOG_BOUNDS:?}, got {log:?}"
            );
        }
        Ok(())
    }
}

/// The log of the expected improvement, which still ranks candidates where the improvement itself
/// underflows (Ament and others, 2023).
fn log_improvement(gain: f64, deviation: f64) -> f64 {
    const DENSITY_AT_0: f64 = 0.398_942_280_401_432_7;
    let z = gain / deviation;
    if z < -6.0 {
        return ln(deviation * DENSITY_AT_0 / (z * z + 2.7)) - 0.5 * z * z;
    }
    let below = 0.5 * libm::erfc(-z * std::f64::consts::FRAC_1_SQRT_2);
    ln(deviation * (z * below + DENSITY_AT_0 * exp(-0.5 * z * z)))
}
