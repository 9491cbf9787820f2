//! The algorithms that propose trials.
//!
//! A proposal is a function of the space, the options and the events alone. So a sampler fixes the
//! order of every sum, breaks ties by id, iterates over no hash map and reads no clock. It may keep
//! a cache that the history rebuilds to the same bits; anything else is state, and is saved.

mod gp_ei;
mod lhs;
mod model;
mod population;
mod random;
mod request;
mod sobol;
mod ternary;
mod tpe;

use population::{Cmaes, Ga, Population, Pso};
pub(crate) use request::{MAX_ATTEMPTS, Point, Request};

use crate::Result;
use crate::checkpoint::{Reader, Writer};
use crate::math::{SplitMix64, ln};
use crate::space::CheckedSpace;
use crate::study::{History, Options, Sampler};

pub(crate) trait Proposer: Send + Sync {
    /// Writes a legal stored value into every column of `point`, which becomes the next trial
    /// unless [`Request::settle`] refuses it. Only hard constraints can cause that.
    ///
    /// With generations, every earlier trial has ended when the id is a multiple of their size.
    fn propose(&mut self, request: &Request<'_>, rng: &mut SplitMix64, point: &mut Point);

    /// The revision of a state of our own design. `None` for a sampler that writes the common
    /// layout of N4MOPT, as random, sobol, lhs, ternary and tpe must.
    fn revision(&self) -> Option<u32> {
        None
    }

    /// Writes the state into a checkpoint.
    fn save(&self, _history: &History, _out: &mut Writer) {}

    /// Reads what [`save`](Self::save) wrote into a fresh sampler, and refuses with
    /// `CorruptBuffer` anything from which `propose` could not go on.
    fn restore(
        &mut self,
        _space: &CheckedSpace,
        _history: &History,
        _input: &mut Reader<'_>,
    ) -> Result<()> {
        Ok(())
    }

    /// Takes the place of [`restore`](Self::restore) when a checkpoint holds the state of another
    /// implementation or an earlier revision. The history may end within a generation.
    fn rebuild(&mut self, _space: &CheckedSpace, _history: &History) {}
}

pub(crate) fn create(space: &CheckedSpace, options: &Options) -> Result<Box<dyn Proposer>> {
    let startup_trials = options.n_startup_trials as usize;
    let size = generation_size(options.sampler, space).unwrap_or(1);
    Ok(match options.sampler {
        Sampler::Random => Box::new(random::Random),
        Sampler::Sobol => Box::new(sobol::Sobol::new(space)?),
        Sampler::Lhs => Box::new(lhs::Lhs::new(space, options)?),
        Sampler::Ternary => ternary::create(space),
        Sampler::Tpe => Box::new(tpe::Tpe::new(space, startup_trials)),
        Sampler::GpEi => Box::new(gp_ei::GpEi::new(space, startup_trials)),
        Sampler::Ga => Box::new(Population::<Ga>::new(space, size)),
        Sampler::Pso => Box::new(Population::<Pso>::new(space, size)),
        Sampler::Cmaes => Box::new(Population::<Cmaes>::new(space, size)),
    })
}

/// The number of trials in a generation, for the samplers that work in generations.
pub(crate) fn generation_size(sampler: Sampler, space: &CheckedSpace) -> Option<usize> {
    match sampler {
        Sampler::Ga | Sampler::Pso => Some(16),
        Sampler::Cmaes => Some(4 + (3.0 * ln(space.numeric_axes().max(1) as f64)) as usize),
        _ => None,
    }
}
