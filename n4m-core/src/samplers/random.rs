//! Random search.

use super::{Point, Proposer, Request};
use crate::math::SplitMix64;

pub(super) struct Random;

impl Proposer for Random {
    fn propose(&mut self, request: &Request<'_>, rng: &mut SplitMix64, point: &mut Point) {
        request.draw(rng, point, |_, _| None);
    }
}
