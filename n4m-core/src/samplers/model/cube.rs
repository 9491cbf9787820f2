//! The modelled axes of a space, each spread over the unit interval.

use std::collections::BTreeSet;

use super::distance::{Gap, Metric};
use crate::math::SplitMix64;
use crate::samplers::Point;
use crate::space::{CheckedSpace, ParameterKind, Scale};

/// An axis that is modelled. Each value of a discrete one stands at one place in its cell.
#[derive(Debug, Clone)]
pub(crate) struct Dimension {
    pub axis: usize,
    pub column: usize,
    pub scale: Scale,
    /// The number of values; infinite for a continuum.
    pub count: f64,
    /// Whether the values have no order, so that none is nearer than another.
    pub nominal: bool,
    pub conditional: bool,
    uneven: bool,
}

impl Dimension {
    /// Whether it is ordered, with so many values that its ends are a small part of it.
    pub fn is_wide(&self) -> bool {
        !self.nominal && self.count > 8.0
    }

    /// The number of other categories; 0 if it is ordered.
    pub(super) fn alternatives(&self) -> f64 {
        if self.nominal { self.count - 1.0 } else { 0.0 }
    }

    /// Its coordinate among the stored values of a trial, active or not.
    pub fn locate(&self, values: &[f64]) -> f64 {
        self.scale.unit_of(values[self.column])
    }

    /// Moves each coordinate in [0, 1] to the place of its value.
    #[inline(always)]
    pub fn snap(&self, coordinates: &mut [f64]) {
        let count = self.count;
        if self.uneven {
            coordinates.iter_mut().for_each(|x| *x = self.scale.unit_of(self.scale.value_at(*x)));
        } else if count.is_finite() {
            for x in coordinates {
                *x = ((*x * count).floor().min(count - 1.0) + 0.5) / count;
            }
        }
    }
}

/// A condition between two dimensions.
#[derive(Debug, Clone)]
pub(super) struct Switch {
    pub child: usize,
    pub parent: usize,
    choices: BTreeSet<usize>,
    negated: bool,
    /// The number of the parent's values.
    count: f64,
}

impl Switch {
    /// Whether the child is active at this coordinate of the parent, which is NaN if inactive.
    pub fn is_on(&self, parent: f64) -> bool {
        !parent.is_nan() && self.choices.contains(&((parent * self.count) as usize)) != self.negated
    }
}

/// Every axis but tuples, which are drawn at random, and numbers that cannot vary.
#[derive(Debug, Clone)]
pub(crate) struct Cube {
    pub dimensions: Vec<Dimension>,
    /// How many of them are nominal.
    pub nominals: usize,
    /// The number of ways to change one category.
    alternatives: f64,
    /// Parents come before their children.
    pub(super) switches: Vec<Switch>,
    unmodelled: Vec<usize>,
}

impl Cube {
    pub fn new(space: &CheckedSpace) -> Self {
        let (mut dimensions, mut switches, mut unmodelled) = (Vec::new(), Vec::new(), Vec::new());
        for (position, axis) in space.axes().iter().enumerate() {
            let (kind, count) = (axis.kind(), axis.scale.count().unwrap_or(f64::INFINITY));
            if kind == ParameterKind::SortedTuple || (kind.is_numeric() && count == 1.0) {
                unmodelled.push(position);
                continue;
            }
            dimensions.push(Dimension {
                axis: position,
                column: axis.column(),
                scale: axis.scale,
                count,
                nominal: kind == ParameterKind::Categorical,
                conditional: false,
                uneven: kind == ParameterKind::LogInt,
            });
        }
        for condition in &space.rules.conditions {
            let find = |axis| dimensions.binary_search_by_key(&axis, |dimension| dimension.axis);
            if let (Ok(child), Ok(parent)) = (find(condition.child), find(condition.parent)) {
                let (choices, count) = (condition.choices.clone(), dimensions[parent].count);
                switches.push(Switch { child, parent, choices, negated: condition.negated, count });
                dimensions[child].conditional = true;
            }
        }
        let nominals = dimensions.iter().filter(|dimension| dimension.nominal).count();
        let alternatives = dimensions.iter().map(Dimension::alternatives).sum();
        Self { dimensions, nominals, alternatives, switches, unmodelled }
    }

    pub fn len(&self) -> usize {
        self.dimensions.len()
    }

    /// How firmly the first trials are drawn toward the centre, from 0 to 1. Nearly all of a cube
    /// of many dimensions lies near its faces, and good settings seldom do.
    pub fn inward_pull(&self) -> f64 {
        1.0 - 1.0 / self.len().max(1) as f64
    }

    /// The share of trials that should [swap](super::Cloud::swap) a category, after so many.
    pub fn swap_rate(&self, trials: usize) -> f64 {
        (self.alternatives / (self.alternatives + 3.0 * trials as f64)).min(0.5)
    }

    pub fn has_conditions(&self) -> bool {
        !self.switches.is_empty()
    }

    /// The positions of the dimensions that are not nominal.
    pub fn ordered(&self) -> impl Iterator<Item = usize> + Clone {
        (0..self.len()).filter(|&d| !self.dimensions[d].nominal)
    }

    /// The mean of a quantity over the ordered dimensions, or 0 without any.
    pub fn mean(&self, quantities: &[f64]) -> f64 {
        self.ordered().map(|d| quantities[d]).sum::<f64>()
            / (self.len() - self.nominals).max(1) as f64
    }

    /// Moves the quantity of each ordered dimension by `share` of the way to their mean.
    pub fn pool(&self, quantities: &mut [f64], share: f64) {
        let mean = self.mean(quantities);
        self.ordered().for_each(|d| quantities[d] = (1.0 - share) * quantities[d] + share * mean);
    }

    /// Unit weights, for coordinates that are NaN where inactive if `masked`.
    pub fn metric(&self, masked: bool) -> Metric {
        Metric::new(self.dimensions.iter().map(|dimension| match dimension {
            Dimension { nominal: true, .. } => Gap::Mismatch,
            Dimension { conditional: true, .. } if masked => Gap::SquaredIfActive,
            _ => Gap::Squared,
        }))
    }

    /// The coordinates of stored values, active or not.
    pub fn locate(&self, values: &[f64]) -> impl Iterator<Item = f64> {
        self.dimensions.iter().map(|dimension| dimension.locate(values))
    }

    /// Writes the values at these coordinates, and draws the axes that are not modelled.
    pub fn decode(
        &self,
        space: &CheckedSpace,
        coordinates: impl Iterator<Item = f64>,
        rng: &mut SplitMix64,
        point: &mut Point,
    ) {
        for (dimension, x) in self.dimensions.iter().zip(coordinates) {
            point.values[dimension.column] = dimension.scale.value_at(x);
        }
        self.unmodelled.iter().for_each(|&axis| point.draw_axis(&space.axes()[axis], rng));
    }
}
