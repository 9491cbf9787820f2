"""The `cv_results_` of `SearchCV`, with the keys that scikit-learn gives them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from n4m._arrays import Floats, Ints
from n4m.model_selection._folds import Fold
from n4m.model_selection._objective import Params


def cv_results(
    settings: Sequence[Params], trials: Sequence[Sequence[Fold]], n_splits: int, error_score: float
) -> dict[str, Any]:
    """A row for each trial. A fold that was not run scores NaN, and so does its trial."""
    results: dict[str, Any] = {}
    for clock in ("fit_time", "score_time"):
        times = _by_fold([[getattr(fold, clock) for fold in folds] for folds in trials], n_splits)
        results[f"mean_{clock}"] = np.nanmean(times, axis=1)
        results[f"std_{clock}"] = np.nanstd(times, axis=1)
    for name in dict.fromkeys(name for params in settings for name in params):
        results[f"param_{name}"] = _masked_column(settings, name)
    results["params"] = list(settings)
    scored = next(fold for folds in trials for fold in folds if not fold.failure)
    for part in ("test", "train"):
        for metric in getattr(scored, part):
            rows = [[getattr(fold, part).get(metric, error_score) for fold in t] for t in trials]
            scores, key = _by_fold(rows, n_splits), f"{part}_{metric}"
            results |= {f"split{split}_{key}": scores[:, split] for split in range(n_splits)}
            with np.errstate(invalid="ignore"):
                results[f"mean_{key}"], results[f"std_{key}"] = scores.mean(1), scores.std(1)
            if part == "test":
                results[f"rank_{key}"] = _ranks(results[f"mean_{key}"])
    return results


def _by_fold(rows: Sequence[Sequence[float]], n_splits: int) -> Floats:
    return np.array([[*row, *[np.nan] * (n_splits - len(row))] for row in rows], np.float64)


def _ranks(means: Floats) -> Ints:
    """1 for the highest. Equals share a rank, and NaN comes last."""
    return np.searchsorted(np.sort(-means), -means).astype(np.int64) + 1


def _masked_column(settings: Sequence[Params], name: str) -> Any:
    values = {row: params[name] for row, params in enumerate(settings) if name in params}
    kinds = {type(value) for value in values.values()}
    numeric = all(issubclass(kind, int | float | np.number) for kind in kinds)
    column = np.zeros(len(settings), np.result_type(*kinds) if numeric else object)
    for row, value in values.items():
        column[row] = value
    return np.ma.MaskedArray(column, [name not in params for params in settings])
