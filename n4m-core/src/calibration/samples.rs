//! The caller's matrices, read where they lie.

use std::ops::Range;

use ndarray::{ArrayBase, ArrayView1, ArrayView2, Axis, Data, Ix1, Ix2};

use super::dense::{Ahead, LANES, RowsMut, in_whole_lines, vectorize};
use crate::Result;
use crate::error::{bail, ensure};

/// A borrowed matrix with one row for each sample, in either precision and any memory order.
///
/// It converts from a reference to any one- or two-dimensional ndarray of `f64` or `f32`.
///
/// ```
/// use n4m_core::calibration::Samples;
///
/// let by_channel = ndarray::Array2::<f32>::zeros((700, 50));
/// let by_sample = by_channel.t();
/// let samples = Samples::from(&by_sample);
/// assert_eq!((samples.rows(), samples.columns()), (50, 700));
/// ```
#[derive(Clone, Copy, Debug)]
pub enum Samples<'a> {
    /// Double precision.
    F64(ArrayView2<'a, f64>),
    /// Single precision, widened as it is read.
    F32(ArrayView2<'a, f32>),
}

macro_rules! either {
    ($samples:expr, $view:ident => $body:expr) => {
        match $samples {
            Samples::F64($view) => $body,
            Samples::F32($view) => $body,
        }
    };
}

pub(super) use either;

/// `f64` or `f32`.
#[doc(hidden)]
pub trait Float: Copy + Into<f64> + 'static {
    /// Wraps a view of this precision.
    fn samples(view: ArrayView2<'_, Self>) -> Samples<'_>;
}

impl Float for f64 {
    fn samples(view: ArrayView2<'_, Self>) -> Samples<'_> {
        Samples::F64(view)
    }
}

impl Float for f32 {
    fn samples(view: ArrayView2<'_, Self>) -> Samples<'_> {
        Samples::F32(view)
    }
}

impl<'a, S: Data<Elem: Float>> From<&'a ArrayBase<S, Ix2>> for Samples<'a> {
    fn from(matrix: &'a ArrayBase<S, Ix2>) -> Self {
        Float::samples(matrix.view())
    }
}

impl<'a, S: Data<Elem: Float>> From<&'a ArrayBase<S, Ix1>> for Samples<'a> {
    fn from(column: &'a ArrayBase<S, Ix1>) -> Self {
        Float::samples(column.view().insert_axis(Axis(1)))
    }
}

impl<'a> Samples<'a> {
    /// The number of samples.
    pub fn rows(&self) -> usize {
        either!(self, view => view.nrows())
    }

    /// The number of channels or targets.
    pub fn columns(&self) -> usize {
        either!(self, view => view.ncols())
    }

    /// The same matrix for a shorter borrow, which ndarray's views do not give by themselves.
    pub(super) fn reborrow<'b>(self) -> Samples<'b>
    where
        'a: 'b,
    {
        either!(self, view => Float::samples(view.reborrow()))
    }

    pub(super) fn slice_columns(&self, columns: Range<usize>) -> Samples<'_> {
        either!(self, view => Float::samples(view.slice_axis(Axis(1), columns.into())))
    }

    pub(super) fn has_contiguous_rows(&self) -> bool {
        either!(self, view => view.strides()[1] == 1)
    }

    pub(super) fn ahead<'r>(&self, rows: &'r [usize]) -> Ahead<'r> {
        let rows = if self.has_contiguous_rows() { rows } else { &[] };
        either!(self, view => Ahead::new(view.as_ptr(), view.strides()[0], view.ncols(), rows))
    }

    pub(super) fn cell(&self, row: usize, column: usize) -> f64 {
        match self {
            Self::F64(view) => view[[row, column]],
            Self::F32(view) => view[[row, column]].into(),
        }
    }

    pub(super) fn check_not_empty(&self, name: &str) -> Result<()> {
        let (rows, columns) = (self.rows(), self.columns());
        ensure!(
            rows > 0 && columns > 0,
            InvalidArgument,
            "{name} must not be empty, but its shape is {rows} x {columns}"
        );
        Ok(())
    }

    /// The largest absolute value in each column, or the error that names the first bad cell.
    pub(super) fn peaks(&self, name: &str) -> Result<Vec<f64>> {
        either!(self, view => peaks(view, name))
    }

    /// Writes `cell * unit - shift` for the given rows into consecutive rows of `out`.
    pub(super) fn read(&self, rows: &[usize], unit: &[f64], shift: &[f64], out: RowsMut) {
        match self.has_contiguous_rows() && self.columns() >= LANES {
            true => either!(self, view => read_by_row(view, rows, unit, shift, out)),
            false => either!(self, view => read_by_column(view, rows, unit, shift, out)),
        }
    }
}

/// A row of a view whose rows are contiguous.
#[inline(always)]
pub(super) fn row_of<'v, T>(view: &'v ArrayView2<T>, row: usize) -> &'v [T] {
    view.row(row).to_slice().unwrap_or_default()
}

fn peaks<T: Float>(view: &ArrayView2<T>, name: &str) -> Result<Vec<f64>> {
    // As bit patterns, infinities and NaN exceed every finite magnitude.
    let peaks = view.fold_axis(Axis(0), 0, |peak, &cell| cell.into().abs().to_bits().max(*peak));
    if peaks.iter().any(|&peak| peak >= f64::INFINITY.to_bits())
        && let Some(((row, column), &cell)) =
            view.indexed_iter().find(|(_, cell)| !(**cell).into().is_finite())
    {
        bail!(
            InvalidArgument,
            "{name} must be finite, but row {row}, column {column} holds {}",
            cell.into()
        );
    }
    Ok(peaks.iter().map(|&peak| f64::from_bits(peak)).collect())
}

fn read_by_row<T: Float>(
    view: &ArrayView2<T>,
    rows: &[usize],
    unit: &[f64],
    shift: &[f64],
    out: RowsMut,
) {
    vectorize!(for (&row, out) in rows.iter().zip(out.cells.chunks_mut(out.stride)) {
        let cells = row_of(view, row);
        for (((out, &cell), unit), shift) in out.iter_mut().zip(cells).zip(unit).zip(shift) {
            *out = cell.into() * unit - shift;
        }
    });
}

/// Takes a cache line's worth of columns at a time, so that both sides use their lines whole.
fn read_by_column<T: Float>(
    view: &ArrayView2<T>,
    rows: &[usize],
    unit: &[f64],
    shift: &[f64],
    mut out: RowsMut,
) {
    let whole = in_whole_lines(view.ncols());
    for first in (0..whole).step_by(LANES) {
        read_columns::<T, LANES>(view, first, rows, unit, shift, out.at(0, first));
    }
    for first in whole..view.ncols() {
        read_columns::<T, 1>(view, first, rows, unit, shift, out.at(0, first));
    }
}

fn read_columns<T: Float, const N: usize>(
    view: &ArrayView2<T>,
    first: usize,
    rows: &[usize],
    unit: &[f64],
    shift: &[f64],
    out: RowsMut,
) {
    let columns: [ArrayView1<T>; N] = std::array::from_fn(|j| view.column(first + j));
    let unit: [f64; N] = std::array::from_fn(|j| unit[first + j]);
    let shift: [f64; N] = std::array::from_fn(|j| shift[first + j]);
    for (place, &row) in rows.iter().enumerate() {
        let line: [f64; N] = std::array::from_fn(|j| columns[j][row].into() * unit[j] - shift[j]);
        out.cells[place * out.stride..][..N].copy_from_slice(&line);
    }
}
