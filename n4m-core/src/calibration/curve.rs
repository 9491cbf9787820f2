//! Cross-validated scores and predictions for every number of components.

use ndarray::{Array1, Array2, Array3, ArrayView3};

use super::control::Watch;
use super::engine::{Engine, Table, Tested, mean_and_spread};
use super::memory::ensure_room;
use super::metrics::{Baseline, Errors, check_regression};
use super::workers::Workers;
use super::{Control, Estimator, Samples, ValidationPlan, routes};
use crate::error::ensure;
use crate::{Metric, Result};

/// The outcome of cross-validating models of 1, 2, … components.
///
/// Arrays are indexed by the number of components minus one. A score pools the errors of all the
/// test rows; it is not a mean of the folds' scores.
///
/// ```
/// # use n4m_core::calibration::{Algorithm, Control, Estimator};
/// # let x = ndarray::Array2::from_shape_fn((30, 3), |(i, j)| ((i * (j + 2) + j) % 7) as f64);
/// # let y = x.dot(&ndarray::array![1.0, -2.0, 0.5]);
/// use n4m_core::Metric::Rmse;
///
/// let plan = n4m_core::calibration::ValidationPlan::k_fold(30, 5, None)?;
/// let curve = Estimator::new(Algorithm::Pcr, 3).curve(&x, &y, &plan, Control::default())?;
/// assert_eq!(curve.fold_scores(Rmse)?.dim(), (3, 5));
/// assert_eq!(curve.predictions().dim(), (3, 30, 1));
/// assert!(curve.one_standard_error_count(Rmse)? <= curve.best_count(Rmse)?);
/// # Ok::<(), n4m_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Curve {
    pooled: Pool,
    folds: Vec<Pool>,
    /// What the standard error is taken over: the folds, or the rows of a single fold.
    rows_of_only_fold: Option<Vec<Errors>>,
    tests: Vec<(usize, usize)>,
    predictions: Array3<f64>,
}

#[derive(Clone, Debug)]
struct Pool {
    baseline: Baseline,
    errors: Errors,
}

impl Estimator {
    /// Cross-validates every count up to `n_components`, or up to the most that the data allow if
    /// that is fewer. The plan may hold out rows or test them repeatedly.
    ///
    /// ```
    /// use n4m_core::Metric;
    /// use n4m_core::calibration::{Algorithm, Control, Estimator, ValidationPlan};
    /// use ndarray::{Array2, array};
    ///
    /// let x = Array2::from_shape_fn((30, 3), |(i, j)| ((i * (j + 2) + j) % 7) as f64);
    /// let y = x.dot(&array![1.0, -2.0, 0.5]);
    /// let plan = ValidationPlan::k_fold(30, 5, None)?;
    ///
    /// let pls = Estimator::new(Algorithm::PlsRegression, 3);
    /// let curve = pls.curve(&x, &y, &plan, Control::default())?;
    /// assert_eq!(curve.best_count(Metric::Rmse)?, 3);
    /// assert!(curve.scores(Metric::R2)?[2] > 0.999);
    /// # Ok::<(), n4m_core::Error>(())
    /// ```
    pub fn curve<'a>(
        &self,
        x: impl Into<Samples<'a>>,
        y: impl Into<Samples<'a>>,
        plan: &ValidationPlan,
        control: Control,
    ) -> Result<Curve> {
        let table = Table::new(x.into().reborrow(), y.into().reborrow())?;
        plan.check(table.rows())?;
        let (rows, channels, targets) = (plan.least_train_len(), table.channels(), table.targets());
        let limit = self.algorithm.component_limit(rows, channels, targets).max(1);
        let estimator = Self { n_components: self.n_components.min(limit), ..*self };
        estimator.check(rows, channels, targets)?;
        let tests: usize = plan.splits.iter().map(|split| split.test.len()).sum();
        let count = estimator.n_components;
        let numbers = 2.0 * (tests + plan.n_folds()) as f64 * count as f64 * targets as f64;
        ensure_room(numbers, format_args!("{tests} predictions of each of {count} models"))?;

        let watch = Watch::new(
            control,
            plan.n_folds() as f64 * routes::expected_products(&estimator, targets),
        );
        let mut engine = Engine::new(table, plan, &estimator, 1, Workers::new(&watch))?;
        let tested = engine.cross_validate(
            estimator,
            1..=estimator.n_components,
            true,
            Vec::new,
            Vec::push,
        )?;
        let curve = Curve::new(&engine.table, plan, estimator.n_components, tested);
        ensure!(
            curve.scores(Metric::Rmse)?.iter().all(|score| score.is_finite()),
            NumericalFailure,
            "the errors of {} overflow: a cell of X or Y is too far from the others",
            self.algorithm
        );
        Ok(curve)
    }
}

impl Curve {
    fn new(table: &Table, plan: &ValidationPlan, models: usize, tested: Vec<Tested>) -> Self {
        let targets = table.targets();
        let mut tests: Vec<(usize, usize, &[f64])> = Vec::new();
        for (fold, (split, tested)) in plan.splits.iter().zip(&tested).enumerate() {
            let by_row = split.test.iter().zip(tested.predictions.chunks(models * targets));
            tests.extend(by_row.map(|(&row, predictions)| (row, fold, predictions)));
        }
        tests.sort_by_key(|(row, ..)| *row);
        let first_target = table.target_columns().start;
        let predictions =
            Array3::from_shape_fn((tests.len(), models, targets), |(test, model, target)| {
                table.value(tests[test].2[model * targets + target], first_target + target)
            });
        let errors_of_row = |&(row, _, predictions): &(usize, usize, &[f64])| {
            let measured: Vec<f64> =
                table.target_columns().map(|column| table.cell(row, column)).collect();
            Errors::of_row(&measured, predictions)
        };
        let rows_of_only_fold =
            (plan.n_folds() == 1).then(|| tests.iter().map(errors_of_row).collect());
        let tests: Vec<_> = tests.into_iter().map(|(row, fold, _)| (row, fold)).collect();

        let baseline = Baseline::new(table, tests.iter().map(|(row, _)| *row));
        let mut pooled = Pool { baseline, errors: Errors::zeros(models, targets) };
        tested.iter().for_each(|tested| pooled.errors.add(&tested.errors));
        let folds = plan.splits.iter().zip(tested).map(|(split, tested)| Pool {
            baseline: Baseline::new(table, split.test.iter().copied()),
            errors: tested.errors,
        });
        Self {
            pooled,
            folds: folds.collect(),
            rows_of_only_fold,
            tests,
            predictions: predictions.permuted_axes([1, 0, 2]),
        }
    }

    /// The largest number of components on the curve.
    pub fn max_components(&self) -> usize {
        self.predictions.dim().0
    }

    /// The pooled score of each count.
    pub fn scores(&self, metric: Metric) -> Result<Array1<f64>> {
        check_regression(metric)?;
        let Pool { baseline, errors } = &self.pooled;
        Ok(Array1::from_shape_fn(self.max_components(), |model| {
            baseline.score(metric, errors, model, 0..self.targets())
        }))
    }

    /// The score of each count on each fold alone.
    pub fn fold_scores(&self, metric: Metric) -> Result<Array2<f64>> {
        check_regression(metric)?;
        Ok(Array2::from_shape_fn((self.max_components(), self.folds.len()), |(model, fold)| {
            let Pool { baseline, errors } = &self.folds[fold];
            baseline.score(metric, errors, model, 0..self.targets())
        }))
    }

    /// The pooled score of each count on each target alone.
    pub fn target_scores(&self, metric: Metric) -> Result<Array2<f64>> {
        check_regression(metric)?;
        let Pool { baseline, errors } = &self.pooled;
        Ok(Array2::from_shape_fn((self.max_components(), self.targets()), |(model, target)| {
            baseline.score(metric, errors, model, target..target + 1)
        }))
    }

    /// The standard error of each pooled score, from its spread over the folds, or over the rows
    /// if there is one fold. That of RMSE follows from that of MSE, and R2 uses the pooled variance.
    pub fn standard_errors(&self, metric: Metric) -> Result<Array1<f64>> {
        let scores = self.scores(metric)?;
        let share = |rows| self.pooled.baseline.share(rows);
        let parts: Vec<(Baseline, &Errors)> = match &self.rows_of_only_fold {
            Some(rows) => rows.iter().map(|errors| (share(1), errors)).collect(),
            None => {
                self.folds.iter().map(|fold| (share(fold.baseline.rows), &fold.errors)).collect()
            }
        };
        let count = parts.len() as f64;
        Ok(Array1::from_shape_fn(scores.len(), |model| {
            // Relative to the pooled score, so that squares stay in range.
            let unit =
                if metric == Metric::R2 { 1.0 } else { scores[model].max(f64::MIN_POSITIVE) };
            let relative = parts.iter().map(|(baseline, errors)| {
                let score = baseline.score(metric, errors, model, 0..self.targets()) / unit;
                if metric == Metric::Rmse { 0.5 * score * score } else { score }
            });
            unit * (mean_and_spread(relative).1 / (count * (count - 1.0).max(1.0))).sqrt()
        }))
    }

    /// The count with the best score; the smallest, if several tie.
    pub fn best_count(&self, metric: Metric) -> Result<usize> {
        Ok(first_within(&losses(self.scores(metric)?, metric), 0.0))
    }

    /// The smallest count whose score is within one standard error of the best.
    pub fn one_standard_error_count(&self, metric: Metric) -> Result<usize> {
        let margin = self.standard_errors(metric)?[self.best_count(metric)? - 1];
        Ok(first_within(&losses(self.scores(metric)?, metric), margin))
    }

    /// The out-of-fold predictions, by count, then test, then target.
    pub fn predictions(&self) -> ArrayView3<'_, f64> {
        self.predictions.view()
    }

    /// The [`predictions`](Self::predictions), without a copy.
    pub fn into_predictions(self) -> Array3<f64> {
        self.predictions
    }

    /// The row and the fold of each test, ordered by row. If the plan tests every row once, test
    /// `i` is row `i`.
    pub fn tests(&self) -> &[(usize, usize)] {
        &self.tests
    }

    fn targets(&self) -> usize {
        self.predictions.dim().2
    }
}

fn losses(scores: Array1<f64>, metric: Metric) -> Array1<f64> {
    if metric.is_maximized() { -scores } else { scores }
}

fn first_within(losses: &Array1<f64>, margin: f64) -> usize {
    let least = losses.fold(f64::INFINITY, |least, loss| least.min(*loss));
    1 + losses.iter().position(|loss| *loss <= least + margin).unwrap_or(0)
}
