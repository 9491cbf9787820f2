//! Search spaces: ordered axes, the conditions that switch them on, and hard constraints.
//!
//! A [`SearchSpace`] is a description under construction. [`SearchSpace::check`] turns it into a
//! [`CheckedSpace`], which is what an optimizer works with.
//!
//! A trial has one *column* per axis, or per element of a sorted tuple. A column is *stored* as
//! one `f64`: the number itself, or the index of the choice.

mod checked;
mod constraints;
mod display;
mod domain;
mod json;
mod scale;
mod value;

use rustc_hash::FxHashSet;

pub use checked::{CheckedAxis, CheckedSpace, Column, MAX_COLUMNS};
pub use constraints::{Constraint, ConstraintKind, Reference};
pub use domain::{CategoryType, Choices, Domain, MAX_CHOICES, ParameterKind};
pub(crate) use scale::Scale;
pub use value::Value;

use crate::Result;
use crate::error::ensure;

/// A named parameter.
///
/// ```
/// use n4m_core::{Domain, SearchSpace};
///
/// let mut space = SearchSpace::new();
/// let axis = &space.add("k", Domain::int(1, 9))?.axes()[0];
/// assert_eq!((&*axis.name, &axis.domain), ("k", &Domain::int(1, 9)));
/// # Ok::<(), n4m_core::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Axis {
    /// The name by which trials and constraints refer to it.
    pub name: String,
    /// The values it can take.
    pub domain: Domain,
}

/// An ordered list of axes, with the constraints between them.
///
/// Each `add` refuses what is wrong with its own arguments, and then changes nothing. Faults of
/// the whole (a repeated name, an unknown label, a cycle) are found by [`check`](Self::check).
///
/// ```
/// use n4m_core::space::{ConstraintKind, Domain, Reference, SearchSpace};
///
/// let mut space = SearchSpace::new();
/// space
///     .add("model", Domain::categorical(["pls", "ridge"]))?
///     .add("alpha", Domain::log_float(1e-4, 1.0))?
///     .add_constraint(
///         ConstraintKind::ConditionIn,
///         [Reference::axis("alpha"), Reference::choice("model", "ridge")],
///     )?;
/// assert_eq!(space.check()?.columns().len(), 2);
/// # Ok::<(), n4m_core::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
pub struct SearchSpace {
    axes: Vec<Axis>,
    constraints: Vec<Constraint>,
    names: FxHashSet<String>,
    /// One for each of the first axes, if those were read from JSON.
    pub(crate) origins: Vec<json::Origin>,
}

impl SearchSpace {
    /// An empty space.
    pub fn new() -> Self {
        Self::default()
    }

    /// Appends an axis.
    pub fn add(&mut self, name: impl Into<String>, domain: Domain) -> Result<&mut Self> {
        let name = name.into();
        ensure!(!name.contains('\0'), InvalidArgument, "the name {name:?} must not contain NUL");
        domain.check_arguments(&name)?;
        self.names.insert(name.clone());
        self.axes.push(Axis { name, domain });
        Ok(self)
    }

    /// Appends a condition or a hard constraint. The child of a condition must be declared
    /// already; any other axis may follow later.
    pub fn add_constraint(
        &mut self,
        kind: ConstraintKind,
        refs: impl IntoIterator<Item = Reference>,
    ) -> Result<&mut Self> {
        let refs: Vec<_> = refs.into_iter().collect();
        ensure!(!refs.is_empty(), InvalidArgument, "{kind} needs references, got none");
        for Reference { axis, label } in &refs {
            ensure!(
                !axis.contains('\0') && !label.contains('\0'),
                InvalidArgument,
                "{kind}: the name {axis:?} and its label {label:?} must not contain NUL"
            );
        }
        let child = &refs[0].axis;
        ensure!(
            !kind.is_condition() || self.names.contains(child),
            InvalidArgument,
            "{kind}: the child {child:?} must be declared before its condition"
        );
        self.constraints.push(Constraint { kind, refs });
        Ok(self)
    }

    /// The axes, in the order of declaration.
    pub fn axes(&self) -> &[Axis] {
        &self.axes
    }

    /// The conditions and hard constraints, in the order of declaration.
    pub fn constraints(&self) -> &[Constraint] {
        &self.constraints
    }

    /// Checks the space as a whole.
    pub fn check(&self) -> Result<CheckedSpace> {
        CheckedSpace::new(self)
    }
}
