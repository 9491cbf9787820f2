//! The data as the engine sees it: the columns `[X | 1 | Y]`, each shifted by a robust centre.
//!
//! No fold is ever centred or scaled. The column of ones lets a vector carry a fold's means, and
//! the shift keeps those means small, so that subtracting them late loses no digits.

use std::ops::Range;

use crate::Result;
use crate::calibration::Samples;
use crate::calibration::dense::{Ahead, Matrix, Rows, RowsMut, padded, vectorize};
use crate::calibration::memory::ensure_room;
use crate::calibration::samples::{Float, either, row_of};
use crate::calibration::workers::{Workers, slab_count};
use crate::error::ensure;

/// The rows that are read at a time, where nothing else decides.
pub const TILE: usize = 64;

pub struct Table<'a> {
    pub x: Samples<'a>,
    y: Samples<'a>,
    /// A cell is `value * unit - shift`. Units are powers of two, which round nothing.
    pub unit: Vec<f64>,
    pub shift: Vec<f64>,
    /// Every row, from the column `copied_from` on. Earlier columns are read where they lie.
    pub copy: Option<Matrix>,
    pub copied_from: usize,
}

impl<'a> Table<'a> {
    /// Checks all but the cells of X, which the first pass over them will see anyway.
    pub fn new(x: Samples<'a>, y: Samples<'a>) -> Result<Self> {
        x.check_not_empty("X")?;
        y.check_not_empty("Y")?;
        ensure!(
            x.rows() == y.rows(),
            ShapeMismatch,
            "X has {} rows, but Y has {}",
            x.rows(),
            y.rows()
        );
        let (rows, channels, targets) = (x.rows(), x.columns(), y.columns());
        let numbers = 6.0 * rows as f64 + 32.0 * (channels as f64 + targets as f64);
        ensure_room(
            numbers,
            format_args!("reading {rows} rows of {channels} + {targets} columns"),
        )?;
        let width = padded(channels + 1 + targets);
        let mut table = Self {
            x,
            y,
            unit: vec![1.0; width],
            shift: vec![0.0; width],
            copy: None,
            copied_from: 0,
        };
        table.set_units(table.target_columns().start, &y.peaks("Y")?, 0);
        Ok(table)
    }

    pub fn rows(&self) -> usize {
        self.x.rows()
    }

    /// The number of columns of X, and so the index of the column of ones.
    pub fn channels(&self) -> usize {
        self.x.columns()
    }

    pub fn targets(&self) -> usize {
        self.y.columns()
    }

    pub fn target_columns(&self) -> Range<usize> {
        self.channels() + 1..self.columns()
    }

    pub fn columns(&self) -> usize {
        self.channels() + 1 + self.targets()
    }

    /// The width of a vector over the channels and the column of ones.
    pub fn x_width(&self) -> usize {
        padded(self.channels() + 1)
    }

    /// Whether the kernels can read X where it lies.
    pub fn is_readable_in_place(&self) -> bool {
        self.x.has_contiguous_rows() && self.unit[..self.channels()].iter().all(|&unit| unit == 1.0)
    }

    fn whole_copy(&self) -> Option<&Matrix> {
        self.copy.as_ref().filter(|_| self.copied_from == 0)
    }

    pub fn cell(&self, row: usize, column: usize) -> f64 {
        let value = match column.checked_sub(self.channels() + 1) {
            Some(target) => self.y.cell(row, target),
            None => self.x.cell(row, column),
        };
        value * self.unit[column] - self.shift[column]
    }

    /// The value, in the caller's units, of a cell of `column`.
    pub fn value(&self, cell: f64, column: usize) -> f64 {
        (cell + self.shift[column]) / self.unit[column]
    }

    /// Gathers `rows` at the top of `tile`, and returns them.
    pub fn gather<'t>(&self, rows: &[usize], tile: &'t mut Matrix) -> Rows<'t> {
        match self.whole_copy() {
            Some(copy) => {
                tile.iter_mut().zip(rows).for_each(|(out, &row)| out.copy_from_slice(copy.row(row)))
            }
            None => self.read(rows, 0, tile.view_mut()),
        }
        tile.view().rows(0..rows.len())
    }

    /// Gathers some columns of X. Those past its last are zero.
    pub fn gather_channels(&self, rows: &[usize], columns: Range<usize>, tile: &mut Matrix) {
        let channels = columns.start..columns.end.min(self.channels());
        match self.whole_copy() {
            Some(copy) => tile.iter_mut().zip(rows).for_each(|(out, &row)| {
                out[..channels.len()].copy_from_slice(&copy.row(row)[channels.clone()])
            }),
            None => {
                let (unit, shift) = (&self.unit[channels.clone()], &self.shift[channels.clone()]);
                self.x.slice_columns(channels.clone()).read(rows, unit, shift, tile.view_mut());
            }
        }
        tile.iter_mut().for_each(|row| row[channels.len()..columns.len()].fill(0.0));
    }

    /// Where `gather` will find `rows`.
    pub fn ahead<'r>(&self, rows: &'r [usize]) -> Ahead<'r> {
        self.whole_copy().map_or_else(|| self.x.ahead(rows), |copy| copy.ahead(rows))
    }

    /// Visits each list of rows in tiles of `height`, as `(list, tile, next tile)`.
    pub fn in_turn(
        &self,
        lists: &[&[usize]],
        height: usize,
        workers: Workers,
        mut visit: impl FnMut(usize, Rows, &mut Ahead),
    ) -> Result<()> {
        let longest = lists.iter().map(|rows| rows.len()).max().unwrap_or(0);
        let mut tile = Matrix::unfilled(longest.min(height), self.columns());
        let mut tiles = Vec::new();
        for (list, rows) in lists.iter().enumerate() {
            tiles.extend(rows.chunks(height).enumerate().map(|(turn, rows)| (turn, list, rows)));
        }
        // One list at a time keeps its sums in cache, but in column-major data interleaved folds
        // share cache lines.
        if !self.x.has_contiguous_rows() && self.whole_copy().is_none() {
            tiles.sort_by_key(|(turn, ..)| *turn);
        }
        let mut tiles = tiles.into_iter().map(|(_, list, rows)| (list, rows)).peekable();
        while let Some((list, rows)) = tiles.next() {
            workers.check()?;
            let mut ahead = self.ahead(tiles.peek().map_or(&[], |(_, rows)| rows));
            visit(list, self.gather(rows, &mut tile), &mut ahead);
        }
        Ok(())
    }

    /// The height of a tile that stays in the cache of its core.
    pub fn tile_height(&self) -> usize {
        (TILE * 512 / self.columns()).clamp(6, TILE)
    }

    /// Writes the columns from `first` on, which is at most the column of ones.
    fn read(&self, rows: &[usize], first: usize, mut out: RowsMut) {
        let (ones, targets) = (self.channels(), self.target_columns());
        let (unit, shift) = (&self.unit, &self.shift);
        self.x.slice_columns(first..ones).read(rows, &unit[first..], &shift[first..], out.at(0, 0));
        for row in out.cells.chunks_mut(out.stride).take(rows.len()) {
            row[ones - first] = 1.0;
            row[targets.end - first..unit.len() - first].fill(0.0);
        }
        let (unit, shift) = (&unit[targets.clone()], &shift[targets.clone()]);
        self.y.read(rows, unit, shift, out.at(0, targets.start - first));
    }

    /// Reads every row, and keeps a copy of the columns from `first` on.
    pub fn scan(&mut self, first: usize, workers: Workers) -> Result<Magnitudes> {
        let cells = self.rows() as f64 * padded(self.columns() - first) as f64;
        ensure_room(cells, format_args!("a copy of X and Y"))?;
        let rows: Vec<usize> = (0..self.rows()).collect();
        let slab = rows.len().div_ceil(slab_count(rows.len(), TILE / 2));
        let mut copy = Matrix::unfilled(rows.len(), self.columns() - first);
        let flops = 16.0 * rows.len() as f64 * self.columns() as f64;
        // Column-major data needs long runs.
        let height = if self.x.has_contiguous_rows() { self.tile_height() } else { TILE };
        let slabs = rows.chunks(slab).zip(copy.view_mut().chunks(slab));
        let sums = workers.map(flops, slabs, |(rows, out), workers| {
            let mut magnitudes = Magnitudes::new(self);
            for (rows, mut out) in rows.chunks(height).zip(out.chunks(height)) {
                workers.check()?;
                self.read(rows, first, out.at(0, 0));
                for (&row, copied) in rows.iter().zip(out.cells.chunks(out.stride)) {
                    if first > 0 {
                        either!(&self.x, view => magnitudes.add(0, &row_of(view, row)[..first]));
                    }
                    magnitudes.add(first, copied);
                }
            }
            Ok(magnitudes)
        })?;
        (self.copy, self.copied_from) = (Some(copy), first);
        Ok(Magnitudes::total(self, sums))
    }

    /// Finds a cell that is not finite, or else gives X units in which its squares fit.
    pub fn mend_units(&mut self) -> Result<()> {
        self.copy = None;
        // As high as is safe, to leave room below for a column's other cells if one is wild.
        self.set_units(0, &self.x.peaks("X")?, 400);
        Ok(())
    }

    /// Brings the peak of each column from `first` on near `2^exponent`, and centres all anew.
    fn set_units(&mut self, first: usize, peaks: &[f64], exponent: i32) {
        for (unit, &peak) in self.unit[first..].iter_mut().zip(peaks) {
            *unit = libm::scalbn(1.0, (exponent - libm::frexp(peak).1).clamp(-1022, 1023));
        }
        // Tukey's ninther: the median of three medians, of nine rows spread over the data.
        self.shift.fill(0.0);
        let sample: [usize; 9] =
            std::array::from_fn(|i| ((2 * i + 1) as f64 / 18.0 * self.rows() as f64) as usize);
        let mut tile = Matrix::unfilled(sample.len(), self.columns());
        let sample = self.gather(&sample, &mut tile);
        let [a, b, c] =
            [0, 1, 2].map(|i| medians(sample.row(i), sample.row(i + 3), sample.row(i + 6)));
        self.shift = medians(&a, &b, &c);
    }
}

fn medians(a: &[f64], b: &[f64], c: &[f64]) -> Vec<f64> {
    a.iter().zip(b).zip(c).map(|((a, &b), &c)| a.min(b).max(a.max(b).min(c))).collect()
}

/// The sum of the absolute values in each column of X.
pub struct Magnitudes(Vec<f64>);

impl Magnitudes {
    pub fn new(table: &Table) -> Self {
        Self(vec![0.0; table.channels()])
    }

    pub fn total(table: &Table, parts: impl IntoIterator<Item = Self>) -> Self {
        let mut total = Self::new(table);
        parts.into_iter().for_each(|part| total.add(0, &part.0));
        total
    }

    /// Adds the cells of a row from column `first` on.
    pub fn add<T: Float>(&mut self, first: usize, cells: &[T]) {
        vectorize!(for (sum, &cell) in self.0[first..].iter_mut().zip(cells) {
            *sum += cell.into().abs();
        });
    }

    /// Whether every cell is finite, and of a size whose square neither overflows nor vanishes.
    pub fn are_ordinary(&self) -> bool {
        self.0.iter().all(|sum| *sum == 0.0 || (1e-100..1e100).contains(sum))
    }
}
