//! What a sampler is given for one ask, and the random draw that all samplers share.

use crate::math::SplitMix64;
use crate::space::{CheckedAxis, CheckedSpace};
use crate::study::History;

/// How often a configuration is drawn before the hard constraints count as unsatisfiable.
pub(crate) const MAX_ATTEMPTS: usize = 200;

/// A configuration, by column.
#[derive(Clone, Debug)]
pub(crate) struct Point {
    /// Numbers as they are, and choices by their index.
    pub values: Vec<f64>,
    /// Written by [`Request::settle`].
    pub active: Vec<bool>,
}

impl Point {
    pub fn new(space: &CheckedSpace) -> Self {
        let width = space.columns().len();
        Self { values: vec![0.0; width], active: vec![true; width] }
    }

    /// Draws one axis uniformly: once, or once for each element of a tuple.
    #[inline]
    pub fn draw_axis(&mut self, axis: &CheckedAxis, rng: &mut SplitMix64) {
        let values = &mut self.values[axis.columns()];
        values.fill_with(|| axis.scale.value_at(rng.unit()));
        values.sort_unstable_by(f64::total_cmp);
    }
}

/// The study at the moment of an ask.
pub(crate) struct Request<'a> {
    pub space: &'a CheckedSpace,
    pub history: &'a History,
    /// By axis; empty without a warm start.
    fixed: &'a [Option<f64>],
}

impl<'a> Request<'a> {
    pub fn new(space: &'a CheckedSpace, history: &'a History, fixed: &'a [Option<f64>]) -> Self {
        Self { space, history, fixed }
    }

    /// The id that the trial will get.
    pub fn id(&self) -> usize {
        self.history.len()
    }

    /// The stored value that a warm start demands of the axis at this position.
    pub fn fixed(&self, axis: usize) -> Option<f64> {
        self.fixed.get(axis).copied().flatten()
    }

    /// Applies the warm start to `point`, works out which columns are active, and says whether
    /// the hard constraints hold.
    pub fn settle(&self, point: &mut Point) -> bool {
        for (axis, fixed) in self.space.axes().iter().zip(self.fixed) {
            if let Some(value) = *fixed {
                point.values[axis.column()] = value;
            }
        }
        self.space.rules.activate(&point.values, &mut point.active);
        self.space.rules.allow(&point.values, &point.active)
    }

    /// Draws `point` until it [settles](Self::settle), or gives up and returns `false`.
    ///
    /// An axis takes no draw if the warm start fixes it, or else if `preset` gives a stored value
    /// for its position. `preset` must leave tuples alone.
    pub fn draw(
        &self,
        rng: &mut SplitMix64,
        point: &mut Point,
        mut preset: impl FnMut(usize, &CheckedAxis) -> Option<f64>,
    ) -> bool {
        (0..MAX_ATTEMPTS).any(|_| {
            for (position, axis) in self.space.axes().iter().enumerate() {
                match self.fixed(position).or_else(|| preset(position, axis)) {
                    Some(value) => point.values[axis.column()] = value,
                    None => point.draw_axis(axis, rng),
                }
            }
            self.settle(point)
        })
    }
}
