//! Applying a fitted model to new rows.

use ndarray::{Array1, Array2};

use super::control::Watch;
use super::dense::{Matrix, RowsMut, dots};
use super::workers::{Workers, slab_count};
use super::{Control, Samples};
use crate::Result;
use crate::error::{bail, ensure};

/// The map `x ↦ (x - centre) · matrix + offset`, which predicts targets or gives scores.
///
/// Centring first keeps the digits that a single intercept would lose on data with a large mean.
#[derive(Clone, Debug, PartialEq)]
pub struct LinearMap {
    /// One number for each input column.
    pub centre: Array1<f64>,
    /// A row for each input column, and a column for each output.
    pub matrix: Array2<f64>,
    /// One number for each output.
    pub offset: Array1<f64>,
}

impl LinearMap {
    /// Maps each row of `x`.
    pub fn apply<'a>(&self, x: impl Into<Samples<'a>>, control: Control) -> Result<Array2<f64>> {
        self.apply_with(x.into(), "X", Workers::new(&Watch::new(control, 1.0)))
    }

    /// The output for an input of zeros.
    pub fn intercept(&self) -> Array1<f64> {
        &self.offset - &self.centre.dot(&self.matrix)
    }

    pub(super) fn apply_with(
        &self,
        x: Samples,
        name: &str,
        workers: Workers,
    ) -> Result<Array2<f64>> {
        let (inputs, outputs) = self.matrix.dim();
        let ends = (self.centre.len(), self.offset.len());
        ensure!(
            ends == (inputs, outputs) && inputs * outputs > 0,
            ShapeMismatch,
            "a {inputs} x {outputs} matrix does not fit a centre and an offset of lengths {ends:?}"
        );
        ensure!(
            x.columns() == inputs,
            ShapeMismatch,
            "{name} has {} columns, but the model was fitted on {inputs}",
            x.columns()
        );
        let mut columns = Matrix::with_capacity(outputs, inputs);
        self.matrix.columns().into_iter().for_each(|column| columns.push(&column.to_vec()));
        let (unit, centre) = (vec![1.0; inputs], self.centre.to_vec());

        let rows: Vec<usize> = (0..x.rows()).collect();
        let slab = rows.len().div_ceil(slab_count(rows.len(), 32)).max(1);
        // Short strips stay in the first cache, but column-major data needs long runs.
        let strip = slab.min(if x.has_contiguous_rows() { 8 } else { 64 });
        let mut mapped = vec![0.0; rows.len() * outputs];
        let flops = rows.len() as f64 * inputs as f64 * (16 + 2 * outputs) as f64;
        workers.map(
            flops,
            rows.chunks(slab).zip(mapped.chunks_mut(slab * outputs)),
            |(rows, mapped), workers| {
                let mut tile = Matrix::zeros(strip, inputs);
                for (rows, cells) in rows.chunks(strip).zip(mapped.chunks_mut(strip * outputs)) {
                    workers.check()?;
                    x.read(rows, &unit, &centre, tile.view_mut());
                    dots(
                        tile.view().rows(0..rows.len()),
                        columns.view(),
                        RowsMut { cells, stride: outputs },
                    );
                }
                Ok(())
            },
        )?;
        // A bad cell always shows in its row's results, so clean data is read only once.
        if !mapped.iter().all(|value| value.is_finite()) {
            x.peaks(name)?;
            bail!(NumericalFailure, "the model's results for {name} overflow");
        }
        Ok(Array2::from_shape_fn((rows.len(), outputs), |(row, output)| {
            mapped[row * outputs + output] + self.offset[output]
        }))
    }
}
