//! Selection: an optimizer proposes candidates, and cross-validation scores them.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::ops::RangeInclusive;

use super::control::Watch;
use super::engine::{Engine, Table, Tested};
use super::metrics::{Baseline, Errors, check_regression};
use super::schema::{COMPONENTS, SPARSITY, Schema};
use super::workers::Workers;
use super::{Algorithm, Control, Estimator, Samples, ValidationPlan, routes};
use crate::error::ensure;
use crate::study::TrialError;
use crate::{
    Error, Metric, Optimizer, Options, Outcome, Pruner, Result, SearchSpace, Status, Trial,
};

/// A search for the settings of an estimator that cross-validate best.
///
/// ```
/// use n4m_core::calibration::{Algorithm, Control, Finetune, ValidationPlan};
/// use n4m_core::{Domain, SearchSpace};
/// use ndarray::{Array2, array};
///
/// let x = Array2::from_shape_fn((30, 3), |(i, j)| ((i * (j + 2) + j) % 7) as f64);
/// let y = x.dot(&array![1.0, -2.0, 0.5]);
/// let plan = ValidationPlan::k_fold(30, 5, None)?;
/// let mut space = SearchSpace::new();
/// space.add("n_components", Domain::int(1, 3))?;
///
/// let search = Finetune::new(Algorithm::PlsRegression, 20);
/// let selection = search.run(&x, &y, &plan, &space, Control::default())?;
/// assert_eq!(selection.best.n_components, 3);
/// let model = selection.best.fit(&x, &y, Control::default())?;
/// # Ok::<(), n4m_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Finetune {
    /// The family of models to choose from.
    pub algorithm: Algorithm,
    /// How many candidates to ask for.
    pub n_trials: usize,
    /// The sampler, metric, seed and timeout. There must be no pruner.
    pub options: Options,
    /// Whether each centred column is also divided by its standard deviation.
    pub scale: bool,
}

/// The outcome of a [`Finetune`]. Nothing has been fitted on all rows.
///
/// ```
/// # use n4m_core::calibration::{Algorithm, Control, Finetune, ValidationPlan};
/// # let x = ndarray::Array2::from_shape_fn((30, 3), |(i, j)| ((i * (j + 2) + j) % 7) as f64);
/// # let y = x.dot(&ndarray::array![1.0, -2.0, 0.5]);
/// # let plan = ValidationPlan::k_fold(30, 5, None)?;
/// # let mut space = n4m_core::SearchSpace::new();
/// # space.add("n_components", n4m_core::Domain::int(1, 3))?;
/// let selection = Finetune::new(Algorithm::Pcr, 8).run(&x, &y, &plan, &space, Control::default())?;
/// assert_eq!(selection.optimizer.trials().len(), 8);
/// assert_eq!(selection.optimizer.best()?.score(), Some(selection.best_score));
/// # Ok::<(), n4m_core::Error>(())
/// ```
#[derive(Debug)]
#[non_exhaustive]
pub struct Selection {
    /// The winning candidate.
    pub best: Estimator,
    /// Its score.
    pub best_score: f64,
    /// Whether the timeout left fewer trials than were asked for.
    pub timed_out: bool,
    /// The study, with every trial.
    pub optimizer: Optimizer,
}

impl Finetune {
    /// A search with default options, on scaled data.
    pub fn new(algorithm: Algorithm, n_trials: usize) -> Self {
        Self { algorithm, n_trials, options: Options::default(), scale: true }
    }

    /// Refuses all that can be refused without the data; [`run`](Self::run) does this first.
    pub fn check(&self, space: &SearchSpace) -> Result<()> {
        self.schema(space).map(drop)
    }

    /// Runs the search. The space holds `n_components`, and for sparse PLS that, `sparsity_lambda`
    /// or both. The plan must test every row once.
    pub fn run<'a>(
        &self,
        x: impl Into<Samples<'a>>,
        y: impl Into<Samples<'a>>,
        plan: &ValidationPlan,
        space: &SearchSpace,
        control: Control,
    ) -> Result<Selection> {
        let schema = self.schema(space)?;
        let table = Table::new(x.into().reborrow(), y.into().reborrow())?;
        plan.check(table.rows())?;
        plan.check_tests_each_row_once()?;

        let shape = (plan.least_train_len(), table.channels(), table.targets());
        let limit = self.algorithm.component_limit(shape.0, shape.1, shape.2);
        let counts = *schema.counts.start()..=limit.min(*schema.counts.end());
        // A path to the top of the range scores all its counts. That pays if the path will recur.
        let shares_paths = schema.sparsities <= (self.n_trials as f64 / 3.0).max(1.0);
        let passes = schema.sparsities.min(self.n_trials as f64);
        let typical_count =
            if shares_paths { *counts.end() } else { (counts.start() + counts.end()) / 2 };
        let typical =
            Estimator { sparsity_lambda: schema.largest_sparsity, ..self.estimator(typical_count) };
        let watch = Watch::new(
            control,
            passes * plan.n_folds() as f64 * routes::expected_products(&typical, shape.2),
        );
        let mut scorer = Scorer {
            metric: self.options.metric,
            baseline: Baseline::new(&table, 0..table.rows()),
            engine: Engine::new(table, plan, &typical, passes as usize, Workers::new(&watch))?,
            shape,
            shared_counts: shares_paths.then_some(counts),
            scores: BTreeMap::new(),
        };
        self.search(Optimizer::new(space, self.options)?, &mut scorer, &watch)
    }

    fn schema(&self, space: &SearchSpace) -> Result<Schema> {
        let Options { pruner, metric, .. } = self.options;
        ensure!(self.n_trials >= 1, InvalidArgument, "n_trials must be at least 1, got 0");
        self.algorithm.check_supported()?;
        self.options.check()?;
        ensure!(
            pruner == Pruner::None,
            Unsupported,
            "pruner must be none, since selection reports no intermediate scores; got {pruner}"
        );
        check_regression(metric)?;
        let schema = Schema::of(self.algorithm, space)?;
        // The real optimizer comes after the data is checked, so that its clock starts there.
        Optimizer::new(space, self.options)?;
        Ok(schema)
    }

    fn search(
        &self,
        mut optimizer: Optimizer,
        scorer: &mut Scorer,
        watch: &Watch,
    ) -> Result<Selection> {
        let (mut first_failure, mut timeout) = (None, None);
        for _ in 0..self.n_trials {
            watch.check()?;
            let (id, candidate) = match optimizer.ask() {
                Ok(trial) => (trial.id(), self.candidate(trial)),
                Err(error) if error.status() == Status::Cancelled => {
                    timeout = Some(error);
                    break;
                }
                Err(error) => return Err(error),
            };
            let outcome = match scorer.score(candidate) {
                Ok(score) => Outcome::Completed(score),
                Err(error) => {
                    let outcome = failure(&error)?;
                    first_failure.get_or_insert(error);
                    outcome
                }
            };
            optimizer.tell_result(id, outcome)?;
            optimizer
                .best()
                .ok()
                .and_then(Trial::score)
                .inspect(|best| watch.set_best_score(*best));
        }
        let timed_out = timeout.is_some();
        let best = optimizer.best().map_err(|none| timeout.or(first_failure).unwrap_or(none))?;
        let (best, best_score) = (self.candidate(best), best.score().unwrap_or(f64::NAN));
        Ok(Selection { best, best_score, timed_out, optimizer })
    }

    fn estimator(&self, n_components: usize) -> Estimator {
        Estimator { scale: self.scale, ..Estimator::new(self.algorithm, n_components) }
    }

    fn candidate(&self, trial: Trial) -> Estimator {
        let value =
            |name| trial.params().find(|param| param.name() == name).map(|param| param.as_float());
        let n_components = value(COMPONENTS).map_or(2, |count| count as usize);
        Estimator {
            sparsity_lambda: value(SPARSITY).unwrap_or(0.0),
            ..self.estimator(n_components)
        }
    }
}

/// How an error ends its trial, or the error itself if it is no fault of the candidate.
fn failure(error: &Error) -> Result<Outcome> {
    let code = match error.status() {
        Status::InvalidArgument => "INVALID_CANDIDATE",
        Status::NumericalFailure => "NUMERICAL_FAILURE",
        _ => return Err(error.clone()),
    };
    Ok(Outcome::Failed(TrialError::new(code, error.message(), false)?))
}

/// Scores candidates, running each path once.
struct Scorer<'a> {
    engine: Engine<'a>,
    metric: Metric,
    baseline: Baseline,
    /// The fewest training rows, the channels and the targets.
    shape: (usize, usize, usize),
    /// The counts on every path, or `None` if each candidate gets a path of its own.
    shared_counts: Option<RangeInclusive<usize>>,
    /// The scores along a path, by the bits of its sparsity and its first count.
    scores: BTreeMap<(u64, usize), Vec<f64>>,
}

impl Scorer<'_> {
    fn score(&mut self, candidate: Estimator) -> Result<f64> {
        let ((rows, channels, targets), count) = (self.shape, candidate.n_components);
        candidate.check(rows, channels, targets)?;
        let counts = self.shared_counts.clone().unwrap_or(count..=count);
        let (first, models) = (*counts.start(), counts.clone().count());
        let scores = match self.scores.entry((candidate.sparsity_lambda.to_bits(), first)) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(unknown) => {
                let pool = |pooled: &mut Errors, tested: Tested| pooled.add(&tested.errors);
                let errors = self.engine.cross_validate(
                    candidate,
                    counts,
                    false,
                    || Errors::zeros(models, targets),
                    pool,
                )?;
                unknown.insert(
                    (0..models)
                        .map(|model| self.baseline.score(self.metric, &errors, model, 0..targets))
                        .collect(),
                )
            }
        };
        let score = scores[count - first];
        ensure!(
            score.is_finite(),
            NumericalFailure,
            "the {} with n_components = {count} is {score}: the errors overflow",
            self.metric
        );
        Ok(score)
    }
}
