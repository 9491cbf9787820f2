//! The mapping between the unit interval and the stored values of one column.

use super::Domain;
use super::domain::MAX_EXACT;
use crate::math::{exp, ln};

/// Spreads the values of a column over [0, 1], so that a uniform draw has the declared
/// distribution. Each value of a discrete column owns one cell of the interval.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Scale {
    pub low: f64,
    pub high: f64,
    spacing: Spacing,
}

#[derive(Clone, Copy, Debug)]
enum Spacing {
    Linear,
    /// The points `low + k * step` for `k` in `0..=last`. Choices are the grid of their indexes.
    Grid {
        step: f64,
        last: f64,
    },
    Log {
        start: f64,
        span: f64,
        integer: bool,
    },
    /// An element of an integer tuple, which rounds differently from a grid.
    Floor,
}

impl Scale {
    pub(super) fn new(domain: &Domain) -> Self {
        match *domain {
            Domain::Int { low, high, log: true, .. } => Self::log(low as f64, high as f64, true),
            Domain::Int { low, high, step, .. } => Self::integers(low, high, step),
            Domain::Float { low, high, log: true, .. } => Self::log(low, high, false),
            Domain::Float { low, high, step, .. } if step > 0.0 => Self::grid(low, high, step),
            Domain::Float { low, high, .. }
            | Domain::SortedTuple { low, high, integer: false, .. } => {
                Self { low, high, spacing: Spacing::Linear }
            }
            Domain::SortedTuple { low, high, .. } => Self { low, high, spacing: Spacing::Floor },
            Domain::Categorical(_) | Domain::Ordinal(_) => {
                Self::integers(0, domain.choices().count() as i64 - 1, 1)
            }
        }
    }

    /// Integers need no tolerance, which near 2^53 would let an unaligned `high` onto the grid.
    fn integers(low: i64, high: i64, step: i64) -> Self {
        if high.abs_diff(low) > MAX_EXACT {
            // No draw resolves so many points, and replay fixes how such a grid rounds.
            return Self::grid(low as f64, high as f64, step as f64);
        }
        let spacing = Spacing::Grid { step: step as f64, last: ((high - low) / step) as f64 };
        Self { low: low as f64, high: high as f64, spacing }
    }

    fn log(low: f64, high: f64, integer: bool) -> Self {
        // The margin gives the end values of an integer axis a whole cell.
        let margin = if integer { 0.5 } else { 0.0 };
        let start = ln(low - margin);
        Self {
            low,
            high,
            spacing: Spacing::Log { start, span: ln(high + margin) - start, integer },
        }
    }

    fn grid(low: f64, high: f64, step: f64) -> Self {
        let bounds = Self { low, high, spacing: Spacing::Linear };
        let fits = |index: f64| {
            let point = low + index * step;
            point.is_finite() && point <= high + bounds.tolerance(step, high, point)
        };
        let mut last = ((high - low) / step).next_up().floor().min(f64::MAX);
        if last > 0.0 && !fits(last) {
            last -= 1.0;
        }
        if fits(last + 1.0) {
            last += 1.0;
        }
        Self { spacing: Spacing::Grid { step, last }, ..bounds }
    }

    /// How far apart `a` and `b` may lie by rounding alone, and still be one grid point.
    fn tolerance(&self, step: f64, a: f64, b: f64) -> f64 {
        let largest = [a, b, self.low, self.high].into_iter().map(f64::abs).fold(step, f64::max);
        (step / 4.0).min(16.0 * (largest.next_up() - largest))
    }

    /// The stored value at `unit`. Whatever `unit` is, NaN included, the value is a legal one.
    #[inline]
    pub fn value_at(&self, unit: f64) -> f64 {
        let Self { low, high, spacing } = *self;
        self.clamp(match spacing {
            Spacing::Linear => low + unit * (high - low),
            Spacing::Grid { step, last } => {
                let index = (unit * (last + 1.0)).floor();
                low + if index > last { last } else { index } * step
            }
            Spacing::Log { start, span, integer: false } => exp(start + unit * span),
            Spacing::Log { start, span, integer: true } => exp(start + unit * span).round(),
            Spacing::Floor => (low + unit * ((high - low) + 1.0)).floor(),
        })
    }

    /// Where in [0, 1] a stored value lies: inside its cell, if the column is discrete.
    pub fn unit_of(&self, value: f64) -> f64 {
        let Self { low, high, spacing } = *self;
        let unit = match spacing {
            Spacing::Linear => (value - low) / (high - low),
            Spacing::Grid { step, last } => (((value - low) / step).round() + 0.5) / (last + 1.0),
            Spacing::Log { start, span, .. } => (ln(value) - start) / span,
            Spacing::Floor => (value - low + 0.5) / (high - low + 1.0),
        };
        // A column of one value has no extent to divide by.
        if unit.is_nan() { 0.5 } else { unit.clamp(0.0, 1.0) }
    }

    /// The number of distinct values, or `None` for a continuum.
    pub fn count(&self) -> Option<f64> {
        match self.spacing {
            Spacing::Grid { last, .. } => Some(last + 1.0),
            Spacing::Log { integer: true, .. } | Spacing::Floor => Some(self.high - self.low + 1.0),
            _ => (self.low == self.high).then_some(1.0),
        }
    }

    /// The grid point that `value`, which lies within the bounds, stands for.
    pub(super) fn snap(&self, value: f64) -> Option<f64> {
        let Spacing::Grid { step, last } = self.spacing else { return Some(value) };
        let index = ((value - self.low) / step).round();
        let point = self.clamp(self.low + index * step);
        (index <= last && (value - point).abs() <= self.tolerance(step, value, point))
            .then_some(point)
    }

    fn clamp(&self, value: f64) -> f64 {
        if value > self.high {
            self.high
        } else if value >= self.low {
            value
        } else {
            self.low
        }
    }
}
