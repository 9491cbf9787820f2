import dataclasses
import math
from contextlib import contextmanager

import pytest

from n4m import N4MError
from n4m.model_selection import SearchSpace

PRUNERS = [
    {"pruner": "none"},
    {"pruner": "median", "n_startup_trials": 3},
    {"pruner": "asha"},
    {"pruner": "hyperband", "max_resource": 9},
    {"pruner": "racing"},
]


def square():
    return SearchSpace().add_float("x", 0, 1).add_float("y", 0, 1)


def bowl(params):
    return (params["x"] - 0.3) ** 2 + (params["y"] - 0.7) ** 2


def descent(params):
    """Curves that cross, and are long enough for a race."""
    for step in range(40):
        yield math.tanh(9 * bowl(params)) + 0.05 * math.sin(50 * params["x"] + step)


def story(study):
    """Everything about a study but its clock readings."""
    return [dataclasses.replace(record, duration=0.0) for record in study.get_trials()]


def statuses(study):
    return [record.status.name for record in study.get_trials()]


@contextmanager
def refused(status, words):
    with pytest.raises(N4MError, match=words) as caught:
        yield caught
    assert caught.value.status_name == status
