//! What one axis can take, and the rules that a single axis must follow.

use strum::{Display, EnumIter, IntoStaticStr};

use super::Value;
use crate::Result;
use crate::code::impl_code;
use crate::error::{bail, ensure};

/// The most choices that one axis may have.
pub const MAX_CHOICES: usize = 1_000_000;

/// Up to here, every integer is an exact `f64`.
pub(super) const MAX_EXACT: u64 = 1 << 53;

/// The kind of an axis.
///
/// ```
/// use n4m_core::space::{Domain, ParameterKind};
///
/// assert_eq!(Domain::log_int(1, 99).kind(), ParameterKind::LogInt);
/// ```
#[derive(Clone, Copy, Debug, Display, PartialEq, Eq, Hash, EnumIter, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
#[repr(i32)]
pub enum ParameterKind {
    /// Integers on a linear scale.
    Int = 0,
    /// Floats on a linear scale.
    Float = 1,
    /// Integers on a logarithmic scale.
    LogInt = 2,
    /// Floats on a logarithmic scale.
    LogFloat = 3,
    /// Choices without an order.
    Categorical = 4,
    /// Numeric choices whose declared order has a meaning.
    Ordinal = 5,
    /// Several numbers in ascending order.
    SortedTuple = 6,
}
impl_code!(ParameterKind, "the parameter kind");

impl ParameterKind {
    /// Whether the axis is one number between two bounds.
    pub fn is_numeric(self) -> bool {
        matches!(self, Self::Int | Self::Float | Self::LogInt | Self::LogFloat)
    }
}

/// The type of the choices of a categorical axis.
///
/// ```
/// use n4m_core::space::{CategoryType, Domain};
///
/// assert_eq!(Domain::categorical([16, 32]).category_type(), Some(CategoryType::Int));
/// ```
#[derive(Clone, Copy, Debug, Display, PartialEq, Eq, Hash, EnumIter, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
#[repr(i32)]
pub enum CategoryType {
    /// Strings.
    Str = 0,
    /// Integers.
    Int = 1,
    /// Floats.
    Float = 2,
    /// Booleans.
    Bool = 3,
}
impl_code!(CategoryType, "the category type");

/// The choices of a categorical axis: distinct, and of one type.
///
/// ```
/// use n4m_core::space::{Choices, Domain};
///
/// assert_eq!(Domain::categorical([16, 32]), Domain::Categorical(Choices::Int(vec![16, 32])));
/// ```
#[derive(Clone, Debug, PartialEq)]
pub enum Choices {
    /// Non-empty strings.
    Str(Vec<String>),
    /// Integers within ±2^53.
    Int(Vec<i64>),
    /// Finite floats.
    Float(Vec<f64>),
    /// Booleans.
    Bool(Vec<bool>),
}

impl<'a> FromIterator<&'a str> for Choices {
    fn from_iter<I: IntoIterator<Item = &'a str>>(choices: I) -> Self {
        Self::Str(choices.into_iter().map(str::to_owned).collect())
    }
}

impl FromIterator<i64> for Choices {
    fn from_iter<I: IntoIterator<Item = i64>>(choices: I) -> Self {
        Self::Int(Vec::from_iter(choices))
    }
}

impl FromIterator<f64> for Choices {
    fn from_iter<I: IntoIterator<Item = f64>>(choices: I) -> Self {
        Self::Float(Vec::from_iter(choices))
    }
}

impl FromIterator<bool> for Choices {
    fn from_iter<I: IntoIterator<Item = bool>>(choices: I) -> Self {
        Self::Bool(Vec::from_iter(choices))
    }
}

/// The values that an axis can take. Bounds are inclusive.
///
/// ```
/// use n4m_core::{Domain, SearchSpace};
///
/// SearchSpace::new()
///     .add("trees", Domain::log_int(10, 1000))?
///     .add("window", Domain::Int { low: 5, high: 25, step: 2, log: false })?
///     .add("center", Domain::categorical([true, false]))?
///     .add("degree", Domain::Ordinal(vec![1.0, 2.0, 4.0]))?
///     .add("knots", Domain::SortedTuple { length: 3, low: 0.0, high: 1.0, integer: false })?
///     .check()?;
/// # Ok::<(), n4m_core::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub enum Domain {
    /// The integers `low + k * step` up to `high`, all within ±2^53.
    Int {
        /// The first value.
        low: i64,
        /// The upper bound, which is a value only if it lies on the grid.
        high: i64,
        /// At least 1; exactly 1 on a logarithmic scale.
        step: i64,
        /// Whether to sample on a logarithmic scale.
        log: bool,
    },
    /// The floats from `low` to `high`, or a grid among them.
    Float {
        /// The lower bound.
        low: f64,
        /// The upper bound.
        high: f64,
        /// The step of the grid, or 0 for none, as a logarithmic scale requires.
        step: f64,
        /// Whether to sample on a logarithmic scale.
        log: bool,
    },
    /// Choices without an order.
    Categorical(Choices),
    /// Numbers whose declared order, sorted or not, tells samplers which are neighbours.
    Ordinal(Vec<f64>),
    /// `length` numbers in ascending order, ties allowed, named `name#0`, `name#1` and so on.
    SortedTuple {
        /// The number of elements.
        length: i32,
        /// The lower bound of each element.
        low: f64,
        /// The upper bound of each element.
        high: f64,
        /// Whether the elements are integers.
        integer: bool,
    },
}

impl Domain {
    /// Every integer from `low` to `high`.
    pub fn int(low: i64, high: i64) -> Self {
        Self::Int { low, high, step: 1, log: false }
    }

    /// Every integer from `low` to `high`, on a logarithmic scale.
    pub fn log_int(low: i64, high: i64) -> Self {
        Self::Int { low, high, step: 1, log: true }
    }

    /// Every float from `low` to `high`.
    pub fn float(low: f64, high: f64) -> Self {
        Self::Float { low, high, step: 0.0, log: false }
    }

    /// Every float from `low` to `high`, on a logarithmic scale.
    pub fn log_float(low: f64, high: f64) -> Self {
        Self::Float { low, high, step: 0.0, log: true }
    }

    /// Strings, integers, floats or booleans to choose from.
    pub fn categorical<T>(choices: impl IntoIterator<Item = T>) -> Self
    where
        Choices: FromIterator<T>,
    {
        Self::Categorical(choices.into_iter().collect())
    }

    /// The kind of axis that this domain makes.
    pub fn kind(&self) -> ParameterKind {
        match self {
            Self::Int { log: false, .. } => ParameterKind::Int,
            Self::Int { log: true, .. } => ParameterKind::LogInt,
            Self::Float { log: false, .. } => ParameterKind::Float,
            Self::Float { log: true, .. } => ParameterKind::LogFloat,
            Self::Categorical(_) => ParameterKind::Categorical,
            Self::Ordinal(_) => ParameterKind::Ordinal,
            Self::SortedTuple { .. } => ParameterKind::SortedTuple,
        }
    }

    /// The type of the choices, if the axis is categorical.
    pub fn category_type(&self) -> Option<CategoryType> {
        match self {
            Self::Categorical(Choices::Str(_)) => Some(CategoryType::Str),
            Self::Categorical(Choices::Int(_)) => Some(CategoryType::Int),
            Self::Categorical(Choices::Float(_)) => Some(CategoryType::Float),
            Self::Categorical(Choices::Bool(_)) => Some(CategoryType::Bool),
            _ => None,
        }
    }

    /// Whether this is an integer axis or a tuple of integers. Integer choices do not count.
    pub fn is_integer(&self) -> bool {
        matches!(self, Self::Int { .. } | Self::SortedTuple { integer: true, .. })
    }

    /// The choice with this index, if the axis is categorical or ordinal and has that many.
    pub fn choice(&self, index: usize) -> Option<Value<'_>> {
        match self {
            Self::Categorical(Choices::Str(all)) => all.get(index).map(|one| Value::Str(one)),
            Self::Categorical(Choices::Int(all)) => all.get(index).copied().map(Value::Int),
            Self::Categorical(Choices::Bool(all)) => all.get(index).copied().map(Value::Bool),
            Self::Categorical(Choices::Float(all)) | Self::Ordinal(all) => {
                all.get(index).copied().map(Value::Float)
            }
            _ => None,
        }
    }

    /// The choices of a categorical or ordinal axis; nothing for any other.
    pub fn choices(&self) -> impl Iterator<Item = Value<'_>> {
        (0..).map_while(|index| self.choice(index))
    }

    /// The number of columns that the axis takes in a trial.
    pub(crate) fn width(&self) -> usize {
        match self {
            Self::SortedTuple { length, .. } => *length as usize,
            _ => 1,
        }
    }

    /// The rules that apply when the axis is added.
    pub(super) fn check_arguments(&self, name: &str) -> Result<()> {
        match *self {
            Self::Int { low, high, step, log } => {
                for (what, value) in [("low", low), ("high", high), ("step", step)] {
                    check_exact(name, what, value)?;
                }
                ensure!(
                    step >= 0,
                    InvalidArgument,
                    "{name:?}: step must be at least 1, got {step}"
                );
                check_bounds(name, low as f64, high as f64, log)
            }
            Self::Float { low, high, step, log } => {
                ensure!(
                    step.is_finite(),
                    InvalidArgument,
                    "{name:?}: step must be finite, got {step}"
                );
                check_bounds(name, low, high, log)
            }
            Self::SortedTuple { length, low, high, integer } => {
                ensure!(
                    length >= 1,
                    InvalidArgument,
                    "{name:?}: length must be at least 1, got {length}"
                );
                check_bounds(name, low, high, false)?;
                let whole = |bound: f64| bound.fract() == 0.0 && bound.abs() <= MAX_EXACT as f64;
                ensure!(
                    !integer || (whole(low) && whole(high)),
                    InvalidArgument,
                    "{name:?}: the bounds of an integer tuple must be whole and within ±2^53, \
                     got {low:?} and {high:?}"
                );
                Ok(())
            }
            Self::Categorical(_) | Self::Ordinal(_) => self.check_choices(name),
        }
    }

    fn check_choices(&self, name: &str) -> Result<()> {
        ensure!(self.choice(0).is_some(), InvalidArgument, "{name:?} needs at least one choice");
        ensure!(
            self.choice(MAX_CHOICES).is_none(),
            Unsupported,
            "{name:?} has more than the limit of {MAX_CHOICES} choices"
        );
        self.choices().try_for_each(|choice| match choice {
            Value::Int(value) => check_exact(name, "a choice", value),
            Value::Str(text) if text.contains('\0') => {
                bail!(InvalidArgument, "{name:?}: the choice {choice} must not contain NUL")
            }
            _ => Ok(()),
        })
    }

    /// The rules on the step, which the C ABI defers until the space is checked as a whole.
    pub(super) fn check_step(&self, name: &str) -> Result<()> {
        let (step, rule) = match *self {
            Self::Int { step, log: true, .. } if step != 1 => (step.into(), "be 1 on a log axis"),
            Self::Int { step: 0, .. } => (Value::Int(0), "be at least 1"),
            Self::Float { low, high, step, log } if step != 0.0 => {
                let resolved =
                    ((high - low) / step).is_finite() && (low + step != low || low == high);
                let rule = match (log, step < 0.0, resolved) {
                    (true, ..) => "be 0 on a log axis",
                    (_, true, _) => "be positive, or 0 for no grid",
                    (.., false) => "be large enough for floats to tell its grid points apart",
                    _ => return Ok(()),
                };
                (step.into(), rule)
            }
            _ => return Ok(()),
        };
        bail!(InvalidArgument, "{name:?}: step must {rule}, got {step}")
    }
}

pub(super) fn check_exact(name: &str, what: &str, value: i64) -> Result<()> {
    ensure!(
        value.unsigned_abs() <= MAX_EXACT,
        InvalidArgument,
        "{name:?}: {what} must lie within ±2^53, got {value}"
    );
    Ok(())
}

fn check_bounds(name: &str, low: f64, high: f64, log: bool) -> Result<()> {
    ensure!(
        (high - low).is_finite(),
        InvalidArgument,
        "{name:?}: low, high and their difference must be finite, got {low:?} and {high:?}"
    );
    ensure!(
        low <= high,
        InvalidArgument,
        "{name:?}: low ({low:?}) must not exceed high ({high:?})"
    );
    ensure!(!log || low > 0.0, InvalidArgument, "{name:?}: a log axis needs low > 0, got {low:?}");
    Ok(())
}
