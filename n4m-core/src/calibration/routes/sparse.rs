//! Sparse PLS (Chun and Keleş, 2010): a threshold selects channels, and SIMPLS is fitted on them.

use super::components::{Components, is_exhausted};
use super::path::Path;
use crate::calibration::dense::{Matrix, leading_direction, vector, vectorize};
use crate::calibration::engine::Fold;

pub async fn fit(
    fold: &Fold,
    components: &mut Components,
    count: usize,
    sparsity: f64,
    mut path: Option<&mut Path>,
) {
    let width = fold.cross.width();
    // One for a selected channel, else zero.
    let mut selected = vec![0.0; width];
    let mut loading_basis =
        Matrix::with_capacity(if fold.cross.len() > 1 { count } else { 0 }, width);
    let mut selected_count = 0;
    for step in 1..=count {
        if is_exhausted(fold, &components.remaining) {
            break;
        }
        let direction = thresholded_direction(&components.remaining, fold.channels, sparsity);
        for (selected, entry) in selected.iter_mut().zip(direction) {
            *selected = if entry != 0.0 { 1.0 } else { *selected };
        }
        // While the selection stands, so do the components fitted on it.
        let before =
            std::mem::replace(&mut selected_count, vector::dot(&selected, &selected) as usize);
        if selected_count > before {
            components.restart(fold, 0);
            loading_basis.truncate(0);
        }
        simpls(fold, components, &mut loading_basis, &selected, step.min(selected_count)).await;
        if let Some(path) = &mut path {
            path.add_model(components, step);
        }
    }
}

/// Grows SIMPLS (de Jong, 1993) on the selected channels to `count` components.
async fn simpls(
    fold: &Fold,
    components: &mut Components,
    loading_basis: &mut Matrix,
    selected: &[f64],
    count: usize,
) {
    // With one target, projecting off the loadings changes no score.
    let projects = fold.cross.len() > 1;
    while components.len() < count {
        let mut cross = components.remaining.clone();
        cross.iter_mut().for_each(|row| vector::multiply(row, selected));
        if is_exhausted(fold, &cross) {
            return;
        }
        if projects {
            cross.iter_mut().for_each(|row| loading_basis.project_out(loading_basis, row));
        }
        if !components.extend(fold, &leading_direction(&cross)).await {
            return;
        }
        if projects {
            let mut loading = components.loadings.row(components.len() - 1).to_vec();
            vector::multiply(&mut loading, selected);
            loading_basis.orthonormalize(&mut loading);
            loading_basis.push(&loading);
        }
    }
}

/// A direction of large covariance with the residuals, zero on the channels that are left out.
fn thresholded_direction(cross: &Matrix, channels: usize, sparsity: f64) -> Vec<f64> {
    if cross.len() == 1 {
        return soft_threshold(cross.row(0).to_vec(), sparsity);
    }
    // The tolerance below is absolute, in units of the median entry.
    let mut z = cross.clone();
    let unit =
        median(cross.iter().flat_map(|row| &row[..channels]).map(|cell| cell.abs()).collect());
    z.iter_mut().for_each(|row| vector::scale(row, if unit > 0.0 { 1.0 / unit } else { 1.0 }));
    let times_m = |direction: &[f64]| z.combination(&z.times(direction));
    let mut direction = vec![0.0; z.width()];
    direction[..channels].fill(10.0);
    for _ in 0..500 {
        let mut surrogate = times_m(&direction);
        if vector::normalize(&mut surrogate) == 0.0 {
            surrogate = leading_direction(&z);
        }
        let mut change =
            std::mem::replace(&mut direction, soft_threshold(times_m(&surrogate), sparsity));
        vector::add_scaled(&mut change, -1.0, &direction);
        if vector::peak(&change) < 1e-6 {
            break;
        }
    }
    direction
}

fn soft_threshold(mut values: Vec<f64>, sparsity: f64) -> Vec<f64> {
    let threshold = sparsity * vector::peak(&values);
    vectorize!(for value in &mut values {
        *value = (value.abs() - threshold).max(0.0).copysign(*value);
    });
    values
}

fn median(mut values: Vec<f64>) -> f64 {
    let count = values.len();
    let (lower, &mut upper, _) = values.select_nth_unstable_by(count / 2, f64::total_cmp);
    if count % 2 == 1 { upper } else { 0.5 * (vector::peak(lower) + upper) }
}
