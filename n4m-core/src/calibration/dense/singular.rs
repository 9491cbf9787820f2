//! The leading singular direction of a short, wide matrix.

use super::{Matrix, add_products, dots, vector};

/// The unit vector along which the rows of `matrix` are longest, or zeros if they all vanish.
pub fn leading_direction(matrix: &Matrix) -> Vec<f64> {
    let (count, width) = (matrix.len(), matrix.width());
    let mut direction = if count == 1 {
        matrix.row(0).to_vec()
    } else if count <= width {
        let mut gram = Matrix::zeros(count, count);
        dots(matrix.view(), matrix.view(), gram.view_mut());
        matrix.combination(&dominant_eigenvector(gram))
    } else {
        let mut gram = Matrix::zeros(width, width);
        add_products(matrix.view(), matrix.view(), gram.view_mut());
        dominant_eigenvector(gram)
    };
    vector::normalize(&mut direction);
    direction
}

/// Power iteration by repeated squaring: each product doubles the exponent, so even nearly tied
/// eigenvalues part within a few dozen.
fn dominant_eigenvector(mut power: Matrix) -> Vec<f64> {
    let size = power.len();
    let trace = |matrix: &Matrix| (0..size).map(|i| matrix.row(i)[i]).sum::<f64>();
    let mut square = Matrix::unfilled(size, size);
    for _ in 0..f64::MANTISSA_DIGITS {
        let factor = 1.0 / trace(&power).max(f64::MIN_POSITIVE);
        vector::scale(power.view_mut().cells, factor);
        square.view_mut().cells.fill(0.0);
        add_products(power.view().columns(0..size), power.view(), square.view_mut());
        std::mem::swap(&mut power, &mut square);
        // The other eigenvalues were under 1e-8 of the whole, and have just been squared.
        if trace(&power) > 1.0 - 1e-8 {
            break;
        }
    }
    let longest = (0..size).max_by(|&a, &b| power.row(a)[a].total_cmp(&power.row(b)[b]));
    power.row(longest.unwrap_or(0)).to_vec()
}
