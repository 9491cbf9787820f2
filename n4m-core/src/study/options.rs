//! How a study searches, prunes and ranks.

use strum::{Display, EnumIter, IntoStaticStr};

use crate::Result;
use crate::code::impl_code;
use crate::error::ensure;

/// The algorithm that proposes trials.
///
/// ```
/// use n4m_core::Sampler;
///
/// assert!(Sampler::Tpe.supports_hard_constraints() && !Sampler::Cmaes.supports_enqueue());
/// ```
#[derive(Clone, Copy, Debug, Display, PartialEq, Eq, Hash, EnumIter, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
#[repr(i32)]
pub enum Sampler {
    /// Independent uniform draws.
    Random = 0,
    /// The unscrambled Sobol sequence.
    Sobol = 1,
    /// A Latin hypercube over the first `n_startup_trials` trials, then random.
    Lhs = 2,
    /// Interval search on the first integer axis, and random on the others.
    Ternary = 3,
    /// A genetic algorithm, in generations of 16.
    Ga = 4,
    /// Particle swarm optimization, in generations of 16.
    Pso = 5,
    /// The covariance matrix adaptation evolution strategy, in generations.
    Cmaes = 6,
    /// The tree-structured Parzen estimator.
    Tpe = 7,
    /// A Gaussian process with expected improvement.
    GpEi = 8,
}
impl_code!(Sampler, "sampler", NotImplemented);

impl Sampler {
    /// Whether the sampler takes a space with `mutex_group`, `requires` or `exclude`.
    pub fn supports_hard_constraints(self) -> bool {
        matches!(self, Self::Random | Self::Lhs | Self::Ternary | Self::Tpe)
    }

    /// Whether the sampler takes warm starts.
    pub fn supports_enqueue(self) -> bool {
        self.supports_hard_constraints() || self == Self::Sobol
    }
}

/// The rule that ends unpromising trials early.
///
/// ```
/// use n4m_core::{Options, Pruner};
///
/// Options { pruner: Pruner::Asha, reduction_factor: 2, ..Options::default() }.check()?;
/// # Ok::<(), n4m_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Display, PartialEq, Eq, Hash, EnumIter, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
#[repr(i32)]
pub enum Pruner {
    /// Keeps the reports, and never prunes.
    None = 0,
    /// Prunes what is worse than the median of the completed trials at the same step.
    Median = 1,
    /// Asynchronous successive halving, with a rung at every step.
    Asha = 2,
    /// Successive halving in brackets that start pruning at different steps.
    Hyperband = 3,
    /// Prunes when Hoeffding bounds on the mean report separate a trial from its best rival.
    Racing = 4,
}
impl_code!(Pruner, "pruner", NotImplemented);

/// Which scores are better.
///
/// ```
/// use n4m_core::{Direction, Options};
///
/// assert!(Options { direction: Direction::Maximize, ..Options::default() }.maximizes());
/// ```
#[derive(Clone, Copy, Debug, Display, PartialEq, Eq, Hash, EnumIter, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
#[repr(i32)]
pub enum Direction {
    /// As the metric implies.
    Auto = 0,
    /// Lower ones.
    Minimize = 1,
    /// Higher ones.
    Maximize = 2,
}
impl_code!(Direction, "direction");

/// How repeated evaluations are combined. Only `Mean` is implemented.
///
/// ```
/// use n4m_core::study::{EvalMode, Options};
///
/// assert!(Options { eval_mode: EvalMode::Best, ..Options::default() }.check().is_err());
/// ```
#[derive(Clone, Copy, Debug, Display, PartialEq, Eq, Hash, EnumIter, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
#[repr(i32)]
pub enum EvalMode {
    /// Reserved.
    Best = 0,
    /// By their mean.
    Mean = 1,
    /// Reserved.
    RobustBest = 2,
}
impl_code!(EvalMode, "eval_mode");

/// What a score measures.
///
/// ```
/// use n4m_core::Metric;
///
/// assert!(Metric::R2.is_maximized() && !Metric::Rmse.is_maximized());
/// ```
#[derive(Clone, Copy, Debug, Display, PartialEq, Eq, Hash, EnumIter, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
#[repr(i32)]
pub enum Metric {
    /// Root mean squared error.
    Rmse = 0,
    /// Mean squared error.
    Mse = 1,
    /// Mean absolute error.
    Mae = 2,
    /// The coefficient of determination.
    R2 = 3,
    /// The share of right classes.
    Accuracy = 16,
    /// The mean recall over classes.
    BalancedAccuracy = 17,
    /// The F1 score.
    F1 = 18,
    /// The logarithmic loss.
    Logloss = 19,
}
impl_code!(Metric, "metric");

impl Metric {
    /// Whether higher values are better.
    pub fn is_maximized(self) -> bool {
        matches!(self, Self::R2 | Self::Accuracy | Self::BalancedAccuracy | Self::F1)
    }
}

/// The score that running trials are assumed to have. Only `None` is implemented.
///
/// ```
/// use n4m_core::study::{Liar, Options};
///
/// assert!(Options { liar: Liar::Max, ..Options::default() }.check().is_err());
/// ```
#[derive(Clone, Copy, Debug, Display, PartialEq, Eq, Hash, EnumIter, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
#[repr(i32)]
pub enum Liar {
    /// Running trials have no score.
    None = 0,
    /// Reserved.
    Min = 1,
    /// Reserved.
    Mean = 2,
    /// Reserved.
    Max = 3,
}
impl_code!(Liar, "liar");

/// The settings of an [`Optimizer`](super::Optimizer).
///
/// ```
/// use n4m_core::{Options, Pruner};
///
/// let options = Options { pruner: Pruner::Hyperband, max_resource: 27, ..Options::default() };
/// assert!(options.check().is_ok());
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Options {
    /// Default: random.
    pub sampler: Sampler,
    /// Default: none.
    pub pruner: Pruner,
    /// Default: as the metric implies.
    pub direction: Direction,
    /// Must be the default, mean.
    pub eval_mode: EvalMode,
    /// Default: RMSE.
    pub metric: Metric,
    /// Must be the default, none.
    pub liar: Liar,
    /// The trials before tpe and gp_ei use their models, the size of the lhs design, and the
    /// peers that the median pruner needs. Default: 10.
    pub n_startup_trials: i32,
    /// Default: 0.
    pub seed: u64,
    /// The age of the study from which `ask` is refused. Default: 0, for no limit.
    pub timeout_seconds: f64,
    /// The number of steps of a full trial. Required by hyperband, and 0 otherwise.
    pub max_resource: i32,
    /// One trial in this many passes a rung of asha or hyperband. Default: 0, which means 3.
    pub reduction_factor: i32,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            sampler: Sampler::Random,
            pruner: Pruner::None,
            direction: Direction::Auto,
            eval_mode: EvalMode::Mean,
            metric: Metric::Rmse,
            liar: Liar::None,
            n_startup_trials: 10,
            seed: 0,
            timeout_seconds: 0.0,
            max_resource: 0,
            reduction_factor: 0,
        }
    }
}

impl Options {
    /// Whether higher scores are better.
    pub fn maximizes(&self) -> bool {
        match self.direction {
            Direction::Auto => self.metric.is_maximized(),
            direction => direction == Direction::Maximize,
        }
    }

    /// Refuses options that are malformed, reserved, or at odds with each other.
    pub fn check(&self) -> Result<()> {
        let Self { sampler, pruner, eval_mode, liar, n_startup_trials, timeout_seconds, .. } =
            *self;
        let needs_startup =
            matches!(sampler, Sampler::Tpe | Sampler::GpEi) || pruner == Pruner::Median;
        let least = i32::from(needs_startup);
        ensure!(
            n_startup_trials >= least,
            InvalidArgument,
            "n_startup_trials must be at least {least} with the sampler {sampler} and the pruner \
             {pruner}, got {n_startup_trials}"
        );
        ensure!(
            timeout_seconds.is_finite() && timeout_seconds >= 0.0,
            InvalidArgument,
            "timeout_seconds must be finite and not negative, got {timeout_seconds}"
        );
        self.check_pruner()?;
        ensure!(
            eval_mode == EvalMode::Mean,
            NotImplemented,
            "eval_mode {eval_mode} is reserved; only mean is implemented"
        );
        ensure!(
            liar == Liar::None,
            NotImplemented,
            "liar {liar} is reserved; only none is implemented"
        );
        Ok(())
    }

    fn check_pruner(&self) -> Result<()> {
        let Self { pruner, max_resource, reduction_factor, .. } = *self;
        let (valid, rule) = match pruner {
            Pruner::Hyperband => (max_resource > 0, "positive"),
            _ => (max_resource == 0, "0"),
        };
        ensure!(
            valid,
            InvalidArgument,
            "max_resource must be {rule} with the pruner {pruner}, got {max_resource}"
        );
        let halves = matches!(pruner, Pruner::Asha | Pruner::Hyperband);
        ensure!(
            reduction_factor == 0 || (halves && reduction_factor >= 2),
            InvalidArgument,
            "reduction_factor must be 0{} with the pruner {pruner}, got {reduction_factor}",
            if halves { " (for 3) or at least 2" } else { "" }
        );
        Ok(())
    }
}
