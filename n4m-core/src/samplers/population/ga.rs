//! A real-coded genetic algorithm (Eshelman and Schaffer, 1993): the best trials survive as
//! parents, and children come from blend crossover and mutation.

use super::{Run, Strategy};
use crate::math::SplitMix64;
use crate::samplers::model::{Archive, Centres, Cloud, Cube, Step};

const SURVIVORS: usize = 12;

/// How far a child may lie beyond its parents, as a share of the gap between them.
const OVERSHOOT: f64 = 0.3;

/// The share of children that lie on the line through their parents, which follows valleys.
const ON_LINE: f64 = 0.3;

/// How many ordered genes of a child mutate on average, and the chance that a category does.
const MUTATIONS: f64 = 1.5;
const CATEGORY_MUTATION: f64 = 0.25;

/// The least size of a mutation, times the number of trials. It keeps close kin from stalling.
const LEAST_MUTATION: f64 = 4.0;

#[derive(Default)]
pub(crate) struct Ga {
    parents: [Vec<f64>; 2],
}

impl Strategy for Ga {
    fn new(_: &Cube, _: usize) -> Self {
        Self::default()
    }

    fn breed(&mut self, run: &Run, archive: &Archive, cloud: &mut Cloud, rng: &mut SplitMix64) {
        let dimensions = &archive.cube.dimensions;
        let least = LEAST_MUTATION / run.trials.len() as f64;
        for (d, (width, dimension)) in cloud.widths.iter_mut().zip(dimensions).enumerate() {
            *width = match dimension.nominal {
                true => CATEGORY_MUTATION,
                false => run.deviation(archive, d, SURVIVORS).max(least).max(0.6 / dimension.count),
            };
        }
        let centres = Centres::new(archive, &run.elite);
        for index in 0..cloud.len() {
            for parent in &mut self.parents {
                centres.write(run.elite.favourite(SURVIVORS, rng), rng, parent);
            }
            let line = (rng.unit() < ON_LINE).then(|| rng.unit());
            let step = Step { scale: 0.2 + rng.unit(), rate: MUTATIONS / dimensions.len() as f64 };
            let genes = dimensions.iter().zip(self.parents[0].iter().zip(&self.parents[1]));
            let child = genes.map(|(dimension, (&a, &b))| {
                let share = line.unwrap_or_else(|| rng.unit());
                match dimension.nominal {
                    true if share < 0.5 => a,
                    true => b,
                    false => a + (b - a) * ((1.0 + 2.0 * OVERSHOOT) * share - OVERSHOOT),
                }
            });
            cloud.place(index, child, step);
        }
    }
}
