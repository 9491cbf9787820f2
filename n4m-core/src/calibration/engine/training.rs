//! A fold's training statistics, which stand in for its standardised X and Y.

use super::moments::Moments;
use super::table::Table;
use crate::calibration::dense::{Matrix, vector, vectorize};
use crate::calibration::plan::Split;

/// How the columns of X or of Y are standardised: `(cell - mean) * factor`.
pub struct Scaling {
    pub mean: Vec<f64>,
    /// Zero for a constant column, and in the padding.
    pub factor: Vec<f64>,
    /// Each column's sum of squares before its mean comes off: the scale of its rounding errors.
    pub raw_squares: Vec<f64>,
    /// The sum of squares of the whole standardised block.
    pub total: f64,
    /// The caller's units in one of ours. Unscaled columns share a divisor, to stay in range.
    pub unit: f64,
}

pub struct Training {
    pub rows: usize,
    pub channels: usize,
    pub x: Scaling,
    pub y: Scaling,
    /// `Y'X`: a row for each target.
    pub cross: Matrix,
    /// `Y'Y`, if the moments were wide enough to hold it.
    pub y_cross: Option<Matrix>,
}

impl Training {
    pub fn new(table: &Table, split: &Split, moments: &Moments, scale: bool) -> Self {
        let (rows, channels, targets) =
            (split.train_len(table.rows()), table.channels(), table.target_columns());
        let y_sums: Vec<f64> = moments.cross.iter().skip(1).map(|row| row[channels]).collect();
        let scaling =
            |first, sums| Scaling::new(table, split, first, sums, &moments.squares, scale);
        let x = scaling(0, &moments.cross.row(0)[..channels]).padded_to(table.x_width());
        let y = scaling(targets.start, &y_sums);
        let centred = |other: &Scaling, first: usize| {
            let mut products = Matrix::with_capacity(y_sums.len(), other.mean.len());
            for (target, raw) in moments.cross.iter().skip(1).enumerate() {
                products.push(&raw[first..][..other.mean.len()]);
                let row = products.row_mut(target);
                vector::add_scaled(row, -y_sums[target], &other.mean);
                vector::multiply(row, &other.factor);
                vector::scale(row, y.factor[target]);
            }
            products
        };
        let y_cross = (moments.cross.width() >= targets.end).then(|| centred(&y, targets.start));
        Self { rows, channels, cross: centred(&x, 0), y_cross, x, y }
    }

    /// Turns a direction over standardised channels into one over the table's columns.
    pub fn fold_in(&self, direction: &mut [f64]) {
        vector::multiply(direction, &self.x.factor);
        direction[self.channels] = -vector::dot(direction, &self.x.mean);
    }

    /// The transpose of `fold_in`: turns `Z't` into `X't`.
    pub fn fold_out(&self, product: &mut [f64]) {
        let sum = product[self.channels];
        vectorize!(for ((product, mean), factor) in
            product.iter_mut().zip(&self.x.mean).zip(&self.x.factor)
        {
            *product = (*product - sum * mean) * factor;
        });
    }
}

impl Scaling {
    fn new(
        table: &Table,
        split: &Split,
        first: usize,
        sums: &[f64],
        squares: &[f64],
        scale: bool,
    ) -> Self {
        let rows = split.train_len(table.rows()) as f64;
        let (squares, units) = (&squares[first..][..sums.len()], &table.unit[first..]);
        let mut mean: Vec<f64> = sums.iter().map(|sum| sum / rows).collect();
        let mut spread: Vec<f64> = squares
            .iter()
            .zip(sums)
            .zip(&mean)
            .map(|((square, sum), mean)| square - sum * mean)
            .collect();
        let mut train = None;
        for column in 0..sums.len() {
            // The subtraction cancelled: the column is constant here, or far from the shift.
            if spread[column] < 1e-4 * squares[column] {
                let train = train.get_or_insert_with(|| split.train_rows(table.rows()));
                (mean[column], spread[column]) =
                    mean_and_spread(train.iter().map(|&row| table.cell(row, first + column)));
            }
        }
        let mut factor = spread.clone();
        vectorize!(for factor in &mut factor {
            *factor = if *factor == 0.0 { 0.0 } else { ((rows - 1.0) / *factor).sqrt() };
        });
        let mut unit = 1.0;
        if !scale {
            let varying = factor.iter().zip(units).filter(|(factor, _)| **factor != 0.0);
            unit =
                varying.map(|(factor, unit)| 1.0 / factor / unit).reduce(f64::max).unwrap_or(1.0);
            for (factor, own) in factor.iter_mut().zip(units).filter(|(factor, _)| **factor != 0.0)
            {
                *factor = 1.0 / (own * unit);
            }
        }
        let standardised = |squares: &[f64]| -> Vec<f64> {
            squares.iter().zip(&factor).map(|(square, factor)| square * factor * factor).collect()
        };
        let (raw_squares, total) = (standardised(squares), standardised(&spread).iter().sum());
        Self { mean, factor, raw_squares, total, unit }
    }

    fn padded_to(mut self, width: usize) -> Self {
        [&mut self.mean, &mut self.factor, &mut self.raw_squares]
            .into_iter()
            .for_each(|vector| vector.resize(width, 0.0));
        self
    }

    /// The table's units in a standardised one, for each column; zero for a constant one.
    pub fn deviations(&self) -> impl Iterator<Item = f64> {
        self.factor.iter().map(|&factor| if factor == 0.0 { 0.0 } else { 1.0 / factor })
    }
}

/// The mean and the sum of squares about it. For equal values they are exactly that value and zero.
pub fn mean_and_spread(values: impl Iterator<Item = f64> + Clone) -> (f64, f64) {
    let first = values.clone().next().unwrap_or(0.0);
    let (count, sum) =
        values.clone().fold((0.0, 0.0), |(count, sum), value| (count + 1.0, sum + (value - first)));
    let mean = first + sum / count;
    (mean, values.map(|value| (value - mean) * (value - mean)).sum())
}
