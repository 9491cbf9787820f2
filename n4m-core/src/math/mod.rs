//! Arithmetic that gives the same bits on every platform.

pub(crate) mod eigen;
pub(crate) mod matrix;
mod rng;
pub(crate) mod simd;

pub(crate) use libm::{exp, log as ln};
pub(crate) use rng::SplitMix64;
