//! Bayesian optimization with a Gaussian process and expected improvement (Jones, Schonlau and
//! Welch, 1998).

mod region;
mod surrogate;

use region::Region;
use surrogate::{LOG_BOUNDS, Surrogate};

use super::model::{Archive, Avoider, Centres, Cloud, Step};
use super::{Point, Proposer, Request};
use crate::Result;
use crate::checkpoint::{Reader, Writer};
use crate::error::ensure;
use crate::math::matrix::Matrix;
use crate::math::{SplitMix64, exp, ln};
use crate::space::CheckedSpace;
use crate::study::History;

/// The share of asks that search the whole cube, and not the region around the best trial.
const GLOBAL: f64 = 0.2;

/// The highest improvement is sought with one wide cloud, then this many ever closer ones around
/// the leading candidates.
const REFINEMENTS: usize = 4;
const LEADERS: usize = 6;

/// Widens the posterior, which is too sure of itself: it takes the length scales as known.
const BOLDNESS: f64 = 1.45;

/// What a candidate loses outside the region. It still beats no candidate.
const OUTSIDE: f64 = 1e3;

pub(super) struct GpEi {
    startup_trials: usize,
    archive: Archive,
    surrogate: Surrogate,
    cloud: Cloud,
    /// The best candidates so far, best first, with their scores.
    leaders: Vec<(f64, Vec<f64>)>,
    avoider: Avoider,
    posterior: Matrix,
    region: Region,
}

impl GpEi {
    pub fn new(space: &CheckedSpace, startup_trials: usize) -> Self {
        let archive = Archive::new(space);
        Self {
            startup_trials,
            surrogate: Surrogate::new(&archive.cube),
            cloud: Cloud::new(&archive.cube),
            leaders: Vec::new(),
            avoider: Avoider::new(&archive.cube),
            posterior: Matrix::default(),
            region: Region::default(),
            archive,
        }
    }

    /// The first cloud: around the best trials at many scales, and anywhere.
    fn draw_widely(&mut self, global: bool, rng: &mut SplitMix64) {
        let Self { archive, cloud, .. } = self;
        cloud.reset(&archive.cube, 192);
        let centres = Centres::new(archive, &archive.elite);
        let mut centre = Vec::new();
        for index in 0..cloud.len() {
            if global && index % 3 == 0 {
                cloud.place_anywhere(index, rng);
                continue;
            }
            let parent = archive.elite.favourite(if global { 16 } else { 4 }, rng);
            centres.write(parent, rng, &mut centre);
            let rate = if index % 2 == 0 { 1.0 } else { 2.0 / centre.len() as f64 };
            let scale = 1.5 * exp(-3.0 * rng.unit() * rng.unit());
            cloud.place(index, centre.iter().copied(), Step { scale, rate });
        }
    }

    /// A later cloud: around and between the leaders.
    fn draw_closely(&mut self, reach: f64, rng: &mut SplitMix64) {
        let Self { archive, cloud, leaders, .. } = self;
        cloud.reset(&archive.cube, 48);
        for index in 0..cloud.len() {
            let (one, other) = (&rng.early(leaders).1, &rng.early(leaders).1);
            let blend = if index % 2 == 0 { 0.0 } else { 0.5 };
            let dimensions = archive.cube.dimensions.iter().zip(one.iter().zip(other));
            let centre =
                dimensions.map(|(d, (&a, &b))| if d.nominal { a } else { a + blend * (b - a) });
            let rate = if index % 4 < 2 { 1.0 } else { 2.0 / one.len() as f64 };
            cloud.place(index, centre, Step { scale: reach * exp(-2.5 * rng.unit()), rate });
        }
    }

    fn score(&mut self, history: &History) {
        let (candidates, scores) = self.cloud.for_scoring();
        let process = &mut self.surrogate.process;
        process.predict(candidates, true, &mut self.posterior);
        let best = process.incumbent();
        let posterior = self.posterior.row(0).iter().zip(self.posterior.row(1));
        for (score, (mean, deviation)) in scores.iter_mut().zip(posterior) {
            *score = log_improvement(best - mean, BOLDNESS * deviation);
        }
        for (d, &(low, high)) in self.region.bounds.iter().enumerate() {
            for (score, &x) in scores.iter_mut().zip(candidates.row(d)) {
                *score = if x < low || x > high { *score - OUTSIDE } else { *score };
            }
        }
        self.avoider.failures(&self.archive, history, &mut self.cloud);
        self.avoider.running(&self.archive, history, &mut self.cloud);
    }

    fn update_leaders(&mut self, request: &Request, rng: &mut SplitMix64, point: &mut Point) {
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
        // Multiples of the golden ratio space the global asks evenly.
        let global = (request.id() as f64 * 0.618_033_988_75).fract() < GLOBAL;
        self.region.fit(&self.archive, &self.surrogate.logs, global, &mut self.cloud.widths);
        self.leaders.clear();
        let mut reach = 1.0;
        for _ in 0..=REFINEMENTS {
            if self.leaders.is_empty() {
                self.draw_widely(global, rng);
            } else {
                self.draw_closely(reach, rng);
                reach *= 0.7;
            }
            self.cloud.scatter(request, &self.archive.cube, rng);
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
