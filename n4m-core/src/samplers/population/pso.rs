//! Particle swarm optimization with an inertia weight (Kennedy and Eberhart, 1995; Shi and
//! Eberhart, 1998). Member `i` of each generation is the next position of particle `i`.

use super::{Run, Strategy};
use crate::math::SplitMix64;
use crate::samplers::model::{Archive, Centres, Cloud, Cube, Step};
use crate::study::History;

/// The mean share of its last move that a particle keeps.
const INERTIA: f64 = 0.2;

/// The strongest pulls toward its own best position, and toward one of the swarm's two best.
const OWN_PULL: f64 = 1.0;
const SWARM_PULL: f64 = 1.7;

/// A random step keeps the swarm from collapsing. It is this share of the best trials' spread.
const JITTER: f64 = 0.4;
const CATEGORY_MUTATION: f64 = 0.2;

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

    fn breed(&mut self, run: &Run, archive: &Archive, cloud: &mut Cloud, rng: &mut SplitMix64) {
        let dimensions = &archive.cube.dimensions;
        for (d, (width, dimension)) in cloud.widths.iter_mut().zip(dimensions).enumerate() {
            *width = match dimension.nominal {
                true => CATEGORY_MUTATION,
                false => (JITTER * run.deviation(archive, d, 12)).max(0.5 / dimension.count),
            };
        }
        let centres = Centres::new(archive, &run.elite);
        let share = cloud.len() / self.particles.len();
        for index in 0..cloud.len() {
            let particle = &self.particles[index / share];
            let leader = run.elite.favourite(2, rng);
            let [own, swarm] = &mut self.attractors;
            centres.write(particle.best.map_or(leader, |best| best.1), rng, own);
            centres.write(leader, rng, swarm);
            let inertia = INERTIA * 2.0 * rng.unit();
            let moved = dimensions.iter().enumerate().map(|(d, dimension)| {
                let x = particle.position[d];
                let pulls = (OWN_PULL * rng.unit(), SWARM_PULL * rng.unit());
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
            cloud.place(index, moved, Step::FULL);
        }
    }
}
