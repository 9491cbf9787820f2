//! From the JSON form to a space.

use rustc_hash::FxHashMap;

use super::{
    Activation, AxisForm, Document, DomainForm, Kind, Mode, Origin, SCHEMA, SCHEMA_VERSION, Scalar,
    write,
};
use crate::checkpoint::MAX_BYTES;
use crate::error::{bail, ensure};
use crate::space::domain::MAX_EXACT;
use crate::space::{Axis, Choices, ConstraintKind, Domain, Reference, SearchSpace};
use crate::{Code, Result, Status};

pub(super) fn space(document: Document) -> Result<SearchSpace> {
    let Document { axes, constraints, schema, schema_version } = &document;
    ensure!(
        (schema.as_str(), *schema_version) == (SCHEMA, SCHEMA_VERSION),
        InvalidArgument,
        "the schema must be {SCHEMA:?} version {SCHEMA_VERSION}, got {schema:?} version {schema_version}"
    );
    document.check_texts(Status::InvalidArgument)?;

    let mut space = SearchSpace::new();
    for axis in axes {
        let (domain, integer_choices) = domain(axis)?;
        space.add(&axis.name, domain)?;
        space.origins.push(Origin { target: axis.target.clone(), integer_choices });
    }

    let declared = space.axes.clone();
    let domains: FxHashMap<_, _> =
        declared.iter().map(|Axis { name, domain }| (name, domain)).collect();
    // A few bytes of index stand for a whole label, so without a bound memory grows quadratically.
    let mut label_bytes = 0;
    let mut reference = |name: &String, index: Option<usize>| {
        let Some(index) = index else { return Ok(Reference::axis(name)) };
        match domains.get(name).and_then(|domain| domain.choice(index)) {
            Some(choice) => {
                let reference = Reference::choice(name, choice);
                label_bytes += reference.label.len();
                ensure!(
                    label_bytes <= MAX_BYTES,
                    Unsupported,
                    "the labels that the constraints refer to must take at most {MAX_BYTES} bytes, \
                     but pass that at {name:?}"
                );
                Ok(reference)
            }
            None => {
                bail!(InvalidArgument, "there is no axis {name:?} with the choice_index {index}")
            }
        }
    };
    for AxisForm { name, activation: Activation { mode, parent, choice_index }, .. } in axes {
        let (kind, parent) = match (mode, parent, choice_index) {
            (Mode::Always, None, None) => continue,
            (Mode::When, Some(parent), Some(_)) => (ConstraintKind::ConditionIn, parent),
            (Mode::WhenNot, Some(parent), Some(_)) => (ConstraintKind::ConditionNotIn, parent),
            _ => bail!(
                InvalidArgument,
                "{name:?}: the modes when and when_not take parent and choice_index; always takes neither"
            ),
        };
        space.add_constraint(kind, [Reference::axis(name), reference(parent, *choice_index)?])?;
    }
    for constraint in constraints {
        let named = |kind: &ConstraintKind| !kind.is_condition() && kind.name() == constraint.kind;
        let Some(kind) = ConstraintKind::members().find(named) else {
            bail!(
                InvalidArgument,
                "a constraint must be mutex_group, requires or exclude, got {:?}",
                constraint.kind
            )
        };
        let refs = constraint.refs.iter().map(|one| reference(&one.axis, one.choice_index));
        space.add_constraint(kind, refs.collect::<Result<Vec<_>>>()?)?;
    }
    space.check_form()?;
    Ok(space)
}

/// The domain of an axis, and whether it is ordinal with integer choices.
///
/// Only the canonical spelling is legal. So this reads leniently, and then demands that writing
/// the result gives the same keys and scalars back.
fn domain(AxisForm { name, kind, domain: form, .. }: &AxisForm) -> Result<(Domain, bool)> {
    let integer_choices =
        *kind == Kind::Ordinal && matches!(form.choices.as_deref(), Some([Scalar::I64(_), ..]));
    match lenient_domain(*kind, form) {
        Some(domain) if write::domain(&domain, integer_choices).1 == *form => {
            Ok((domain, integer_choices))
        }
        _ => bail!(
            InvalidArgument,
            "{name:?}: the domain must have just the keys of its kind, and scalars of one fitting \
             type: i64 in plain decimal within ±2^53, f64_bits as 16 lowercase hex digits of a \
             finite number other than -0. Got {:.300}",
            serde_json::json!(form).to_string()
        ),
    }
}

fn lenient_domain(kind: Kind, form: &DomainForm) -> Option<Domain> {
    let number = |scalar: &Scalar| match scalar {
        Scalar::I64(text) => text
            .parse()
            .ok()
            .filter(|value: &i64| value.unsigned_abs() <= MAX_EXACT)
            .map(|value| value as f64),
        Scalar::F64Bits(text) => {
            u64::from_str_radix(text, 16).ok().map(f64::from_bits).filter(|value| value.is_finite())
        }
        _ => None,
    };
    let field = |scalar: &Option<Scalar>| number(scalar.as_ref()?);
    let choices = form.choices.as_deref().unwrap_or_default();
    let numbers = || choices.iter().filter_map(number);
    Some(match kind {
        Kind::Int => Domain::Int {
            low: field(&form.low)? as i64,
            high: field(&form.high)? as i64,
            step: field(&form.step)? as i64,
            log: form.log?,
        },
        Kind::Float => Domain::Float {
            low: field(&form.low)?,
            high: field(&form.high)?,
            step: field(&form.step)?,
            log: form.log?,
        },
        Kind::SortedTuple => Domain::SortedTuple {
            length: form.length?,
            low: field(&form.low)?,
            high: field(&form.high)?,
            integer: form.element_kind? == Kind::Int,
        },
        Kind::Ordinal => Domain::Ordinal(numbers().collect()),
        Kind::Categorical => Domain::Categorical(match choices.first() {
            Some(Scalar::I64(_)) => numbers().map(|value| value as i64).collect(),
            Some(Scalar::F64Bits(_)) => numbers().collect(),
            Some(Scalar::Bool(_)) => choices.iter().map(|one| *one == Scalar::Bool(true)).collect(),
            _ => Choices::Str(choices.iter().filter_map(Scalar::text).cloned().collect()),
        }),
    })
}
