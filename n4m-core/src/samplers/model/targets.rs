//! Losses, warped so that a Gaussian process can fit them.

use crate::math::ln;
use crate::math::matrix::{LANES, Matrix};

/// The lane that holds ones, from which the constant mean is estimated.
pub(super) const ONES: usize = LANES - 1;

/// Beyond this many median gaps a loss is an outlier or a penalty, and its size says little.
const OUTLIER: f64 = 20.0;

/// The observed values under up to seven rival transformations, which are solved side by side.
#[derive(Debug, Default)]
pub(crate) struct Targets {
    /// A row for each point, a lane for each transformation.
    pub(super) values: Matrix,
    /// The log of each transformation's Jacobian, which makes their likelihoods comparable.
    pub(super) log_jacobians: Vec<f64>,
}

impl Targets {
    /// Offers `ln(gap + offset)` for each offset: nearly linear if that is large, and logarithmic
    /// if small. The gap to the best is in units of its median, so the loss's unit drops out.
    ///
    /// `ranked` holds (loss, id), best first. An infinite loss counts as twice the widest gap.
    pub fn warp(&mut self, ranked: &[(f64, usize)], offsets: &[f64]) {
        let finite = &ranked[..ranked.partition_point(|trial| trial.0.is_finite())];
        // Halved, or the gap between two huge losses would overflow.
        let mut gaps: Vec<f64> =
            finite.iter().map(|trial| 0.5 * trial.0 - 0.5 * ranked[0].0).collect();
        let unit = gaps[gaps.len() / 2..].iter().copied().find(|&gap| gap > 0.0).unwrap_or(1.0);
        for gap in &mut gaps {
            let size = (*gap / unit).min(1e12);
            *gap = if size > OUTLIER { OUTLIER * (1.0 + ln(size / OUTLIER)) } else { size };
        }
        gaps.resize(ranked.len(), 2.0 * gaps.last().map_or(1.0, |widest| widest.max(1.0)));
        self.reset(gaps.len());
        for (lane, offset) in offsets.iter().enumerate() {
            self.values.set_column(lane, gaps.iter().map(|gap| ln(gap + offset)));
            self.log_jacobians.push(-self.values.column(lane).sum::<f64>());
        }
    }

    /// Offers these values alone.
    pub(super) fn set(&mut self, values: &[f64]) {
        self.reset(values.len());
        self.values.set_column(0, values.iter().copied());
        self.log_jacobians.push(0.0);
    }

    fn reset(&mut self, points: usize) {
        self.values.reset(points, LANES);
        self.values.set_column(ONES, std::iter::repeat(1.0));
        self.log_jacobians.clear();
    }
}
