//! One-line summaries of spaces, for people.

use std::fmt::{self, Display, Formatter};

use super::{Axis, Domain, SearchSpace, Value};

/// Writes the first few items, separated by `separator`.
fn abridged(
    f: &mut Formatter<'_>,
    items: impl Iterator<Item: Display>,
    separator: &str,
) -> fmt::Result {
    const SHOWN: usize = 12;
    for (index, item) in items.take(SHOWN + 1).enumerate() {
        f.write_str(if index == 0 { "" } else { separator })?;
        if index < SHOWN { item.fmt(f)? } else { f.write_str("...")? }
    }
    Ok(())
}

impl Display for Domain {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{} ", self.kind())?;
        let mut range = |low: Value<'_>, high: Value<'_>, step: Option<Value<'_>>| {
            write!(f, "[{low}, {high}]")?;
            step.map_or(Ok(()), |step| write!(f, " by {step}"))
        };
        match *self {
            Self::Int { low, high, step, .. } => {
                range(low.into(), high.into(), (step != 1).then_some(step.into()))
            }
            Self::Float { low, high, step, .. } => {
                range(low.into(), high.into(), (step != 0.0).then_some(step.into()))
            }
            Self::SortedTuple { length, low, high, integer: true } => {
                write!(f, "of {length} in [{low}, {high}]")
            }
            Self::SortedTuple { length, low, high, .. } => {
                write!(f, "of {length} in [{low:?}, {high:?}]")
            }
            Self::Categorical(_) | Self::Ordinal(_) => {
                f.write_str("{")?;
                abridged(f, self.choices(), ", ")?;
                f.write_str("}")
            }
        }
    }
}

impl Display for Axis {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{} = {}", self.name, self.domain)
    }
}

impl Display for SearchSpace {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if self.axes.is_empty() {
            f.write_str("empty")?;
        }
        abridged(f, self.axes.iter(), "; ")?;
        match self.constraints.len() {
            0 => Ok(()),
            1 => f.write_str("; 1 constraint"),
            count => write!(f, "; {count} constraints"),
        }
    }
}
