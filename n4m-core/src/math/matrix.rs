//! Small dense matrices whose rows are whole vectors of eight.
//!
//! Lanes never mix except in [`sum_lanes`], and nothing is fused, so every instruction set gives
//! the same bits.

use std::ops::Range;

use fearless_simd::{f64x8, prelude::*};
use fearless_simd_macros::simd;

pub(crate) const LANES: usize = 8;

/// Eight neighbouring cells of a row.
pub(crate) type Block = [f64; LANES];

/// Rows padded to whole blocks. The padding takes part in arithmetic, and is never read back.
#[derive(Debug, Default, Clone)]
pub(crate) struct Matrix {
    cells: Vec<f64>,
    /// The first cell on a cache line: a load across two lines takes twice as long.
    start: usize,
    rows: usize,
    columns: usize,
    stride: usize,
}

impl Matrix {
    /// Becomes a matrix of zeros, keeping its memory.
    pub fn reset(&mut self, rows: usize, columns: usize) {
        (self.rows, self.columns, self.stride) = (rows, columns, columns.next_multiple_of(LANES));
        self.cells.clear();
        self.cells.resize(rows * self.stride + LANES, 0.0);
        self.start = self.cells.as_ptr().align_offset(size_of::<Block>()) % LANES;
    }

    pub fn copy_from(&mut self, other: &Self) {
        self.reset(other.rows, other.columns);
        (0..self.rows).for_each(|i| self.row_mut(i).copy_from_slice(other.row(i)));
    }

    pub fn rows(&self) -> usize {
        self.rows
    }

    pub fn columns(&self) -> usize {
        self.columns
    }

    #[inline(always)]
    pub fn row(&self, i: usize) -> &[f64] {
        &self.cells[self.start + i * self.stride..][..self.columns]
    }

    #[inline(always)]
    pub fn row_mut(&mut self, i: usize) -> &mut [f64] {
        &mut self.cells[self.start + i * self.stride..][..self.columns]
    }

    #[inline(always)]
    pub fn column(&self, j: usize) -> impl Iterator<Item = f64> + Clone {
        (0..self.rows).map(move |i| self.cells[self.start + i * self.stride + j])
    }

    pub fn set_column(&mut self, j: usize, values: impl IntoIterator<Item = f64>) {
        (0..self.rows).zip(values).for_each(|(i, value)| self.row_mut(i)[j] = value);
    }

    #[inline(always)]
    pub fn blocks(&self, i: usize) -> &[Block] {
        self.cells[self.start + i * self.stride..][..self.stride].as_chunks().0
    }

    #[inline(always)]
    pub fn blocks_mut(&mut self, i: usize) -> &mut [Block] {
        self.cells[self.start + i * self.stride..][..self.stride].as_chunks_mut().0
    }

    /// The first `N` rows, to be written side by side.
    #[inline(always)]
    pub fn split_rows<const N: usize>(&mut self) -> [&mut [Block]; N] {
        let mut rest = self.cells[self.start..].as_chunks_mut().0;
        [(); N].map(|()| rest.split_off_mut(..self.stride / LANES).unwrap_or_default())
    }

    /// Rows `rows`, from block `first` on.
    #[inline(always)]
    pub fn panel(&self, rows: Range<usize>, first: usize) -> Panel<'_> {
        let cells = &self.cells[self.start..][rows.start * self.stride..rows.end * self.stride];
        Panel { blocks: cells.as_chunks().0, stride: self.stride / LANES, first }
    }

    /// The rows above row `i`, and that row, both from block `first` on.
    #[inline(always)]
    fn split_at_row(&mut self, top: usize, i: usize, first: usize) -> (Panel<'_>, &mut [Block]) {
        let stride = self.stride / LANES;
        let (above, rest) = self.cells[self.start..].as_chunks_mut().0.split_at_mut(i * stride);
        (Panel { blocks: &above[top * stride..], stride, first }, &mut rest[first..stride])
    }

    /// Overwrites the upper triangle of a positive definite matrix with `R`, where `R'R` is that
    /// matrix. Pivots are held at `least_pivot`, which absorbs rounding.
    #[simd]
    pub fn factor<S: Simd>(&mut self, simd: S, least_pivot: f64) {
        for i in 0..self.rows {
            let (above, row) = self.split_at_row(0, i, i / LANES);
            above.add_to(simd, row, above.column(i).map(|r| -r));
            let pivot = row[0][i % LANES].max(least_pivot).sqrt();
            scale(simd, row, 1.0 / pivot);
            row[0][..i % LANES].fill(0.0);
            row[0][i % LANES] = pivot;
        }
    }

    /// With `self` a factor `R`, overwrites `sides` with `R'⁻¹ sides`.
    #[simd]
    pub fn solve_forward<S: Simd>(&self, simd: S, sides: &mut Self) {
        for i in 0..self.rows {
            let (above, row) = sides.split_at_row(0, i, 0);
            above.add_to(simd, row, self.panel(0..i, 0).column(i).map(|r| -r));
            scale(simd, row, 1.0 / self.row(i)[i]);
        }
    }

    /// With `self` a factor `R`, overwrites `side` with `R⁻¹ side`.
    pub fn solve_backward(&self, side: &mut [f64]) {
        for i in (0..self.rows).rev() {
            let solved = side[i] / self.row(i)[i];
            side[i] = solved;
            side[..i].iter_mut().zip(self.column(i)).for_each(|(x, r)| *x -= r * solved);
        }
    }

    /// With `self` a factor `R`, writes the lower triangle of `(R'R)⁻¹` to `inverse`.
    #[simd]
    pub fn invert<S: Simd>(&self, simd: S, root: &mut Self, inverse: &mut Self) {
        let size = self.rows;
        root.reset(size, size);
        inverse.reset(size, size);
        for i in 0..size {
            root.row_mut(i)[i] = 1.0;
            // Right of the diagonal all is zero, so a group of columns skips the rows above it.
            for first in (0..=i / LANES).step_by(GROUP) {
                let (top, count) = (first * LANES, GROUP.min(i / LANES + 1 - first));
                let (above, row) = root.split_at_row(top, i, first);
                above.add_to(simd, &mut row[..count], self.panel(top..i, 0).column(i).map(|r| -r));
            }
            scale(simd, root.blocks_mut(i), 1.0 / self.row(i)[i]);
        }
        for i in 0..size {
            let below = root.panel(i..size, 0);
            below.add_to(simd, &mut inverse.blocks_mut(i)[..=i / LANES], below.column(i));
        }
    }
}

/// Blocks summed side by side, which hides the latency of an addition.
const GROUP: usize = 4;

/// Neighbouring rows of a matrix, from one block on.
#[derive(Clone, Copy)]
pub(crate) struct Panel<'a> {
    blocks: &'a [Block],
    stride: usize,
    first: usize,
}

impl<'a> Panel<'a> {
    /// Its rows at full length.
    #[inline(always)]
    pub fn rows(self) -> impl Iterator<Item = &'a [Block]> + Clone {
        self.blocks.chunks_exact(self.stride.max(1))
    }

    /// Column `j` of the whole matrix.
    #[inline(always)]
    fn column(self, j: usize) -> impl Iterator<Item = f64> + Clone {
        self.rows().map(move |row| row[j / LANES][j % LANES])
    }

    /// Adds each row times its weight to `total`, in row order.
    #[inline(always)]
    pub fn add_to<S: Simd>(
        self,
        simd: S,
        total: &mut [Block],
        weights: impl Iterator<Item = f64> + Clone,
    ) {
        for (index, group) in total.chunks_mut(GROUP).enumerate() {
            let (first, weights) = (self.first + index * GROUP, weights.clone());
            match group.len() {
                1 => self.add_to_group::<S, 1>(simd, group, first, weights),
                2 => self.add_to_group::<S, 2>(simd, group, first, weights),
                3 => self.add_to_group::<S, 3>(simd, group, first, weights),
                _ => self.add_to_group::<S, GROUP>(simd, group, first, weights),
            }
        }
    }

    #[inline(always)]
    fn add_to_group<S: Simd, const N: usize>(
        self,
        simd: S,
        total: &mut [Block],
        first: usize,
        weights: impl Iterator<Item = f64>,
    ) {
        let mut sums = [f64x8::splat(simd, 0.0); N];
        for k in 0..N {
            sums[k] = load(simd, &total[k]);
        }
        for (row, weight) in self.rows().zip(weights) {
            let row = &row[first..first + N];
            for k in 0..N {
                sums[k] += load(simd, &row[k]) * weight;
            }
        }
        for k in 0..N {
            sums[k].store_array(&mut total[k]);
        }
    }
}

#[inline(always)]
pub(crate) fn load<S: Simd>(simd: S, block: &Block) -> f64x8<S> {
    f64x8::load_array_ref(simd, block)
}

#[inline(always)]
fn scale<S: Simd>(simd: S, blocks: &mut [Block], factor: f64) {
    for block in blocks {
        (load(simd, block) * factor).store_array(block);
    }
}

#[inline(always)]
pub(crate) fn sum_lanes<S: Simd>(lanes: f64x8<S>) -> f64 {
    let [a, b, c, d, e, f, g, h] = lanes.to_array();
    ((a + e) + (c + g)) + ((b + f) + (d + h))
}

/// `exp(−x)` for `x ≥ 0`, to 13 digits. It levels off at `exp(−100)`, far from the slow subnormals.
#[inline(always)]
pub(crate) fn decay<S: Simd>(simd: S, x: f64x8<S>) -> f64x8<S> {
    /// Adding it rounds to a whole number, which lands in the low bits with the exponent's bias.
    const SHIFT: f64 = 6_755_399_441_055_744.0 + 1023.0;
    let limit = f64x8::splat(simd, 100.0);
    let x = x.simd_lt(limit).select(x, limit);
    let shifted = x * -std::f64::consts::LOG2_E + SHIFT;
    let rest = (shifted - SHIFT) * -std::f64::consts::LN_2 - x;
    let mut series = f64x8::splat(simd, 1.0 / 3_628_800.0);
    for factorial in [362_880.0, 40_320.0, 5040.0, 720.0, 120.0, 24.0, 6.0, 2.0, 1.0, 1.0] {
        series = series * rest + 1.0 / factorial;
    }
    series * f64x8::from_bits(shifted.to_bits() << 52)
}

#[cfg(test)]
mod tests {
    use fearless_simd::{Level, dispatch};

    use super::*;

    #[test]
    fn factor_solves_and_inverts_at_every_padding() {
        for size in [1, 7, 8, 9, 33, 70] {
            let cell = |i: usize, j: usize| 1.0 / (1.0 + i.abs_diff(j) as f64);
            let [mut factor, mut side, mut root, mut inverse] = [(); 4].map(|()| Matrix::default());
            factor.reset(size, size);
            (0..size).for_each(|j| factor.set_column(j, (0..size).map(|i| cell(i, j))));
            side.reset(size, 1);
            side.set_column(0, (0..size).map(|i| i as f64));
            dispatch!(Level::new(), simd => {
                factor.factor(simd, 0.0);
                factor.solve_forward(simd, &mut side);
                factor.invert(simd, &mut root, &mut inverse);
            });
            let mut solution: Vec<f64> = side.column(0).collect();
            factor.solve_backward(&mut solution);
            for i in 0..size {
                let image: f64 = (0..size).map(|j| cell(i, j) * solution[j]).sum();
                assert!((image - i as f64).abs() < 1e-11);
                let by_inverse = (0..size).map(|j| inverse.row(i.max(j))[i.min(j)] * j as f64);
                assert!((by_inverse.sum::<f64>() - solution[i]).abs() < 1e-11);
            }
        }
    }

    #[test]
    fn decay_matches_the_scalar_exponential() {
        for x in (0..10_000).map(|i| f64::from(i) * 0.01) {
            let ours = dispatch!(Level::new(), simd => decay(simd, f64x8::splat(simd, x))[0]);
            assert!((ours / libm::exp(-x) - 1.0).abs() < 1e-12, "{x}");
        }
    }
}
