//! Row-major storage whose rows are whole cache lines, so that no kernel has a ragged end.

use std::ops::Range;

use super::buffer::Buffer;
use super::{Ahead, add_products, dots, vector};

/// The numbers in one cache line, and in the widest vector register.
pub const LANES: usize = 8;

/// The width that holds `columns` numbers.
pub fn padded(columns: usize) -> usize {
    columns.next_multiple_of(LANES)
}

/// How many of `columns` numbers fill whole cache lines.
pub fn in_whole_lines(columns: usize) -> usize {
    columns / LANES * LANES
}

/// An aligned matrix that can grow by rows.
pub struct Matrix {
    buffer: Buffer,
    start: usize,
    count: usize,
    width: usize,
    stride: usize,
}

impl Matrix {
    pub fn zeros(count: usize, columns: usize) -> Self {
        let mut matrix = Self::unfilled(count, columns);
        matrix.view_mut().cells.fill(0.0);
        matrix
    }

    /// A matrix whose cells hold leftovers, for the caller to overwrite.
    pub fn unfilled(count: usize, columns: usize) -> Self {
        let width = padded(columns);
        // Rows a power of two apart would compete for the same cache sets.
        let stride = if width.is_multiple_of(8 * LANES) { width + LANES } else { width };
        let buffer = Buffer::take(count * stride + LANES);
        let start = buffer.as_ptr().addr().wrapping_neg() / size_of::<f64>() % LANES;
        Self { buffer, start, count, width, stride }
    }

    pub fn with_capacity(capacity: usize, columns: usize) -> Self {
        let mut matrix = Self::unfilled(capacity, columns);
        matrix.count = 0;
        matrix
    }

    pub fn len(&self) -> usize {
        self.count
    }

    pub fn width(&self) -> usize {
        self.width
    }

    /// Appends a row, padding it with zeros.
    pub fn push(&mut self, row: &[f64]) {
        if self.start + (self.count + 1) * self.stride > self.buffer.len() {
            *self = self.copy_with_capacity(2 * self.count + 1);
        }
        self.count += 1;
        let (cells, padding) = self.row_mut(self.count - 1).split_at_mut(row.len());
        cells.copy_from_slice(row);
        padding.fill(0.0);
    }

    pub fn truncate(&mut self, count: usize) {
        self.count = self.count.min(count);
    }

    #[inline]
    pub fn row(&self, index: usize) -> &[f64] {
        self.view().row(index)
    }

    #[inline]
    pub fn row_mut(&mut self, index: usize) -> &mut [f64] {
        &mut self.buffer[self.start + index * self.stride..][..self.width]
    }

    pub fn iter(&self) -> impl Iterator<Item = &[f64]> {
        self.view().iter()
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut [f64]> {
        let (width, stride) = (self.width, self.stride);
        self.view_mut().cells.chunks_mut(stride).map(move |row| &mut row[..width])
    }

    #[inline]
    pub fn view(&self) -> Rows<'_> {
        let cells = &self.buffer[self.start..][..self.count * self.stride];
        Rows { cells, count: self.count, width: self.width, stride: self.stride }
    }

    #[inline]
    pub fn view_mut(&mut self) -> RowsMut<'_> {
        let cells = &mut self.buffer[self.start..][..self.count * self.stride];
        RowsMut { cells, stride: self.stride }
    }

    pub fn ahead<'a>(&self, rows: &'a [usize]) -> Ahead<'a> {
        Ahead::new(self.view().cells.as_ptr(), self.stride as isize, self.width, rows)
    }

    /// Adds another matrix, row by row.
    pub fn add(&mut self, other: Rows) {
        self.iter_mut().zip(other.iter()).for_each(|(sum, row)| vector::add_scaled(sum, 1.0, row));
    }

    /// Subtracts the outer product of `column` and `row`.
    pub fn subtract_outer(&mut self, column: &[f64], row: &[f64]) {
        self.iter_mut().zip(column).for_each(|(own, c)| vector::add_scaled(own, -c, row));
    }

    /// The dot product of each row with `vector`.
    pub fn times(&self, vector: &[f64]) -> Vec<f64> {
        let mut products = vec![0.0; self.count];
        dots(self.view(), Rows::one(vector), RowsMut { cells: &mut products, stride: 1 });
        products
    }

    /// The sum of the rows, each times its weight.
    pub fn combination(&self, weights: &[f64]) -> Vec<f64> {
        let mut sum = vec![0.0; self.width];
        self.add_combination(weights, &mut sum);
        sum
    }

    fn add_combination(&self, weights: &[f64], sum: &mut [f64]) {
        let sum = RowsMut { cells: sum, stride: self.width };
        add_products(Rows::column(&weights[..self.count]), self.view(), sum);
    }

    /// Subtracts from `vector` each row times the dot product of `vector` with its row in `duals`.
    pub fn project_out(&self, duals: &Self, vector: &mut [f64]) {
        let mut weights = duals.times(vector);
        weights.iter_mut().for_each(|weight| *weight = -*weight);
        self.add_combination(&weights, vector);
    }

    /// Makes `vector` a unit vector orthogonal to the rows, which are orthonormal, and returns the
    /// length that was left of it.
    pub fn orthonormalize(&self, vector: &mut [f64]) -> f64 {
        let before = vector::dot(vector, vector);
        self.project_out(self, vector);
        // After cancellation the remainder is not yet orthogonal; twice is enough (Kahan).
        if vector::dot(vector, vector) < 0.25 * before {
            self.project_out(self, vector);
        }
        vector::normalize(vector)
    }

    /// Subtracts from a row each earlier one, times that one's cell in column `index`. Columns well
    /// before that are left alone.
    pub fn eliminate(&mut self, index: usize) {
        let (width, stride, first) = (self.width, self.stride, in_whole_lines(index));
        let (earlier, own) = self.view_mut().cells.split_at_mut(index * stride);
        let weights: Vec<f64> = earlier.chunks(stride).map(|row| -row[index]).collect();
        let earlier = Rows { cells: earlier, count: index, width, stride };
        let own = RowsMut { cells: &mut own[first..], stride };
        add_products(Rows::column(&weights), earlier.columns(first..width), own);
    }

    fn copy_with_capacity(&self, capacity: usize) -> Self {
        let mut copy = Self::with_capacity(capacity, self.width);
        self.iter().for_each(|row| copy.push(row));
        copy
    }
}

impl Clone for Matrix {
    fn clone(&self) -> Self {
        self.copy_with_capacity(self.count)
    }
}

impl Drop for Matrix {
    fn drop(&mut self) {
        self.buffer.give_back();
    }
}

/// A borrowed block of a matrix.
#[derive(Clone, Copy)]
pub struct Rows<'a> {
    pub(super) cells: &'a [f64],
    pub(super) count: usize,
    pub(super) width: usize,
    pub(super) stride: usize,
}

impl<'a> Rows<'a> {
    pub fn one(row: &'a [f64]) -> Self {
        Self { cells: row, count: 1, width: row.len(), stride: row.len() }
    }

    fn column(cells: &'a [f64]) -> Self {
        Self { cells, count: cells.len(), width: 1, stride: 1 }
    }

    pub fn len(self) -> usize {
        self.count
    }

    #[inline]
    pub fn row(self, index: usize) -> &'a [f64] {
        &self.cells[index * self.stride..][..self.width]
    }

    pub fn iter(self) -> impl Iterator<Item = &'a [f64]> {
        (0..self.count).map(move |index| self.row(index))
    }

    #[inline]
    pub fn rows(self, range: Range<usize>) -> Self {
        Self { cells: &self.cells[range.start * self.stride..], count: range.len(), ..self }
    }

    #[inline]
    pub fn columns(self, range: Range<usize>) -> Self {
        Self { cells: &self.cells[range.start..], width: range.len(), ..self }
    }
}

/// Where a kernel writes; its inputs give the shape.
pub struct RowsMut<'a> {
    pub cells: &'a mut [f64],
    pub stride: usize,
}

impl<'a> RowsMut<'a> {
    /// The block whose first cell is the given one.
    #[inline]
    pub fn at(&mut self, row: usize, column: usize) -> RowsMut<'_> {
        RowsMut { cells: &mut self.cells[row * self.stride + column..], stride: self.stride }
    }

    /// Blocks of `count` rows.
    pub fn chunks(self, count: usize) -> impl Iterator<Item = RowsMut<'a>> {
        let stride = self.stride;
        self.cells.chunks_mut(count * stride).map(move |cells| RowsMut { cells, stride })
    }
}
