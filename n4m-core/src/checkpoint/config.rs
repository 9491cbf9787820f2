//! The space and the options.

use super::{Reader, Writer};
use crate::error::ensure;
use crate::space::{
    CategoryType, Choices, Constraint, Domain, ParameterKind, Reference, SearchSpace,
};
use crate::{Code, Options, Result};

pub(super) fn write_space<'a>(
    out: &mut Writer,
    axes: impl ExactSizeIterator<Item = (&'a str, &'a Domain)>,
    constraints: &[Constraint],
) {
    out.list(axes, |out, (name, domain)| write_axis(out, name, domain));
    out.list(constraints, |out, constraint| {
        out.i32(constraint.kind.code());
        out.list(&constraint.refs, |out, reference| {
            out.str(&reference.axis);
            out.str(&reference.label);
        });
    });
}

pub(super) fn read_space(input: &mut Reader<'_>) -> Result<SearchSpace> {
    let mut space = SearchSpace::new();
    for _ in 0..input.count()? {
        let name = input.str()?;
        space.add(name, read_domain(input, name)?)?;
    }
    for _ in 0..input.count()? {
        let kind = input.code()?;
        let refs = input.list(|input| {
            Ok(Reference { axis: input.str()?.into(), label: input.str()?.into() })
        })?;
        space.add_constraint(kind, refs)?;
    }
    Ok(space)
}

fn write_axis(out: &mut Writer, name: &str, domain: &Domain) {
    let (low, high, step, log) = match *domain {
        Domain::Int { low, high, step, log } => (low as f64, high as f64, step as f64, log),
        Domain::Float { low, high, step, log } => (low, high, step, log),
        Domain::SortedTuple { low, high, .. } => (low, high, 0.0, false),
        Domain::Categorical(_) | Domain::Ordinal(_) => (0.0, 0.0, 0.0, false),
    };
    let (length, integer_elements) = match *domain {
        Domain::SortedTuple { length, integer, .. } => (length, integer),
        _ => (0, false),
    };
    let choices: Vec<_> = domain.choices().collect();
    out.str(name);
    out.i32(domain.kind().code());
    out.f64(low);
    out.f64(high);
    out.f64(step);
    out.flag(matches!(domain, Domain::Int { .. }));
    out.flag(log);
    out.i32(domain.category_type().map_or(0, Code::code));
    out.list(&choices, |out, choice| out.str(&choice.label()));
    out.list(choices.iter().enumerate(), |out, (index, choice)| {
        out.f64(choice.number().unwrap_or(index as f64));
    });
    out.i32(length);
    out.flag(integer_elements);
}

/// Fields that the kind of the axis does not use may hold anything.
fn read_domain(input: &mut Reader<'_>, name: &str) -> Result<Domain> {
    let kind: ParameterKind = input.code()?;
    let (low, high, step) = (input.f64()?, input.f64()?, input.f64()?);
    let (is_int, log, category_type) = (input.flag()?, input.flag()?, input.i32()?);
    let (labels, values) = (input.list(Reader::str)?, input.vec()?);
    let (length, integer) = (input.i32()?, input.flag()?);

    let whole = |number: f64| {
        ensure!(number.fract() == 0.0, CorruptBuffer, "{name:?}: {number:?} is not an integer");
        Ok(number as i64)
    };
    let domain = match kind {
        ParameterKind::Categorical => Domain::Categorical(match Code::from_code(category_type)? {
            CategoryType::Str => labels.iter().copied().collect(),
            CategoryType::Int => values.iter().map(|&value| whole(value)).collect::<Result<_>>()?,
            CategoryType::Float => Choices::Float(values.clone()),
            CategoryType::Bool => values.iter().map(|&value| value == 1.0).collect(),
        }),
        ParameterKind::Ordinal => Domain::Ordinal(values.clone()),
        ParameterKind::SortedTuple => Domain::SortedTuple { length, low, high, integer },
        _ if is_int => {
            Domain::Int { low: whole(low)?, high: whole(high)?, step: whole(step)?, log }
        }
        _ => Domain::Float { low, high, step, log },
    };
    ensure!(domain.kind() == kind, CorruptBuffer, "{name:?}: the flags do not fit the kind {kind}");
    if matches!(kind, ParameterKind::Categorical | ParameterKind::Ordinal) {
        let numbers = domain
            .choices()
            .zip(0..)
            .map(|(choice, index)| choice.number().unwrap_or(f64::from(index)));
        ensure!(
            domain.choices().map(|choice| choice.label()).eq(labels)
                && numbers.map(f64::to_bits).eq(values.into_iter().map(f64::to_bits)),
            CorruptBuffer,
            "{name:?}: the labels of the choices do not spell their values"
        );
    }
    Ok(domain)
}

pub(super) fn write_options(out: &mut Writer, options: &Options) {
    out.i32(options.sampler.code());
    out.i32(options.pruner.code());
    out.i32(options.direction.code());
    out.i32(options.eval_mode.code());
    out.i32(options.metric.code());
    out.i32(options.liar.code());
    out.i32(options.n_startup_trials);
    out.u64(options.seed);
    out.f64(options.timeout_seconds);
    out.i32(options.max_resource);
    out.i32(options.reduction_factor);
}

pub(super) fn read_options(input: &mut Reader<'_>) -> Result<Options> {
    Ok(Options {
        sampler: input.code()?,
        pruner: input.code()?,
        direction: input.code()?,
        eval_mode: input.code()?,
        metric: input.code()?,
        liar: input.code()?,
        n_startup_trials: input.i32()?,
        seed: input.u64()?,
        timeout_seconds: input.f64()?,
        max_resource: input.i32()?,
        reduction_factor: input.i32()?,
    })
}
