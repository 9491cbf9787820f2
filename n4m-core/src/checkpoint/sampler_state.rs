//! The last section: whose state it holds, and what becomes of it.

use std::cmp::Ordering;

use super::{Reader, Writer};
use crate::error::{bail, ensure};
use crate::samplers::Proposer;
use crate::study::History;
use crate::{Code, Optimizer, Result, Sampler};

/// Set in the tag when a revision and a state of our own design follow.
const OWN_STATE: u32 = 1 << 31;

pub(super) fn write(out: &mut Writer, kind: Sampler, sampler: &dyn Proposer, history: &History) {
    let tag = kind.code() as u32;
    match sampler.revision() {
        None => out.u32(tag),
        Some(revision) => {
            out.u32(tag | OWN_STATE);
            out.u32(revision);
        }
    }
    sampler.save(history, out);
}

/// Restores the sampler of a study whose trials have been read, or else rebuilds it from them.
pub(super) fn read(input: &mut Reader<'_>, study: &mut Optimizer) -> Result<()> {
    let (kind, tag) = (study.options.sampler, input.u32()?);
    let plain = kind.code() as u32;
    let restorable = match study.sampler.revision() {
        None if tag == plain && !has_reference_state(kind) => true,
        _ if tag == plain => {
            let fits = ReferenceState::of(study).fits(input)?;
            ensure!(fits, CorruptBuffer, "the state of {kind} does not fit the study");
            false
        }
        Some(ours) if tag == plain | OWN_STATE => match input.u32()?.cmp(&ours) {
            Ordering::Equal => true,
            Ordering::Less => {
                input.skip_rest();
                false
            }
            Ordering::Greater => {
                bail!(VersionIncompatible, "a later release of n4m wrote this state of {kind}")
            }
        },
        _ => bail!(CorruptBuffer, "the tag {tag:#x} does not fit the sampler {kind}"),
    };
    if restorable {
        return study.sampler.restore(&study.space, &study.history, input);
    }
    study.sampler.rebuild(&study.space, &study.history);
    Ok(())
}

fn has_reference_state(kind: Sampler) -> bool {
    matches!(kind, Sampler::Ga | Sampler::Pso | Sampler::Cmaes | Sampler::GpEi)
}

/// What the state of the reference's ga, pso, cmaes or gp_ei must look like in a given study.
/// Those are other algorithms than ours, so the state is only checked, and then set aside.
struct ReferenceState {
    kind: Sampler,
    maximize: bool,
    trials: usize,
    axes: usize,
    numeric_axes: usize,
    /// The members of the current generation, and the id of the first. 0 and -1 without trials.
    members: usize,
    base: i64,
}

type Matrix = Vec<Vec<f64>>;

fn is_unit(value: f64) -> bool {
    (0.0..1.0).contains(&value)
}

fn is_vector(vector: &[f64], length: usize, legal: impl Fn(f64) -> bool) -> bool {
    vector.len() == length && vector.iter().all(|&value| legal(value))
}

impl ReferenceState {
    fn of(study: &Optimizer) -> Self {
        let (trials, size) = (study.history.len(), study.generation_size().unwrap_or(1));
        Self {
            kind: study.options.sampler,
            maximize: study.options.maximizes(),
            trials,
            axes: study.space.axes().len(),
            numeric_axes: study.space.numeric_axes(),
            members: if trials == 0 { 0 } else { size },
            base: trials.checked_sub(1).map_or(-1, |last| (last - last % size) as i64),
        }
    }

    fn fits(&self, input: &mut Reader<'_>) -> Result<bool> {
        match self.kind {
            Sampler::Ga => {
                let (genomes, base) = (input.list(Reader::vec)?, input.i64()?);
                Ok(self.is_population(&genomes, self.axes, is_unit) && base == self.base)
            }
            Sampler::Pso => self.fits_pso(input),
            Sampler::Cmaes => self.fits_cmaes(input),
            _ => self.fits_gp(input),
        }
    }

    fn is_population(&self, rows: &Matrix, width: usize, legal: fn(f64) -> bool) -> bool {
        rows.len() == self.members && rows.iter().all(|row| is_vector(row, width, legal))
    }

    fn fits_pso(&self, input: &mut Reader<'_>) -> Result<bool> {
        let (position, velocity) = (input.list(Reader::vec)?, input.list(Reader::vec)?);
        let (best_position, best_score) = (input.list(Reader::vec)?, input.vec()?);
        let (global_position, global_score) = (input.vec()?, input.f64()?);
        let (has_global, base) = (input.flag()?, input.i64()?);

        let worst = if self.maximize { f64::NEG_INFINITY } else { f64::INFINITY };
        let global_fits = if base > 0 {
            let beats_global = |&score: &f64| {
                if self.maximize { score > global_score } else { score < global_score }
            };
            let mut particles = best_position.iter().zip(&best_score);
            !best_score.iter().any(beats_global)
                && particles.any(|particle| particle == (&global_position, &global_score))
        } else {
            let width = if self.trials == 0 { 0 } else { self.axes };
            global_score == 0.0
                && best_score.iter().all(|&score| score == worst)
                && best_position == position
                && is_vector(&global_position, width, |value| value == 0.5)
        };
        Ok(global_fits
            && (base, has_global) == (self.base, base > 0)
            && self.is_population(&position, self.axes, is_unit)
            && self.is_population(&velocity, self.axes, f64::is_finite)
            && self.is_population(&best_position, self.axes, is_unit)
            && is_vector(&best_score, self.members, |score| score.is_finite() || score == worst))
    }

    fn fits_cmaes(&self, input: &mut Reader<'_>) -> Result<bool> {
        let (mean, sigma, variance) = (input.vec()?, input.f64()?, input.vec()?);
        let (path_sigma, path_c, generation) = (input.vec()?, input.vec()?, input.i64()?);
        let (population, base) = (input.list(Reader::vec)?, input.i64()?);

        let (width, positive) = (self.numeric_axes, |value: f64| value.is_finite() && value > 0.0);
        Ok([mean, path_sigma, path_c].iter().all(|vector| is_vector(vector, width, f64::is_finite))
            && positive(sigma)
            && is_vector(&variance, width, positive)
            && self.is_population(&population, width, is_unit)
            && base == self.base
            && generation == base.checked_div(self.members as i64).unwrap_or(0))
    }

    fn fits_gp(&self, input: &mut Reader<'_>) -> Result<bool> {
        let mut ids = input.list(|input| {
            let (id, unit) = (input.i64()?, input.vec()?);
            let legal = is_vector(&unit, self.numeric_axes, |value| (0.0..=1.0).contains(&value));
            Ok(legal.then_some(id))
        })?;
        ids.sort_unstable();
        Ok(ids.into_iter().eq((0..self.trials as i64).map(Some)))
    }
}
