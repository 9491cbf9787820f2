//! Latin hypercube sampling: the first trials put one value in each stratum of each numeric axis.

use super::{Point, Proposer, Request};
use crate::Result;
use crate::error::ensure;
use crate::math::SplitMix64;
use crate::space::CheckedSpace;
use crate::study::Options;

/// The largest design, in trials times numeric axes. It takes four bytes a cell.
const MAX_CELLS: u64 = 50_000_000;

/// Sets the generator of the design apart from the main one.
const STREAM: u64 = 0x4C48_5300_0000_0001;

pub(super) struct Lhs {
    trials: usize,
    seed: u64,
    /// By axis. Built at the first ask, so that opening a checkpoint does not pay for it.
    design: Vec<Option<Strata>>,
}

/// The stratum of each trial on one axis, and the generator of their places within the strata.
struct Strata {
    order: Vec<u32>,
    jitter: SplitMix64,
}

impl Strata {
    fn new(trials: usize, rng: &mut SplitMix64) -> Self {
        let mut order: Vec<u32> = (0..trials as u32).collect();
        for last in (1..trials).rev() {
            order.swap(last, rng.below(last + 1));
        }
        let jitter = rng.clone();
        rng.skip(trials as u64);
        Self { order, jitter }
    }

    fn unit(&self, id: usize) -> f64 {
        let mut jitter = self.jitter.clone();
        jitter.skip(id as u64);
        (f64::from(self.order[id]) + jitter.unit()) / self.order.len() as f64
    }
}

impl Lhs {
    pub fn new(space: &CheckedSpace, options: &Options) -> Result<Self> {
        let (trials, axes) = (options.n_startup_trials as usize, space.numeric_axes());
        ensure!(
            trials as u64 * axes as u64 <= MAX_CELLS,
            Unsupported,
            "lhs: n_startup_trials ({trials}) times the numeric axes ({axes}) must not exceed \
             {MAX_CELLS}"
        );
        Ok(Self { trials, seed: options.seed, design: Vec::new() })
    }
}

impl Proposer for Lhs {
    fn propose(&mut self, request: &Request<'_>, rng: &mut SplitMix64, point: &mut Point) {
        let id = request.id();
        if id >= self.trials {
            request.draw(rng, point, |_, _| None);
            return;
        }
        if self.design.is_empty() {
            let mut rng = SplitMix64::new(self.seed ^ STREAM);
            let numeric = request.space.axes().iter().map(|axis| axis.kind().is_numeric());
            self.design.extend(numeric.map(|is| is.then(|| Strata::new(self.trials, &mut rng))));
        }
        request.draw(rng, point, |position, axis| {
            self.design[position].as_ref().map(|strata| axis.scale.value_at(strata.unit(id)))
        });
    }
}
