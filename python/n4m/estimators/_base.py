"""What every estimator does once its settings are known."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import (
    BaseEstimator,
    ClassNamePrefixFeaturesOutMixin,
    MultiOutputMixin,
    RegressorMixin,
    TransformerMixin,
)
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from n4m import _native
from n4m._arrays import Floats, Matrix, as_matrix, unmasked
from n4m._enums import Algorithm
from n4m._errors import N4MError

Model = TypeVar("Model", bound="LatentModel")
LinearMap = tuple[Floats, Floats, Floats]


class LatentModel(
    ClassNamePrefixFeaturesOutMixin,  # type: ignore[misc]
    TransformerMixin,  # type: ignore[misc]
    RegressorMixin,  # type: ignore[misc]
    MultiOutputMixin,  # type: ignore[misc]
    BaseEstimator,  # type: ignore[misc]
):
    """A regression on latent components. Each matrix has a column for each component."""

    intercept_: Floats
    x_weights_: Floats
    x_rotations_: Floats
    x_loadings_: Floats
    x_scores_: Floats
    x_explained_variance_ratio_: Floats
    y_weights_: Floats
    y_rotations_: Floats
    y_loadings_: Floats
    y_scores_: Floats
    y_explained_variance_ratio_: Floats
    vip_: Floats
    n_orthogonal_: int
    n_features_in_: int
    _prediction: LinearMap
    _x_projection: LinearMap
    _y_projection: LinearMap
    _x_reconstruction: LinearMap
    _y_reconstruction: LinearMap

    def fit(self: Model, X: ArrayLike, y: ArrayLike) -> Model:
        """Fit all the rows. A refused call leaves an earlier fit as it was."""
        x, targets = self._training_data(X, y)
        return self._fit(X, y, x, targets, self._settings(targets))

    def predict(self, X: ArrayLike) -> Floats:
        """The targets of each row, in the shape that `y` had."""
        predicted = self._apply(self._new_rows(X), self._prediction)
        return predicted[:, 0] if self._predicts_vector else predicted

    def transform(self, X: ArrayLike, y: ArrayLike | None = None) -> Floats | tuple[Floats, Floats]:
        """The scores of X; with `y`, those of X and those of y."""
        scores = self._apply(self._new_rows(X), self._x_projection)
        if y is None:
            return scores
        return scores, self._apply(_matrix(y, "y", or_column=True), self._y_projection)

    def inverse_transform(
        self, X: ArrayLike, y: ArrayLike | None = None
    ) -> Floats | tuple[Floats, Floats]:
        """The rows that these scores stand for. What the components miss is lost."""
        check_is_fitted(self)
        rows = self._apply(_matrix(X, "X"), self._x_reconstruction)
        if y is None:
            return rows
        return rows, self._apply(_matrix(y, "y"), self._y_reconstruction)

    @property
    def coef_(self) -> Floats:
        """By target, then channel, in the data's units: `y = X @ coef_.T + intercept_`."""
        return self._prediction[1].T

    @property
    def _n_features_out(self) -> int:
        return int(self.x_rotations_.shape[1])

    def _settings(self, targets: Matrix) -> tuple[Algorithm, Any, Any, Any]:
        """The algorithm, the number of components, the sparsity and whether to scale."""
        raise NotImplementedError

    def _training_data(self, X: ArrayLike, y: ArrayLike | None) -> tuple[Matrix, Matrix]:
        if y is None:
            name = type(self).__name__
            raise ValueError(f"{name} requires y to be passed, but the target y is None")
        return _matrix(X, "X"), _matrix(y, "y", or_column=True)

    def _fit(
        self: Model, X: ArrayLike, y: ArrayLike, x: Matrix, targets: Matrix, settings: Any
    ) -> Model:
        with as_value_error():
            attributes = _native.fit(settings, x, targets)
        validate_data(self, X, skip_check_array=True)
        self.__dict__.pop("vip_", None)
        self.__dict__.update(attributes)
        self._predicts_vector = np.asarray(y).ndim == 1
        return self

    def _new_rows(self, X: ArrayLike) -> Matrix:
        if not self.__sklearn_is_fitted__():
            check_is_fitted(self)
        x = _matrix(X, "X")
        # scikit-learn's check of names and width takes longer than a small prediction.
        if x is not X or x.shape[1] != self.n_features_in_ or hasattr(self, "feature_names_in_"):
            validate_data(self, X, reset=False, skip_check_array=True)
        return x

    @staticmethod
    def _apply(x: Matrix, linear_map: LinearMap) -> Floats:
        with as_value_error():
            return _native.apply_linear_map(x, *linear_map)

    def __sklearn_is_fitted__(self) -> bool:
        return "_prediction" in vars(self)


def _matrix(value: ArrayLike, name: str, *, or_column: bool = False) -> Matrix:
    """Anything unusual goes through scikit-learn first, to be refused in its words."""
    array = unmasked(value, name)
    if array.dtype.kind != "f" or array.size == 0 or array.ndim not in (2, 2 - or_column):
        array = check_array(
            value,
            dtype=np.float64,
            ensure_2d=not or_column,
            ensure_all_finite=False,
            input_name=name,
        )
    return as_matrix(array, name, or_column=or_column)


@contextmanager
def as_value_error() -> Iterator[None]:
    """scikit-learn's tools expect a `ValueError` for bad data or settings."""
    try:
        yield
    except N4MError as error:
        raise ValueError(str(error)) from None
