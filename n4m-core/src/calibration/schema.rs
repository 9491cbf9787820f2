//! Which search spaces describe an estimator.

use std::ops::RangeInclusive;

use super::Algorithm;
use crate::error::{bail, ensure};
use crate::{Domain, Result, SearchSpace};

pub(super) const COMPONENTS: &str = "n_components";
pub(super) const SPARSITY: &str = "sparsity_lambda";

/// The candidates that a space can propose.
pub(super) struct Schema {
    pub counts: RangeInclusive<usize>,
    pub largest_sparsity: f64,
    /// About how many values the sparsity takes; infinite on a continuous axis.
    pub sparsities: f64,
}

impl Schema {
    pub fn of(algorithm: Algorithm, space: &SearchSpace) -> Result<Self> {
        let is_sparse = algorithm == Algorithm::SparsePls;
        let rule =
            if is_sparse { "n_components, sparsity_lambda or both" } else { "n_components alone" };
        let axes = space.axes();
        ensure!(
            !axes.is_empty(),
            Unsupported,
            "the space has no axis, but {algorithm} tunes {rule}"
        );
        let mut schema = Self { counts: 2..=2, largest_sparsity: 0.0, sparsities: 1.0 };
        for (index, axis) in axes.iter().enumerate() {
            let (name, domain) = (axis.name.as_str(), &axis.domain);
            let is_repeated = axes[..index].iter().any(|earlier| earlier.name == name);
            ensure!(
                !is_repeated,
                Unsupported,
                "the space has the axis {name} twice, but may have it once"
            );
            match name {
                COMPONENTS => schema.counts = counts(domain)?,
                SPARSITY if is_sparse => {
                    (schema.largest_sparsity, schema.sparsities) = sparsities(domain)?
                }
                _ => bail!(
                    Unsupported,
                    "the space has the axis {name:?}, but {algorithm} tunes {rule}"
                ),
            }
        }
        if let Some(condition) =
            space.constraints().iter().find(|constraint| constraint.kind.is_condition())
        {
            bail!(
                Unsupported,
                "the space has the condition {}, but an estimator's axes are always active",
                condition.kind
            );
        }
        Ok(schema)
    }
}

fn counts(domain: &Domain) -> Result<RangeInclusive<usize>> {
    match *domain {
        Domain::Int {
            low: low @ 1..,
            high: high @ ..=0x7FFF_FFFF,
            step: step @ 1..,
            log: false,
        } => Ok(low as usize..=(high - (high - low) % step) as usize),
        _ => bail!(
            Unsupported,
            "{COMPONENTS} must be a linear int axis within 1 and {}, with a step of at least 1; got {domain:?}",
            i32::MAX
        ),
    }
}

fn sparsities(domain: &Domain) -> Result<(f64, f64)> {
    let &Domain::Float { low: low @ 0.0.., high: high @ ..1.0, step: step @ 0.0.., log } = domain
    else {
        bail!(
            Unsupported,
            "{SPARSITY} must be a float axis within [0, 1), with no negative step; got {domain:?}"
        );
    };
    let count = if low == high { 1.0 } else { (high - low) / step + 1.0 };
    ensure!(
        step == 0.0 || (!log && count.is_finite() && (low == high || low + step != low)),
        Unsupported,
        "the step of {SPARSITY} must be 0, or on a linear axis large enough to move from {low}; got {step:e}"
    );
    Ok((high, count))
}
