"""A whole search in one call."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack
from functools import partial
from typing import TYPE_CHECKING, Any, Literal, SupportsIndex, TypeAlias

from n4m._native import Optimizer, SearchSpace, Window
from n4m._records import TrialRecord
from n4m.model_selection._driver import Driver, Watcher
from n4m.model_selection._objective import Evaluation, Objective, Result

if TYPE_CHECKING:
    from concurrent.futures import Executor

Callback: TypeAlias = Callable[[Optimizer, TrialRecord], object]


def optimize(
    objective: Objective,
    space: SearchSpace | Optimizer,
    *,
    n_trials: SupportsIndex,
    enqueue: Mapping[str, Any] | Iterable[Mapping[str, Any]] = (),
    catch: type[Exception] | Iterable[type[Exception]] = (),
    callbacks: Callback | Iterable[Callback] = (),
    n_jobs: SupportsIndex = 1,
    executor: Executor | None = None,
    order: Literal["id", "completion"] = "id",
    checkpoint: str | os.PathLike[str] | None = None,
    progress: bool | None = None,
    **options: Any,
) -> Optimizer:
    """Run `objective` until the study has `n_trials` trials, and return the study.

    The same seed and `n_jobs` give the same study, however often the run is stopped and resumed.
    An exception that ends the run carries the study as its attribute `n4m_optimizer`.

    Args:
        objective: takes the dict of active parameters, and returns a score. A generator yields a
            score at each step, for the pruner; its return value, or else its last yield, is final.
            A score that is not finite fails the trial.
        space: the search space, or an `Optimizer` to go on with.
        n_trials: the total, which counts the trials of a resumed study.
        enqueue: parameters to try first. A resumed study skips those that it already has.
        catch: exceptions that fail their trial without ending the run. Any other does both.
        callbacks: each is called with the study and the record of a trial that has ended, and may
            return `True` to stop. Trials in flight are finished first.
        n_jobs: how many trials run at once, by default in local processes; -1 for every CPU.
        executor: a `concurrent.futures` executor on which to run those `n_jobs` trials.
        order: `"completion"` tells results as they come. That keeps workers busy when trials are
            uneven, but the study no longer repeats.
        checkpoint: a file in which the study is saved as it goes, and from which it is resumed.
        progress: shows or hides the bar; by default there is one on a terminal or in a notebook.
        options: the keywords of `Optimizer`, such as `direction`, `pruner` and `seed`. `sampler`
            defaults to `"tpe"`.
    """
    if not callable(objective):
        raise TypeError(f"objective must be callable, got {objective!r}")
    if order not in ("id", "completion"):
        raise ValueError(f"order must be 'id' or 'completion', got {order!r}")
    warm_starts = _several(enqueue, "enqueue", "dicts", lambda one: isinstance(one, Mapping))
    caught = _several(catch, "catch", "subclasses of Exception", _is_exception_type)
    functions = _several(callbacks, "callbacks", "functions", callable)
    watchers: list[Watcher] = [partial(_call_back, functions)] if functions else []
    task = Evaluation(objective, caught)
    driver = Driver(task, n_trials, n_jobs, executor, in_order=order == "id")
    study = _study(space, options)

    with ExitStack() as cleanup:
        if checkpoint is None:
            _enqueue(study, warm_starts)
        else:
            from n4m.model_selection._checkpoint import CheckpointFile

            file = cleanup.enter_context(CheckpointFile(checkpoint))
            if file.exists() and study is space:
                raise FileExistsError(
                    f"checkpoint {os.fspath(checkpoint)!r} exists: to resume it, pass the search "
                    "space and the options instead of an Optimizer"
                )
            study = file.load(like=study) if file.exists() else study
            Window(study, driver.total).check_room()
            _enqueue(study, warm_starts)
            file.save(study)
            watchers.insert(0, lambda *_: file.save_if_due(study))
        try:
            try:
                driver.run(study, watchers, progress)
            finally:
                if checkpoint is not None:
                    file.save(study)
        except BaseException as error:
            vars(error)["n4m_optimizer"] = study
            raise
    return study


def _study(space: SearchSpace | Optimizer, options: dict[str, Any]) -> Optimizer:
    if isinstance(space, SearchSpace):
        return Optimizer(space, **{"sampler": "tpe", **options})
    if not isinstance(space, Optimizer):
        raise TypeError(f"space must be a SearchSpace or an Optimizer, got {space!r}")
    if options:
        raise TypeError(f"an Optimizer keeps its options, so {', '.join(options)} cannot be given")
    return space


def _enqueue(study: Optimizer, warm_starts: tuple[Mapping[str, Any], ...]) -> None:
    # Looking them all up first also checks them all before any is queued.
    known = Window(study, 0).has_tried_or_queued
    for params in [params for params in warm_starts if not known(params)]:
        study.enqueue(params)


def _call_back(callbacks: tuple[Callback, ...], study: Optimizer, trial_id: int, _: Result) -> bool:
    record = study.get_trials(trial_id)[0]
    # Only Python's or NumPy's True stops, not the count that a one-line `log.write(...)` returns.
    answers = [callback(study, record) for callback in callbacks]
    return any(type(answer).__name__ in ("bool", "bool_") and answer for answer in answers)


def _several(value: Any, name: str, kind: str, fits: Callable[[Any], bool]) -> tuple[Any, ...]:
    items = (value,) if fits(value) or not isinstance(value, Iterable) else tuple(value)
    if not all(map(fits, items)):
        raise TypeError(f"{name} must be one or several {kind}, got {value!r}")
    return items


def _is_exception_type(value: object) -> bool:
    return isinstance(value, type) and issubclass(value, Exception)
