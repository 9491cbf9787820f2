"""n4m and its peers behind one ask/tell interface, all with their default options.

A contender is named `package-sampler`. Packages are imported late: see `harness`.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Protocol

from search.axes import Axis, Choice, Float, Int, Params


class Contender(Protocol):
    def ask(self, count: int) -> list[tuple[Any, Params]]:
        """Up to `count` trials, each with its active parameters."""

    def prunes(self, trial: Any, step: int, score: float) -> bool:
        """Report a step; end the trial if the median pruner says so."""

    def tell(self, trial: Any, score: float) -> None: ...


def native_space(axes: Sequence[Axis]) -> Any:
    """The space in n4m or in the reference, whichever this interpreter has."""
    from n4m.model_selection import ConstraintKind, SearchSpace

    space = SearchSpace()
    for axis in axes:
        match axis:
            case Float():
                space.add_float(axis.name, axis.low, axis.high, log=axis.log)
            case Int():
                space.add_int(axis.name, axis.low, axis.high, axis.step, log=axis.log)
            case Choice():
                space.add_categorical(axis.name, axis.labels)
        parent, labels = axis.when or ("", ())
        for label in labels:
            space.add_constraint(ConstraintKind.CONDITION_IN, [axis.name, parent], ["", label])
    return space


def read(trial: Any, axes: Sequence[Axis]) -> Params:
    """The active parameters of a trial of n4m or of the reference."""
    params: Params = {}
    for axis in axes:
        if axis.is_active(params):
            match axis:
                case Float():
                    params[axis.name] = trial.get_float(axis.name)
                case Int():
                    params[axis.name] = trial.get_int(axis.name)
                case Choice():
                    params[axis.name] = trial.get_category(axis.name)[1]
    return params


def suggest(trial: Any, axes: Sequence[Axis]) -> Params:
    """The active parameters of a trial of Optuna or Rustuna."""
    params: Params = {}
    for axis in axes:
        if axis.is_active(params):
            match axis:
                case Float(name, low, high, log):
                    params[name] = trial.suggest_float(name, low, high, log=log)
                case Int(name, low, high, step, log):
                    params[name] = trial.suggest_int(name, low, high, step=step, log=log)
                case Choice(name, labels):
                    params[name] = trial.suggest_categorical(name, list(labels))
    return params


def optuna_study(sampler: str, seed: int) -> Any:
    import optuna

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    name = {"tpe": "TPE", "gp": "GP", "cmaes": "CmaEs", "random": "Random"}[sampler]
    return optuna.create_study(
        sampler=getattr(optuna.samplers, f"{name}Sampler")(seed=seed),
        pruner=optuna.pruners.MedianPruner(n_startup_trials=10),
    )


def rustuna_study(sampler: str, seed: int) -> Any:
    import rustuna

    name = {"tpe": "TPE", "random": "Random"}[sampler]
    return rustuna.create_study(sampler=getattr(rustuna.samplers, f"{name}Sampler")(seed=seed))


class Native:
    def __init__(self, sampler: str, axes: Sequence[Axis], seed: int) -> None:
        from n4m.model_selection import Optimizer, Pruner, Sampler

        self.axes = axes
        self.study = Optimizer(
            native_space(axes), sampler=Sampler[sampler.upper()], pruner=Pruner.MEDIAN, seed=seed
        )

    def ask(self, count: int) -> list[tuple[Any, Params]]:
        return [(trial, read(trial, self.axes)) for trial in self.study.ask_batch(count)]

    def prunes(self, trial: Any, step: int, score: float) -> bool:
        return bool(self.study.tell_intermediate(trial.id, step, score))

    def tell(self, trial: Any, score: float) -> None:
        self.study.tell(trial.id, score)


class DefineByRun:
    def __init__(self, study: Any, axes: Sequence[Axis]) -> None:
        self.study, self.axes = study, axes

    def ask(self, count: int) -> list[tuple[Any, Params]]:
        trials = (self.study.ask() for _ in range(count))
        return [(trial, suggest(trial, self.axes)) for trial in trials]

    def prunes(self, trial: Any, step: int, score: float) -> bool:
        from optuna.trial import TrialState

        trial.report(score, step)
        if pruned := bool(trial.should_prune()):
            self.study.tell(trial, state=TrialState.PRUNED)
        return pruned

    def tell(self, trial: Any, score: float) -> None:
        self.study.tell(trial.number, score)


def start(contender: str, axes: Sequence[Axis], seed: int) -> Contender:
    package, sampler = contender.split("-")
    if package in ("n4m", "reference"):
        return Native(sampler, axes, seed)
    create = optuna_study if package == "optuna" else rustuna_study
    return DefineByRun(create(sampler, seed), axes)
