//! Typed parameter values and their labels.

use std::fmt;

/// The value of a parameter, in the type with which it was declared.
///
/// ```
/// use n4m_core::Value;
///
/// assert_eq!(Value::from(true).number(), Some(1.0));
/// assert_eq!(Value::from("rbf").number(), None);
/// assert_eq!(Value::from(0.1).label(), "0.10000000000000001");
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Value<'a> {
    /// From an integer axis, an integer tuple or integer choices.
    Int(i64),
    /// From a float axis, a float tuple, float choices or an ordinal axis.
    Float(f64),
    /// From string choices.
    Str(&'a str),
    /// From boolean choices.
    Bool(bool),
}

impl Value<'_> {
    /// The value as a number, unless it is a string. A boolean is 0 or 1.
    pub fn number(self) -> Option<f64> {
        match self {
            Self::Int(value) => Some(value as f64),
            Self::Float(value) => Some(value),
            Self::Str(_) => None,
            Self::Bool(value) => Some(f64::from(u8::from(value))),
        }
    }

    /// The text by which constraints and checkpoints refer to this value as a choice.
    pub fn label(self) -> String {
        match self {
            // Up to 2^53, where integer choices end, this spells the plain decimal.
            Self::Int(value) => seventeen_digits(value as f64),
            Self::Float(value) => seventeen_digits(value),
            Self::Str(value) => value.to_owned(),
            Self::Bool(value) => value.to_string(),
        }
    }
}

/// C's `%.17g`.
fn seventeen_digits(value: f64) -> String {
    let scientific = format!("{value:.16e}");
    let Some((mantissa, Ok(exponent))) =
        scientific.split_once('e').map(|(mantissa, exponent)| (mantissa, exponent.parse::<i32>()))
    else {
        return scientific.to_lowercase();
    };
    let trimmed = |digits: &str| digits.trim_end_matches('0').trim_end_matches('.').to_owned();
    match exponent {
        16 => format!("{value:.0}"),
        -4..16 => trimmed(&format!("{value:.*}", (16 - exponent) as usize)),
        _ => format!("{}e{exponent:+03}", trimmed(mantissa)),
    }
}

impl fmt::Display for Value<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Int(value) => write!(f, "{value}"),
            Self::Float(value) => write!(f, "{value:?}"),
            Self::Str(value) => write!(f, "{value:?}"),
            Self::Bool(value) => write!(f, "{value}"),
        }
    }
}

impl From<i64> for Value<'_> {
    fn from(value: i64) -> Self {
        Self::Int(value)
    }
}

impl From<f64> for Value<'_> {
    fn from(value: f64) -> Self {
        Self::Float(value)
    }
}

impl<'a> From<&'a str> for Value<'a> {
    fn from(value: &'a str) -> Self {
        Self::Str(value)
    }
}

impl From<bool> for Value<'_> {
    fn from(value: bool) -> Self {
        Self::Bool(value)
    }
}
