//! Applying a fitted model to new rows.

use ndarray::{Array1, Array2};

use super::control::Watch;
use super::dense::{Matrix, RowsMut, Shifted, dots, dots_fetching, in_whole_lines, sweeps, vector};
use super::engine::SHARED_CACHE;
use super::memory::ensure_room;
use super::samples::{either, row_of};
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
        let body = in_whole_lines(inputs);
        // Whole cache lines of contiguous rows are read in place; the rest goes through a tile.
        let in_place = if x.has_contiguous_rows() { body } else { 0 };
        let strip =
            slab.min(if in_place > 0 { (32_768 / inputs).clamp(8, 64) / 4 * 4 } else { 64 });
        let is_beyond_cache = x.rows() * inputs > SHARED_CACHE;
        let mut mapped = Array2::zeros((rows.len(), outputs));
        let slabs = rows
            .chunks(slab)
            .zip(mapped.as_slice_mut().unwrap_or_default().chunks_mut(slab * outputs));
        let flops = rows.len() as f64 * inputs as f64 * (16 + 2 * outputs) as f64;
        let are_finite = workers.map(flops, slabs, |(rows, mapped), workers| {
            let mut tile = Matrix::zeros(strip, (inputs - in_place).max(1));
            let mut is_finite = true;
            for (index, cells) in mapped.chunks_mut(strip * outputs).enumerate() {
                workers.check()?;
                let (rows, later) = rows[index * strip..].split_at(cells.len() / outputs);
                let later = if is_beyond_cache { &later[..later.len().min(strip)] } else { &[] };
                let (unit, shift) = (&unit[in_place..], &centre[in_place..]);
                x.slice_columns(in_place..inputs).read(rows, unit, shift, tile.view_mut());
                cells.chunks_mut(outputs).for_each(|row| row.copy_from_slice(&offset));
                let (tile, mut out) = (tile.view().rows(0..rows.len()), RowsMut { cells, stride: outputs });
                let [leading, rest] = [0..body, body..columns.width()].map(|part| columns.view().columns(part));
                match in_place {
                    0 => dots(tile, leading, out.at(0, 0)),
                    _ => either!(&x, view => {
                        let rows: Vec<_> = rows.iter().map(|&row| row_of(view, row)).collect();
                        let ahead = &mut x.ahead(later).spread_over(sweeps(outputs));
                        dots_fetching(Shifted { rows: &rows, shift: &centre }, leading, out.at(0, 0), ahead);
                    }),
                }
                dots(tile.columns(body - in_place..columns.width() - in_place), rest, out);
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
