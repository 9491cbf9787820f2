//! The search distribution of CMA-ES. Equation numbers are those of Hansen, The CMA Evolution
//! Strategy: A Tutorial (2016).

use fearless_simd::{dispatch, prelude::*};
use fearless_simd_macros::simd;

use crate::math::matrix::Matrix;
use crate::math::simd::level;
use crate::math::{SplitMix64, exp};
use crate::samplers::model::normal;

const FIRST_SIGMA: f64 = 0.3;
const MAX_SIGMA: f64 = 0.4;

/// Keeps the covariance positive definite through rounding.
const LEAST_VARIANCE: f64 = 1e-14;

/// A normal distribution over some ordered dimensions of the cube.
pub(crate) struct Gaussian {
    pub dimensions: Vec<usize>,
    mean: Vec<f64>,
    sigma: f64,
    /// Scaled so that its largest entry is 1.
    covariance: Matrix,
    /// `R`, where `R'R` is the covariance.
    factor: Matrix,
    sigma_path: Vec<f64>,
    covariance_path: Vec<f64>,
}

/// The learning rates of table 1.
struct Rates {
    /// The effective number of parents.
    mass: f64,
    sigma_path: f64,
    covariance_path: f64,
    damping: f64,
    rank_one: f64,
    rank_mu: f64,
}

impl Rates {
    /// Screened members say more than random ones, so the step size and the covariance follow
    /// them faster than in the tutorial.
    fn new(n: f64, weights: &[f64]) -> Self {
        let mass = 1.0 / weights.iter().map(|w| w * w).sum::<f64>();
        let sigma_path = (mass + 2.0) / (n + mass + 5.0);
        Self {
            mass,
            sigma_path,
            covariance_path: (4.0 + mass / n) / (n + 4.0 + 2.0 * mass / n),
            damping: 0.65 * (1.0 + sigma_path),
            rank_one: 1.4 / ((n + 1.3) * (n + 1.3) + mass),
            rank_mu: (4.8 * (mass - 1.75 + 1.0 / mass) / ((n + 2.0) * (n + 2.0) + mass)).min(0.4),
        }
    }
}

impl Gaussian {
    pub fn new(dimensions: &[usize]) -> Self {
        let n = dimensions.len();
        let mut covariance = Matrix::default();
        covariance.reset(n, n);
        (0..n).for_each(|i| covariance.row_mut(i)[i] = 1.0);
        Self {
            dimensions: dimensions.to_vec(),
            mean: vec![0.5; n],
            sigma: FIRST_SIGMA,
            factor: covariance.clone(),
            covariance,
            sigma_path: vec![0.0; n],
            covariance_path: vec![0.0; n],
        }
    }

    /// Draws its own rows of every column of `points`.
    pub fn sample(&self, points: &mut Matrix, normals: &mut Matrix, rng: &mut SplitMix64) {
        dispatch!(level(), simd => self.draw(simd, points, normals, rng));
    }

    #[simd]
    fn draw<S: Simd>(
        &self,
        simd: S,
        points: &mut Matrix,
        normals: &mut Matrix,
        rng: &mut SplitMix64,
    ) {
        normals.reset(self.dimensions.len(), points.columns());
        let mut stream = rng.clone();
        for (i, &d) in self.dimensions.iter().enumerate() {
            normals.row_mut(i).fill_with(|| self.sigma * normal(stream.word()));
            points.row_mut(d).fill(self.mean[i]);
            normals.panel(0..i + 1, 0).add_to(simd, points.blocks_mut(d), self.factor.column(i));
        }
        *rng = stream;
    }

    /// Maps columns over its own dimensions to coordinates in which it is round.
    pub fn whiten(&self, points: &mut Matrix) {
        dispatch!(level(), simd => self.factor.solve_forward(simd, points));
    }

    /// Moves toward the columns of `parents`, whose weights sum to 1. Overwrites both matrices.
    pub fn update(&mut self, parents: &mut Matrix, weights: &[f64], scratch: &mut Matrix) {
        let n = self.dimensions.len() as f64;
        let rates = Rates::new(n, weights);
        let (steps, normals) = (parents, &mut *scratch);
        for (i, mean) in self.mean.iter().enumerate() {
            steps.row_mut(i).iter_mut().for_each(|x| *x = (*x - mean) / self.sigma);
        }
        normals.copy_from(steps);
        self.whiten(normals);
        // An old parent, or one moved by a bound or a grid, may lie far outside (Hansen, 2011).
        let limit = n.sqrt() + 2.0 * n / (n + 2.0);
        for j in 0..weights.len() {
            let shrink = (limit / length(normals.column(j))).min(1.0);
            for i in 0..steps.rows() {
                steps.row_mut(i)[j] *= shrink;
                normals.row_mut(i)[j] *= shrink;
            }
        }

        // Equations 42 to 45.
        let average = |row: &[f64]| row.iter().zip(weights).map(|(x, w)| x * w).sum::<f64>();
        let extend = |path: &mut f64, rate: f64, step: f64| {
            *path = (1.0 - rate) * *path + (rate * (2.0 - rate) * rates.mass).sqrt() * step;
        };
        for i in 0..steps.rows() {
            let step = average(steps.row(i));
            self.mean[i] = (self.mean[i] + self.sigma * step).clamp(0.0, 1.0);
            extend(&mut self.sigma_path[i], rates.sigma_path, average(normals.row(i)));
            extend(&mut self.covariance_path[i], rates.covariance_path, step);
        }
        let expected = n.sqrt() * (1.0 - 1.0 / (4.0 * n) + 1.0 / (21.0 * n * n));
        // The screen prefers steps that agree, so the path runs long even at the right step size.
        let neutral = 1.0 + (1.1 / n.sqrt()).min(0.38);
        let excess = length(self.sigma_path.iter().copied()) / expected - neutral;
        self.sigma *= exp((rates.sigma_path / rates.damping * excess).min(1.0));
        dispatch!(level(), simd => self.adapt_covariance(simd, steps, weights, &rates, scratch));
    }

    /// Equation 47, after which the scale of the covariance moves into the step size.
    #[simd]
    fn adapt_covariance<S: Simd>(
        &mut self,
        simd: S,
        steps: &Matrix,
        weights: &[f64],
        rates: &Rates,
        directions: &mut Matrix,
    ) {
        let (n, count) = (steps.rows(), weights.len() + 1);
        directions.reset(count, n);
        for (i, &path) in self.covariance_path.iter().enumerate() {
            directions.set_column(i, steps.row(i).iter().copied().chain([path]));
        }
        let shares = weights.iter().map(|w| rates.rank_mu * w).chain([rates.rank_one]);
        let kept = 1.0 - rates.rank_one - rates.rank_mu;
        for i in 0..n {
            self.covariance.row_mut(i).iter_mut().for_each(|c| *c *= kept);
            let factors = directions.column(i).zip(shares.clone()).map(|(y, share)| y * share);
            directions.panel(0..count, 0).add_to(simd, self.covariance.blocks_mut(i), factors);
        }
        let widest = (0..n).map(|i| self.covariance.row(i)[i]).fold(0.0, f64::max);
        for i in 0..n {
            let row = self.covariance.row_mut(i);
            row.iter_mut().for_each(|c| *c /= widest);
            row[i] += LEAST_VARIANCE;
        }
        self.covariance_path.iter_mut().for_each(|p| *p /= widest.sqrt());
        self.sigma = (self.sigma * widest.sqrt()).clamp(1e-15, MAX_SIGMA);
        self.factor.copy_from(&self.covariance);
        self.factor.factor(simd, LEAST_VARIANCE);
    }
}

fn length(vector: impl Iterator<Item = f64>) -> f64 {
    vector.map(|x| x * x).sum::<f64>().sqrt()
}
