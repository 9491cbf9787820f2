//! Conditions, which switch axes off, and hard constraints, which rule configurations out.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use strum::{Display, EnumIter, IntoStaticStr};

use super::{CheckedSpace, ParameterKind, Value};
use crate::Result;
use crate::code::impl_code;
use crate::error::{bail, ensure};

/// What a [`Constraint`] demands of its references.
///
/// ```
/// use n4m_core::space::{ConstraintKind, Domain, Reference, SearchSpace};
///
/// let never_together = [Reference::choice("solver", "lbfgs"), Reference::choice("l1", true)];
/// SearchSpace::new()
///     .add("solver", Domain::categorical(["lbfgs", "saga"]))?
///     .add("l1", Domain::categorical([false, true]))?
///     .add_constraint(ConstraintKind::Exclude, never_together)?
///     .check()?;
/// # Ok::<(), n4m_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Display, PartialEq, Eq, Hash, EnumIter, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
#[repr(i32)]
pub enum ConstraintKind {
    /// Two or more references that must not all hold.
    MutexGroup = 0,
    /// If the first reference holds, the second must too.
    Requires = 1,
    /// Two references that must not both hold.
    Exclude = 2,
    /// A child and a choice of its parent. The child is active when the parent is active and has
    /// that choice. Repeat the condition to allow several choices.
    ConditionIn = 3,
    /// Likewise, but the child is active when the active parent has none of the listed choices.
    ConditionNotIn = 4,
}
impl_code!(ConstraintKind, "the constraint kind");

impl ConstraintKind {
    /// Whether this is a condition and not a hard constraint.
    pub fn is_condition(self) -> bool {
        matches!(self, Self::ConditionIn | Self::ConditionNotIn)
    }
}

/// An axis, or one of its choices. It *holds* in a trial where the axis is active and, if there
/// is a label, has that choice.
///
/// ```
/// use n4m_core::space::Reference;
///
/// assert_eq!(Reference::choice("window", 15).label, "15");
/// assert_eq!(Reference::axis("window").label, "");
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reference {
    /// The name of the axis.
    pub axis: String,
    /// The [label](Value::label) of the choice, or empty for none.
    pub label: String,
}

impl Reference {
    /// Refers to an axis, whatever its value.
    pub fn axis(name: impl Into<String>) -> Self {
        Self { axis: name.into(), label: String::new() }
    }

    /// Refers to one choice of a categorical or ordinal axis.
    pub fn choice<'a>(name: impl Into<String>, choice: impl Into<Value<'a>>) -> Self {
        Self { axis: name.into(), label: choice.into().label() }
    }
}

/// A condition or a hard constraint, as declared.
///
/// ```
/// use n4m_core::space::{Constraint, ConstraintKind, Reference, SearchSpace};
///
/// let (kind, refs) = (ConstraintKind::Requires, ["a", "b"].map(Reference::axis));
/// let mut space = SearchSpace::new();
/// space.add_constraint(kind, refs.clone())?;
/// assert_eq!(space.constraints(), [Constraint { kind, refs: refs.into() }]);
/// # Ok::<(), n4m_core::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Constraint {
    /// What is demanded.
    pub kind: ConstraintKind,
    /// Of what it is demanded.
    pub refs: Vec<Reference>,
}

/// A resolved [`Reference`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Term {
    pub axis: usize,
    pub choice: Option<usize>,
    column: usize,
}

impl Term {
    fn new(space: &CheckedSpace, Reference { axis: name, label }: &Reference) -> Result<Self> {
        let position = space.axis_named(name)?;
        let axis = &space.axes()[position];
        let choice = axis.choice_labelled(label);
        if choice.is_none() && !label.is_empty() {
            ensure!(
                !axis.labels().is_empty(),
                InvalidArgument,
                "{name:?} has no choices, so a constraint cannot give it the label {label:?}"
            );
            bail!(
                InvalidArgument,
                "{name:?}: the label {label:?} is no choice of the {}",
                axis.domain()
            );
        }
        Ok(Self { axis: position, choice, column: axis.column() })
    }

    fn holds(&self, values: &[f64], active: &[bool]) -> bool {
        active[self.column] && self.choice.is_none_or(|choice| values[self.column] == choice as f64)
    }
}

/// All the condition records of one child.
#[derive(Clone, Debug)]
pub(crate) struct Condition {
    pub child: usize,
    pub parent: usize,
    pub choices: BTreeSet<usize>,
    pub negated: bool,
    child_columns: Range<usize>,
    parent_column: usize,
}

/// The constraints of a space, resolved to positions.
#[derive(Clone, Debug, Default)]
pub(crate) struct Rules {
    /// Parents come before their children.
    pub conditions: Vec<Condition>,
    pub hard: Vec<(ConstraintKind, Vec<Term>)>,
}

impl Rules {
    pub(super) fn new(space: &CheckedSpace) -> Result<Self> {
        let mut conditions = BTreeMap::new();
        let mut hard = Vec::new();
        for constraint in space.constraints() {
            let (kind, terms) = (constraint.kind, resolve(space, constraint)?);
            if kind.is_condition() {
                add_condition(&mut conditions, space, kind, terms[0], terms[1])?;
                continue;
            }
            for axis in terms.iter().map(|term| &space.axes()[term.axis]) {
                ensure!(
                    axis.kind() != ParameterKind::SortedTuple,
                    Unsupported,
                    "{kind} cannot refer to the sorted tuple {:?}",
                    axis.name()
                );
            }
            hard.push((kind, terms));
        }
        Ok(Self { conditions: parents_first(space, conditions)?, hard })
    }

    /// Works out which columns are active. Columns without a condition are left as they are.
    pub fn activate(&self, values: &[f64], active: &mut [bool]) {
        for condition in &self.conditions {
            let parent = condition.parent_column;
            let listed = condition.choices.contains(&(values[parent] as usize));
            let on = active[parent] && listed != condition.negated;
            active[condition.child_columns.clone()].fill(on);
        }
    }

    /// Whether a configuration meets every hard constraint.
    pub fn allow(&self, values: &[f64], active: &[bool]) -> bool {
        let holds = |term: &Term| term.holds(values, active);
        self.hard.iter().all(|(kind, terms)| match kind {
            ConstraintKind::Requires => !holds(&terms[0]) || holds(&terms[1]),
            _ => !terms.iter().all(holds),
        })
    }
}

fn resolve(space: &CheckedSpace, Constraint { kind, refs }: &Constraint) -> Result<Vec<Term>> {
    let (count, any_number) = (refs.len(), *kind == ConstraintKind::MutexGroup);
    ensure!(
        count == 2 || (any_number && count > 2),
        InvalidArgument,
        "{kind} on {:?} takes two references{}, got {count}",
        refs[0].axis,
        if any_number { " or more" } else { "" }
    );
    let mut seen = BTreeSet::new();
    let distinct_term = |reference: &Reference| {
        let term = Term::new(space, reference)?;
        ensure!(seen.insert(term), InvalidArgument, "{kind} lists {:?} twice", reference.axis);
        Ok(term)
    };
    refs.iter().map(distinct_term).collect()
}

fn add_condition(
    conditions: &mut BTreeMap<usize, Condition>,
    space: &CheckedSpace,
    kind: ConstraintKind,
    child: Term,
    parent: Term,
) -> Result<()> {
    let [name, parent_name] = [child, parent].map(|term| space.axes()[term.axis].name());
    let (None, Some(choice)) = (child.choice, parent.choice) else {
        bail!(
            InvalidArgument,
            "{kind} needs the child {name:?} without a label, then the parent {parent_name:?} \
             with the label of one of its choices"
        )
    };
    let negated = kind == ConstraintKind::ConditionNotIn;
    let condition = conditions.entry(child.axis).or_insert_with(|| Condition {
        child: child.axis,
        parent: parent.axis,
        choices: BTreeSet::new(),
        negated,
        child_columns: space.axes()[child.axis].columns(),
        parent_column: parent.column,
    });
    ensure!(
        (condition.parent, condition.negated) == (parent.axis, negated),
        Unsupported,
        "the conditions of {name:?} must share one parent and one kind; {kind} on \
         {parent_name:?} differs from an earlier one"
    );
    ensure!(
        condition.choices.insert(choice),
        InvalidArgument,
        "{kind} of {name:?} on {parent_name:?} = {:?} is declared twice",
        space.axes()[parent.axis].labels()[choice]
    );
    Ok(())
}

fn parents_first(
    space: &CheckedSpace,
    mut unplaced: BTreeMap<usize, Condition>,
) -> Result<Vec<Condition>> {
    let mut ordered = Vec::with_capacity(unplaced.len());
    while let Some((&first, _)) = unplaced.first_key_value() {
        // Climb until an axis is unconditional or placed, then lay the chain out top down.
        let (start, mut axis) = (ordered.len(), first);
        while let Some(condition) = unplaced.remove(&axis) {
            axis = condition.parent;
            ordered.push(condition);
        }
        let chain: &mut [Condition] = &mut ordered[start..];
        ensure!(
            chain.iter().all(|condition| condition.child != axis),
            InvalidArgument,
            "the conditions form a cycle through {:?}",
            space.axes()[axis].name()
        );
        chain.reverse();
    }
    Ok(ordered)
}
