//! A model fitted on all rows, in the terms that chemometricians read.

use ndarray::linalg::general_mat_mul;
use ndarray::{Array1, Array2, ArrayView1, Axis, aview1};

use super::control::Watch;
use super::dense::{Matrix, vector};
use super::engine::{Engine, Fold, Scaling, Table, Training};
use super::memory::ensure_room;
use super::routes::{self, Fit};
use super::workers::Workers;
use super::{Algorithm, Control, Estimator, LinearMap, Samples, ValidationPlan};
use crate::Result;
use crate::error::ensure;
use crate::math::eigen::Eigen;

/// A fitted model. Each matrix has a column for each component; where the data ran out of
/// components, the last columns are zero. OPLS lists its predictive components first.
///
/// Weights, loadings and rotations refer to the centred and, if asked, scaled data. The largest
/// entry of each weight vector is positive.
///
/// ```
/// # use n4m_core::calibration::{Algorithm, Control, Estimator};
/// # let x = ndarray::Array2::from_shape_fn((30, 3), |(i, j)| ((i * (j + 2) + j) % 7) as f64);
/// # let y = x.dot(&ndarray::array![1.0, -2.0, 0.5]);
/// let model = Estimator::new(Algorithm::PlsRegression, 2).fit(&x, &y, Control::default())?;
/// assert_eq!(model.coefficients().dim(), (3, 1));
/// assert_eq!(model.predict(&x)?.dim(), (30, 1));
/// assert_eq!(model.transform(&x)?.dim(), (30, 2));
/// # Ok::<(), n4m_core::Error>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Model {
    /// Takes rows of X to predictions; its matrix holds the regression coefficients.
    pub prediction: LinearMap,
    /// The model of X.
    pub x: Block,
    /// The model of Y.
    pub y: Block,
    /// The variable importance in projection of each channel; PCR has none.
    pub vip: Option<Array1<f64>>,
    /// How many of the components are orthogonal to Y; only OPLS has any.
    pub n_orthogonal: usize,
}

/// What a model says of X or of Y.
///
/// ```
/// # use n4m_core::calibration::{Algorithm, Control, Estimator};
/// # let x = ndarray::Array2::from_shape_fn((30, 3), |(i, j)| ((i * (j + 2) + j) % 7) as f64);
/// # let y = x.dot(&ndarray::array![1.0, -2.0, 0.5]);
/// let model = Estimator::new(Algorithm::PlsRegression, 2).fit(&x, &y, Control::default())?;
/// assert_eq!((model.x.loadings.dim(), model.x.scores.dim()), ((3, 2), (30, 2)));
/// assert!(model.y.explained_variance_ratio.sum() > 0.9);
/// # Ok::<(), n4m_core::Error>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Block {
    /// The directions that give each score from the deflated block.
    pub weights: Array2<f64>,
    /// The directions that give the scores from the block itself.
    pub rotations: Array2<f64>,
    /// The slopes of the block's columns on the scores.
    pub loadings: Array2<f64>,
    /// The scores of the training rows.
    pub scores: Array2<f64>,
    /// The share of the block's variance that each score of X explains.
    pub explained_variance_ratio: Array1<f64>,
    /// Takes the block's rows, in the caller's units, to scores.
    pub projection: LinearMap,
    /// Takes scores back to rows, in the caller's units.
    pub reconstruction: LinearMap,
}

impl Estimator {
    /// Fits all the rows, by the same code that cross-validation runs on each fold.
    ///
    /// ```
    /// use n4m_core::calibration::{Algorithm, Control, Estimator};
    /// use ndarray::array;
    ///
    /// let x = array![[1.0, 0.0], [0.0, 2.0], [3.0, 1.0], [2.0, 2.0]];
    /// let y = x.dot(&array![2.0, -1.0]) + 5.0;
    /// let model = Estimator::new(Algorithm::PlsRegression, 2).fit(&x, &y, Control::default())?;
    ///
    /// assert!((model.intercept()[0] - 5.0).abs() < 1e-12);
    /// assert!((model.predict(&array![[1.0, 1.0]])?[[0, 0]] - 6.0).abs() < 1e-12);
    /// # Ok::<(), n4m_core::Error>(())
    /// ```
    pub fn fit<'a>(
        &self,
        x: impl Into<Samples<'a>>,
        y: impl Into<Samples<'a>>,
        control: Control,
    ) -> Result<Model> {
        let (x, y) = (x.into(), y.into());
        let table = Table::new(x.reborrow(), y.reborrow())?;
        self.check(table.rows(), table.channels(), table.targets())?;
        let plan = ValidationPlan::all_rows(table.rows());
        let watch = Watch::new(control, routes::expected_products(self, table.targets()));
        let workers = Workers::new(&watch);
        let mut engine = Engine::new(table, &plan, self, 1, workers)?;
        let (fit, training) = engine.fit(self, |fold: Fold| async move {
            (routes::fit(&fold, *self, None).await, fold.training)
        })?;

        let (count, columns) = (self.n_components, engine.table.columns());
        let numbers = 7.0 * count as f64 * columns as f64;
        ensure_room(numbers, format_args!("a model with n_components = {count}"))?;
        let mut model = Model::new(self, &fit, &training, &engine.table);
        let is_finite = model.prediction.matrix.iter().all(|coefficient| coefficient.is_finite());
        ensure!(
            is_finite,
            NumericalFailure,
            "the coefficients of {} overflow: the units of X and Y are too far apart",
            self.algorithm
        );
        model.x.scores = model.x.projection.apply_with(x, "X", workers)?;
        model.y.scores = match self.algorithm {
            Algorithm::PlsCanonical | Algorithm::PlsSvd => {
                model.y.projection.apply_with(y, "Y", workers)?
            }
            _ => {
                let (undeflated, overlaps) = model.y.regression_scores(&Units::new(
                    &training.y,
                    &engine.table,
                    engine.table.target_columns(),
                ));
                let mut scores = undeflated.apply_with(y, "Y", workers)?;
                general_mat_mul(-1.0, &model.x.scores, &overlaps, 1.0, &mut scores);
                scores
            }
        };
        Ok(model)
    }
}

impl Model {
    /// The predicted targets of each row.
    pub fn predict<'a>(&self, x: impl Into<Samples<'a>>) -> Result<Array2<f64>> {
        self.prediction.apply(x, Control::default())
    }

    /// The scores of each row.
    pub fn transform<'a>(&self, x: impl Into<Samples<'a>>) -> Result<Array2<f64>> {
        self.x.projection.apply(x, Control::default())
    }

    /// With the intercept, `x · coefficients` predicts the targets in the caller's units.
    pub fn coefficients(&self) -> &Array2<f64> {
        &self.prediction.matrix
    }

    /// The prediction for a row of zeros.
    pub fn intercept(&self) -> Array1<f64> {
        self.prediction.intercept()
    }

    fn new(estimator: &Estimator, fit: &Fit, training: &Training, table: &Table) -> Self {
        let (components, channels, targets) = (&fit.components, table.channels(), table.targets());
        let by_component = components.weights();
        let listing = Listing::new(&by_component, fit.orthogonal, estimator.n_components);
        let (x_units, y_units) = (
            Units::new(&training.x, table, 0..channels),
            Units::new(&training.y, table, table.target_columns()),
        );
        let weights = listing.columns(&by_component, channels);
        let mut rotations = listing.columns(&components.rotations, channels);
        let mut loadings = listing.columns(&components.loadings, channels);
        let mut y_loadings =
            listing.columns(&components.y_loadings, targets) * (training.y.unit / training.x.unit);

        let energies = &components.energies;
        let x_explained = listing
            .values(|a| energies[a] * squared_length(components.loadings.row(a)), training.x.total);
        let y_explained = listing.values(
            |a| squared_length(&training.cross.times(components.rotations.row(a))) / energies[a],
            training.y.total,
        );
        let vip =
            (estimator.algorithm != Algorithm::Pcr).then(|| importance(&weights, &y_explained));

        let (y_weights, y_rotations) = match (&fit.y_weights, estimator.algorithm) {
            (Some(y_weights), _) => {
                let y_weights = listing.columns(y_weights, targets);
                let y_rotations = undeflated(&y_weights, &y_loadings);
                (y_weights, y_rotations)
            }
            (None, Algorithm::PlsSvd) => {
                // Its scores are those of the weights themselves, not the orthogonal ones.
                let mixing = undeflated(&Array2::eye(weights.ncols()), &weights.t().dot(&loadings))
                    .reversed_axes();
                (rotations, loadings, y_loadings) =
                    (weights.clone(), loadings.dot(&mixing), y_loadings.dot(&mixing));
                let mut y_weights = Matrix::with_capacity(components.len(), targets);
                by_component
                    .iter()
                    .for_each(|weight| y_weights.push(&training.cross.times(weight)));
                y_weights.iter_mut().for_each(|y_weight| _ = vector::normalize(y_weight));
                let y_weights = listing.columns(&y_weights, targets);
                (y_weights.clone(), y_weights)
            }
            (None, _) => (y_loadings.clone(), transposed_pseudoinverse(&y_loadings)),
        };

        let standardised = components.coefficients();
        let slope = |(target, channel): (usize, usize)| {
            standardised.row(target)[channel] * x_units.gain[channel] * y_units.size[target]
        };
        let matrix = Array2::from_shape_fn((targets, channels), slope).reversed_axes();
        Self {
            prediction: LinearMap {
                centre: x_units.mean.clone(),
                matrix,
                offset: y_units.mean.clone(),
            },
            x: x_units.block(weights, rotations, loadings, x_explained),
            y: y_units.block(y_weights, y_rotations, y_loadings, y_explained),
            vip,
            n_orthogonal: fit.orthogonal,
        }
    }
}

impl Block {
    /// In a regression, Y's score is `F c / c'c`, where `F` is Y less the earlier components. That
    /// is this map of Y, less the scores of X times this matrix.
    fn regression_scores(&self, units: &Units) -> (LinearMap, Array2<f64>) {
        let mut directions = self.loadings.clone();
        for mut direction in directions.columns_mut() {
            let peak = direction.fold(f64::MIN_POSITIVE, |peak, entry| peak.max(entry.abs()));
            direction /= peak;
            direction /= peak * direction.dot(&direction).max(1.0);
        }
        let mut overlaps = self.loadings.t().dot(&directions);
        overlaps
            .indexed_iter_mut()
            .filter(|((earlier, own), _)| earlier >= own)
            .for_each(|(_, overlap)| *overlap = 0.0);
        (units.projection(&directions), overlaps)
    }
}

/// The order and the signs in which a model shows its components.
struct Listing {
    signed: Vec<(usize, f64)>,
    count: usize,
}

impl Listing {
    fn new(weights: &Matrix, orthogonal: usize, count: usize) -> Self {
        let sign = |weight: &[f64]| {
            let peak = vector::peak(weight);
            weight.iter().find(|entry| entry.abs() == peak).map_or(1.0, |entry| entry.signum())
        };
        let order = (orthogonal..weights.len()).chain(0..orthogonal);
        Self { signed: order.map(|a| (a, sign(weights.row(a)))).collect(), count }
    }

    fn columns(&self, by_component: &Matrix, len: usize) -> Array2<f64> {
        let mut rows = Array2::zeros((self.count, len));
        for (mut row, &(a, sign)) in rows.rows_mut().into_iter().zip(&self.signed) {
            row.scaled_add(sign, &aview1(&by_component.row(a)[..len]));
        }
        rows.reversed_axes()
    }

    fn values(&self, of_component: impl Fn(usize) -> f64, total: f64) -> Array1<f64> {
        let share = |place| {
            self.signed
                .get(place)
                .filter(|_| total > 0.0)
                .map_or(0.0, |(a, _)| of_component(*a) / total)
        };
        Array1::from_shape_fn(self.count, share)
    }
}

/// A block's standardisation in the caller's units.
struct Units {
    mean: Array1<f64>,
    /// Standardised units in one of the caller's, and the reverse; both zero for a constant column.
    gain: Array1<f64>,
    size: Array1<f64>,
    /// What unscaled scores are multiplied by to be in the caller's units.
    common: f64,
}

impl Units {
    fn new(scaling: &Scaling, table: &Table, columns: std::ops::Range<usize>) -> Self {
        let units = &table.unit[columns.clone()];
        Self {
            mean: columns
                .zip(&scaling.mean)
                .map(|(column, mean)| table.value(*mean, column))
                .collect(),
            gain: scaling.factor.iter().zip(units).map(|(factor, unit)| factor * unit).collect(),
            size: scaling
                .deviations()
                .zip(units)
                .map(|(deviation, unit)| deviation / unit)
                .collect(),
            common: scaling.unit,
        }
    }

    /// The map of the block's rows onto directions over its standardised columns.
    fn projection(&self, directions: &Array2<f64>) -> LinearMap {
        let gain = &self.gain * self.common;
        let mut matrix = directions.clone();
        matrix.columns_mut().into_iter().for_each(|mut column| column *= &gain);
        LinearMap { centre: self.mean.clone(), offset: Array1::zeros(matrix.ncols()), matrix }
    }

    fn block(
        self,
        weights: Array2<f64>,
        rotations: Array2<f64>,
        loadings: Array2<f64>,
        explained_variance_ratio: Array1<f64>,
    ) -> Block {
        let projection = self.projection(&rotations);
        let matrix = &loadings.t() * (self.size / self.common);
        let reconstruction =
            LinearMap { centre: projection.offset.clone(), matrix, offset: self.mean };
        Block {
            weights,
            rotations,
            loadings,
            scores: Array2::zeros((0, 0)),
            explained_variance_ratio,
            projection,
            reconstruction,
        }
    }
}

fn squared_length(values: &[f64]) -> f64 {
    aview1(values).dot(&aview1(values))
}

/// Wold's VIP: the root of each channel's mean squared weight, each component counting by what it
/// explains of Y, scaled so that the squares average one.
fn importance(weights: &Array2<f64>, explained: &Array1<f64>) -> Array1<f64> {
    let factor =
        weights.nrows() as f64 / explained.sum().max(f64::MIN_POSITIVE * weights.nrows() as f64);
    let mut squares = Array1::zeros(weights.nrows());
    for (weight, explained) in weights.axis_iter(Axis(1)).zip(explained) {
        squares.zip_mut_with(&weight, |sum: &mut f64, entry| {
            *sum += factor * explained * entry * entry
        });
    }
    squares.mapv_into(f64::sqrt)
}

/// `W (L'W)⁻¹`, where `L'W` is triangular with a unit diagonal, as deflation leaves it.
fn undeflated(weights: &Array2<f64>, loadings: &Array2<f64>) -> Array2<f64> {
    let mut rotations = weights.clone();
    for (a, weight) in weights.axis_iter(Axis(1)).enumerate() {
        let overlaps = weight.dot(&loadings.slice_axis(Axis(1), (..a).into()));
        let earlier = rotations.slice_axis(Axis(1), (..a).into()).dot(&overlaps);
        rotations.column_mut(a).scaled_add(-1.0, &earlier);
    }
    rotations
}

/// `C (C'C)⁺`, through the eigenvectors of the smaller of the two Gram matrices.
fn transposed_pseudoinverse(matrix: &Array2<f64>) -> Array2<f64> {
    if matrix.nrows() > matrix.ncols() {
        return transposed_pseudoinverse(&matrix.t().to_owned()).reversed_axes();
    }
    let unit = matrix.fold(f64::MIN_POSITIVE, |peak, entry| peak.max(entry.abs()));
    let matrix = matrix / unit;
    let gram: Vec<f64> = matrix.dot(&matrix.t()).iter().copied().collect();
    let eigen = Eigen::of_symmetric(&gram, matrix.nrows());
    let mut inverse = Array2::zeros(matrix.dim());
    for (index, value) in
        eigen.values.iter().enumerate().filter(|(_, value)| **value > 1e-14 * eigen.values[0])
    {
        let axis: ArrayView1<f64> = aview1(eigen.vector(index));
        let image = axis.dot(&matrix) / *value;
        inverse
            .rows_mut()
            .into_iter()
            .zip(axis)
            .for_each(|(mut row, entry)| row.scaled_add(*entry, &image));
    }
    inverse / unit
}
