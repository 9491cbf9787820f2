//! Sums over a set of rows, from which a fold's statistics follow.

use super::table::Table;
use crate::calibration::dense::{Ahead, Matrix, Rows, add_products_fetching, vector, vectorize};

#[derive(Clone)]
pub struct Moments {
    /// The products of the column of ones, then of each target, with the leading columns.
    pub cross: Matrix,
    /// The sum of squares of every column.
    pub squares: Vec<f64>,
}

impl Moments {
    pub fn zeros(table: &Table, width: usize) -> Self {
        Self {
            cross: Matrix::zeros(1 + table.targets(), width),
            squares: vec![0.0; table.columns()],
        }
    }

    pub fn of_gram(table: &Table, gram: &Matrix, width: usize) -> Self {
        let mut moments = Self::zeros(table, width);
        moments.cross.add(gram.view().rows(table.channels()..table.columns()));
        moments.squares.iter_mut().enumerate().for_each(|(j, square)| *square = gram.row(j)[j]);
        moments
    }

    pub fn add_rows(&mut self, table: &Table, rows: Rows, ahead: &mut Ahead) {
        let ones_and_targets = rows.columns(table.channels()..table.columns());
        add_products_fetching(
            ones_and_targets,
            rows,
            self.cross.width(),
            self.cross.view_mut(),
            ahead,
        );
        vectorize!(for row in rows.iter() {
            for (square, cell) in self.squares.iter_mut().zip(row) {
                *square += cell * cell;
            }
        });
    }

    pub fn add(&mut self, other: &Self) {
        self.cross.add(other.cross.view());
        vector::add_scaled(&mut self.squares, 1.0, &other.squares);
    }
}
