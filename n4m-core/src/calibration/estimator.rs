//! What is to be fitted.

use strum::{Display, EnumIter, IntoStaticStr};

use crate::Result;
use crate::code::impl_code;
use crate::error::ensure;

/// A family of models. The numbers are those of the C ABI; five of them are reserved, and refused
/// with [`Status::Unsupported`](crate::Status::Unsupported).
///
/// ```
/// use n4m_core::calibration::Algorithm;
///
/// let (rows, channels, targets) = (50, 700, 2);
/// assert_eq!(Algorithm::PlsRegression.component_limit(rows, channels, targets), 50);
/// assert_eq!(Algorithm::PlsSvd.component_limit(rows, channels, targets), 2);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumIter, IntoStaticStr)]
#[strum(serialize_all = "SCREAMING_SNAKE_CASE")]
#[repr(i32)]
pub enum Algorithm {
    /// PLS1 and PLS2, with orthogonal scores.
    PlsRegression = 0,
    /// Wold's symmetric two-block PLS, mode A.
    PlsCanonical = 1,
    /// Least squares on the scores from one SVD of X'Y.
    PlsSvd = 2,
    /// Reserved.
    PlsDa = 3,
    /// Orthogonal projections to latent structures.
    Opls = 4,
    /// Reserved.
    OplsDa = 5,
    /// Sparse PLS of Chun and Keleş.
    SparsePls = 6,
    /// Reserved.
    MbPls = 7,
    /// Reserved.
    LwPls = 8,
    /// Reserved.
    AomPls = 9,
    /// Principal component regression.
    Pcr = 10,
}
impl_code!(Algorithm, "estimator", Unsupported);

impl Algorithm {
    pub(super) fn check_supported(self) -> Result<()> {
        use Algorithm::*;
        ensure!(
            matches!(self, PlsRegression | PlsCanonical | PlsSvd | Opls | SparsePls | Pcr),
            Unsupported,
            "estimator {self} is not supported; use PLS_REGRESSION, PLS_CANONICAL, PLS_SVD, OPLS, SPARSE_PLS or PCR"
        );
        Ok(())
    }

    /// The most components that a model can have, given its training rows, channels and targets.
    pub fn component_limit(self, rows: usize, channels: usize, targets: usize) -> usize {
        match self {
            _ if rows < 2 => 0,
            Self::PlsCanonical | Self::PlsSvd => rows.min(channels).min(targets),
            _ => rows.min(channels),
        }
    }
}

/// An algorithm with its settings: [`fit`](Self::fit) it, or draw its [`curve`](Self::curve).
///
/// ```
/// # use n4m_core::calibration::{Algorithm, Control, Estimator};
/// # let x = ndarray::Array2::from_shape_fn((30, 3), |(i, j)| ((i * (j + 2) + j) % 7) as f64);
/// # let y = x.dot(&ndarray::array![1.0, -2.0, 0.5]);
/// let sparse = Estimator::new(Algorithm::SparsePls, 1);
/// let sparse = Estimator { sparsity_lambda: 0.9, scale: false, ..sparse };
/// let model = sparse.fit(&x, &y, Control::default())?;
/// assert!(model.coefficients().iter().any(|&coefficient| coefficient == 0.0));
/// # Ok::<(), n4m_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Estimator {
    /// The family of the model.
    pub algorithm: Algorithm,
    /// The number of components, or the largest number on a curve.
    pub n_components: usize,
    /// For sparse PLS, the share of the largest weight, in [0, 1), that selects a channel.
    pub sparsity_lambda: f64,
    /// Whether each centred column is also divided by its standard deviation.
    pub scale: bool,
}

impl Estimator {
    /// An estimator that scales, with no sparsity.
    pub fn new(algorithm: Algorithm, n_components: usize) -> Self {
        Self { algorithm, n_components, sparsity_lambda: 0.0, scale: true }
    }

    /// Refuses settings that are wrong in themselves, or too large for the data.
    pub(super) fn check(&self, rows: usize, channels: usize, targets: usize) -> Result<()> {
        let Self { algorithm, n_components, sparsity_lambda, .. } = *self;
        algorithm.check_supported()?;
        ensure!(
            (0.0..1.0).contains(&sparsity_lambda),
            InvalidArgument,
            "sparsity_lambda must lie in [0, 1), got {sparsity_lambda}"
        );
        ensure!(
            sparsity_lambda == 0.0 || algorithm == Algorithm::SparsePls,
            Unsupported,
            "sparsity_lambda is {sparsity_lambda}, but it applies to SPARSE_PLS alone, not to {algorithm}"
        );
        ensure!(
            rows >= 2,
            InvalidArgument,
            "n_components is {n_components}, but the limit is 0: a fit needs at least 2 training rows, got {rows} sample"
        );
        ensure!(n_components >= 1, InvalidArgument, "n_components must be at least 1, got 0");
        let limit = algorithm.component_limit(rows, channels, targets);
        ensure!(
            n_components <= limit,
            InvalidArgument,
            "n_components is {n_components}, but the limit for {algorithm} is {limit} (training rows = {rows}, n_features = {channels}, targets = {targets})"
        );
        Ok(())
    }
}
