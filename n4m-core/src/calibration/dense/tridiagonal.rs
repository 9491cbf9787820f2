//! The leading eigenpairs of a positive semidefinite tridiagonal matrix.
//!
//! Bisection and twisted factorization (Parlett and Dhillon, 1997) cost time in proportion to the
//! pairs wanted, and keep the relative accuracy of small eigenvalues, which spectra are full of.

use super::{LANES, vectorize};
use crate::math::eigen::{Eigen, identity};

/// Stands in for zero, so that no pivot divides by it.
const TINY: f64 = 1e-290;
/// The eigenvalues that are bisected at once: enough to hide the latency of a division.
const AT_ONCE: usize = 3 * LANES;

#[derive(Default)]
pub struct Tridiagonal {
    pub diagonal: Vec<f64>,
    /// Entry `i` lies between rows `i - 1` and `i`; the first is zero.
    pub before: Vec<f64>,
}

pub struct RitzPair {
    pub value: f64,
    pub vector: Vec<f64>,
}

impl Tridiagonal {
    /// The `count` largest eigenvalues with their unit vectors, from the largest down.
    pub fn leading(&self, count: usize) -> Vec<RitzPair> {
        let size = self.diagonal.len();
        // One more, to see whether the last wanted value has a twin.
        let with_next = size.min(count + 1);
        let mut values: Vec<f64> = (0..with_next)
            .step_by(AT_ONCE)
            .flat_map(|rank| self.bisect(rank, AT_ONCE, 1))
            .collect();
        values.truncate(with_next);
        let negligible = 1e-24 * values.first().unwrap_or(&0.0);
        if values.windows(2).any(|pair| pair[1] > negligible && pair[1] > pair[0] * (1.0 - 1e-6)) {
            // Vectors of nearly equal values would not come out orthogonal.
            let all = Eigen::of_tridiagonal(
                self.diagonal.clone(),
                self.before[1..].to_vec(),
                identity(size),
            );
            let pair = |i| RitzPair { value: all.values[i], vector: all.vector(i).to_vec() };
            return (0..count.min(size)).map(pair).collect();
        }
        values.into_iter().take(count).map(|value| self.pair(value)).collect()
    }

    /// The pair with `rank` larger eigenvalues.
    pub fn nth(&self, rank: usize) -> RitzPair {
        self.pair(self.bisect(rank, 1, AT_ONCE)[0])
    }

    /// Narrows `count` eigenvalues from `rank` on, cutting each interval at `cuts` points a sweep.
    /// Cutting the bit patterns rather than the numbers finds small values as quickly as large.
    fn bisect(&self, rank: usize, count: usize, cuts: usize) -> Vec<f64> {
        let trace = self.diagonal.iter().sum::<f64>().max(1e-200);
        let mut intervals = vec![((1e-30 * trace).to_bits(), (1.01 * trace).to_bits()); count];
        while intervals.iter().any(|(low, high)| high - low > 1) {
            let mut shifts = [trace; AT_ONCE];
            for (shifts, (low, high)) in shifts.chunks_mut(cuts).zip(&intervals) {
                let step = (high - low).div_ceil(cuts as u64 + 1);
                for (shift, cut) in shifts.iter_mut().zip(1..) {
                    *shift = f64::from_bits((low + cut * step).min(*high));
                }
            }
            let above = self.count_above(&shifts);
            for (lane, (shift, above)) in shifts.iter().zip(above).enumerate() {
                let ((low, high), bits) = (&mut intervals[lane / cuts], shift.to_bits());
                if *low < bits && bits < *high {
                    *(if above > (rank + lane / cuts) as f64 { low } else { high }) = bits;
                }
            }
        }
        intervals.iter().map(|(low, _)| f64::from_bits(*low)).collect()
    }

    /// How many eigenvalues exceed each shift: the positive pivots (Sylvester's law of inertia).
    fn count_above(&self, shifts: &[f64; AT_ONCE]) -> [f64; AT_ONCE] {
        vectorize!({
            let (mut pivots, mut counts) = ([1.0; AT_ONCE], [0.0; AT_ONCE]);
            for (diagonal, before) in self.diagonal.iter().zip(&self.before) {
                for lane in 0..AT_ONCE {
                    pivots[lane] =
                        diagonal - shifts[lane] - (before * before + TINY) / pivots[lane];
                    counts[lane] += if pivots[lane] >= 0.0 { 1.0 } else { 0.0 };
                }
            }
            counts
        })
    }

    /// Factorizes from both ends, and solves outward from the row where the two meet best.
    fn pair(&self, value: f64) -> RitzPair {
        let (diagonal, before, size) = (&self.diagonal, &self.before, self.diagonal.len());
        let pivot = |row: usize, link: f64, previous: f64| {
            let pivot = diagonal[row] - value - link * link / previous;
            if pivot == 0.0 { value * 1e-20 } else { pivot }
        };
        let (mut down, mut up) =
            (vec![pivot(0, 0.0, 1.0); size], vec![pivot(size - 1, 0.0, 1.0); size]);
        for (row, mirror) in (1..size).zip((0..size - 1).rev()) {
            down[row] = pivot(row, before[row], down[row - 1]);
            up[mirror] = pivot(mirror, before[mirror + 1], up[mirror + 1]);
        }
        let misfit =
            |row: &usize| (down[*row] + up[*row] - (diagonal[*row] - value)).abs().to_bits();
        let twist = (0..size).min_by_key(misfit).unwrap_or(0);
        let mut vector = vec![1.0; size];
        for row in (0..twist).rev() {
            vector[row] = -before[row + 1] / down[row] * vector[row + 1];
        }
        for row in twist + 1..size {
            vector[row] = -before[row] / up[row] * vector[row - 1];
        }
        let factor = 1.0 / vector.iter().map(|x| x * x).sum::<f64>().sqrt();
        vector.iter_mut().for_each(|x| *x *= factor);
        RitzPair { value, vector }
    }
}
