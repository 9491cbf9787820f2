//! Arithmetic that gives the same bits on every platform.

pub(crate) mod eigen;
pub(crate) mod simd;
