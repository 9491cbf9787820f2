//! Components with orthogonal scores, built from cross-products alone (Dayal and MacGregor, 1997).
//! Every route is a rule for choosing the next weight vector.

use crate::calibration::dense::{Matrix, vector};
use crate::calibration::engine::{Fold, Training};

/// How far above the machine epsilon rounding errors are taken to reach.
pub const ROUNDING: f64 = 8.0 * f64::EPSILON;

/// One row of each matrix for each component.
pub struct Components {
    /// The vectors `r` that give each score `t = X r` from X itself, with no deflation.
    pub rotations: Matrix,
    /// `X't / t't`.
    pub loadings: Matrix,
    /// The slopes of the targets on `t`.
    pub y_loadings: Matrix,
    /// `t't`.
    pub energies: Vec<f64>,
    /// `Y'X` of what the components leave unexplained.
    pub remaining: Matrix,
}

/// A score that is orthogonal to those of the components so far.
pub struct Score {
    pub rotation: Vec<f64>,
    pub loading: Vec<f64>,
    pub energy: f64,
}

impl Components {
    pub fn new(fold: &Training, capacity: usize) -> Self {
        let over_channels = || Matrix::with_capacity(capacity, fold.cross.width());
        Self {
            rotations: over_channels(),
            loadings: over_channels(),
            y_loadings: Matrix::with_capacity(capacity, fold.cross.len()),
            energies: Vec::with_capacity(capacity),
            remaining: fold.cross.clone(),
        }
    }

    pub fn len(&self) -> usize {
        self.energies.len()
    }

    /// The score of `weight` on the deflated X, unless X has run out along it.
    pub async fn score(&self, fold: &Fold, weight: &[f64]) -> Option<Score> {
        // Centring took one of the rows' dimensions.
        if self.len() + 1 >= fold.rows {
            return None;
        }
        let mut rotation = weight.to_vec();
        self.rotations.project_out(&self.loadings, &mut rotation);
        let mut image = fold.image(&rotation).await;
        if image.is_faint() {
            // Rounding has left some of the earlier scores in this one, and X' magnifies that.
            self.loadings.project_out(&self.rotations, &mut image.vector);
            image.energy = vector::dot(&rotation, &image.vector);
        }
        // A rotation that is itself lost in rounding is judged by the weight that it came from.
        let raw_energy =
            image.raw_energy.max(vector::weighted_squares(weight, &fold.x.raw_squares));
        if image.energy <= ROUNDING * ROUNDING * fold.channels as f64 * raw_energy {
            return None;
        }
        vector::scale(&mut image.vector, 1.0 / image.energy);
        Some(Score { rotation, loading: image.vector, energy: image.energy })
    }

    /// Adds the component of `weight` and regresses the targets on it. False if there is none.
    pub async fn extend(&mut self, fold: &Fold, weight: &[f64]) -> bool {
        let Some(score) = self.score(fold, weight).await else { return false };
        let covariances = self.remaining.times(&score.rotation);
        // Rounding in `remaining` may lie outside the span of the rows, and to fit that diverges.
        let raw_energy = vector::weighted_squares(&score.rotation, &fold.x.raw_squares);
        let noise = f64::EPSILON * f64::EPSILON * fold.channels as f64 * raw_energy;
        let mut targets = covariances.iter().zip(&fold.y.raw_squares);
        let is_real =
            targets.any(|(covariance, squares)| covariance * covariance > noise * squares);
        if is_real {
            self.take_out(&score, covariances);
        }
        is_real
    }

    pub fn regress(&mut self, score: &Score) {
        self.take_out(score, self.remaining.times(&score.rotation));
    }

    fn take_out(&mut self, score: &Score, mut covariances: Vec<f64>) {
        self.remaining.subtract_outer(&covariances, &score.loading);
        covariances.iter_mut().for_each(|covariance| *covariance /= score.energy);
        self.push(score, &covariances);
    }

    pub fn push(&mut self, score: &Score, y_loading: &[f64]) {
        self.rotations.push(&score.rotation);
        self.loadings.push(&score.loading);
        self.y_loadings.push(y_loading);
        self.energies.push(score.energy);
    }

    /// The unit vectors `w` that give the scores from the deflated X. Each rotation is its weight
    /// plus earlier ones, and weights are orthogonal.
    pub fn weights(&self) -> Matrix {
        let mut weights = Matrix::with_capacity(self.len(), self.rotations.width());
        for mut weight in self.rotations.iter().map(<[f64]>::to_vec) {
            weights.orthonormalize(&mut weight);
            weights.push(&weight);
        }
        weights
    }

    /// Drops all but the first `count` components, none of which may explain any of Y.
    pub fn restart(&mut self, fold: &Training, count: usize) {
        for matrix in [&mut self.rotations, &mut self.loadings, &mut self.y_loadings] {
            matrix.truncate(count);
        }
        self.energies.truncate(count);
        self.remaining = fold.cross.clone();
    }
}

/// Whether `cross`, a remainder of `Y'X`, is zero to rounding. Each channel is judged by its own
/// size, since unscaled ones may differ by many orders of magnitude.
pub fn is_exhausted(fold: &Training, cross: &Matrix) -> bool {
    cross.iter().zip(&fold.y.raw_squares).all(|(row, y_squares)| {
        let noise = ROUNDING * ROUNDING * y_squares;
        row.iter()
            .zip(&fold.x.raw_squares)
            .all(|(cell, x_squares)| cell * cell <= noise * x_squares)
    })
}
