//! Prints the floating-point operations a second that one core reaches on registers alone. The
//! benchmarks measure the cross-validation kernels against it.

use std::hint::black_box;
use std::time::Instant;

use fearless_simd::{Level, dispatch, prelude::*};

/// Enough independent sums to fill every multiply-add pipeline.
const CHAINS: usize = 12;
const ROUNDS: usize = 2_000_000;

#[inline(always)]
fn flop_rate<S: Simd>(simd: S) -> f64 {
    let (factor, term) = black_box((S::f64s::splat(simd, 0.5), S::f64s::splat(simd, 1.0)));
    let mut sums = black_box([term; CHAINS]);
    let start = Instant::now();
    for _ in 0..ROUNDS {
        for sum in &mut sums {
            *sum = sum.mul_add(factor, term);
        }
    }
    black_box(sums);
    (2 * S::f64s::LEN * CHAINS) as f64 * ROUNDS as f64 / start.elapsed().as_secs_f64()
}

fn main() {
    let rates = (0..50).map(|_| dispatch!(Level::new(), simd => flop_rate(simd)));
    println!("{}", rates.fold(0.0, f64::max));
}
