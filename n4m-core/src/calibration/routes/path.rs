//! One fold's models for a range of component counts.

use std::ops::{Range, RangeInclusive};

use super::components::Components;
use crate::calibration::dense::{Matrix, add_products, vector};
use crate::calibration::engine::Training;

/// A model predicts `y_mean + Σ (z · direction) y_loading` over its range of directions.
pub struct Path {
    counts: RangeInclusive<usize>,
    pub directions: Matrix,
    pub y_loadings: Matrix,
    pub y_mean: Vec<f64>,
    pub models: Vec<Range<usize>>,
}

impl Path {
    pub fn new(fold: &Training, counts: RangeInclusive<usize>) -> Self {
        Self {
            directions: Matrix::with_capacity(0, fold.cross.width()),
            y_loadings: Matrix::with_capacity(0, fold.cross.len()),
            y_mean: fold.y.mean.clone(),
            models: Vec::new(),
            counts,
        }
    }

    /// Whether a count up to `count` still lacks its model.
    pub fn wants(&self, count: usize) -> bool {
        !self.missing(count).is_empty()
    }

    /// Gives each count up to `count` that many of the components, or all that there are.
    pub fn start_nested(&mut self, rotations: Matrix, y_loadings: Matrix, count: usize) {
        self.models.extend(self.missing(count).map(|count| 0..count.min(rotations.len())));
        (self.directions, self.y_loadings) = (rotations, y_loadings);
    }

    /// Gives all the components to each count up to `count`, as one direction for each target.
    pub fn add_model(&mut self, components: &Components, count: usize) {
        if !self.wants(count) {
            return;
        }
        let (start, targets) = (self.directions.len(), self.y_mean.len());
        for (target, coefficients) in components.coefficients().iter().enumerate() {
            self.directions.push(coefficients);
            self.y_loadings.push(&[]);
            self.y_loadings.row_mut(start + target)[target] = 1.0;
        }
        self.models.extend(self.missing(count).map(|_| start..start + targets));
    }

    /// Leaves the fold's standardised units for the table's.
    pub fn in_table_units(mut self, fold: &Training) -> Self {
        self.directions.iter_mut().for_each(|direction| fold.fold_in(direction));
        let deviations: Vec<f64> = fold.y.deviations().collect();
        self.y_loadings.iter_mut().for_each(|y_loading| vector::multiply(y_loading, &deviations));
        self
    }

    fn missing(&self, count: usize) -> Range<usize> {
        self.counts.start() + self.models.len()..count + 1
    }
}

impl Components {
    /// The regression vector of each target, over the standardised channels.
    pub fn coefficients(&self) -> Matrix {
        let targets = self.remaining.len();
        let mut coefficients = Matrix::zeros(targets, self.rotations.width());
        add_products(
            self.y_loadings.view().columns(0..targets),
            self.rotations.view(),
            coefficients.view_mut(),
        );
        coefficients
    }
}
