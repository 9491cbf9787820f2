//! Trials as the centres of candidates.

use super::{Archive, Elite};
use crate::math::SplitMix64;

/// How many values are kept for each conditional dimension, from among how many of the best trials.
const DONATIONS: usize = 8;
const DONORS: usize = 32;

/// A candidate may switch on a dimension that is inactive at its centre. Those take their value
/// from a good trial that has one; the fewer do, the likelier a random value.
pub(crate) struct Centres<'a> {
    archive: &'a Archive,
    /// By switch, and NaN where too few trials gave one.
    donations: Vec<[f64; DONATIONS]>,
}

impl<'a> Centres<'a> {
    pub fn new(archive: &'a Archive, donors: &Elite) -> Self {
        let donations = archive.cube.switches.iter().map(|switch| {
            let values = donors.top(DONORS).iter().map(|&(_, id)| archive.point(id)[switch.child]);
            let mut active = values.filter(|x| !x.is_nan());
            std::array::from_fn(|_| active.next().unwrap_or(f64::NAN))
        });
        Self { archive, donations: donations.collect() }
    }

    /// Writes the coordinates of a trial, with none inactive.
    #[inline]
    pub fn write(&self, id: usize, rng: &mut SplitMix64, centre: &mut Vec<f64>) {
        centre.clear();
        centre.extend_from_slice(self.archive.point(id));
        for (switch, donations) in self.archive.cube.switches.iter().zip(&self.donations) {
            if centre[switch.child].is_nan() {
                let donated = donations[rng.below(DONATIONS)];
                centre[switch.child] = if donated.is_nan() { rng.unit() } else { donated };
            }
        }
    }
}
