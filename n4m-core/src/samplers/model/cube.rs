//! The modelled axes of a space, each spread over the unit interval.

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
    /// By choice of the parent.
    pub on: Vec<bool>,
}

/// Every axis but tuples, which are drawn at random, and numbers that cannot vary.
#[derive(Debug, Clone)]
pub(crate) struct Cube {
    pub dimensions: Vec<Dimension>,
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
                let choices = 0..dimensions[parent].count as usize;
                let on = choices.map(|c| condition.choices.contains(&c) != condition.negated);
                switches.push(Switch { child, parent, on: on.collect() });
                dimensions[child].conditional = true;
            }
        }
        Self { dimensions, switches, unmodelled }
    }

    pub fn len(&self) -> usize {
        self.dimensions.len()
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
        self.dimensions.iter().map(|dimension| dimension.scale.unit_of(values[dimension.column]))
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
