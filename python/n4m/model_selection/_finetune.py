"""Choosing a PLS-family model by cross-validation."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, SupportsFloat, SupportsIndex

from numpy.typing import ArrayLike

from n4m import _native
from n4m._arrays import as_matrix
from n4m._enums import Algorithm, Direction, EvalMode, Metric, Pruner, Sampler
from n4m._native import Context, SearchSpace, ValidationPlan
from n4m._progress import ProgressBar
from n4m._records import TrialRecord


@dataclass(frozen=True, slots=True)
class FinetuneResult:
    """The winner of a selection, and every trial. `best_params` holds the space's axes."""

    best_score: float
    best_params: dict[str, Any]
    metric: Metric
    estimator: Algorithm
    trials: tuple[TrialRecord, ...] = field(repr=False)
    timed_out: bool
    requested_trials: int


def finetune_estimator(
    estimator: Algorithm | int | str,
    X: ArrayLike,
    Y: ArrayLike,
    plan: ValidationPlan,
    space: SearchSpace,
    *,
    n_trials: SupportsIndex,
    sampler: Sampler | int | str = Sampler.RANDOM,
    pruner: Pruner | int | str = Pruner.NONE,
    direction: Direction | int | str = Direction.AUTO,
    metric: Metric | int | str = Metric.RMSE,
    eval_mode: EvalMode | int | str = EvalMode.MEAN,
    n_startup_trials: SupportsIndex = 10,
    seed: SupportsIndex = 0,
    timeout_seconds: SupportsFloat = 0.0,
    max_resource: SupportsIndex = 0,
    reduction_factor: SupportsIndex = 0,
    context: Context | None = None,
    scale: bool = True,
    progress: bool | None = None,
) -> FinetuneResult:
    """Search `space` for the settings of `estimator` that cross-validate best.

    The space holds an integer axis `n_components`; for sparse PLS that, a float axis
    `sparsity_lambda`, or both. The plan must test every row once. Scores pool the out-of-fold
    predictions of all rows. A candidate that the data cannot support is a failed trial.

    `scale=False` centres the columns without dividing by their deviations. `progress` shows or
    hides the bar; by default long work has one on a terminal. The other keywords are those of
    `Optimizer`. Nothing is fitted on all rows: pass `best_params` to one of `n4m.estimators`.
    """
    x, y = as_matrix(X, "X"), as_matrix(Y, "Y", or_column=True)
    with ProgressBar(100, "%", progress) as bar:
        result = _native.finetune(
            (estimator, n_trials, scale),
            x,
            y,
            plan,
            space,
            bar.update_fraction,
            sampler=sampler,
            pruner=pruner,
            direction=direction,
            metric=metric,
            eval_mode=eval_mode,
            n_startup_trials=n_startup_trials,
            seed=seed,
            timeout_seconds=timeout_seconds,
            max_resource=max_resource,
            reduction_factor=reduction_factor,
            context=context,
        )
        bar.update(100, result.best_score)
    return result
