//! The two matrix products in which nearly all the time is spent.
//!
//! Both work on operands where they lie. A general library would first repack them, which costs
//! as much as the product itself when one side has only a few rows. Every output has its own
//! accumulator, so its bits do not depend on which other rows share the call.

// Indexed loops over constant bounds are what unrolls into registers.
#![allow(clippy::needless_range_loop)]

use std::ops::Range;

use fearless_simd::{dispatch, prelude::*};

use super::{Ahead, LANES, Rows, RowsMut, padded};
use crate::math::simd::level;

/// The most rows of the thin side in one block of accumulators.
const THIN: usize = 6;
/// The most columns in one sweep of `dots`, so that the thin side stays in the first cache.
const SWEEP: usize = 640;

/// Calls `kernel::<S, BROAD, count>`. With 32 registers a block is four broad, else two.
macro_rules! with_block {
    ($kernel:ident, $count:expr, $($argument:expr),+) => {
        dispatch!(level(), simd => match (has_32_registers(simd), $count) {
            (true, 1) => $kernel::<_, 4, 1>(simd, $($argument),+),
            (true, 2) => $kernel::<_, 4, 2>(simd, $($argument),+),
            (true, 3) => $kernel::<_, 4, 3>(simd, $($argument),+),
            (true, 4) => $kernel::<_, 4, 4>(simd, $($argument),+),
            (true, 5) => $kernel::<_, 4, 5>(simd, $($argument),+),
            (true, _) => $kernel::<_, 4, 6>(simd, $($argument),+),
            (false, 1) => $kernel::<_, 4, 1>(simd, $($argument),+),
            (false, 2) => $kernel::<_, 4, 2>(simd, $($argument),+),
            (false, 3) => $kernel::<_, 3, 3>(simd, $($argument),+),
            (false, 4) => $kernel::<_, 2, 4>(simd, $($argument),+),
            (false, 5) => $kernel::<_, 2, 5>(simd, $($argument),+),
            (false, _) => $kernel::<_, 2, 6>(simd, $($argument),+),
        })
    };
}

#[inline(always)]
fn has_32_registers<S: Simd>(_: S) -> bool {
    S::f64s::LEN == LANES || cfg!(target_arch = "aarch64")
}

/// How often a kernel passes over its broad side, if the thin side has `count` rows.
pub fn sweeps(count: usize) -> usize {
    count.div_ceil(THIN)
}

/// `0..len` in the fewest even pieces of at most `most`.
fn pieces(len: usize, most: usize) -> impl Iterator<Item = Range<usize>> {
    let count = len.div_ceil(most);
    (0..count).map(move |piece| piece * len / count..(piece + 1) * len / count)
}

/// The large side of a product.
pub trait Broad<'a>: Copy {
    type Cell: Copy + Into<f64> + 'a;

    fn count(self) -> usize;

    fn cells(self, row: usize) -> &'a [Self::Cell];

    /// Each row's cells in `columns`.
    fn panel(self, columns: Range<usize>) -> impl Iterator<Item = &'a [Self::Cell]>;

    /// What is subtracted from each column as it is loaded.
    fn shift(self) -> Option<&'a [f64]>;
}

impl<'a> Broad<'a> for Rows<'a> {
    type Cell = f64;

    #[inline(always)]
    fn count(self) -> usize {
        self.count
    }

    #[inline(always)]
    fn cells(self, row: usize) -> &'a [f64] {
        &self.cells[row * self.stride..]
    }

    #[inline(always)]
    fn panel(self, columns: Range<usize>) -> impl Iterator<Item = &'a [f64]> {
        let (last, width) = ((self.count - 1) * self.stride, columns.len());
        let mut rest = &self.cells[columns.start..last + columns.end];
        std::iter::from_fn(move || {
            let row = rest.get(..width)?;
            rest = &rest[self.stride.min(rest.len())..];
            Some(row)
        })
    }

    #[inline(always)]
    fn shift(self) -> Option<&'a [f64]> {
        None
    }
}

/// Rows of the caller's data, which are widened and shifted on their way into the registers.
#[derive(Clone, Copy)]
pub struct Shifted<'a, T> {
    pub rows: &'a [&'a [T]],
    pub shift: &'a [f64],
}

impl<'a, T: Copy + Into<f64>> Broad<'a> for Shifted<'a, T> {
    type Cell = T;

    #[inline(always)]
    fn count(self) -> usize {
        self.rows.len()
    }

    #[inline(always)]
    fn cells(self, row: usize) -> &'a [T] {
        self.rows[row]
    }

    #[inline(always)]
    fn panel(self, columns: Range<usize>) -> impl Iterator<Item = &'a [T]> {
        self.rows.iter().map(move |row| &row[columns.clone()])
    }

    #[inline(always)]
    fn shift(self) -> Option<&'a [f64]> {
        Some(self.shift)
    }
}

/// Register number `index` of `cells`, less that of `shift`.
#[inline(always)]
fn load<S: Simd, C: Copy + Into<f64>>(
    simd: S,
    cells: &[C],
    shift: Option<&[f64]>,
    index: usize,
) -> S::f64s {
    let (lanes, mut wide) = (S::f64s::LEN, [0.0; LANES]);
    for lane in 0..lanes {
        wide[lane] = cells[index * lanes + lane].into();
    }
    let loaded = S::f64s::from_slice(simd, &wide[..lanes]);
    match shift {
        Some(shift) => loaded - S::f64s::from_slice(simd, &shift[index * lanes..][..lanes]),
        None => loaded,
    }
}

/// Adds `broad · thinᵀ` to `out`, over the width of `thin`.
pub fn dots(broad: Rows, thin: Rows, out: RowsMut) {
    dots_fetching(broad, thin, out, &mut Ahead::nothing());
}

pub fn dots_fetching<'a>(broad: impl Broad<'a>, thin: Rows, mut out: RowsMut, ahead: &mut Ahead) {
    if broad.count() == 0 {
        return;
    }
    for lines in pieces(thin.width / LANES, SWEEP / LANES) {
        let columns = lines.start * LANES..lines.end * LANES;
        for group in pieces(thin.count, THIN) {
            let out = out.at(0, group.start);
            let thin = thin.rows(group).columns(columns.clone());
            with_block!(dot_strip, thin.count, broad, columns.start, thin, out, ahead);
        }
    }
}

/// Adds the first `count` rows of the upper triangle of `rows · rowsᵀ` to `out`, and a ragged margin
/// below it.
pub fn add_upper_dots(rows: Rows, count: usize, mut out: RowsMut) {
    for group in pieces(rows.count, THIN) {
        dots(rows.rows(0..count.min(group.end)), rows.rows(group.clone()), out.at(0, group.start));
    }
}

#[inline(always)]
fn dot_strip<'a, S: Simd, const B: usize, const T: usize>(
    simd: S,
    broad: impl Broad<'a>,
    column: usize,
    thin: Rows,
    out: RowsMut,
    ahead: &mut Ahead,
) {
    let (lines, mut fetching) = (thin.width / LANES, *ahead);
    let shift = broad.shift().map(|shift| &shift[column..].as_chunks::<LANES>().0[..lines]);
    let mut right: [&[[f64; LANES]]; T] = [&[]; T];
    for t in 0..T {
        right[t] = &thin.row(t).as_chunks().0[..lines];
    }
    for first in (0..broad.count()).step_by(B) {
        let mut left: [&[[_; LANES]]; B] = [&[]; B];
        for b in 0..B {
            // A short last block repeats a row, and drops those results.
            left[b] =
                &broad.cells((first + b).min(broad.count() - 1))[column..].as_chunks().0[..lines];
        }
        let zero = S::f64s::splat(simd, 0.0);
        let mut sums = [[zero; T]; B];
        for line in 0..lines {
            fetching.step(simd.level());
            for part in 0..LANES / S::f64s::LEN {
                let mut loaded = [zero; B];
                for b in 0..B {
                    loaded[b] =
                        load(simd, &left[b][line], shift.map(|shift| &shift[line][..]), part);
                }
                for t in 0..T {
                    let other = load(simd, &right[t][line], None, part);
                    for b in 0..B {
                        sums[b][t] = loaded[b].mul_add(other, sums[b][t]);
                    }
                }
            }
        }
        for b in 0..B {
            if first + b < broad.count() {
                let row = &mut out.cells[(first + b) * out.stride..][..T];
                for t in 0..T {
                    row[t] += sums[b][t].reduce_sum();
                }
            }
        }
    }
    *ahead = fetching;
}

/// Adds `weightsᵀ · terms` to `out`.
pub fn add_products(weights: Rows, terms: Rows, out: RowsMut) {
    add_products_fetching(weights, terms, terms.width, out, &mut Ahead::nothing());
}

/// Takes the first `width` columns of `terms`.
pub fn add_products_fetching<'a>(
    weights: Rows,
    terms: impl Broad<'a>,
    width: usize,
    mut out: RowsMut,
    ahead: &mut Ahead,
) {
    if terms.count() == 0 {
        return;
    }
    for group in pieces(weights.width, THIN) {
        let out = out.at(group.start, 0);
        let weights = weights.columns(group);
        with_block!(product_strip, weights.width, weights, terms, width, out, ahead);
    }
}

/// Adds the lower triangle of `rowsᵀ · rows` to `out`, and a ragged margin above it.
pub fn add_lower_gram(rows: Rows, columns: usize, mut out: RowsMut, ahead: &mut Ahead) {
    let ahead = &mut ahead.spread_over(sweeps(columns / 2));
    for group in pieces(columns, THIN) {
        let (out, width) = (out.at(group.start, 0), padded(group.end));
        add_products_fetching(rows.columns(group), rows, width, out, ahead);
    }
}

#[inline(always)]
fn product_strip<'a, S: Simd, const B: usize, const T: usize>(
    simd: S,
    weights: Rows,
    terms: impl Broad<'a>,
    width: usize,
    mut out: RowsMut,
    ahead: &mut Ahead,
) {
    let lanes = S::f64s::LEN;
    let (mut column, mut fetching) = (0, *ahead);
    while column + B * lanes <= width {
        product_block::<S, B, T>(simd, weights, terms, column, &mut out, &mut fetching);
        column += B * lanes;
    }
    if column + 2 * lanes <= width {
        product_block::<S, 2, T>(simd, weights, terms, column, &mut out, &mut fetching);
        column += 2 * lanes;
    }
    if column < width {
        product_block::<S, 1, T>(simd, weights, terms, column, &mut out, &mut fetching);
    }
    *ahead = fetching;
}

#[inline(always)]
fn product_block<'a, S: Simd, const B: usize, const T: usize>(
    simd: S,
    weights: Rows,
    terms: impl Broad<'a>,
    column: usize,
    out: &mut RowsMut,
    ahead: &mut Ahead,
) {
    let lanes = S::f64s::LEN;
    let shift = terms.shift().map(|shift| &shift[column..][..B * lanes]);
    let zero = S::f64s::splat(simd, 0.0);
    let mut sums = [[zero; B]; T];
    for (term, factors) in terms.panel(column..column + B * lanes).zip(weights.panel(0..T)) {
        ahead.step(simd.level());
        let mut loaded = [zero; B];
        for b in 0..B {
            loaded[b] = load(simd, term, shift, b);
        }
        for t in 0..T {
            let factor = S::f64s::splat(simd, factors[t]);
            for b in 0..B {
                sums[t][b] = loaded[b].mul_add(factor, sums[t][b]);
            }
        }
    }
    for t in 0..T {
        let row = &mut out.cells[t * out.stride + column..][..B * lanes];
        for b in 0..B {
            (load(simd, row, None, b) + sums[t][b]).store_slice(&mut row[b * lanes..][..lanes]);
        }
    }
}

#[cfg(test)]
mod tests {
    use ndarray::Array2;
    use proptest::prelude::*;

    use super::super::Matrix;
    use super::*;

    /// Small whole numbers, whose products are exact in any order.
    fn both(rows: usize, columns: usize) -> (Array2<f64>, Matrix) {
        let array =
            Array2::from_shape_fn((rows, columns), |(i, j)| ((i * 5 + j * j + rows) % 9) as f64);
        let mut matrix = Matrix::with_capacity(0, columns);
        array.rows().into_iter().for_each(|row| matrix.push(row.as_slice().unwrap()));
        (array, matrix)
    }

    fn corner(matrix: &Matrix, columns: usize) -> Array2<f64> {
        Array2::from_shape_fn((matrix.len(), columns), |(i, j)| matrix.row(i)[j])
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 64, rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn kernels_equal_ndarray(rows in 1..20_usize, thin in 1..15_usize, columns in 1..800_usize) {
            let ((a, packed_a), (b, packed_b), (w, packed_w)) = (both(rows, columns), both(thin, columns), both(rows, thin));
            let mut out = Matrix::zeros(rows, thin);
            dots(packed_a.view(), packed_b.view(), out.view_mut());
            assert_eq!(corner(&out, thin), a.dot(&b.t()));

            let mut out = packed_b;
            add_products(packed_w.view().columns(0..thin), packed_a.view(), out.view_mut());
            assert_eq!(corner(&out, columns), b + w.t().dot(&a));

            let mut out = Matrix::zeros(thin, thin);
            add_lower_gram(packed_w.view(), thin, out.view_mut(), &mut Ahead::nothing());
            for (i, row) in w.t().dot(&w).rows().into_iter().enumerate() {
                assert_eq!(&out.row(i)[..=i], &row.to_vec()[..=i]);
            }
        }
    }
}
