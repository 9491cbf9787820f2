//! The dual form, for few rows of many channels.
//!
//! A fold's training rows span fewer dimensions than there are rows, and rotating the channels
//! changes no prediction but those of sparse PLS. The Cholesky factor of `XX'` holds each row's
//! coordinates in that span, so the routes can run on it in place of X.

use std::ops::Range;

use super::layout::CORE_CACHE;
use super::lockstep::{self, Fold, Products};
use super::scoring::Tested;
use super::table::Table;
use super::training::{Scaling, Training};
use crate::Result;
use crate::calibration::dense::{LANES, Matrix, add_upper_dots, padded, vector, vectorize};
use crate::calibration::plan::Split;
use crate::calibration::routes::Path;
use crate::calibration::workers::{Workers, piece_of, slab_count};
use crate::error::ensure;

/// Fits a path on one fold and tests it.
pub fn test<F: Future<Output = Path> + Send>(
    table: &Table,
    split: &Split,
    training: Training,
    fit: impl Fn(Fold) -> F,
    keep_predictions: bool,
    workers: Workers,
) -> Result<Tested> {
    let (coordinates, training) = Coordinates::new(table, split, training, workers)?;
    let path = lockstep::run(&coordinates, vec![training], fit, workers)?.swap_remove(0);
    let scores = coordinates.test_scores(&path.directions);
    let measured = |row, target| table.cell(split.test[row], table.target_columns().start + target);
    let mut tested = Tested::nothing(&path);
    tested.add(&path, &scores, split.test.len(), measured, keep_predictions);
    Ok(tested)
}

/// A fold's rows in the span of its training rows. Each matrix has a row for each dimension.
struct Coordinates {
    train: Matrix,
    test: Matrix,
}

impl Coordinates {
    /// Also returns `training` as it reads in the new channels.
    fn new(
        table: &Table,
        split: &Split,
        training: Training,
        workers: Workers,
    ) -> Result<(Self, Training)> {
        let rows = [&split.train_rows(table.rows())[..], &split.test].concat();
        // Centred rows sum to zero, so the last adds no dimension.
        let (trained, rank) = (training.rows, training.rows - 1);
        let mean_square = training.x.total / trained as f64;
        let mut factor = row_products(table, &rows, rank, &training.x, workers)?;
        factorize(&mut factor, mean_square)?;
        let part = |samples: Range<usize>| {
            let mut part = Matrix::with_capacity(rank, samples.len());
            factor.iter().for_each(|dimension| part.push(&dimension[samples.clone()]));
            part
        };
        let coordinates = Self { train: part(0..trained), test: part(trained..rows.len()) };

        let mut cross = Matrix::with_capacity(table.targets(), rank + 1);
        let mut target = vec![0.0; padded(trained)];
        for (index, column) in table.target_columns().enumerate() {
            for (cell, &row) in target.iter_mut().zip(&rows[..trained]) {
                *cell =
                    (table.cell(row, column) - training.y.mean[index]) * training.y.factor[index];
            }
            cross.push(&coordinates.train.times(&target));
        }
        let filled = |value| [vec![value; rank], vec![0.0; cross.width() - rank]].concat();
        // Rounding in `XX'` goes by the length of a row, and reaches every dimension alike.
        let (mean, factor, raw_squares) = (filled(0.0), filled(1.0), filled(mean_square));
        let x = Scaling { mean, factor, raw_squares, ..training.x };
        Ok((coordinates, Training { channels: rank, x, cross, ..training }))
    }

    /// The scores of the test rows, for each direction.
    fn test_scores(&self, directions: &Matrix) -> Matrix {
        let mut scores = Matrix::with_capacity(directions.len(), self.test.width());
        directions.iter().for_each(|direction| scores.push(&self.test.combination(direction)));
        scores
    }
}

impl Products for Coordinates {
    fn squares_the_condition(&self) -> bool {
        true
    }

    fn multiply(&self, _: &[usize], vectors: &Matrix, _: bool, _: Workers) -> Result<Matrix> {
        let mut product = Matrix::with_capacity(1, vectors.width());
        product.push(&self.train.times(&self.train.combination(vectors.row(0))));
        Ok(product)
    }
}

/// The first `rank` rows of the upper triangle of `XX'`, where X is `rows` standardised.
fn row_products(
    table: &Table,
    rows: &[usize],
    rank: usize,
    scaling: &Scaling,
    workers: Workers,
) -> Result<Matrix> {
    let lines = table.channels().div_ceil(LANES);
    let lines_a_tile = (CORE_CACHE / 2 / LANES / rows.len()).clamp(16, 64);
    let slabs = slab_count(table.channels(), (4 * rows.len()).max(256));
    let flops = (rows.len() * table.channels()) as f64 * (rows.len() + 16) as f64;
    let mut parts = workers.map(flops, 0..slabs, |slab, workers| {
        let slab = piece_of(lines, slab, slabs);
        let tiles = slab.len().div_ceil(lines_a_tile);
        let mut tile = Matrix::unfilled(rows.len(), slab.len().div_ceil(tiles) * LANES);
        let mut products = Matrix::zeros(rank, rows.len());
        for lines in (0..tiles).map(|tile| piece_of(slab.len(), tile, tiles)) {
            workers.check()?;
            let columns = (slab.start + lines.start) * LANES..(slab.start + lines.end) * LANES;
            table.gather_channels(rows, columns.clone(), &mut tile);
            let (mean, factor) = (&scaling.mean[columns.clone()], &scaling.factor[columns.clone()]);
            vectorize!(for row in tile.iter_mut() {
                for ((cell, mean), factor) in row.iter_mut().zip(mean).zip(factor) {
                    *cell = (*cell - mean) * factor;
                }
            });
            let tile = tile.view().columns(0..columns.len());
            add_upper_dots(tile, rank, products.view_mut());
        }
        Ok(products)
    })?;
    let mut sum = parts.swap_remove(0);
    parts.iter().for_each(|part| sum.add(part.view()));
    Ok(sum)
}

/// Cholesky's method on the leading rows of an upper triangle, in place.
fn factorize(upper: &mut Matrix, mean_square: f64) -> Result<()> {
    for index in 0..upper.len() {
        // A repeated row leaves a pivot of zero; raising that does no more than rounding does.
        let least = 64.0 * f64::EPSILON * upper.row(index)[index].max(mean_square);
        upper.eliminate(index);
        let row = upper.row_mut(index);
        ensure!(row[index] > -least, ConvergenceFailed, "the rows are too nearly dependent");
        row[..index].fill(0.0);
        row[index] = row[index].max(least);
        let factor = 1.0 / row[index].sqrt();
        vector::scale(row, factor);
    }
    Ok(())
}
