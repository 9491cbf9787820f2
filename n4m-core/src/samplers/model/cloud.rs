//! Candidates for the next trial: scattered around centres, scored by a model, and taken best first.

use std::ops::Range;

use fearless_simd::{dispatch, prelude::*};
use fearless_simd_macros::simd;

use super::{Archive, Cube};
use crate::math::SplitMix64;
use crate::math::matrix::Matrix;
use crate::math::simd::level;
use crate::samplers::{Point, Request};

/// The share of a full step that the other ordered dimensions take.
const IDLE: f64 = 0.5;

/// A candidate draws at most this many categories afresh on average, or it would forget its centre.
const MAX_FRESH: f64 = 3.0;

/// The share of its overshoot by which a candidate comes back from a bound.
const BOUNCE: f64 = 0.3;

/// How far one candidate strays from its centre.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Step {
    /// Multiplies the width of each dimension.
    pub scale: f64,
    /// The chance that an ordered dimension takes a full step.
    pub rate: f64,
}

impl Step {
    pub const FULL: Self = Self { scale: 1.0, rate: 1.0 };
}

#[derive(Debug, Default)]
pub(crate) struct Cloud {
    /// A column for each candidate, with a coordinate for inactive dimensions too.
    pub points: Matrix,
    /// Higher is better, and −∞ is out of the running.
    pub scores: Vec<f64>,
    /// By dimension: the standard deviation of a step, or if nominal the chance of a fresh draw.
    pub widths: Vec<f64>,
    scales: Vec<f64>,
    rates: Vec<f64>,
    /// Candidates, a nominal dimension, and the coordinate that they must not have in it.
    swaps: Vec<(Range<usize>, usize, f64)>,
    /// `points` with NaN where inactive. Unused in a space without conditions.
    masked: Matrix,
}

impl Cloud {
    pub fn new(cube: &Cube) -> Self {
        Self { widths: vec![0.0; cube.len()], ..Self::default() }
    }

    /// Makes room for new candidates. The widths stay.
    pub fn reset(&mut self, cube: &Cube, count: usize) {
        self.points.reset(cube.len(), count);
        for (list, value) in
            [(&mut self.scores, 0.0), (&mut self.scales, 0.0), (&mut self.rates, 1.0)]
        {
            list.clear();
            list.resize(count, value);
        }
    }

    pub fn len(&self) -> usize {
        self.scores.len()
    }

    /// Sets the centre of a candidate, and the step that [`scatter`](Self::scatter) will take.
    #[inline]
    pub fn place(&mut self, index: usize, centre: impl IntoIterator<Item = f64>, step: Step) {
        self.points.set_column(index, centre);
        (self.scales[index], self.rates[index]) = (step.scale, step.rate);
    }

    pub fn place_anywhere(&mut self, index: usize, rng: &mut SplitMix64) {
        self.place(index, std::iter::repeat_with(|| rng.unit()), Step { scale: 0.0, rate: 1.0 });
    }

    /// Makes these candidates differ from the point `best` in one of its categories, picked at random.
    /// A model knows nothing of an untried category, and left free it would never risk one.
    pub fn swap(&mut self, among: Range<usize>, cube: &Cube, best: &[f64], rng: &mut SplitMix64) {
        let mut total = 0.0;
        let mut chosen = None;
        for (d, (dimension, &x)) in cube.dimensions.iter().zip(best).enumerate() {
            if dimension.nominal && !x.is_nan() {
                total += dimension.alternatives();
                if rng.unit() * total < dimension.alternatives() {
                    chosen = Some((among.clone(), d, x));
                }
            }
        }
        self.swaps.extend(chosen);
    }

    /// Moves each candidate to a legal configuration near its centre.
    pub fn scatter(&mut self, request: &Request, cube: &Cube, rng: &mut SplitMix64) {
        dispatch!(level(), simd => self.step(simd, request, cube, rng));
        for (among, d, from) in self.swaps.drain(..) {
            if request.fixed(cube.dimensions[d].axis).is_some() {
                continue;
            }
            let (count, row) = (cube.dimensions[d].count, &mut self.points.row_mut(d)[among]);
            row.fill_with(|| (from + (1 + rng.below(count as usize - 1)) as f64 / count).fract());
            cube.dimensions[d].snap(row);
        }
        if cube.has_conditions() {
            self.mask(cube);
        }
    }

    #[simd]
    fn step<S: Simd>(&mut self, _: S, request: &Request, cube: &Cube, rng: &mut SplitMix64) {
        for (d, (dimension, &width)) in cube.dimensions.iter().zip(&self.widths).enumerate() {
            let row = self.points.row_mut(d);
            let steps = self.scales.iter().zip(&self.rates);
            // A local copy lets the compiler see a counter, and so vectorize the draws.
            let mut stream = rng.clone();
            if let Some(value) = request.fixed(dimension.axis) {
                row.fill(dimension.scale.unit_of(value));
            } else if dimension.nominal {
                let width = width.min(MAX_FRESH / cube.nominals as f64);
                for x in row.iter_mut() {
                    let word = stream.word();
                    *x = if chance(word) < width { fraction(word) } else { *x };
                }
            } else if width > 0.0 {
                for (x, (&scale, &rate)) in row.iter_mut().zip(steps) {
                    let word = stream.word();
                    let share = if chance(word) < rate { 1.0 } else { IDLE };
                    *x = reflect(*x + normal(word) * (width * scale * share));
                }
            } else {
                row.iter_mut().for_each(|x| *x = reflect(*x));
            }
            *rng = stream;
            dimension.snap(row);
        }
    }

    fn mask(&mut self, cube: &Cube) {
        self.masked.copy_from(&self.points);
        for switch in &cube.switches {
            for j in 0..self.len() {
                if !switch.is_on(self.masked.row(switch.parent)[j]) {
                    self.masked.row_mut(switch.child)[j] = f64::NAN;
                }
            }
        }
    }

    /// The candidates as models see them, with NaN where inactive, and their scores.
    pub fn for_scoring(&mut self) -> (&Matrix, &mut [f64]) {
        (if self.masked.rows() > 0 { &self.masked } else { &self.points }, &mut self.scores)
    }

    /// Takes the best candidate in `among` that is allowed and new out of the running, writes it
    /// to `point`, and returns its index and score.
    pub fn take_best(
        &mut self,
        among: Range<usize>,
        archive: &Archive,
        request: &Request,
        rng: &mut SplitMix64,
        point: &mut Point,
    ) -> Option<(usize, f64)> {
        loop {
            let (mut index, mut best) = (None, f64::NEG_INFINITY);
            for (j, &score) in among.clone().zip(&self.scores[among.clone()]) {
                if score > best {
                    (index, best) = (Some(j), score);
                }
            }
            let index = index?;
            self.scores[index] = f64::NEG_INFINITY;
            archive.cube.decode(request.space, self.points.column(index), rng, point);
            if request.settle(point) && archive.novelty.accepts(point) {
                return Some((index, best));
            }
        }
    }
}

/// Folds a coordinate back into [0, 1]. Clamping would pile candidates up on the bounds, and a
/// full bounce would make an optimum on one hard to reach.
#[inline(always)]
fn reflect(x: f64) -> f64 {
    let x = if x < 0.0 {
        BOUNCE * x
    } else if x > 1.0 {
        1.0 + BOUNCE * (x - 1.0)
    } else {
        x
    };
    (x - 2.0 * (0.5 * x + 0.5).floor()).abs()
}

/// A uniform draw from the top 16 bits, which [`normal`] and [`fraction`] leave alone.
#[inline(always)]
fn chance(word: u64) -> f64 {
    f64::from((word >> 48) as i32) * (1.0 / 65_536.0)
}

#[inline(always)]
fn fraction(word: u64) -> f64 {
    f64::from(word as i32 & i32::MAX) * (1.0 / 2_147_483_648.0)
}

/// A standard normal draw, near enough, from the low 48 bits: the sum of four uniform draws, with
/// the Cornish-Fisher term that restores its tails.
#[inline(always)]
pub(crate) fn normal(word: u64) -> f64 {
    let pairs = (word & 0xFFF_000_FFF) + ((word >> 12) & 0xFFF_000_FFF);
    let sum = (pairs + (pairs >> 24)) as i32 & 0x3FFF;
    let x = f64::from(sum - 2 * 4095) * (1.732_050_807_568_877_2 / 4096.0);
    x * (0.9625 + 0.0125 * x * x)
}
