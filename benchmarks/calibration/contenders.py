"""Each contender's way to the cross-validated RMSE of some candidates, timed."""

from __future__ import annotations

import contextlib
import io
import itertools
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from calibration.problems import Floats, Problem
from harness import fastest

TRIALS = 40


class Timing(NamedTuple):
    """Seconds taken, the RMSE by component count, and the settings that were fastest."""

    seconds: float
    rmse: dict[int, float]
    settings: str = ""


def _curve(squared_errors: Floats, y: Floats) -> dict[int, float]:
    return dict(enumerate(np.sqrt(squared_errors / y.size).tolist(), start=1))


def fastest_setting(settings: dict[str, Callable[[], dict[int, float]]]) -> Timing:
    """Try every setting with one BLAS thread and with all, then time the best at length."""
    from threadpoolctl import threadpool_limits

    def timed(name: str, threads: int | None, budget: float) -> Timing:
        with threadpool_limits(threads):
            seconds, rmse = fastest(settings[name], budget)
        return Timing(seconds, rmse, name + (", one BLAS thread" if threads else ""))

    trials = {key: timed(*key, 0.15) for key in itertools.product(settings, (None, 1))}
    best = min(trials, key=lambda key: trials[key].seconds)
    return min(trials[best], timed(*best, 1.0), key=lambda timing: timing.seconds)


def finetune(problem: Problem, route: str = "PLS_REGRESSION", sampler: str = "TPE") -> Timing:
    """A whole selection, plan included. It runs unchanged on n4m and on the reference."""
    from n4m import model_selection as ms

    x, y = problem.data()
    fold_ids = problem.fold_ids()

    def select() -> ms.FinetuneResult:
        plan = ms.ValidationPlan.from_fold_ids(fold_ids)
        space = ms.SearchSpace().add_int("n_components", 1, problem.components)
        if route == "SPARSE_PLS":
            space.add_float("sparsity_lambda", 0.0, 0.99)
        return ms.finetune_estimator(
            ms.Algorithm[route], x, y, plan, space, n_trials=TRIALS, sampler=ms.Sampler[sampler]
        )

    seconds, result = fastest(select)
    return Timing(seconds, {trial.params["n_components"]: trial.score for trial in result.trials})


def _squared_errors(measured: Floats, predicted: Floats) -> Floats:
    return ((predicted - measured) ** 2).sum(axis=(1, 2))


def ikpls(problem: Problem, backend: str) -> Timing:
    """The whole curve on a backend of joblib, by either class and either algorithm."""
    from ikpls.fast_cross_validation.numpy import PLS as Fast
    from ikpls.numpy import PLS as Plain
    from joblib import parallel_config

    x, y = problem.data()
    fold_ids, n_jobs = problem.fold_ids(), 1 if backend == "sequential" else -1

    def curve(kind: type, algorithm: int) -> dict[int, float]:
        with parallel_config(backend), contextlib.redirect_stdout(io.StringIO()):
            by_fold = kind(algorithm=algorithm, ddof=1).cross_validate(
                x, y, problem.components, fold_ids, _squared_errors, n_jobs=n_jobs, verbose=0
            )
        return _curve(sum(by_fold.values()), y)

    # Algorithm 2 forms X'X and algorithm 1 does not: far from square, only one can win.
    algorithms = [1] * (problem.rows < 20 * problem.channels)
    algorithms += [2] * (problem.channels < 8 * problem.rows)
    # The plain class gives wrong scores when its folds run in threads.
    kinds = {"fast": Fast} if backend == "threading" else {"plain": Plain, "fast": Fast}
    return fastest_setting(
        {
            f"{name} {algorithm}, {backend}": partial(curve, kinds[name], algorithm)
            for name, algorithm in itertools.product(kinds, algorithms)
        }
    )


def grid_search(problem: Problem) -> Timing:
    """scikit-learn's grid over the component counts. The folds are of one size."""
    from sklearn.cross_decomposition import PLSRegression
    from sklearn.model_selection import GridSearchCV, PredefinedSplit

    x, y = problem.data()
    search = GridSearchCV(
        PLSRegression(),
        {"n_components": range(1, problem.components + 1)},
        scoring="neg_mean_squared_error",
        cv=PredefinedSplit(problem.fold_ids()),
        n_jobs=-1,
        refit=False,
    )
    seconds, _ = fastest(lambda: search.fit(x, y), budget=4.0)
    return Timing(seconds, _curve(-search.cv_results_["mean_test_score"] * y.size, y))


def numpy_pcr(problem: Problem) -> Timing:
    """The whole PCR curve from one `eigh` of the smaller Gram matrix a fold."""
    x, y = problem.data()
    fold_ids, k = problem.fold_ids(), problem.components

    def fold_errors(test: np.ndarray) -> Floats:
        train, y_mean = x[~test], y[~test].mean(axis=0)
        mean, deviation = train.mean(axis=0), train.std(axis=0, ddof=1)
        train = (train - mean) / deviation
        wide = len(train) < problem.channels
        values, vectors = np.linalg.eigh(train @ train.T if wide else train.T @ train)
        values, vectors = values[: -k - 1 : -1], vectors[:, : -k - 1 : -1]
        axes = train.T @ vectors / np.sqrt(values) if wide else vectors
        slopes = axes.T @ (train.T @ (y[~test] - y_mean)) / values[:, None]
        scores = (x[test] - mean) / deviation @ axes
        return _squared_errors(
            y[test], y_mean + np.cumsum(scores.T[..., None] * slopes[:, None], 0)
        )

    def curve() -> dict[int, float]:
        return _curve(sum(fold_errors(fold_ids == fold) for fold in range(problem.folds)), y)

    return fastest_setting({"eigh": curve})
