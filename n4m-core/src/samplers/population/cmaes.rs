//! The covariance matrix adaptation evolution strategy (Hansen and Ostermeier, 2001).
//!
//! Gaussians cover the ordered dimensions. Categorical ones are inherited from good trials.

use super::gaussian::Gaussian;
use super::{Run, Strategy};
use crate::math::matrix::Matrix;
use crate::math::{SplitMix64, ln};
use crate::samplers::model::{Archive, Centres, Cloud, Cube, Step, rank};
use crate::study::History;

/// The most dimensions that share a covariance. More are split among several, which keeps time
/// and memory linear.
const BLOCK: usize = 128;

/// The parents of a generation, as a share of its size.
const PARENTS: f64 = 0.6;

/// How many of the run's best trials compete with the latest generation to be parents.
const SURVIVORS: usize = 5;

/// How many of the run's best trials pass on their categories, and the chance of a fresh draw.
const DONORS: usize = 12;
const MUTATION: f64 = 0.4;

/// A Gaussian may shrink to less than a cell; a step of this many keeps the neighbours in reach.
const CELLS: f64 = 0.3;

pub(crate) struct Cmaes {
    gaussians: Vec<Gaussian>,
    /// By the rank of a parent.
    weights: Vec<f64>,
    parents: Vec<(f64, usize)>,
    scratch: [Matrix; 2],
}

impl Strategy for Cmaes {
    fn new(cube: &Cube, size: usize) -> Self {
        let ordered: Vec<usize> = cube.ordered().collect();
        let parents = (size as f64 * PARENTS) as usize;
        Self {
            gaussians: ordered.chunks(BLOCK).map(Gaussian::new).collect(),
            weights: (1..=parents).map(|rank| ln((parents as f64 + 0.5) / rank as f64)).collect(),
            parents: Vec::new(),
            scratch: Default::default(),
        }
    }

    fn learn(&mut self, run: &Run, archive: &Archive, history: &History) {
        let Self { parents, scratch: [points, scratch], .. } = self;
        parents.clear();
        parents.extend(run.latest.clone().filter_map(|id| Some((history.loss(id)?, id))));
        if parents.is_empty() {
            return;
        }
        parents.extend(run.elite.top(SURVIVORS).iter().filter(|best| best.1 < run.latest.start));
        rank(parents);
        parents.truncate(self.weights.len());
        let weights = &self.weights[..parents.len()];
        let total: f64 = weights.iter().sum();
        let weights: Vec<f64> = weights.iter().map(|weight| weight / total).collect();
        for gaussian in &mut self.gaussians {
            points.reset(gaussian.dimensions.len(), parents.len());
            for (j, &(_, id)) in parents.iter().enumerate() {
                let locate = |&d: &usize| archive.cube.dimensions[d].locate(history.values(id));
                points.set_column(j, gaussian.dimensions.iter().map(locate));
            }
            gaussian.update(points, &weights, scratch);
        }
    }

    fn breed(&mut self, run: &Run, archive: &Archive, cloud: &mut Cloud, rng: &mut SplitMix64) {
        let centres = Centres::new(archive, &run.elite);
        let mut centre = Vec::new();
        for index in 0..cloud.len() {
            if archive.cube.nominals > 0 {
                centres.write(run.elite.favourite(DONORS, rng), rng, &mut centre);
            }
            cloud.place(index, centre.iter().copied(), Step::FULL);
        }
        for gaussian in &self.gaussians {
            gaussian.sample(&mut cloud.points, &mut self.scratch[0], rng);
        }
        for (width, dimension) in cloud.widths.iter_mut().zip(&archive.cube.dimensions) {
            *width = if dimension.nominal { MUTATION } else { CELLS / dimension.count };
        }
    }

    fn shape(&self) -> Option<&Gaussian> {
        match &self.gaussians[..] {
            [only] => Some(only),
            _ => None,
        }
    }
}
