//! Particle swarm optimization with an inertia weight (Kennedy and Eberhart, 1995; Shi and
//! Eberhart, 1998). Member `i` of each generation is the next position of particle `i`.

use super::{Run, Strategy};
use crate::math::SplitMix64;
use crate::samplers::model::{Archive, Cloud, Cube, Step};
use crate::study::History;

#[derive(Clone, Default)]
struct Particle {
    position: Vec<f64>,
    /// The last move.
    velocity: Vec<f64>,
    /// Its best completed trial, as (loss, id).
    best: Option<(f64, usize)>,
}

pub(crate) struct Pso {
    particles: Vec<Particle>,
    attractors: [Vec<f64>; 2],
}

impl Strategy for Pso {
    const LINEAGES: bool = true;

    fn new(_: &Cube, size: usize) -> Self {
        Self { particles: vec![Particle::default(); size], attractors: Default::default() }
    }

    fn learn(&mut self, run: &Run, archive: &Archive, history: &History) {
        for (particle, id) in self.particles.iter_mut().zip(run.latest.clone()) {
            let arrival = || archive.cube.locate(history.values(id));
            if particle.position.is_empty() {
                particle.position.extend(arrival());
            }
            particle.velocity.clear();
            for (x, to) in particle.position.iter_mut().zip(arrival()) {
                particle.velocity.push(to - std::mem::replace(x, to));
            }
            if let Some(loss) = history.loss(id)
                && particle.best.is_none_or(|best| loss <= best.0)
            {
                particle.best = Some((loss, id));
            }
        }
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
        for (d, (width, dimension)) in widths.iter_mut().zip(dimensions).enumerate() {
            let best = run.elite.top(12).iter().map(|&(_, id)| (id, 1.0));
            *width = if dimension.nominal {
                0.15_f64
            } else {
                (0.3_f64 * archive.spread(d, best).unwrap_or(0.05).sqrt())
                    .max(0.5 / dimension.count)
            };
        }
        let (inertia, own_pull, swarm_pull) = (0.3_f64, 1.0_f64, 1.7_f64);
        let share = cloud.len() / self.particles.len();
        for index in 0..cloud.len() {
            let particle = &self.particles[index / share];
            let leader = run.favourite(2.0_f64 as usize, rng);
            let [own, swarm] = &mut self.attractors;
            archive.centre(particle.best.map_or(leader, |best| best.1), &run.elite, rng, own);
            archive.centre(leader, &run.elite, rng, swarm);
            let inertia = inertia * 2.0 * rng.unit();
            let moved = dimensions.iter().enumerate().map(|(d, dimension)| {
                let x = particle.position[d];
                let pulls = (own_pull * rng.unit(), swarm_pull * rng.unit());
                match dimension.nominal {
                    true if pulls.0 > pulls.1 => own[d],
                    true => swarm[d],
                    false => {
                        x + inertia * particle.velocity[d]
                            + pulls.0 * (own[d] - x)
                            + pulls.1 * (swarm[d] - x)
                    }
                }
            });
            cloud.place(index, moved, Step { scale: 1.0, rate: 1.0 });
        }
    }
}
