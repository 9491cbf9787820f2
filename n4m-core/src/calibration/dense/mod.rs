//! Dense linear algebra at the speed of this CPU. Its last bits vary between instruction sets, so
//! nothing that must replay may use it.

mod ahead;
mod buffer;
mod kernels;
mod matrix;
mod singular;
mod tridiagonal;
pub(super) mod vector;

pub(super) use ahead::Ahead;
pub(super) use kernels::{
    Broad, Shifted, add_lower_gram, add_products, add_products_fetching, add_upper_dots, dots,
    dots_fetching, sweeps,
};
pub(super) use matrix::{LANES, Matrix, Rows, RowsMut, in_whole_lines, padded};
pub(super) use singular::leading_direction;
pub(super) use tridiagonal::{RitzPair, Tridiagonal};

/// Compiles a block once for each instruction set, and runs the widest.
macro_rules! vectorize {
    ($body:expr) => {
        fearless_simd::dispatch!($crate::math::simd::level(), _ => $body)
    };
}
pub(super) use vectorize;
