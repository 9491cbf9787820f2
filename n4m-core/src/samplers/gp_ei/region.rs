//! The box around the best trial in which most asks look (Eriksson and others, 2019).

use crate::math::exp;
use crate::samplers::model::Archive;

/// Half the side of the box, in standard deviations of the good trials.
const RADIUS: f64 = 1.6;

/// The least such deviation, times the number of trials.
const FLOOR: f64 = 2.3;

/// The power of its relative length scale by which a dimension is stretched.
const STRETCH: f64 = 0.25;

/// The chance that a candidate draws a category afresh.
const CATEGORY_MUTATION: f64 = 0.3;

#[derive(Default)]
pub(super) struct Region {
    /// The lowest and highest coordinate of each dimension.
    pub bounds: Vec<(f64, f64)>,
}

impl Region {
    /// Makes the box as wide as the good trials are spread, or if `global` the whole cube, and
    /// writes steps to match into `widths`.
    pub fn fit(
        &mut self,
        archive: &Archive,
        log_lengths: &[f64],
        global: bool,
        widths: &mut [f64],
    ) {
        let (cube, trials) = (&archive.cube, archive.judged as f64);
        let good = archive.elite.top((2.0 + trials / 22.0).min(25.0) as usize);
        for (d, spread) in widths.iter_mut().enumerate() {
            *spread = archive.spread(d, good.iter().map(|&(_, id)| (id, 1.0)));
        }
        let shared = 0.5 * cube.mean(widths) + (FLOOR / trials) * (FLOOR / trials);
        let mean_log = cube.mean(log_lengths);
        self.bounds.clear();
        for (d, (dimension, &best)) in
            cube.dimensions.iter().zip(archive.point(good[0].1)).enumerate()
        {
            let variance =
                0.5 * widths[d] + shared * exp(2.0 * STRETCH * (log_lengths[d] - mean_log));
            let radius = if global { 1.0 } else { RADIUS * variance.sqrt() };
            let radius = radius.max(1.2 / dimension.count).min(1.0);
            let free = dimension.nominal || best.is_nan();
            self.bounds.push(if free { (0.0, 1.0) } else { (best - radius, best + radius) });
            widths[d] =
                if dimension.nominal { CATEGORY_MUTATION } else { (0.5 * radius).min(0.25) };
        }
    }
}
