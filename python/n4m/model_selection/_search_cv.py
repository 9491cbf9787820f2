"""The search as a scikit-learn estimator."""

from __future__ import annotations

import time
import warnings
from collections.abc import Callable
from numbers import Real
from typing import Any

import numpy as np

from n4m._extras import needs_extra

with needs_extra("sklearn", "SearchCV"):
    from joblib import effective_n_jobs
    from sklearn import get_config
    from sklearn.base import is_classifier
    from sklearn.exceptions import FitFailedWarning
    from sklearn.metrics import check_scoring
    from sklearn.model_selection import RandomizedSearchCV, check_cv
    from sklearn.utils import check_random_state, get_tags, indexable
    from sklearn.utils.metadata_routing import get_routing_for_object, process_routing

from n4m._enums import Pruner, Sampler
from n4m._native import Optimizer, ValidationPlan
from n4m.model_selection._candidates import Candidates, Space
from n4m.model_selection._cv_results import cv_results
from n4m.model_selection._driver import Driver
from n4m.model_selection._folds import CrossValidation, Fold, length, takes_weights
from n4m.model_selection._objective import Params, Result


class SearchCV(RandomizedSearchCV):  # type: ignore[misc]
    """`RandomizedSearchCV` with a sampler that learns, and a pruner that skips hopeless folds.

    `scoring`, `refit`, `cv`, `error_score`, `return_train_score` and the fitted attributes are
    those of `RandomizedSearchCV`. `cv` may also be a `ValidationPlan`.

    Args:
        estimator: a scikit-learn estimator or pipeline.
        space: a `SearchSpace` whose axes are named after parameters; or a dict, or a list of
            dicts, of lists of any objects and SciPy distributions.
        n_trials: how many candidates to try, unless the lists run out first.
        sampler, n_startup_trials, reduction_factor, timeout_seconds: as for `Optimizer`.
        pruner: judges a candidate after each fold but the last.
        n_jobs: how many candidates are fitted at once. It changes what a sampler that learns tries.
        verbose: above 0, shows a progress bar.
        random_state: the seed, or `None` or a `RandomState` to draw one.

    Attributes:
        optimizer_: the study. Its trial `i` is row `i` of `cv_results_`.
    """

    def __init__(
        self,
        estimator: Any,
        space: Space,
        *,
        n_trials: int,
        sampler: Sampler | int | str = "tpe",
        pruner: Pruner | int | str = "none",
        n_startup_trials: int = 10,
        reduction_factor: int = 0,
        timeout_seconds: float = 0.0,
        scoring: Any = None,
        n_jobs: int | None = None,
        refit: bool | str | Callable[[dict[str, Any]], int] = True,
        cv: Any = None,
        verbose: int = 0,
        random_state: int | np.random.RandomState | None = 0,
        error_score: float | str = np.nan,
        return_train_score: bool = False,
    ) -> None:
        self.estimator = estimator
        self.space = space
        self.n_trials = n_trials
        self.sampler = sampler
        self.pruner = pruner
        self.n_startup_trials = n_startup_trials
        self.reduction_factor = reduction_factor
        self.timeout_seconds = timeout_seconds
        self.scoring = scoring
        self.n_jobs = n_jobs
        self.refit = refit
        self.cv = cv
        self.verbose = verbose
        self.random_state = random_state
        self.error_score = error_score
        self.return_train_score = return_train_score

    def fit(self, X: Any, y: Any = None, **params: Any) -> SearchCV:
        """Search, then refit. `groups` goes to the splitter, and other keywords to `fit`."""
        X, y = indexable(X, y)
        task = self._task(X, y, params)
        study = self._study(task)
        tried, trials = self._search(task, study)
        self._report_failures(trials)
        settings = [task.candidates.decode(params) for params in tried]
        error_score = np.nan if self.error_score == "raise" else float(self.error_score)
        results = cv_results(settings, trials, len(task.splits), error_score)
        multimetric = self._names_metrics() or _metrics(results) != ["score"]
        fitted = self._select(results, multimetric)
        if self.refit:
            best, start = task.configured(fitted["best_params_"]), time.perf_counter()
            best.fit(*((X,) if y is None else (X, y)), **task.fit_keywords)
            fitted |= {"best_estimator_": best, "refit_time_": time.perf_counter() - start}
            if hasattr(best, "feature_names_in_"):
                fitted["feature_names_in_"] = best.feature_names_in_

        for stale in [name for name in vars(self) if name.endswith("_") and name[0] != "_"]:
            delattr(self, stale)
        self.__dict__.update(fitted)
        scorers = {name: scorer for name, (scorer, _) in task.scorers.items()}
        self.scorer_ = scorers if self._names_metrics() else scorers["score"]
        self.cv_results_, self.n_splits_ = results, len(task.splits)
        self.optimizer_, self.multimetric_ = study, multimetric
        return self

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = get_tags(self.estimator).target_tags.multi_output
        return tags

    def _task(self, X: Any, y: Any, params: dict[str, Any]) -> CrossValidation:
        if self.error_score != "raise" and not isinstance(self.error_score, Real):
            raise ValueError(f"error_score must be 'raise' or a number, got {self.error_score!r}")
        if get_tags(self.estimator).input_tags.pairwise and np.shape(X)[1:] != (length(X),):
            raise ValueError(f"X must be a square kernel matrix, got the shape {np.shape(X)}")
        scorers = self._scorers()
        fit_keywords, split_keywords, score_keywords = self._route(params, scorers)
        cv = self.cv.splits() if isinstance(self.cv, ValidationPlan) else self.cv
        splitter = check_cv(cv, y, classifier=is_classifier(self.estimator))
        rows = np.arange(length(X) or len(X))  # turns masks and lists into indices
        splits = [(rows[a], rows[b]) for a, b in splitter.split(X, y, **split_keywords)]
        if not splits:
            raise ValueError(f"cv must give at least one split, got none from {self.cv!r}")
        return CrossValidation(
            self.estimator,
            Candidates(self.space),
            X,
            y,
            splits,
            fit_keywords,
            {name: (scorer, score_keywords[name]) for name, scorer in scorers.items()},
            guide=self.refit if isinstance(self.refit, str) else None,
            reports_folds=self._prunes_by(Pruner.RACING),
            error_score=self.error_score,
            scores_training=self.return_train_score,
        )

    def _names_metrics(self) -> bool:
        return isinstance(self.scoring, list | tuple | set | dict)

    def _scorers(self) -> dict[str, Any]:
        scorer = check_scoring(self.estimator, self.scoring)
        if not self._names_metrics():
            return {"score": scorer}
        named = self.scoring
        if not isinstance(named, dict):
            named = {name: name for name in (sorted(named) if isinstance(named, set) else named)}
        self._check_refit(list(named))
        return {name: check_scoring(self.estimator, scoring) for name, scoring in named.items()}

    def _check_refit(self, metrics: list[str]) -> None:
        if self.refit and not callable(self.refit) and self.refit not in metrics:
            raise ValueError(
                f"with several metrics, refit must be one of {metrics}, a function or False, "
                f"got {self.refit!r}"
            )

    def _route(self, params: dict[str, Any], scorers: dict[str, Any]) -> tuple[Any, Any, Any]:
        """The keywords of `fit`, of `split`, and of each scorer."""
        if get_config()["enable_metadata_routing"]:
            routed = process_routing(self, "fit", **params)
            offered = routed.scorer.score
            by_scorer = {
                name: {key: offered[key] for key in _wanted(scorer, offered)}
                for name, scorer in scorers.items()
            }
            return routed.estimator.fit, routed.splitter.split, by_scorer
        groups = params.pop("groups", None)
        weights = {key: params[key] for key in ["sample_weight"] if params.get(key) is not None}
        by_scorer = dict.fromkeys(scorers, weights)
        for name, scorer in scorers.items():
            if weights and not takes_weights(scorer):
                message = f"the scorer {scorer!r} takes no sample_weight, so it weighs rows alike"
                warnings.warn(message, stacklevel=4)
                by_scorer[name] = {}
        return params, {"groups": groups}, by_scorer

    def _prunes_by(self, pruner: Pruner) -> bool:
        return self.pruner == pruner or str(self.pruner).upper() == pruner.name

    def _study(self, task: CrossValidation) -> Optimizer:
        seed = self.random_state
        if not isinstance(seed, int | np.integer):
            seed = int(check_random_state(seed).randint(2**31 - 1))
        return Optimizer(
            task.candidates.space,
            sampler=self.sampler,
            pruner=self.pruner,
            direction="maximize",
            n_startup_trials=self.n_startup_trials,
            seed=seed,
            timeout_seconds=self.timeout_seconds,
            max_resource=len(task.splits) if self._prunes_by(Pruner.HYPERBAND) else 0,
            reduction_factor=self.reduction_factor,
        )

    def _search(
        self, task: CrossValidation, study: Optimizer
    ) -> tuple[list[Params], list[list[Fold]]]:
        tried: list[Params] = []
        trials: list[list[Fold]] = []
        distinct = set()

        def keep(_study: Optimizer, _id: int, result: Result) -> bool:
            params, folds = result.details
            tried.append(params)
            trials.append(folds)
            distinct.add(tuple(params.items()))
            return len(distinct) >= task.candidates.count

        driver = Driver(task, self.n_trials, effective_n_jobs(self.n_jobs), keep_workers=True)
        driver.run(study, [keep], progress=self.verbose > 0)
        return tried, trials

    def _report_failures(self, trials: list[list[Fold]]) -> None:
        if not trials:
            raise ValueError(f"timeout_seconds ({self.timeout_seconds}) passed before any trial")
        folds = [fold for folds in trials for fold in folds]
        failures = [fold.failure for fold in folds if fold.failure]
        if len(failures) == len(folds):
            raise ValueError(f"All the {len(folds)} fits failed. The first:\n{failures[0]}")
        if failures:
            message = (
                f"{len(failures)} fits failed out of {len(folds)}, and score {self.error_score}; "
                f"error_score='raise' stops there. The first:\n{failures[0]}"
            )
            warnings.warn(message, FitFailedWarning, stacklevel=3)

    def _select(self, results: dict[str, Any], multimetric: bool) -> dict[str, Any]:
        """The attributes that describe the best candidate."""
        if callable(self.refit):
            index, count = self.refit(results), len(results["params"])
            if not isinstance(index, int | np.integer) or not 0 <= index < count:
                raise ValueError(f"refit must return an index in [0, {count}), got {index!r}")
            return {"best_index_": index, "best_params_": results["params"][index]}
        if multimetric and not self.refit:
            return {}
        if multimetric:
            self._check_refit(_metrics(results))
        means = results[f"mean_test_{self.refit if multimetric else 'score'}"]
        if np.isnan(means).all():
            raise ValueError(f"none of the {len(means)} candidates has a score on every fold")
        index = int(np.nanargmax(means))
        params = results["params"][index]
        return {"best_index_": index, "best_params_": params, "best_score_": means[index]}


def _metrics(results: dict[str, Any]) -> list[str]:
    return [key.removeprefix("mean_test_") for key in results if key.startswith("mean_test_")]


def _wanted(scorer: Any, offered: dict[str, Any]) -> set[str]:
    return set(get_routing_for_object(scorer).consumes("score", offered))
