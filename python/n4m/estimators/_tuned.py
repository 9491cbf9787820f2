"""The estimator that chooses its own settings."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from numpy.typing import ArrayLike

from n4m._arrays import Matrix
from n4m._enums import Algorithm, Metric
from n4m.estimators._base import LatentModel, as_value_error
from n4m.model_selection._curve import ComponentCurve, CrossValidation, as_plan, component_curve


class PLSCV(LatentModel):
    """Any of the six algorithms, selected by cross-validation and then fitted on all the rows.

    Args:
        estimator: an `Algorithm`, or its name.
        max_components: the most that are tried, if the data allow so many.
        sparsity_lambdas: the thresholds that sparse PLS tries; the others ignore them.
        cv: a number of folds, a `ValidationPlan`, a splitter or `(train, test)` pairs.
        metric: `"rmse"`, `"mse"`, `"mae"` or `"r2"`.
        one_standard_error: take the fewest components within one standard error of the best.
        scale: whether each centred column is also divided by its standard deviation.

    Attributes:
        n_components_: the number chosen.
        best_params_: the chosen settings, as the algorithm's own estimator takes them.
        best_score_: their cross-validated `metric`.
        curve_: the `ComponentCurve` on which they lie.
    """

    def __init__(
        self,
        estimator: Algorithm | int | str = "pls_regression",
        *,
        max_components: int = 20,
        sparsity_lambdas: Sequence[float] = (0.0, 0.1, 0.3, 0.5, 0.7, 0.8, 0.9, 0.95),
        cv: CrossValidation = 5,
        metric: Metric | int | str = "rmse",
        one_standard_error: bool = False,
        scale: bool = True,
    ) -> None:
        self.estimator = estimator
        self.max_components = max_components
        self.sparsity_lambdas = sparsity_lambdas
        self.cv = cv
        self.metric = metric
        self.one_standard_error = one_standard_error
        self.scale = scale

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> PLSCV:
        """Select, then fit. Rows with the same label in `groups` stay in one fold."""
        x, targets = self._training_data(X, y)
        curve, sparsity = self._best_curve(x, y, groups)
        count = curve.one_se_n_components if self.one_standard_error else curve.best_n_components
        self._fit(X, y, x, targets, (curve.estimator, count, sparsity, self.scale))
        self.curve_, self.n_components_, self.best_score_ = curve, count, curve.score(count)
        self.best_params_: dict[str, Any] = {"n_components": count}
        if curve.estimator is Algorithm.SPARSE_PLS:
            self.best_params_["sparsity_lambda"] = float(sparsity)
        return self

    def _best_curve(
        self, x: Matrix, y: ArrayLike, groups: ArrayLike | None
    ) -> tuple[ComponentCurve, float]:
        if len(x) == 1:
            raise ValueError("X must have several rows to cross-validate, got 1 sample")
        plan = as_plan(self.cv, x, y, groups)

        def curve_at(sparsity: float) -> tuple[ComponentCurve, float]:
            with as_value_error():
                return component_curve(
                    self.estimator,
                    x,
                    y,
                    plan,
                    max_components=self.max_components,
                    metric=self.metric,
                    sparsity_lambda=sparsity,
                    scale=self.scale,
                ), sparsity

        if self.estimator != Algorithm.SPARSE_PLS and str(self.estimator).lower() != "sparse_pls":
            return curve_at(0.0)
        if len(self.sparsity_lambdas) == 0:
            raise ValueError("sparsity_lambdas must hold at least one value, got none")
        return min(map(curve_at, self.sparsity_lambdas), key=lambda pair: _loss(pair[0]))


def _loss(curve: ComponentCurve) -> float:
    return -curve.best_score if curve.metric is Metric.R2 else curve.best_score
