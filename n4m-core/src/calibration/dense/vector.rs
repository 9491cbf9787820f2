//! Operations on padded vectors.

use fearless_simd::{dispatch, f64x8, prelude::*};

use super::{LANES, vectorize};
use crate::math::simd::level;

/// Sums `term(a, b)` over the cache lines of two vectors, in two chains to hide the latency.
macro_rules! sum_of {
    (|$a:ident, $b:ident| $term:expr) => {
        dispatch!(level(), simd => {
            let (mut this, mut other) = (f64x8::splat(simd, 0.0), f64x8::splat(simd, 0.0));
            for (a, b) in $a.as_chunks::<LANES>().0.iter().zip($b.as_chunks::<LANES>().0) {
                let ($a, $b) = (f64x8::from_slice(simd, a), f64x8::from_slice(simd, b));
                (this, other) = (other, this + $term);
            }
            (this + other).reduce_sum()
        })
    };
}

pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    sum_of!(|a, b| a * b)
}

/// The sum of the squares of `values`, each times its weight.
pub fn weighted_squares(values: &[f64], weights: &[f64]) -> f64 {
    sum_of!(|values, weights| values * values * weights)
}

pub fn squared_distance(a: &[f64], b: &[f64]) -> f64 {
    sum_of!(|a, b| (a - b) * (a - b))
}

pub fn absolute_distance(a: &[f64], b: &[f64]) -> f64 {
    sum_of!(|a, b| (a - b).abs())
}

pub fn add_scaled(sum: &mut [f64], factor: f64, term: &[f64]) {
    vectorize!(for (sum, term) in sum.iter_mut().zip(term) {
        *sum += factor * term;
    });
}

pub fn scale(values: &mut [f64], factor: f64) {
    vectorize!(for value in values {
        *value *= factor;
    });
}

pub fn multiply(values: &mut [f64], factors: &[f64]) {
    vectorize!(for (value, factor) in values.iter_mut().zip(factors) {
        *value *= factor;
    });
}

/// Scales to unit length, unless all is zero, and returns the former length.
pub fn normalize(values: &mut [f64]) -> f64 {
    let length = dot(values, values).sqrt();
    if length > 0.0 {
        scale(values, 1.0 / length);
    }
    length
}

/// The largest absolute value.
pub fn peak(values: &[f64]) -> f64 {
    // Bit patterns order as the magnitudes do, and their maximum vectorizes.
    f64::from_bits(vectorize!(values.iter().fold(0, |peak, value| value.abs().to_bits().max(peak))))
}
