//! Weighted squared distances from one point to many, which every model is built on.

use fearless_simd::{f64x8, prelude::*};

use crate::math::matrix::{Block, Matrix, load};

/// How two coordinates of one dimension are compared.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Gap {
    /// The squared difference.
    Squared,
    /// The squared difference, or 0 if either coordinate is inactive.
    SquaredIfActive,
    /// 1 for different choices; 0 if they are equal or either is inactive.
    Mismatch,
}

impl Gap {
    #[inline(always)]
    pub fn between<S: Simd>(self, many: f64x8<S>, one: f64) -> f64x8<S> {
        let difference = many - one;
        let squared = difference * difference;
        let zero = f64x8::splat(many.simd, 0.0);
        // An inactive coordinate is NaN, which fails the comparison.
        match self {
            Self::Squared => squared,
            Self::SquaredIfActive => squared.simd_gt(zero).select(squared, zero),
            Self::Mismatch => squared.simd_gt(zero).select(zero + 1.0, zero),
        }
    }
}

/// A gap and its weight for each dimension.
#[derive(Debug, Default, Clone)]
pub(crate) struct Metric {
    pub gaps: Vec<Gap>,
    pub weights: Vec<f64>,
}

impl Metric {
    pub fn new(gaps: impl Iterator<Item = Gap>) -> Self {
        let gaps: Vec<Gap> = gaps.collect();
        Self { weights: vec![1.0; gaps.len()], gaps }
    }

    /// Writes the squared distances from `point` to the columns of `many`, from block `first` on.
    #[inline(always)]
    pub fn distances<S: Simd>(
        &self,
        simd: S,
        point: impl Iterator<Item = f64> + Clone,
        many: &Matrix,
        first: usize,
        out: &mut [Block],
    ) {
        let (quads, rest) = out.as_chunks_mut::<4>();
        let (pairs, single) = rest.as_chunks_mut::<2>();
        let mut block = first;
        for group in quads {
            self.fill(simd, point.clone(), many, &mut block, group);
        }
        for group in pairs {
            self.fill(simd, point.clone(), many, &mut block, group);
        }
        for group in single.as_chunks_mut::<1>().0 {
            self.fill(simd, point.clone(), many, &mut block, group);
        }
    }

    #[inline(always)]
    fn fill<S: Simd, const N: usize>(
        &self,
        simd: S,
        point: impl Iterator<Item = f64>,
        many: &Matrix,
        first: &mut usize,
        out: &mut [Block; N],
    ) {
        let mut sums = [f64x8::splat(simd, 0.0); N];
        let rows = many.panel(0..many.rows(), 0).rows();
        for (((one, row), &gap), &weight) in point.zip(rows).zip(&self.gaps).zip(&self.weights) {
            let row = &row[*first..*first + N];
            // Each arm has a constant gap, which keeps the choice out of the inner loop.
            match gap {
                Gap::Squared => add_gaps(&mut sums, Gap::Squared, row, one, weight),
                Gap::SquaredIfActive => add_gaps(&mut sums, Gap::SquaredIfActive, row, one, weight),
                Gap::Mismatch => add_gaps(&mut sums, Gap::Mismatch, row, one, weight),
            }
        }
        for k in 0..N {
            sums[k].store_array(&mut out[k]);
        }
        *first += N;
    }
}

#[inline(always)]
fn add_gaps<S: Simd>(sums: &mut [f64x8<S>], gap: Gap, row: &[Block], one: f64, weight: f64) {
    for (sum, block) in sums.iter_mut().zip(row) {
        *sum += gap.between(load(sum.simd, block), one) * weight;
    }
}
