//! Regression metrics, from sums of errors that are pooled before anything is divided.

use std::ops::Range;

use super::dense::vector;
use super::engine::{Table, mean_and_spread};
use crate::error::ensure;
use crate::{Metric, Result};

pub(super) fn check_regression(metric: Metric) -> Result<()> {
    ensure!(
        matches!(metric, Metric::Rmse | Metric::Mse | Metric::Mae | Metric::R2),
        NotImplemented,
        "metric {metric} is for classification; use rmse, mse, mae or r2"
    );
    Ok(())
}

/// Sums of squared and of absolute errors by model, then target, in the table's units.
#[derive(Clone, Debug)]
pub(super) struct Errors {
    targets: usize,
    sums: Vec<[f64; 2]>,
}

impl Errors {
    pub fn zeros(models: usize, targets: usize) -> Self {
        Self { targets, sums: vec![[0.0; 2]; models * targets] }
    }

    /// The errors of one row, whose predictions go by model, then target.
    pub fn of_row(measured: &[f64], predictions: &[f64]) -> Self {
        let errors = predictions.iter().zip(measured.iter().cycle()).map(|(a, b)| a - b);
        Self {
            targets: measured.len(),
            sums: errors.map(|error| [error * error, error.abs()]).collect(),
        }
    }

    pub fn record(&mut self, model: usize, target: usize, measured: &[f64], predicted: &[f64]) {
        let [squared, absolute] = &mut self.sums[model * self.targets + target];
        *squared += vector::squared_distance(measured, predicted);
        *absolute += vector::absolute_distance(measured, predicted);
    }

    pub fn add(&mut self, other: &Self) {
        vector::add_scaled(self.sums.as_flattened_mut(), 1.0, other.sums.as_flattened());
    }
}

/// The measured targets of some test rows, against which their errors are judged.
#[derive(Clone, Debug)]
pub(super) struct Baseline {
    pub rows: usize,
    /// The caller's units in one of the table's.
    sizes: Vec<f64>,
    /// The sums of squares about the means.
    spreads: Vec<f64>,
}

impl Baseline {
    pub fn new(table: &Table, rows: impl Iterator<Item = usize> + Clone) -> Self {
        let spread =
            |column| mean_and_spread(rows.clone().map(move |row| table.cell(row, column))).1;
        Self {
            rows: rows.clone().count(),
            sizes: table.target_columns().map(|column| 1.0 / table.unit[column]).collect(),
            spreads: table.target_columns().map(spread).collect(),
        }
    }

    /// The metric of one model over some of the targets.
    pub fn score(
        &self,
        metric: Metric,
        errors: &Errors,
        model: usize,
        targets: Range<usize>,
    ) -> f64 {
        let sums = &errors.sums[model * errors.targets..][targets.clone()];
        let (sizes, spreads) = (&self.sizes[targets.clone()], &self.spreads[targets]);
        let cells = self.rows as f64 * sums.len() as f64;
        // In units of the largest target with any error, so that no square leaves the range.
        let erring = || sums.iter().zip(sizes).filter(|([squared, _], _)| *squared != 0.0);
        let unit = erring().fold(0.0_f64, |largest, (_, size)| largest.max(*size));
        let mean_square = || {
            erring().fold(0.0, |sum, ([squared, _], size)| {
                sum + squared * (size / unit) * (size / unit)
            }) / cells
        };
        match metric {
            Metric::Mse => mean_square() * unit * unit,
            Metric::Mae => {
                sums.iter().zip(sizes).map(|([_, absolute], size)| absolute / cells * size).sum()
            }
            Metric::R2 => {
                let explained = |([squared, _], spread): (&[f64; 2], &f64)| match *spread == 0.0 {
                    true => f64::from(*squared == 0.0),
                    false => 1.0 - squared / spread,
                };
                sums.iter().zip(spreads).map(explained).sum::<f64>() / sums.len() as f64
            }
            _ => mean_square().sqrt() * unit,
        }
    }

    /// The same targets, as if only `rows` of the rows had been tested.
    pub fn share(&self, rows: usize) -> Self {
        let spreads = self.spreads.iter().map(|spread| spread * rows as f64 / self.rows as f64);
        Self { rows, sizes: self.sizes.clone(), spreads: spreads.collect() }
    }
}
