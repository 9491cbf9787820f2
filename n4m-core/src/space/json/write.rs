//! From a space to the JSON form.

use super::{
    Activation, AxisForm, ConstraintForm, Document, DomainForm, InactivePolicy, Kind, Mode,
    Namespace, ReferenceForm, SCHEMA, SCHEMA_VERSION, Scalar, Target,
};
use crate::error::ensure;
use crate::space::{Axis, Domain, SearchSpace, Value};
use crate::{Result, Status};

pub(super) fn document(space: &SearchSpace) -> Result<Document> {
    let rules = space.check_form()?.rules;
    let name_of = |axis: usize| space.axes[axis].name.clone();
    let axes =
        space.axes.iter().enumerate().map(|(position, axis)| axis_form(space, position, axis));
    let mut axes = axes.collect::<Result<Vec<_>>>()?;
    for condition in &rules.conditions {
        let child = &mut axes[condition.child];
        ensure!(
            condition.choices.len() == 1,
            Unsupported,
            "{:?} has a condition on {} choices, but the JSON form allows only one",
            child.name,
            condition.choices.len()
        );
        child.activation = Activation {
            choice_index: condition.choices.first().copied(),
            mode: if condition.negated { Mode::WhenNot } else { Mode::When },
            parent: Some(name_of(condition.parent)),
        };
    }
    let constraints = rules.hard.iter().map(|(kind, terms)| ConstraintForm {
        kind: kind.to_string(),
        refs: Vec::from_iter(
            terms
                .iter()
                .map(|term| ReferenceForm { axis: name_of(term.axis), choice_index: term.choice }),
        ),
    });
    let document = Document {
        axes,
        constraints: constraints.collect(),
        schema: SCHEMA.into(),
        schema_version: SCHEMA_VERSION,
    };
    document.check_texts(Status::Unsupported).map(|()| document)
}

fn axis_form(space: &SearchSpace, position: usize, axis: &Axis) -> Result<AxisForm> {
    let (name, origin) = (&axis.name, space.origins.get(position));
    // The form has no −0. As a bound it acts like 0, but as a choice it has another label.
    ensure!(
        !axis
            .domain
            .choices()
            .any(|choice| matches!(choice, Value::Float(x) if x == 0.0 && x.is_sign_negative())),
        Unsupported,
        "{name:?} has the choice -0.0, which the JSON form does not allow"
    );
    let (kind, domain) = domain(&axis.domain, origin.is_some_and(|origin| origin.integer_choices));
    let own_target = || Target {
        namespace: Namespace::Operator,
        node_id: "n4m".into(),
        path: vec![name.clone()],
    };
    Ok(AxisForm {
        activation: Activation { choice_index: None, mode: Mode::Always, parent: None },
        domain,
        inactive_policy: InactivePolicy::SampleThenOmit,
        kind,
        name: name.clone(),
        target: origin.map_or_else(own_target, |origin| origin.target.clone()),
    })
}

pub(super) fn domain(domain: &Domain, integer_choices: bool) -> (Kind, DomainForm) {
    let number = |value: f64, integer: bool| match integer {
        true => Scalar::I64((value as i64).to_string()),
        false => Scalar::F64Bits(format!("{:016x}", (value + 0.0).to_bits())),
    };
    let bound = |value: f64| Some(number(value, domain.is_integer()));
    let number_kind = if domain.is_integer() { Kind::Int } else { Kind::Float };
    let range =
        |low, high| DomainForm { low: bound(low), high: bound(high), ..DomainForm::default() };
    let choices = || {
        let scalars = domain.choices().map(|choice| match choice {
            Value::Int(value) => number(value as f64, true),
            Value::Float(value) => number(value, integer_choices),
            Value::Str(value) => Scalar::String(value.into()),
            Value::Bool(value) => Scalar::Bool(value),
        });
        DomainForm { choices: Some(scalars.collect()), ..DomainForm::default() }
    };
    match *domain {
        Domain::Int { low, high, step, log } => (
            Kind::Int,
            DomainForm {
                step: bound(step as f64),
                log: Some(log),
                ..range(low as f64, high as f64)
            },
        ),
        Domain::Float { low, high, step, log } => {
            (Kind::Float, DomainForm { step: bound(step), log: Some(log), ..range(low, high) })
        }
        Domain::SortedTuple { length, low, high, .. } => (
            Kind::SortedTuple,
            DomainForm {
                length: Some(length),
                element_kind: Some(number_kind),
                ..range(low, high)
            },
        ),
        Domain::Categorical(_) => (Kind::Categorical, choices()),
        Domain::Ordinal(_) => (Kind::Ordinal, choices()),
    }
}
