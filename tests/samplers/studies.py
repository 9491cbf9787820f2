"""Spaces, losses and a loop for the sampler tests."""

import numpy as np

from n4m.model_selection import ConstraintKind, Sampler, SearchSpace, TrialStatus

MODELS = ["tpe", "gp_ei"]
ADAPTIVE = [*MODELS, "cmaes", "ga", "pso"]
ALL = [sampler.name.lower() for sampler in Sampler]


def square():
    return SearchSpace().add_float("x", 0, 1).add_float("y", 0, 1)


def mixed():
    space = SearchSpace().add_float("rate", 1e-4, 1, log=True).add_int("width", 1, 256, log=True)
    space.add_categorical("kernel", ["linear", "rbf", "poly"]).add_ordinal("batch", [8, 16, 32, 64])
    space.add_float("gamma", 0, 1).add_int("degree", 2, 9).add_sorted_tuple("cuts", 2, 0, 1)
    space.add_constraint(ConstraintKind.CONDITION_NOT_IN, ["gamma", "kernel"], ["", "linear"])
    return space.add_constraint(ConstraintKind.CONDITION_IN, ["degree", "kernel"], ["", "poly"])


def bowl(x, y):
    return (x - 0.3) ** 2 + (y - 0.7) ** 2


def run(study, count, loss=bowl):
    """Run trials and return their parameters. A loss of None fails its trial."""
    trials = []
    for _ in range(count):
        trial = study.ask()
        trials.append(trial.params)
        score = loss(**trials[-1])
        if score is None:
            study.tell_result(trial, TrialStatus.FAILED)
        else:
            study.tell(trial, score)
    return trials


def points(trials):
    return np.array([list(params.values()) for params in trials])
