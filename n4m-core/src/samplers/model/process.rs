//! Gaussian process regression with a Matérn 5/2 kernel (Rasmussen and Williams, Gaussian
//! Processes for Machine Learning, 2006).

use fearless_simd::{dispatch, f64x8, prelude::*};
use fearless_simd_macros::simd;

use super::distance::Metric;
use super::targets::{ONES, Targets};
use crate::math::matrix::{LANES, Matrix, decay, load, sum_lanes};
use crate::math::{ln, simd::level};

/// Fill in the public fields, call [`Self::condition`], then predict.
#[derive(Debug, Default)]
pub(crate) struct Process {
    /// A column for each point, with no inactive coordinates.
    pub points: Matrix,
    pub targets: Targets,
    /// Its weights are 5 over the squared length scales.
    pub metric: Metric,
    /// The variance of the noise over that of the signal.
    pub noise: f64,
    /// How many standard deviations worse than the fitted mean the unexplored is taken to be.
    pub pessimism: f64,
    /// The likeliest transformation, and the constant mean and signal variance under it.
    lane: usize,
    mean: f64,
    variance: f64,
    /// `R`, where `R'R` is the correlation matrix `K`.
    factor: Matrix,
    /// `K⁻¹ (y − mean)`.
    dual: Vec<f64>,
    scratch: [Matrix; 3],
}

impl Process {
    pub fn new(metric: Metric, noise: f64) -> Self {
        Self { metric, noise, ..Self::default() }
    }

    pub fn set_points<'a>(&mut self, points: impl ExactSizeIterator<Item = &'a [f64]>) {
        self.points.reset(self.metric.gaps.len(), points.len());
        fill(&mut self.points, points);
    }

    /// The lowest posterior mean among the points: with noise, the best observation flatters.
    pub fn incumbent(&self) -> f64 {
        let observed = self.targets.values.column(self.lane).zip(&self.dual);
        observed.map(|(y, dual)| y - self.noise * dual).fold(f64::INFINITY, f64::min)
    }

    /// Adds points whose results are not in yet, as if each came out a little worse than expected.
    /// That removes the hope of improvement around them.
    pub fn believe<'a>(&mut self, pending: impl Iterator<Item = &'a [f64]>) {
        let pending: Vec<&[f64]> = pending.collect();
        if pending.is_empty() {
            return;
        }
        let known = self.points.clone();
        let (mut at, mut posterior) = (Matrix::default(), Matrix::default());
        at.reset(known.rows(), pending.len());
        fill(&mut at, pending.into_iter());
        self.predict(&at, true, &mut posterior);
        let beliefs = posterior
            .row(0)
            .iter()
            .zip(posterior.row(1))
            .map(|(mean, deviation)| mean + 0.5 * deviation);
        let values: Vec<f64> = self.targets.values.column(self.lane).chain(beliefs).collect();
        self.points.reset(known.rows(), values.len());
        for d in 0..known.rows() {
            let (old, new) = self.points.row_mut(d).split_at_mut(known.columns());
            old.copy_from_slice(known.row(d));
            new.copy_from_slice(at.row(d));
        }
        self.targets.set(&values);
        self.condition();
    }

    pub fn condition(&mut self) {
        dispatch!(level(), simd => self.solve(simd));
        let (whitened, count) = (&self.scratch[0], self.points.columns());
        let dot = |a: usize, b: usize| -> f64 {
            whitened.column(a).zip(whitened.column(b)).map(|(a, b)| a * b).sum()
        };
        let (mass, mut likeliest) = (dot(ONES, ONES), f64::NEG_INFINITY);
        for (lane, log_jacobian) in self.targets.log_jacobians.iter().enumerate() {
            let mean = dot(lane, ONES) / mass;
            // The floor serves a constant score, where only the distance to other trials counts.
            let variance = ((dot(lane, lane) - mean * mean * mass) / count as f64).max(1e-12);
            let likelihood = log_jacobian - 0.5 * count as f64 * ln(variance);
            if likelihood > likeliest {
                (likeliest, self.lane, self.mean, self.variance) =
                    (likelihood, lane, mean, variance);
            }
        }
        self.mean += self.pessimism * self.variance.sqrt().min(1.0);
        let residuals = whitened.column(self.lane).zip(whitened.column(ONES));
        self.dual.clear();
        self.dual.extend(residuals.map(|(y, one)| y - self.mean * one));
        self.factor.solve_backward(&mut self.dual);
    }

    #[simd]
    fn solve<S: Simd>(&mut self, simd: S) {
        let count = self.points.columns();
        self.factor.reset(count, count);
        for i in 0..count {
            let row = &mut self.factor.blocks_mut(i)[i / LANES..];
            self.metric.distances(simd, self.points.column(i), &self.points, i / LANES, row);
            for block in row {
                matern(load(simd, block)).store_array(block);
            }
            self.factor.row_mut(i)[i] = 1.0 + self.noise;
        }
        self.factor.factor(simd, self.noise);
        self.scratch[0].copy_from(&self.targets.values);
        self.factor.solve_forward(simd, &mut self.scratch[0]);
    }

    /// Writes the slope of the log likelihood by the log of each length scale, then of the noise
    /// (equation 5.9).
    pub fn likelihood_gradient(&mut self, gradient: &mut [f64]) {
        dispatch!(level(), simd => self.gradient(simd, gradient));
    }

    #[simd]
    fn gradient<S: Simd>(&mut self, simd: S, gradient: &mut [f64]) {
        let (count, dimensions) = (self.points.columns(), self.points.rows());
        let [rows, root, inverse] = &mut self.scratch;
        self.factor.invert(simd, root, inverse);
        root.reset(1, count);
        root.row_mut(0).copy_from_slice(&self.dual);
        rows.reset(1, count);
        gradient.fill(0.0);
        for i in 0..count {
            let share = self.dual[i] / self.variance;
            gradient[dimensions] += 0.5 * self.noise * (share * self.dual[i] - inverse.row(i)[i]);
            let pulls = &mut rows.blocks_mut(0)[..=i / LANES];
            self.metric.distances(simd, self.points.column(i), &self.points, 0, pulls);
            for ((pull, dual), inverse) in
                pulls.iter_mut().zip(root.blocks(0)).zip(inverse.blocks(i))
            {
                let distance = load(simd, pull).sqrt();
                let slope = (distance + 1.0) * decay(simd, distance);
                ((load(simd, dual) * share - load(simd, inverse)) * slope).store_array(pull);
            }
            pulls[i / LANES][i % LANES..].fill(0.0);
            for (d, (one, gap)) in self.points.column(i).zip(&self.metric.gaps).enumerate() {
                let mut sum = f64x8::splat(simd, 0.0);
                for (pull, many) in pulls.iter().zip(self.points.blocks(d)) {
                    sum += load(simd, pull) * gap.between(load(simd, many), one);
                }
                gradient[d] += sum_lanes(sum) * self.metric.weights[d] * (1.0 / 3.0);
            }
        }
    }

    /// Writes the posterior mean at each column of `at` to row 0 of `out`, and the standard
    /// deviation to row 1 if it is wanted.
    pub fn predict(&mut self, at: &Matrix, with_deviation: bool, out: &mut Matrix) {
        dispatch!(level(), simd => self.posterior(simd, at, with_deviation, out));
    }

    #[simd]
    fn posterior<S: Simd>(&mut self, simd: S, at: &Matrix, with_deviation: bool, out: &mut Matrix) {
        let ([cross, filled, _], count) = (&mut self.scratch, self.points.columns());
        filled.copy_from(at);
        (0..at.rows()).for_each(|d| filled.row_mut(d).iter_mut().for_each(|x| *x = or_centre(*x)));
        let at = &*filled;
        cross.reset(count, at.columns());
        for i in 0..count {
            let row = cross.blocks_mut(i);
            self.metric.distances(simd, self.points.column(i), at, 0, row);
            for block in row {
                matern(load(simd, block)).store_array(block);
            }
        }
        out.reset(2, at.columns());
        out.row_mut(0).fill(self.mean);
        cross.panel(0..count, 0).add_to(simd, out.blocks_mut(0), self.dual.iter().copied());
        if with_deviation {
            self.factor.solve_forward(simd, cross);
            for i in 0..count {
                for (explained, block) in out.blocks_mut(1).iter_mut().zip(cross.blocks(i)) {
                    let block = load(simd, block);
                    (load(simd, explained) + block * block).store_array(explained);
                }
            }
            for cell in out.row_mut(1) {
                *cell = (self.variance * (1.0 - *cell).max(1e-14)).sqrt();
            }
        }
    }
}

fn fill<'a>(matrix: &mut Matrix, columns: impl Iterator<Item = &'a [f64]>) {
    for (j, column) in columns.enumerate() {
        matrix.set_column(j, column.iter().copied().map(or_centre));
    }
}

/// An inactive coordinate stands at the centre, though not quite where a middle choice does.
/// Leaving it out of distances would cost the kernel its positive definiteness.
#[inline(always)]
fn or_centre(x: f64) -> f64 {
    if x.is_nan() { 0.500_000_1 } else { x }
}

/// The correlation at a weighted squared distance (equation 4.17).
#[inline(always)]
fn matern<S: Simd>(squared: f64x8<S>) -> f64x8<S> {
    let distance = squared.sqrt();
    (squared * (1.0 / 3.0) + distance + 1.0) * decay(squared.simd, distance)
}
