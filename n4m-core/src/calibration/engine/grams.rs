//! The stored matrices of the Gram form.
//!
//! A team's matrix is the sum of the groups outside it. Subtracting its own share from a total
//! would be quicker, but cancels when that share holds an outlier.

use std::ops::Range;

use super::table::{Magnitudes, TILE, Table};
use crate::Result;
use crate::calibration::ValidationPlan;
use crate::calibration::dense::{LANES, Matrix, Rows, add_lower_gram, padded, vector};
use crate::calibration::memory::ensure_room;
use crate::calibration::plan::others;
use crate::calibration::workers::{Workers, piece_of, slab_count};

pub struct Grams {
    groups: Vec<Group>,
}

/// The lower triangle of the Gram matrix of the rows that a run of folds tests.
struct Group {
    folds: Range<usize>,
    lower: Matrix,
}

impl Grams {
    /// Takes one pass over the data. The runs cover the folds, in order.
    pub fn new(
        table: &Table,
        plan: &ValidationPlan,
        mut runs: Vec<Range<usize>>,
        workers: Workers,
    ) -> Result<(Self, Magnitudes)> {
        let mut rows: Vec<Vec<usize>> = runs.iter().map(|run| tested(plan, run.clone())).collect();
        if rows.iter().map(Vec::len).sum::<usize>() < table.rows() {
            // Rows that no fold tests are a group that every team adds.
            rows.push(others(&tested(plan, 0..plan.n_folds()), table.rows()).collect());
            runs.push(0..0);
        }
        let columns = table.columns();
        let slabs = slab_count(table.rows(), 16 * runs.len() * columns).max(2);
        let numbers = (slabs * runs.len()) as f64 * columns as f64 * columns as f64;
        ensure_room(numbers, format_args!("the products of {columns} columns"))?;
        let flops = table.rows() as f64 * (columns * (columns + 32)) as f64;
        let parts = workers.map(flops, 0..slabs, |slab, workers| {
            let shares: Vec<_> =
                rows.iter().map(|rows| &rows[piece_of(rows.len(), slab, slabs)]).collect();
            let mut lowers: Vec<_> =
                shares.iter().map(|_| Matrix::zeros(columns, columns)).collect();
            let mut magnitudes = Magnitudes::new(table);
            table.in_turn(&shares, TILE, workers, |group, tile, ahead| {
                tile.iter().for_each(|row| magnitudes.add(0, row));
                add_lower_gram(tile, columns, lowers[group].view_mut(), ahead);
            })?;
            Ok((lowers, magnitudes))
        })?;
        let (lowers, magnitudes): (Vec<_>, Vec<_>) = parts.into_iter().unzip();
        let mut by_group: Vec<Vec<Matrix>> = runs.iter().map(|_| Vec::new()).collect();
        for slab in lowers {
            by_group.iter_mut().zip(slab).for_each(|(parts, part)| parts.push(part));
        }
        let flops = 8.0 * (slabs * runs.len() * columns * columns) as f64;
        let groups =
            workers.map(flops, runs.into_iter().zip(by_group), |(folds, mut parts), _| {
                let mut lower = parts.swap_remove(0);
                parts.iter().for_each(|part| add_lower(&mut lower, part.view()));
                Ok(Group { folds, lower })
            })?;
        Ok((Self { groups }, Magnitudes::total(table, magnitudes)))
    }

    /// The whole Gram matrix of the rows that none of the team's folds tests.
    pub fn outside(
        &self,
        team: Range<usize>,
        table: &Table,
        plan: &ValidationPlan,
        workers: Workers,
    ) -> Result<Matrix> {
        let columns = table.columns();
        let mut gram = Matrix::zeros(columns, columns);
        for Group { folds, lower } in &self.groups {
            if folds.contains(&team.start) {
                let rest =
                    [tested(plan, folds.start..team.start), tested(plan, team.end..folds.end)]
                        .concat();
                table.in_turn(&[&rest], TILE, workers, |_, tile, ahead| {
                    add_lower_gram(tile, columns, gram.view_mut(), ahead)
                })?;
            } else {
                add_lower(&mut gram, lower.view());
            }
        }
        mirror(&mut gram);
        Ok(gram)
    }
}

/// The rows that a run of folds tests, in ascending order.
pub fn tested(plan: &ValidationPlan, folds: Range<usize>) -> Vec<usize> {
    let mut rows: Vec<usize> =
        plan.splits[folds].iter().flat_map(|split| &split.test).copied().collect();
    rows.sort();
    rows
}

fn add_lower(sum: &mut Matrix, lower: Rows) {
    for (index, (sum, row)) in sum.iter_mut().zip(lower.iter()).enumerate() {
        vector::add_scaled(sum, 1.0, &row[..padded(index + 1)]);
    }
}

/// Copies the lower triangle into the upper, a cache line's worth of rows at a time.
fn mirror(matrix: &mut Matrix) {
    let size = matrix.len();
    let out = matrix.view_mut();
    for first in (0..size).step_by(LANES) {
        for column in first + 1..size {
            for row in first..column.min(first + LANES) {
                out.cells[row * out.stride + column] = out.cells[column * out.stride + row];
            }
        }
    }
}
