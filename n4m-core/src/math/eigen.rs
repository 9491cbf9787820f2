//! Eigenpairs of small symmetric matrices: Householder reduction, then implicit QR steps with
//! Wilkinson's shift (Golub and Van Loan, Matrix Computations, §8.3).

/// Eigenvalues from largest to smallest, each with its unit eigenvector.
pub(crate) struct Eigen {
    pub values: Vec<f64>,
    vectors: Vec<f64>,
}

impl Eigen {
    /// Decomposes a symmetric matrix of `size` rows, given in full.
    pub fn of_symmetric(matrix: &[f64], size: usize) -> Self {
        // Squares of the entries must neither overflow nor vanish.
        let unit = matrix.iter().fold(f64::MIN_POSITIVE, |largest, x| largest.max(x.abs()));
        let mut matrix: Vec<f64> = matrix.iter().map(|x| x / unit).collect();
        let mut basis = identity(size);
        for column in 0..size.saturating_sub(2) {
            reflect_below(column, &mut matrix, &mut basis, size);
        }
        let diagonal = (0..size).map(|i| matrix[i * size + i]).collect();
        let beside = (1..size).map(|i| matrix[(i - 1) * size + i]).collect();
        let mut eigen = Self::of_tridiagonal(diagonal, beside, basis);
        eigen.values.iter_mut().for_each(|value| *value *= unit);
        eigen
    }

    /// Decomposes a tridiagonal matrix. `basis` has one row for each of its rows, of any length,
    /// and the eigenvectors come back as combinations of those rows.
    pub fn of_tridiagonal(
        mut diagonal: Vec<f64>,
        mut beside: Vec<f64>,
        mut basis: Vec<f64>,
    ) -> Self {
        let size = diagonal.len();
        let width = basis.len() / size.max(1);
        let norm = diagonal.iter().chain(&beside).fold(0.0_f64, |largest, x| largest.max(x.abs()));
        let splits = |beside: &[f64], i: usize| beside[i].abs() <= 0.25 * f64::EPSILON * norm;
        let mut end = size;
        // Two or three steps settle a value; the cap only ends the loop on NaN.
        for _ in 0..30 * size {
            while end > 1 && splits(&beside, end - 2) {
                end -= 1;
            }
            if end <= 1 {
                break;
            }
            let start = (1..end - 1).rev().find(|&i| splits(&beside, i - 1)).unwrap_or(0);
            let rows = &mut basis[start * width..end * width];
            chase_bulge(&mut diagonal[start..end], &mut beside[start..end - 1], rows, width);
        }
        let mut order: Vec<usize> = (0..size).collect();
        order.sort_by(|&a, &b| diagonal[b].total_cmp(&diagonal[a]));
        let mut vectors = Vec::with_capacity(basis.len());
        order.iter().for_each(|&i| vectors.extend_from_slice(&basis[i * width..][..width]));
        Self { values: order.iter().map(|&i| diagonal[i]).collect(), vectors }
    }

    /// The eigenvector of `values[index]`.
    pub fn vector(&self, index: usize) -> &[f64] {
        let width = self.vectors.len() / self.values.len();
        &self.vectors[index * width..][..width]
    }
}

/// The identity matrix of `size` rows.
pub(crate) fn identity(size: usize) -> Vec<f64> {
    let mut matrix = vec![0.0; size * size];
    matrix.iter_mut().step_by(size + 1).for_each(|one| *one = 1.0);
    matrix
}

/// Clears `column` below the subdiagonal with one reflection, and applies it to `basis` too.
fn reflect_below(column: usize, matrix: &mut [f64], basis: &mut [f64], size: usize) {
    let first = column + 1;
    let mut normal = matrix[column * size + first..first * size].to_vec();
    let length = normal.iter().map(|x| x * x).sum::<f64>().sqrt().copysign(normal[0]);
    if length.abs() < 1e-150 {
        return;
    }
    normal[0] += length;
    let factor = 1.0 / (length * normal[0]);
    matrix[column * size + first] = -length;

    let trailing = &mut matrix[first * size..];
    let mut image = combine(&normal, factor, trailing.chunks(size).map(|row| &row[first..]));
    let half = 0.5 * factor * image.iter().zip(&normal).map(|(a, b)| a * b).sum::<f64>();
    image.iter_mut().zip(&normal).for_each(|(x, n)| *x -= half * n);
    for (i, row) in trailing.chunks_mut(size).enumerate() {
        for ((cell, n), x) in row[first..].iter_mut().zip(&normal).zip(&image) {
            *cell -= normal[i] * x + image[i] * n;
        }
    }

    let rows = &mut basis[first * size..];
    let image = combine(&normal, factor, rows.chunks(size));
    for (row, n) in rows.chunks_mut(size).zip(&normal) {
        row.iter_mut().zip(&image).for_each(|(cell, x)| *cell -= n * x);
    }
}

fn combine<'a>(weights: &[f64], factor: f64, rows: impl Iterator<Item = &'a [f64]>) -> Vec<f64> {
    let mut sum = Vec::new();
    for (row, weight) in rows.zip(weights) {
        sum.resize(row.len(), 0.0);
        sum.iter_mut().zip(row).for_each(|(total, x)| *total += factor * weight * x);
    }
    sum
}

/// One shifted QR step on an unreduced tridiagonal block.
fn chase_bulge(diagonal: &mut [f64], beside: &mut [f64], basis: &mut [f64], width: usize) {
    let last = diagonal.len() - 1;
    let gap = 0.5 * (diagonal[last - 1] - diagonal[last]);
    let corner = beside[last - 1] * beside[last - 1];
    let shift = diagonal[last] - corner / (gap + (gap * gap + corner).sqrt().copysign(gap));
    let (mut x, mut bulge) = (diagonal[0] - shift, beside[0]);
    for i in 0..last {
        let radius = (x * x + bulge * bulge).sqrt();
        let (cos, sin) = if radius > 0.0 { (x / radius, bulge / radius) } else { (1.0, 0.0) };
        if i > 0 {
            beside[i - 1] = radius;
        }
        let mixed = sin * (diagonal[i + 1] - diagonal[i]) + 2.0 * cos * beside[i];
        diagonal[i] += sin * mixed;
        diagonal[i + 1] -= sin * mixed;
        x = cos * mixed - beside[i];
        beside[i] = x;
        if i + 1 < last {
            bulge = sin * beside[i + 1];
            beside[i + 1] *= cos;
        }
        let (upper, lower) = basis[i * width..(i + 2) * width].split_at_mut(width);
        for (a, b) in upper.iter_mut().zip(lower) {
            (*a, *b) = (cos * *a + sin * *b, cos * *b - sin * *a);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pairs_are_orthonormal_ordered_and_solve_the_matrix() {
        for (size, unit) in [(1, 1.0), (2, 1e200), (3, 1e-200), (17, 1.0), (40, 1.0)] {
            // Few distinct entries, so that eigenvalues repeat.
            let cell = |i: usize, j: usize| ((i * j + i + j) % 7) as f64 - 2.0;
            let matrix: Vec<f64> =
                (0..size * size).map(|c| unit * cell(c / size, c % size)).collect();
            let eigen = Eigen::of_symmetric(&matrix, size);
            assert!(eigen.values.is_sorted_by(|a, b| a >= b));
            for (a, b) in (0..size * size).map(|c| (c / size, c % size)) {
                let (u, v) = (eigen.vector(a), eigen.vector(b));
                let overlap: f64 = u.iter().zip(v).map(|(x, y)| x * y).sum();
                assert!((overlap - f64::from(a == b)).abs() < 1e-13);
                let image: f64 = (0..size).map(|j| cell(b, j) * u[j]).sum();
                assert!((image - eigen.values[a] / unit * u[b]).abs() < 1e-12);
            }
        }
    }
}
