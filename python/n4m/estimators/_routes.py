"""One estimator for each algorithm. `scale=False` centres the columns without scaling them."""

from __future__ import annotations

from typing import Any, ClassVar

from numpy.typing import ArrayLike

from n4m._arrays import Floats, Matrix
from n4m._enums import Algorithm
from n4m.estimators._base import LatentModel


class _FixedCount(LatentModel):
    _algorithm: ClassVar[Algorithm]

    def __init__(self, n_components: int = 2, *, scale: bool = True) -> None:
        self.n_components = n_components
        self.scale = scale

    def _settings(self, targets: Matrix) -> tuple[Algorithm, Any, Any, Any]:
        return self._algorithm, self.n_components, 0.0, self.scale


class _TwoBlock(LatentModel):
    def fit_transform(self, X: ArrayLike, y: ArrayLike) -> Floats | tuple[Floats, Floats]:
        """Fit, and give the scores of X and of y, as scikit-learn's class of this name does."""
        return self.fit(X, y).transform(X, y)


class _BoundByTargets(_TwoBlock):
    _algorithm: ClassVar[Algorithm]

    def __init__(self, n_components: int | None = None, *, scale: bool = True) -> None:
        self.n_components = n_components
        self.scale = scale

    def _settings(self, targets: Matrix) -> tuple[Algorithm, Any, Any, Any]:
        count = min(2, targets.shape[1]) if self.n_components is None else self.n_components
        return self._algorithm, count, 0.0, self.scale


class PLSRegression(_TwoBlock, _FixedCount):
    """PLS1 and PLS2 regression, with orthogonal scores."""

    _algorithm = Algorithm.PLS_REGRESSION


class PLSCanonical(_BoundByTargets):
    """Symmetric two-block PLS. It relates two blocks, and is no calibration model.

    `n_components` is at most the number of targets; it defaults to 2, or 1 for a single target.
    """

    _algorithm = Algorithm.PLS_CANONICAL

    def __sklearn_tags__(self) -> Any:
        return _with_poor_score(super().__sklearn_tags__())


class PLSSVD(_BoundByTargets):
    """Least squares on the scores from one SVD of X'Y.

    `n_components` is at most the number of targets; it defaults to 2, or 1 for a single target.
    """

    _algorithm = Algorithm.PLS_SVD


class OPLS(_FixedCount):
    """Orthogonal projections to latent structures.

    `n_components` counts both kinds. The predictive ones come first, one for each independent
    target; the last `n_orthogonal_` are uncorrelated with every target.
    """

    _algorithm = Algorithm.OPLS


class PCR(_FixedCount):
    """Principal component regression."""

    _algorithm = Algorithm.PCR

    def __sklearn_tags__(self) -> Any:
        return _with_poor_score(super().__sklearn_tags__())


class SparsePLS(LatentModel):
    """Sparse PLS of Chun and Keleş.

    Each step selects the channels whose weight exceeds the share `sparsity_lambda`, in [0, 1), of
    the largest. The others have a coefficient of zero.
    """

    def __init__(
        self, n_components: int = 2, *, sparsity_lambda: float = 0.0, scale: bool = True
    ) -> None:
        self.n_components = n_components
        self.sparsity_lambda = sparsity_lambda
        self.scale = scale

    def _settings(self, targets: Matrix) -> tuple[Algorithm, Any, Any, Any]:
        return Algorithm.SPARSE_PLS, self.n_components, self.sparsity_lambda, self.scale


def _with_poor_score(tags: Any) -> Any:
    """Tell scikit-learn's checks that two components need not predict its test data."""
    tags.regressor_tags.poor_score = True
    return tags
