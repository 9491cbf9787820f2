//! A real-coded genetic algorithm (Eshelman and Schaffer, 1993): the best trials survive as
//! parents, and children come from blend crossover and mutation.

use super::{Run, Strategy};
use crate::math::SplitMix64;
use crate::samplers::model::{Archive, Cloud, Cube, Step};
use crate::study::History;

pub(crate) struct Ga {
    parents: [Vec<f64>; 2],
}

impl Strategy for Ga {
    fn new(_: &Cube, _: usize) -> Self {
        Self { parents: Default::default() }
    }

    fn learn(&mut self, _: &Run, _: &Archive, _: &History) {}

    fn breed(
        &mut self,
        run: &Run,
        archive: &Archive,
        cloud: &mut Cloud,
        widths: &mut [f64],
        rng: &mut SplitMix64,
    ) {
        let survivors = 12.0_f64 as usize;
        let dimensions = &archive.cube.dimensions;
        for (d, (width, dimension)) in widths.iter_mut().zip(dimensions).enumerate() {
            let parents = run.elite.top(survivors).iter().map(|&(_, id)| (id, 1.0));
            *width = if dimension.nominal {
                0.2_f64
            } else {
                archive.spread(d, parents).unwrap_or(0.05).sqrt().max(0.6 / dimension.count)
            };
        }
        let blx = 0.3_f64;
        for index in 0..cloud.len() {
            for parent in &mut self.parents {
                archive.centre(run.favourite(survivors, rng), &run.elite, rng, parent);
            }
            let line = (rng.unit() < 0.3_f64).then(|| rng.unit());
            let step = Step {
                scale: 1.0_f64 * (0.2 + rng.unit()),
                rate: 1.5_f64 / dimensions.len() as f64,
            };
            let genes = dimensions.iter().zip(self.parents[0].iter().zip(&self.parents[1]));
            let child = genes.map(|(dimension, (&a, &b))| {
                let share = line.unwrap_or_else(|| rng.unit());
                match dimension.nominal {
                    true if share < 0.5 => a,
                    true => b,
                    false => a + (b - a) * ((1.0 + 2.0 * blx) * share - blx),
                }
            });
            cloud.place(index, child, step);
        }
    }
}
