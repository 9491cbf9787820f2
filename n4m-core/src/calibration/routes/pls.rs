//! PLS regression, canonical PLS and PLS-SVD.

use super::components::{Components, ROUNDING, is_exhausted};
use crate::calibration::dense::{Matrix, leading_direction, padded, vector};
use crate::calibration::engine::{Fold, Training};

/// Grows `components` to `count`, each along the largest covariance that is left with Y.
pub async fn regression(fold: &Fold, components: &mut Components, count: usize) {
    while components.len() < count && !is_exhausted(fold, &components.remaining) {
        let weight = leading_direction(&components.remaining);
        if !components.extend(fold, &weight).await {
            break;
        }
    }
}

/// Least squares on the scores of the singular vectors of `X'Y`.
pub async fn svd(fold: &Fold, components: &mut Components, count: usize) {
    for weight in singular_directions(fold, count).iter() {
        if !components.extend(fold, weight).await {
            break;
        }
    }
}

/// Up to `count` leading singular vectors of `X'Y` over the channels; fewer if its rank is lower.
pub fn singular_directions(fold: &Training, count: usize) -> Matrix {
    let mut cross = fold.cross.clone();
    let mut directions = Matrix::with_capacity(count.min(cross.len()), cross.width());
    let mut noise = None;
    while directions.len() < count.min(cross.len()) && !is_exhausted(fold, &cross) {
        let mut direction = leading_direction(&cross);
        directions.orthonormalize(&mut direction);
        let along = cross.times(&direction);
        let singular_value = along.iter().map(|x| x * x).sum::<f64>().sqrt();
        // Targets that sum to a constant leave more than our own rounding behind.
        if singular_value <= *noise.get_or_insert(1e-13 * singular_value) {
            break;
        }
        cross.subtract_outer(&along, &direction);
        directions.push(&direction);
    }
    directions
}

/// Wold's mode A: X is deflated by its score `t = E w`, and Y by its own, `u = F v`. Returns the
/// vectors `v`.
pub async fn canonical(fold: &Fold, components: &mut Components, count: usize) -> Matrix {
    let targets = fold.cross.len();
    let mut y_weights = Matrix::with_capacity(count, targets);
    let Some(mut y_cross) = fold.y_cross.clone() else { return y_weights };
    let over_targets = |mut values: Vec<f64>| {
        values.resize(padded(targets), 0.0);
        values
    };
    while components.len() < count && !is_exhausted(fold, &components.remaining) {
        let weight = leading_direction(&components.remaining);
        let mut y_weight = over_targets(components.remaining.times(&weight));
        let covariance = vector::normalize(&mut y_weight);
        let mut y_loading = over_targets(y_cross.times(&y_weight));
        let y_energy = vector::dot(&y_weight, &y_loading);
        let y_raw_energy =
            vector::weighted_squares(&y_weight, &over_targets(fold.y.raw_squares.clone()));
        if y_energy <= ROUNDING * targets as f64 * y_raw_energy {
            break;
        }
        let Some(score) = components.score(fold, &weight).await else { break };
        vector::scale(&mut y_loading, 1.0 / y_energy);

        // With σ = t'u: (F - u d')'(E - t l') = F'E - σ (v - d) l' - σ d w'.
        let scaled = |factor: f64| y_loading.iter().map(|d| factor * d).collect::<Vec<f64>>();
        let mut unmatched = scaled(-covariance);
        vector::add_scaled(&mut unmatched, covariance, &y_weight);
        components.remaining.subtract_outer(&unmatched, &score.loading);
        components.remaining.subtract_outer(&scaled(covariance), &weight);
        y_cross.subtract_outer(&scaled(y_energy), &y_loading);
        // The prediction takes u to equal t, in the caller's units.
        components.push(&score, &scaled(fold.x.unit / fold.y.unit));
        y_weights.push(&y_weight);
    }
    y_weights
}
