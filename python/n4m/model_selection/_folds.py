"""Cross-validating one candidate of `SearchCV`, a fold at a time."""

from __future__ import annotations

import inspect
import time
import traceback
from collections.abc import Callable, Generator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from sklearn import clone, config_context, get_config
from sklearn.utils import _safe_indexing, get_tags

from n4m._arrays import Ints
from n4m._native import PrunerView, as_score
from n4m.model_selection._candidates import Candidates
from n4m.model_selection._objective import Params, Result, evaluate


@dataclass(slots=True)
class Fold:
    """What one fold gave. The scores are by metric, and missing after a `failure`."""

    fit_time: float = 0.0
    score_time: float = 0.0
    test: dict[str, float] = field(default_factory=dict)
    train: dict[str, float] = field(default_factory=dict)
    failure: str | None = None


@dataclass(frozen=True, slots=True)
class CrossValidation:
    """The task of a trial. The `details` of its result are its parameters and its folds.

    Attributes:
        scorers: each with its keywords, by metric. One that returns a dict gives several metrics.
        guide: the metric that the sampler and the pruner see, if there is one of that name.
        reports_folds: whether the pruner sees each fold's score, and not the mean so far.
    """

    estimator: Any
    candidates: Candidates
    X: Any
    y: Any
    splits: Sequence[tuple[Ints, Ints]]
    fit_keywords: Mapping[str, Any]
    scorers: Mapping[str, tuple[Callable[..., Any], Mapping[str, Any]]]
    guide: object
    reports_folds: bool
    error_score: float | str
    scores_training: bool
    config: dict[str, Any] = field(default_factory=get_config)

    def __call__(self, params: Params, view: PrunerView | None) -> Result:
        folds: list[Fold] = []
        with config_context(**self.config):
            result = evaluate(lambda params: self._steps(params, folds), (), params, view)
        result.details = params, folds
        return result

    def configured(self, settings: Params) -> Any:
        """An unfitted estimator that shares nothing with the space."""
        return clone(self.estimator).set_params(**clone(settings, safe=False))

    def _steps(self, params: Params, folds: list[Fold]) -> Generator[float, None, float]:
        estimator, total = self.configured(self.candidates.decode(params)), 0.0
        for train, test in self.splits:
            folds.append(fold := self._fold(clone(estimator), train, test))
            score = float(self.error_score) if fold.failure else self._guiding(fold.test)
            total += score
            # After the last fold, pruning would save nothing and lose a score.
            if len(folds) < len(self.splits):
                yield score if self.reports_folds else total / len(folds)
        return total / len(folds)

    def _guiding(self, scores: dict[str, float]) -> float:
        return scores[self.guide] if self.guide in scores else next(iter(scores.values()))

    def _fold(self, estimator: Any, train: Ints, test: Ints) -> Fold:
        columns = train if get_tags(estimator).input_tags.pairwise else None
        training, testing = self._rows(train, columns), self._rows(test, columns)
        fold, start = Fold(), time.perf_counter()
        try:
            estimator.fit(*training, **self._sliced(self.fit_keywords, train))
            fold.fit_time = time.perf_counter() - start
            fold.test = self._scores(estimator, testing, test)
            fold.score_time = time.perf_counter() - start - fold.fit_time
            if self.scores_training:
                fold.train = self._scores(estimator, training, train)
        except Exception:
            if self.error_score == "raise":
                raise
            return Fold(time.perf_counter() - start, failure=traceback.format_exc())
        return fold

    def _scores(self, estimator: Any, data: tuple[Any, ...], rows: Ints) -> dict[str, float]:
        scores: dict[str, Any] = {}
        for name, (scorer, keywords) in self.scorers.items():
            score = scorer(estimator, *data, **self._sliced(keywords, rows))
            scores |= score if isinstance(score, dict) else {name: score}
        return {name: as_score(score) for name, score in scores.items()}

    def _rows(self, rows: Ints, columns: Ints | None) -> tuple[Any, ...]:
        """X, and y if there is one. A precomputed kernel keeps the training rows' `columns`."""
        X = _take(self.X, rows)
        if columns is not None:
            X = _safe_indexing(X, columns, axis=1)
        return (X,) if self.y is None else (X, _take(self.y, rows))

    def _sliced(self, keywords: Mapping[str, Any], rows: Ints) -> dict[str, Any]:
        """The keywords, with those that have a value for each row cut down to `rows`."""
        return {
            name: _take(value, rows) if length(value) == length(self.X) else value
            for name, value in keywords.items()
        }


def takes_weights(scorer: Any) -> bool:
    """Whether a scorer can be given `sample_weight`. Those of scikit-learn hide their signature."""
    if hasattr(scorer, "_accept_sample_weight"):
        return bool(scorer._accept_sample_weight())
    return "sample_weight" in inspect.signature(scorer).parameters


def length(data: Any) -> int | None:
    """The number of rows of anything that has rows."""
    if shape := getattr(data, "shape", None):
        return int(shape[0])
    return len(data) if isinstance(data, list | tuple) else None


def _take(data: Any, rows: Ints) -> Any:
    return data.take(rows, axis=0) if type(data) is np.ndarray else _safe_indexing(data, rows)
