//! A valid space, with names resolved to positions.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::constraints::Rules;
use super::domain::check_exact;
use super::{Axis, Constraint, Domain, ParameterKind, Scale, SearchSpace, Value};
use crate::error::{bail, ensure};
use crate::{Error, Result, Status};

/// The most columns (axes, with each tuple counted by its length) that a space may have.
pub const MAX_COLUMNS: usize = 100_000;

/// The most bytes that the names of all tuple elements may take. Without it, one long name would
/// be multiplied by the length of its tuple.
const MAX_ELEMENT_NAME_BYTES: u64 = 16 << 20;

/// An axis of a [`CheckedSpace`].
///
/// ```
/// use n4m_core::{Domain, SearchSpace};
///
/// let space = SearchSpace::new().add("batch", Domain::categorical([16, 32]))?.check()?;
/// let axis = &space.axes()[0];
/// assert_eq!((axis.name(), axis.columns()), ("batch", 0..1));
/// assert_eq!(axis.labels(), ["16", "32"]);
/// # Ok::<(), n4m_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct CheckedAxis {
    axis: Axis,
    columns: Range<usize>,
    labels: Vec<String>,
    choice_by_label: FxHashMap<String, usize>,
    pub(crate) scale: Scale,
}

impl CheckedAxis {
    fn new(axis: &Axis, first_column: usize) -> Result<Self> {
        let Axis { name, domain } = axis;
        ensure!(
            !name.is_empty() && !name.contains('#'),
            InvalidArgument,
            "the name {name:?} must not be empty or contain '#'"
        );
        domain.check_step(name)?;
        let mut checked = Self {
            axis: axis.clone(),
            columns: first_column..first_column + domain.width(),
            labels: Vec::new(),
            choice_by_label: FxHashMap::default(),
            scale: Scale::new(domain),
        };
        for (index, choice) in domain.choices().enumerate() {
            let label = choice.label();
            ensure!(
                !label.is_empty() && !matches!(choice, Value::Float(x) if !x.is_finite()),
                InvalidArgument,
                "{name:?}: a choice must be finite and not empty, got {choice}"
            );
            ensure!(
                checked.find_choice(choice, &label).is_none(),
                InvalidArgument,
                "{name:?}: choices must be distinct, but {choice} is repeated"
            );
            checked.choice_by_label.insert(label.clone(), index);
            checked.labels.push(label);
        }
        Ok(checked)
    }

    /// The name of the axis.
    pub fn name(&self) -> &str {
        &self.axis.name
    }

    /// The values that the axis can take.
    pub fn domain(&self) -> &Domain {
        &self.axis.domain
    }

    /// The kind of the axis.
    pub fn kind(&self) -> ParameterKind {
        self.domain().kind()
    }

    /// The positions of its columns in a trial: one, unless it is a tuple.
    pub fn columns(&self) -> Range<usize> {
        self.columns.clone()
    }

    /// The labels of its choices; empty unless it is categorical or ordinal.
    pub fn labels(&self) -> &[String] {
        &self.labels
    }

    /// The position of its first column, which is its only one unless it is a tuple.
    pub(crate) fn column(&self) -> usize {
        self.columns.start
    }

    pub(crate) fn choice_labelled(&self, label: &str) -> Option<usize> {
        self.choice_by_label.get(label).copied()
    }

    /// The index of the choice that equals `value`, whose label is `label`.
    fn find_choice(&self, value: Value<'_>, label: &str) -> Option<usize> {
        let index = match value {
            Value::Int(0) | Value::Float(0.0) => {
                self.choice_labelled("0").or_else(|| self.choice_labelled("-0"))
            }
            _ => self.choice_labelled(label),
        }?;
        match (value, self.domain().choice(index)?) {
            (Value::Str(_), Value::Str(_))
            | (Value::Bool(_), Value::Bool(_))
            | (Value::Int(_) | Value::Float(_), Value::Int(_) | Value::Float(_)) => Some(index),
            _ => None,
        }
    }

    /// The stored form of a typed value, which is yet to be [admitted](Self::admit).
    pub(crate) fn encode(&self, value: Value<'_>) -> Result<f64> {
        let name = self.name();
        if let (
            Value::Int(value),
            Domain::Int { .. } | Domain::Categorical(super::Choices::Int(_)),
        ) = (value, self.domain())
        {
            check_exact(name, "the value", value)?;
        }
        match value {
            _ if !self.labels.is_empty() => match self.find_choice(value, &value.label()) {
                Some(index) => Ok(index as f64),
                None => bail!(
                    InvalidArgument,
                    "{name:?}: {value} is no choice of the {}",
                    self.domain()
                ),
            },
            Value::Int(number) => Ok(number as f64),
            Value::Float(number) => Ok(number),
            _ => bail!(InvalidArgument, "{name:?} takes a number, got {value}"),
        }
    }

    /// Checks the stored value of a warm start, and moves it onto the grid point that it means.
    pub(crate) fn admit(&self, value: f64) -> Result<f64> {
        let (name, Scale { low, high, .. }) = (self.name(), self.scale);
        ensure!(
            self.kind() != ParameterKind::SortedTuple,
            InvalidArgument,
            "{name:?} is a sorted tuple, which cannot be enqueued"
        );
        let what = if self.labels.is_empty() { "value" } else { "choice index" };
        ensure!(
            (low..=high).contains(&value),
            InvalidArgument,
            "{name:?}: the {what} must lie in [{low:?}, {high:?}], got {value:?}"
        );
        let on_integer_grid = |step: i64| {
            (value.fract() == 0.0 && (value as i64 - low as i64) % step == 0).then_some(value + 0.0)
        };
        let (admitted, step) = match *self.domain() {
            Domain::Float { step, .. } => (self.scale.snap(value), step),
            Domain::Int { step, .. } => (on_integer_grid(step), step as f64),
            _ => (on_integer_grid(1), 1.0),
        };
        let Some(admitted) = admitted else {
            bail!(
                InvalidArgument,
                "{name:?}: the {what} must be {low:?} plus a multiple of {step:?}, got {value:?}"
            )
        };
        Ok(admitted)
    }
}

/// One value of a trial: an axis, or one element of a sorted tuple.
///
/// ```
/// use n4m_core::{Domain, SearchSpace};
///
/// let cuts = Domain::SortedTuple { length: 2, low: 0.0, high: 9.0, integer: true };
/// let space = SearchSpace::new().add("cuts", cuts)?.check()?;
/// assert!(space.columns().iter().map(|column| &column.name).eq(["cuts#0", "cuts#1"]));
/// # Ok::<(), n4m_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Column {
    /// The name of the axis, or `name#0`, `name#1` and so on for a tuple.
    pub name: String,
    /// The position of the axis in its space.
    pub axis: usize,
}

/// A search space that has passed every check. Made by [`SearchSpace::check`].
///
/// ```
/// use n4m_core::{Domain, SearchSpace};
///
/// let space = SearchSpace::new()
///     .add("model", Domain::categorical(["pls", "pcr"]))?
///     .add("cuts", Domain::SortedTuple { length: 2, low: 0.0, high: 9.0, integer: true })?
///     .check()?;
/// assert_eq!((space.axes().len(), space.columns().len()), (2, 3));
/// assert_eq!((space.axis_named("cuts")?, space.column_named("cuts#1")?), (1, 2));
/// # Ok::<(), n4m_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct CheckedSpace {
    axes: Vec<CheckedAxis>,
    columns: Vec<Column>,
    constraints: Vec<Constraint>,
    axis_by_name: FxHashMap<String, usize>,
    pub(crate) rules: Rules,
}

impl CheckedSpace {
    pub(super) fn new(space: &SearchSpace) -> Result<Self> {
        ensure!(!space.axes.is_empty(), InvalidArgument, "the search space has no parameter");
        let width: u64 = space.axes.iter().map(|axis| axis.domain.width() as u64).sum();
        ensure!(
            width <= MAX_COLUMNS as u64,
            Unsupported,
            "the search space has {width} parameters, counting each element of a tuple; \
             the limit is {MAX_COLUMNS}"
        );
        let repeats = |axis: &Axis| axis.name.len() as u64 * (axis.domain.width() as u64 - 1);
        let name_bytes: u64 = space.axes.iter().map(repeats).sum();
        ensure!(
            name_bytes <= MAX_ELEMENT_NAME_BYTES,
            Unsupported,
            "the names of the tuple elements take {name_bytes} bytes; the limit is \
             {MAX_ELEMENT_NAME_BYTES}"
        );
        let mut checked = Self {
            axes: Vec::with_capacity(space.axes.len()),
            columns: Vec::with_capacity(width as usize),
            constraints: space.constraints.clone(),
            axis_by_name: FxHashMap::default(),
            rules: Rules::default(),
        };
        for (position, axis) in space.axes.iter().enumerate() {
            let name = &axis.name;
            checked.axes.push(CheckedAxis::new(axis, checked.columns.len())?);
            ensure!(
                checked.axis_by_name.insert(name.clone(), position).is_none(),
                InvalidArgument,
                "names must be distinct, but {name:?} is repeated"
            );
            checked.columns.extend((0..axis.domain.width()).map(|element| Column {
                name: match axis.domain {
                    Domain::SortedTuple { .. } => format!("{name}#{element}"),
                    _ => name.clone(),
                },
                axis: position,
            }));
        }
        checked.rules = Rules::new(&checked)?;
        Ok(checked)
    }

    /// The axes, in the order of declaration.
    pub fn axes(&self) -> &[CheckedAxis] {
        &self.axes
    }

    /// The columns of a trial: the axes in order, with tuples spread out.
    pub fn columns(&self) -> &[Column] {
        &self.columns
    }

    /// The conditions and hard constraints, in the order of declaration.
    pub fn constraints(&self) -> &[Constraint] {
        &self.constraints
    }

    /// The position of the axis with this name.
    pub fn axis_named(&self, name: &str) -> Result<usize> {
        self.axis_by_name.get(name).copied().ok_or_else(|| {
            Error::new(Status::InvalidArgument, format!("the space has no parameter {name:?}"))
        })
    }

    /// The position of the column with this name. A tuple is reached through its elements.
    pub fn column_named(&self, name: &str) -> Result<usize> {
        let (root, element) = match self.axis_by_name.get(name) {
            Some(&axis) if self.axes[axis].kind() != ParameterKind::SortedTuple => {
                return Ok(self.axes[axis].column());
            }
            Some(_) => {
                bail!(InvalidArgument, "{name:?} is a sorted tuple; read \"{name}#0\" and so on")
            }
            None => name.split_once('#').unwrap_or((name, "")),
        };
        let column = self.axis_by_name.get(root).zip(element.parse().ok());
        match column.and_then(|(&axis, element)| self.axes[axis].columns().nth(element)) {
            Some(column) if self.columns[column].name == name => Ok(column),
            _ => bail!(InvalidArgument, "the space has no parameter {name:?}"),
        }
    }

    /// The number of int, float, log_int and log_float axes.
    pub(crate) fn numeric_axes(&self) -> usize {
        self.axes.iter().filter(|axis| axis.kind().is_numeric()).count()
    }
}

impl PartialEq for CheckedSpace {
    fn eq(&self, other: &Self) -> bool {
        self.axes.iter().map(|one| &one.axis).eq(other.axes.iter().map(|one| &one.axis))
            && self.constraints == other.constraints
    }
}
