//! The errors of each fold's models on its test rows.

use super::table::{TILE, Table};
use crate::Result;
use crate::calibration::dense::{Matrix, dots_fetching, padded, vector};
use crate::calibration::metrics::Errors;
use crate::calibration::plan::Split;
use crate::calibration::routes::Path;
use crate::calibration::workers::{Workers, piece_of, slab_count};

/// What one fold's test rows showed, in the table's units.
pub struct Tested {
    pub errors: Errors,
    /// If asked for: the predictions, by test row, then model, then target.
    pub predictions: Vec<f64>,
}

/// Tests a batch of folds in one pass over their test rows.
pub fn test(
    table: &Table,
    splits: &[Split],
    paths: &[Path],
    keep_predictions: bool,
    workers: Workers,
) -> Result<Vec<Tested>> {
    let longest = splits.iter().map(|split| split.test.len()).max().unwrap_or(0);
    let slabs = slab_count(longest, TILE / 2);
    let cells =
        splits.iter().map(|split| split.test.len()).sum::<usize>() as f64 * table.columns() as f64;
    let flops = cells * (16 + 2 * paths[0].directions.len()) as f64;
    let mut parts = workers.map(flops, 0..slabs, |slab, workers| {
        let shares: Vec<_> = splits
            .iter()
            .map(|split| &split.test[piece_of(split.test.len(), slab, slabs)])
            .collect();
        let mut tested: Vec<Tested> = paths.iter().map(Tested::nothing).collect();
        table.in_turn(&shares, table.tile_height(), workers, |fold, tile, ahead| {
            let (path, first_target) = (&paths[fold], table.target_columns().start);
            let mut scores = Matrix::zeros(path.directions.len(), tile.len());
            let channels = tile.columns(0..table.x_width());
            dots_fetching(path.directions.view(), channels, scores.view_mut(), ahead);
            let measured = |row, target| tile.row(row)[first_target + target];
            tested[fold].add(path, &scores, tile.len(), measured, keep_predictions)
        })?;
        Ok(tested)
    })?;
    let mut whole = parts.remove(0);
    for slab in parts {
        for (whole, part) in whole.iter_mut().zip(slab) {
            whole.errors.add(&part.errors);
            whole.predictions.extend(part.predictions);
        }
    }
    Ok(whole)
}

impl Tested {
    pub(super) fn nothing(path: &Path) -> Self {
        Self {
            errors: Errors::zeros(path.models.len(), path.y_mean.len()),
            predictions: Vec::new(),
        }
    }

    /// Adds `rows` test rows, given their score on each direction and `cell(row, target)`.
    pub(super) fn add(
        &mut self,
        path: &Path,
        scores: &Matrix,
        rows: usize,
        cell: impl Fn(usize, usize) -> f64,
        keep_predictions: bool,
    ) {
        let (targets, models) = (path.y_mean.len(), path.models.len());
        let kept_before = self.predictions.len();
        if keep_predictions {
            self.predictions.resize(kept_before + rows * models * targets, 0.0);
        }
        let (mut measured, mut predicted) = (vec![0.0; padded(rows)], vec![0.0; padded(rows)]);
        for target in 0..targets {
            (0..rows).for_each(|row| measured[row] = cell(row, target));
            let mut applied = None;
            for (model, directions) in path.models.iter().enumerate() {
                // A model that extends the one before it only adds its further directions.
                let next = match applied.replace(directions) {
                    Some(previous) if previous.start == directions.start => previous.end,
                    _ => {
                        predicted[..rows].fill(path.y_mean[target]);
                        directions.start
                    }
                };
                for direction in next..directions.end {
                    let slope = path.y_loadings.row(direction)[target];
                    if slope != 0.0 {
                        vector::add_scaled(&mut predicted, slope, scores.row(direction));
                    }
                }
                self.errors.record(model, target, &measured, &predicted);
                let kept = self.predictions.iter_mut().skip(kept_before + model * targets + target);
                kept.step_by(models * targets)
                    .zip(&predicted)
                    .for_each(|(kept, predicted)| *kept = *predicted);
            }
        }
    }
}
