//! The six algorithms, each written once for a final fit and for any number of folds.

mod components;
mod opls;
mod path;
mod pcr;
mod pls;
mod sparse;

use std::ops::RangeInclusive;

pub(super) use components::Components;
pub(super) use path::Path;

use super::dense::Matrix;
use super::engine::Fold;
use super::{Algorithm, Estimator};

/// The outcome of a route on one fold.
pub(super) struct Fit {
    pub components: Components,
    /// How many of the first components are orthogonal to Y.
    pub orthogonal: usize,
    /// The weights of Y, where Y has scores of its own.
    pub y_weights: Option<Matrix>,
}

/// Fits `estimator`. Where its models are not nested, those met on the way go into `path`.
pub(super) async fn fit(fold: &Fold, estimator: Estimator, path: Option<&mut Path>) -> Fit {
    let count = estimator.n_components;
    let mut fit = Fit { components: Components::new(fold, count), orthogonal: 0, y_weights: None };
    let components = &mut fit.components;
    match estimator.algorithm {
        Algorithm::PlsCanonical => {
            fit.y_weights = Some(pls::canonical(fold, components, count).await)
        }
        Algorithm::PlsSvd => pls::svd(fold, components, count).await,
        Algorithm::Pcr => pcr::fit(fold, components, count).await,
        Algorithm::Opls => fit.orthogonal = opls::fit(fold, components, count, path).await,
        Algorithm::SparsePls => {
            sparse::fit(fold, components, count, estimator.sparsity_lambda, path).await
        }
        _ => pls::regression(fold, components, count).await,
    }
    fit
}

/// A fold's model for each of `counts`, ready for its test rows.
pub(super) async fn path(fold: Fold, estimator: Estimator, counts: RangeInclusive<usize>) -> Path {
    let estimator =
        Estimator { n_components: *counts.end(), ..predicting_alike(estimator, fold.cross.len()) };
    let mut path = Path::new(&fold, counts);
    let Fit { components, .. } = fit(&fold, estimator, Some(&mut path)).await;
    match estimator.algorithm {
        Algorithm::Opls | Algorithm::SparsePls => {
            path.add_model(&components, estimator.n_components)
        }
        _ => path.start_nested(components.rotations, components.y_loadings, estimator.n_components),
    }
    path.in_table_units(&fold)
}

/// With one target, OPLS and unthresholded sparse PLS predict just as PLS does, which is cheaper.
fn predicting_alike(estimator: Estimator, targets: usize) -> Estimator {
    match estimator.algorithm {
        Algorithm::Opls | Algorithm::SparsePls
            if targets == 1 && estimator.sparsity_lambda == 0.0 =>
        {
            Estimator { algorithm: Algorithm::PlsRegression, ..estimator }
        }
        _ => estimator,
    }
}

/// About how many products a fold's path takes.
pub(super) fn expected_products(estimator: &Estimator, targets: usize) -> f64 {
    let (count, rank) = (estimator.n_components as f64, targets.min(estimator.n_components) as f64);
    match predicting_alike(*estimator, targets).algorithm {
        Algorithm::Pcr => 2.0 * count + 20.0,
        Algorithm::Opls => rank + (count - rank) * (rank + 1.0),
        Algorithm::SparsePls if estimator.sparsity_lambda > 0.0 => count * (count + 3.0) / 4.0,
        _ => count,
    }
}

/// About how many vectors over the channels a fold's path holds.
pub(super) fn stored_vectors(estimator: &Estimator, targets: usize) -> f64 {
    let each = match predicting_alike(*estimator, targets).algorithm {
        Algorithm::Pcr => 6,
        Algorithm::Opls | Algorithm::SparsePls => 3 + targets,
        _ => 2,
    };
    estimator.n_components as f64 * each as f64
}
