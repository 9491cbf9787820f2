//! Principal component regression. Lanczos' method finds the few leading axes from the same
//! products that PLS uses, with no decomposition of a whole fold.

use super::components::{Components, ROUNDING, Score};
use crate::calibration::dense::{Matrix, RitzPair, Tridiagonal, add_products, vector};
use crate::calibration::engine::{Fold, GRAM_FLOOR};
use crate::math::SplitMix64;

/// The residual of an eigenpair, relative to its value, at which it has converged.
const TOLERANCE: f64 = 1e-10;

pub async fn fit(fold: &Fold, components: &mut Components, count: usize) {
    let (basis, pairs) = lanczos(fold, count.min(fold.rows - 1)).await;
    let mut weights = Matrix::zeros(basis.len(), pairs.len());
    for (column, pair) in pairs.iter().enumerate() {
        weights.iter_mut().zip(&pair.vector).for_each(|(row, entry)| row[column] = *entry);
    }
    let mut axes = Matrix::zeros(pairs.len(), basis.width());
    add_products(weights.view().columns(0..pairs.len()), basis.view(), axes.view_mut());

    for (axis, pair) in axes.iter().zip(&pairs) {
        let mut energy = pair.value;
        if energy < GRAM_FLOOR * vector::peak(&fold.x.raw_squares) {
            // So small a value may be rounding alone; then the data will not confirm it.
            let Some(score) = components.score(fold, axis).await else { break };
            if (score.energy - energy).abs() > 0.01 * energy {
                break;
            }
            energy = score.energy;
        }
        components.regress(&Score { rotation: axis.to_vec(), loading: axis.to_vec(), energy });
    }
}

/// An orthonormal basis, and up to `count` leading eigenpairs of `X'X` in its coordinates.
async fn lanczos(fold: &Fold, count: usize) -> (Matrix, Vec<RitzPair>) {
    let dimension = fold.x.factor.iter().filter(|&&factor| factor != 0.0).count();
    let mut basis = Matrix::with_capacity(dimension.min(3 * count + 16), fold.cross.width());
    let mut projected = Tridiagonal::default();
    let mut random = SplitMix64::new(0);
    let mut random_direction = || -> Vec<f64> {
        fold.x
            .factor
            .iter()
            .map(|&factor| if factor == 0.0 { 0.0 } else { random.unit() - 0.5 })
            .collect()
    };
    // Starting from a product orders the basis by size, which keeps small eigenvalues accurate.
    let mut next = fold.image(&random_direction()).await.vector;
    vector::normalize(&mut next);
    let (mut link, mut unexplained, mut has_restarted, mut next_check) =
        (0.0, fold.x.total, false, count + 4);
    while basis.len() < dimension {
        let image = fold.image(&next).await;
        let current = std::mem::replace(&mut next, image.vector);
        vector::add_scaled(&mut next, -image.energy, &current);
        if link != 0.0 {
            vector::add_scaled(&mut next, -link, basis.row(basis.len() - 1));
        }
        basis.push(&current);
        projected.diagonal.push(image.energy);
        projected.before.push(link);
        unexplained -= image.energy;
        link = basis.orthonormalize(&mut next);

        if link <= 8.0 * ROUNDING * (fold.x.total * image.energy.abs()).sqrt() {
            // The basis is closed under X'X. What lies outside is nothing, or repeats an eigenvalue.
            if unexplained <= 64.0 * ROUNDING * fold.x.total {
                break;
            }
            (next, link, has_restarted) = (random_direction(), 0.0, true);
            basis.orthonormalize(&mut next);
        }
        if basis.len() >= next_check {
            next_check += 3 + basis.len() / 16;
            let has_settled = |pair: &RitzPair| match has_restarted {
                true if unexplained > pair.value => false,
                _ => link * pair.vector[basis.len() - 1].abs() <= TOLERANCE * pair.value,
            };
            // The last pair is nearly always the slowest.
            if has_settled(&projected.nth(count - 1)) {
                let pairs = projected.leading(count);
                if pairs.iter().all(has_settled) {
                    return (basis, pairs);
                }
            }
        }
    }
    (basis, projected.leading(count))
}
