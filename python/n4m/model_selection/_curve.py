"""The cross-validated curve over the number of components."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Protocol, SupportsFloat, SupportsIndex, TypeAlias, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike

from n4m import _native
from n4m._arrays import Floats, Ints, Matrix, as_matrix
from n4m._enums import Algorithm, Metric
from n4m._native import Context, ValidationPlan
from n4m._progress import ProgressBar

Splits: TypeAlias = Iterable[tuple[ArrayLike, ArrayLike]]


@runtime_checkable
class Splitter(Protocol):
    """A cross-validator of scikit-learn."""

    def split(self, X: Any, y: Any, groups: Any, /) -> Splits: ...


CrossValidation: TypeAlias = int | ValidationPlan | Splitter | Splits


@dataclass(frozen=True, eq=False, slots=True)
class ComponentCurve:
    """Scores and predictions for each of `n_components`, which indexes every array's first axis.

    The four dicts have the keys `"rmse"`, `"mse"`, `"mae"` and `"r2"`.

    Attributes:
        best_n_components: the count with the best `metric`.
        one_se_n_components: the smallest count within one standard error of that.
        scores: pooled over all the out-of-fold predictions.
        standard_errors: of those scores, from their spread over the folds.
        fold_scores: by count, then fold.
        target_scores: by count, then target.
        predictions: by count, then test, then target unless Y has one dimension.
        measured: the values of Y that each test should have predicted.
        rows: the row of each test, ascending. If each row is tested once, test `i` is row `i`.
        folds: the fold of each test.
    """

    estimator: Algorithm
    metric: Metric
    best_n_components: int
    one_se_n_components: int
    n_components: Ints = field(repr=False)
    scores: dict[str, Floats] = field(repr=False)
    standard_errors: dict[str, Floats] = field(repr=False)
    fold_scores: dict[str, Floats] = field(repr=False)
    target_scores: dict[str, Floats] = field(repr=False)
    predictions: Floats = field(repr=False)
    measured: Floats = field(repr=False)
    rows: Ints = field(repr=False)
    folds: Ints = field(repr=False)

    def score(self, n_components: int) -> float:
        """The pooled `metric` of that count."""
        if not 1 <= n_components <= len(self.n_components):
            most = len(self.n_components)
            raise ValueError(f"n_components must lie in [1, {most}], got {n_components}")
        return float(self.scores[self.metric.name.lower()][n_components - 1])

    @property
    def best_score(self) -> float:
        """The pooled `metric` of the best count."""
        return self.score(self.best_n_components)


def component_curve(
    estimator: Algorithm | int | str,
    X: ArrayLike,
    Y: ArrayLike,
    cv: CrossValidation = 5,
    *,
    groups: ArrayLike | None = None,
    max_components: SupportsIndex = 20,
    metric: Metric | int | str = Metric.RMSE,
    sparsity_lambda: SupportsFloat = 0.0,
    scale: bool = True,
    context: Context | None = None,
    progress: bool | None = None,
) -> ComponentCurve:
    """Cross-validate 1 to `max_components` components, or as many as the data allow.

    `cv` is a number of folds, a `ValidationPlan`, a scikit-learn splitter or `(train, test)`
    pairs; hold-out and repeated splits are welcome. `groups` keeps rows with the same label in one
    fold. `metric` decides the best and the one-standard-error count.
    """
    x, y = as_matrix(X, "X"), as_matrix(Y, "Y", or_column=True)
    settings = (estimator, max_components, sparsity_lambda, scale)
    plan = as_plan(cv, x, Y, groups)
    with ProgressBar(100, "%", progress) as bar:
        fields = _native.curve(settings, x, y, plan, metric, context, bar.update_fraction)
        measured = y[fields["rows"]].astype(np.float64, copy=False)
        if np.asarray(Y).ndim == 1:
            fields["predictions"], measured = fields["predictions"][..., 0], measured[:, 0]
        curve = ComponentCurve(**fields, measured=measured)
        bar.update(100, curve.best_score)
    return curve


def as_plan(
    cv: CrossValidation, x: Matrix, y: ArrayLike, groups: ArrayLike | None
) -> ValidationPlan:
    """The plan that `cv` and `groups` describe."""
    if isinstance(cv, int | np.integer):
        if groups is None:
            return ValidationPlan.k_fold(len(x), cv)
        return ValidationPlan.from_groups(groups, cv=cv)
    if isinstance(cv, Splitter) and not isinstance(cv, str):
        return ValidationPlan.from_splitter(cv, x, y, groups)
    if isinstance(cv, str) or not isinstance(cv, ValidationPlan | Iterable):
        raise TypeError(
            "cv must be a number of folds, a ValidationPlan, a splitter or (train, test) pairs, "
            f"got {cv!r}"
        )
    if groups is not None:
        raise ValueError(
            f"groups must be None when cv fixes the folds, as {type(cv).__name__} does"
        )
    return cv if isinstance(cv, ValidationPlan) else ValidationPlan.from_splits(len(x), cv)
