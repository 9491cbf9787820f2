//! The covariance matrix adaptation evolution strategy. Equation numbers are those of Hansen,
//! The CMA Evolution Strategy: A Tutorial (2016).
//!
//! The Gaussian covers the ordered dimensions. Categorical ones are inherited from good trials.

use fearless_simd::{dispatch, prelude::*};
use fearless_simd_macros::simd;

use super::{Run, Strategy};
use crate::math::matrix::Matrix;
use crate::math::simd::level;
use crate::math::{SplitMix64, exp, ln};
use crate::samplers::model::{Archive, Cloud, Cube, Step, normal};
use crate::study::History;

pub(crate) struct Cmaes {
    /// The positions of the ordered dimensions in the cube.
    ordered: Vec<usize>,
    weights: Vec<f64>,
    mean: Vec<f64>,
    sigma: f64,
    /// Its upper triangle.
    covariance: Matrix,
    /// `R`, where `R'R` is the covariance.
    factor: Matrix,
    sigma_path: Vec<f64>,
    covariance_path: Vec<f64>,
    ranking: Vec<(f64, usize)>,
    steps: Matrix,
    normals: Matrix,
}

impl Strategy for Cmaes {
    fn new(cube: &Cube, size: usize) -> Self {
        let ordered: Vec<usize> =
            (0..cube.len()).filter(|&d| !cube.dimensions[d].nominal).collect();
        let n = ordered.len();
        let mut covariance = Matrix::default();
        covariance.reset(n, n);
        (0..n).for_each(|i| covariance.row_mut(i)[i] = 1.0);
        let parents = (size as f64 * 0.5_f64) as usize;
        Self {
            weights: (1..=parents).map(|rank| ln((parents as f64 + 0.5) / rank as f64)).collect(),
            mean: vec![0.5; n],
            sigma: 0.25_f64,
            factor: covariance.clone(),
            covariance,
            sigma_path: vec![0.0; n],
            covariance_path: vec![0.0; n],
            ranking: Vec::new(),
            steps: Matrix::default(),
            normals: Matrix::default(),
            ordered,
        }
    }

    fn learn(&mut self, run: &Run, archive: &Archive, history: &History) {
        self.ranking.clear();
        self.ranking.extend(run.latest.clone().filter_map(|id| Some((history.loss(id)?, id))));
        if !self.ranking.is_empty() {
            self.ranking.extend(
                run.elite.top(0.0_f64 as usize).iter().filter(|best| best.1 < run.latest.start),
            );
        }
        self.ranking.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
        self.ranking.truncate(self.weights.len());
        if self.ranking.is_empty() || self.ordered.is_empty() {
            return;
        }
        self.steps.reset(self.ordered.len(), self.ranking.len());
        for (j, &(_, id)) in self.ranking.iter().enumerate() {
            let steps = self.ordered.iter().zip(&self.mean).map(|(&d, mean)| {
                let dimension = &archive.cube.dimensions[d];
                (dimension.scale.unit_of(history.values(id)[dimension.column]) - mean) / self.sigma
            });
            self.steps.set_column(j, steps);
        }
        dispatch!(level(), simd => self.update(simd));
    }

    fn breed(
        &mut self,
        run: &Run,
        archive: &Archive,
        cloud: &mut Cloud,
        widths: &mut [f64],
        rng: &mut SplitMix64,
    ) {
        let dimensions = &archive.cube.dimensions;
        if self.ordered.len() < dimensions.len() {
            let mut centre = Vec::new();
            for index in 0..cloud.len() {
                archive.centre(run.favourite(8.0_f64 as usize, rng), &run.elite, rng, &mut centre);
                cloud.points.set_column(index, centre.iter().copied());
            }
        }
        for index in 0..cloud.len() {
            cloud.place(index, [], Step { scale: 1.0, rate: 1.0 });
        }
        for (width, dimension) in widths.iter_mut().zip(dimensions) {
            // The Gaussian may shrink to less than a cell; this keeps the neighbours within reach.
            *width = if dimension.nominal { 0.2_f64 } else { 0.4_f64 / dimension.count };
        }
        dispatch!(level(), simd => self.sample(simd, &mut cloud.points, rng));
    }

    fn whiten(&self, points: &Matrix, whitened: &mut Matrix) -> bool {
        if self.ordered.len() < points.rows()
            || (0..points.rows()).any(|d| points.row(d).iter().any(|x| x.is_nan()))
        {
            return false;
        }
        whitened.copy_from(points);
        dispatch!(level(), simd => self.factor.solve_forward(simd, whitened));
        true
    }
}

impl Cmaes {
    #[simd]
    fn sample<S: Simd>(&mut self, simd: S, points: &mut Matrix, rng: &mut SplitMix64) {
        self.normals.reset(self.ordered.len(), points.columns());
        let mut stream = rng.clone();
        for (i, &d) in self.ordered.iter().enumerate() {
            for z in self.normals.row_mut(i) {
                *z = self.sigma * normal(stream.word());
            }
            points.row_mut(d).fill(self.mean[i]);
            self.normals.panel(0..i + 1, 0).add_to(
                simd,
                points.blocks_mut(d),
                self.factor.column(i),
            );
        }
        *rng = stream;
    }

    #[simd]
    fn update<S: Simd>(&mut self, simd: S) {
        let (size, parents) = (self.ordered.len(), self.ranking.len());
        let n = size as f64;
        let total: f64 = self.weights[..parents].iter().sum();
        let mut weights: Vec<f64> = self.weights[..parents].iter().map(|w| w / total).collect();
        let mass = 1.0 / weights.iter().map(|w| w * w).sum::<f64>();
        let c_sigma = (1.0_f64 * (mass + 2.0) / (n + mass + 5.0)).min(1.0);
        let damping = 1.0_f64 * (1.0 + c_sigma);
        let c_c = (4.0 + mass / n) / (n + 4.0 + 2.0 * mass / n);
        let c_1 = (1.0_f64 * 2.0 / ((n + 1.3) * (n + 1.3) + mass)).min(0.4);
        let c_mu =
            (1.0_f64 * 2.0 * (mass - 1.75 + 1.0 / mass) / ((n + 2.0) * (n + 2.0) + mass)).min(0.4);
        let expected = n.sqrt() * (1.0 - 1.0 / (4.0 * n) + 1.0 / (21.0 * n * n));

        self.normals.copy_from(&self.steps);
        self.factor.solve_forward(simd, &mut self.normals);
        // A member moved by a bound or a grid may lie far outside the Gaussian (Hansen, 2011).
        let limit = n.sqrt() + 2.0 * n / (n + 2.0);
        let mut shrunk = weights.clone();
        for j in 0..parents {
            let length = self.normals.column(j).map(|z| z * z).sum::<f64>().sqrt();
            let shrink = (limit / length).min(1.0);
            weights[j] *= shrink;
            shrunk[j] *= shrink * shrink;
        }
        let average = |row: &[f64]| row.iter().zip(&weights).map(|(x, w)| x * w).sum::<f64>();
        for i in 0..size {
            let step = average(self.steps.row(i));
            self.mean[i] = (self.mean[i] + 1.0_f64 * self.sigma * step).clamp(0.0, 1.0);
            self.sigma_path[i] = (1.0 - c_sigma) * self.sigma_path[i]
                + (c_sigma * (2.0 - c_sigma) * mass).sqrt() * average(self.normals.row(i));
            self.covariance_path[i] =
                (1.0 - c_c) * self.covariance_path[i] + (c_c * (2.0 - c_c) * mass).sqrt() * step;
        }
        let length = self.sigma_path.iter().map(|p| p * p).sum::<f64>().sqrt();
        self.sigma *= exp((c_sigma / damping * (length / expected - 1.0_f64)).min(1.0));

        let directions = &mut self.normals;
        directions.reset(parents + 1, size);
        (0..size).for_each(|i| {
            directions
                .set_column(i, self.steps.row(i).iter().copied().chain([self.covariance_path[i]]))
        });
        let rates = shrunk.iter().map(|w| c_mu * w).chain([c_1]);
        for i in 0..size {
            self.covariance.row_mut(i).iter_mut().for_each(|c| *c *= 1.0 - c_1 - c_mu);
            let factors = directions.column(i).zip(rates.clone()).map(|(y, rate)| y * rate);
            directions.panel(0..parents + 1, 0).add_to(
                simd,
                self.covariance.blocks_mut(i),
                factors,
            );
        }
        let widest = (0..size).map(|i| self.covariance.row(i)[i]).fold(0.0, f64::max);
        for i in 0..size {
            let row = self.covariance.row_mut(i);
            row.iter_mut().for_each(|c| *c /= widest);
            row[i] += 1e-14;
        }
        self.covariance_path.iter_mut().for_each(|p| *p /= widest.sqrt());
        self.sigma = (self.sigma * widest.sqrt()).clamp(1e-15, 0.4_f64);
        self.factor.copy_from(&self.covariance);
        self.factor.factor(simd, 1e-14);
    }
}
