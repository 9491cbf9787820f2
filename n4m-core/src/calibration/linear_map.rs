//! Applying a fitted model to new rows.

use ndarray::{Array1, Array2};

use super::control::Watch;
use super::dense::{Matrix, RowsMut, dots_fetching, vector};
use super::memory::ensure_room;
use super::workers::{Workers, slab_count};
use super::{Control, Samples};
use crate::Result;
use crate::error::{bail, ensure};

/// The map `x ↦ (x - centre) · matrix + offset`, which predicts targets or gives scores.
///
/// Centring first keeps the digits that a single intercept would lose on data with a large mean.
///
/// ```
/// use n4m_core::calibration::{Control, LinearMap};
/// use ndarray::array;
///
/// let map = LinearMap { centre: array![10.0], matrix: array![[2.0]], offset: array![1.0] };
/// assert_eq!(map.apply(&array![[11.0]], Control::default())?, array![[3.0]]);
/// assert_eq!(map.intercept(), array![-19.0]);
/// # Ok::<(), n4m_core::Error>(())
/// ```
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
        let numbers = (x.rows() as f64 + inputs as f64) * (outputs + 1) as f64;
        ensure_room(numbers, format_args!("the results for the {} rows of {name}", x.rows()))?;
        let mut columns = Matrix::with_capacity(outputs, inputs);
        self.matrix.columns().into_iter().for_each(|column| columns.push(&column.to_vec()));
        let (unit, centre, offset) =
            (vec![1.0; inputs], self.centre.to_vec(), self.offset.to_vec());

        let rows: Vec<usize> = (0..x.rows()).collect();
        let slab = rows.len().div_ceil(slab_count(rows.len(), 32)).max(1);
        // Short strips stay in the first cache, but column-major data needs long runs.
        let strip = slab.min(if x.has_contiguous_rows() {
            (4096 / inputs).clamp(8, 64) / 4 * 4
        } else {
            64
        });
        let mut mapped = Array2::zeros((rows.len(), outputs));
        let slabs = rows
            .chunks(slab)
            .zip(mapped.as_slice_mut().unwrap_or_default().chunks_mut(slab * outputs));
        let flops = rows.len() as f64 * inputs as f64 * (16 + 2 * outputs) as f64;
        let are_finite = workers.map(flops, slabs, |(rows, mapped), workers| {
            let mut tile = Matrix::zeros(strip, inputs);
            let mut is_finite = true;
            for (index, cells) in mapped.chunks_mut(strip * outputs).enumerate() {
                workers.check()?;
                let (rows, later) = rows[index * strip..].split_at(cells.len() / outputs);
                x.read(rows, &unit, &centre, tile.view_mut());
                cells.chunks_mut(outputs).for_each(|row| row.copy_from_slice(&offset));
                let (tile, mut ahead) =
                    (tile.view().rows(0..rows.len()), x.ahead(&later[..later.len().min(strip)]));
                dots_fetching(tile, columns.view(), RowsMut { cells, stride: outputs }, &mut ahead);
                is_finite &= vector::peak(cells).is_finite();
            }
            Ok(is_finite)
        })?;
        // A bad cell always shows in its row's results, so clean data is read only once.
        if are_finite.contains(&false) {
            x.peaks(name)?;
            bail!(NumericalFailure, "the model's results for {name} overflow");
        }
        Ok(mapped)
    }
}
