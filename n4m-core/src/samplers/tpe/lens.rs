//! The two resolutions at which tpe looks at the trials.
//!
//! Narrow kernels around the very best trials converge fast, but on whichever basin and categories
//! led early. So some asks take a broad look, which tries the others.

use crate::math::{SplitMix64, exp, ln};
use crate::samplers::model::Archive;

pub(super) struct Lens {
    /// Good trials lie at least this far apart, as a mean squared gap.
    pub separation: f64,
    /// The power by which their merit falls with their rank.
    pub steepness: f64,
    /// How far kernels move toward the good trials' mean, on average (West, 1993).
    pub shrink: f64,
    /// Far from all trials, the ratio tends to this merit, which weighs as much as so many trials.
    pub prior_merit: f64,
    pub prior_weight: f64,
    /// The variance of a step is this share of the good trials' variance, plus the squares of a
    /// fixed width, of one that fades as trials come in, and of some cells of a grid.
    share: f64,
    fixed_width: f64,
    fading_width: f64,
    cells: f64,
    /// The weight in the kernel of a step of that size in every dimension.
    sharpness: f64,
    /// Where the good trials agree on a category: the chance of a fresh draw, and the weight of
    /// another category in the kernel.
    mutation: f64,
    mismatch: f64,
}

const CLOSE: Lens = Lens {
    separation: 0.0,
    steepness: 0.9,
    shrink: 0.8,
    prior_merit: 0.04,
    prior_weight: 1e-5,
    share: 1.0,
    fixed_width: 0.0,
    fading_width: 0.3,
    cells: 1.7,
    sharpness: 6.5,
    mutation: 0.12,
    mismatch: 4.5,
};

const BROAD: Lens = Lens {
    separation: 0.008,
    steepness: 1.6,
    shrink: 0.0,
    prior_merit: 0.045,
    prior_weight: 0.003,
    share: 0.15,
    fixed_width: 0.16,
    fading_width: 0.0,
    cells: 0.4,
    sharpness: 2.9,
    mutation: 1.0,
    mismatch: 0.4,
};

/// How far the variance of each dimension is drawn toward the mean of all.
const POOLING: f64 = 0.4;

impl Lens {
    /// Looks broadly in the first few dozen trials, most of all if there are categories to compare,
    /// and again once the search has converged.
    pub fn choose(archive: &Archive, convergence: f64, rng: &mut SplitMix64) -> &'static Self {
        let trials = archive.judged as f64;
        let age = (trials / 33.0) * (trials / 33.0);
        let early = 0.04 + 0.43 / (1.0 + age * age);
        let early = if archive.cube.nominals > 0 { early } else { 0.2 * early };
        let late = convergence * (trials / 220.0).min(0.5);
        if rng.unit() < early + late { &BROAD } else { &CLOSE }
    }

    /// Turns the good trials' spreads into the widths of steps, and writes the kernel's weights.
    pub fn shape(&self, archive: &Archive, spreads: &mut [f64], weights: &mut [f64]) {
        let (cube, dimensions) = (&archive.cube, archive.cube.len() as f64);
        let fading = self.fading_width * exp(0.75 * ln(dimensions)) / archive.judged as f64;
        let least = self.fixed_width + fading.min(0.3);
        cube.pool(spreads, POOLING);
        for ((spread, weight), dimension) in spreads.iter_mut().zip(weights).zip(&cube.dimensions) {
            (*spread, *weight) = if dimension.nominal {
                (self.mutation + 0.2 * *spread, self.mismatch / (1.0 + *spread))
            } else {
                let cells = self.cells / dimension.count;
                let variance = self.share * *spread + least * least + cells * cells;
                (variance.sqrt(), self.sharpness / (dimensions * variance))
            };
        }
    }
}
