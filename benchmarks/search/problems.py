"""The two families of problems, each cut into a half to tune on and a half to publish."""

from __future__ import annotations

from functools import cache

import ioh

from search import tasks
from search.axes import Float, Problem

FAMILIES = ("bbob", "real")
HALVES = ("held-out", "tuning")


def bbob(function: int, dimension: int) -> Problem:
    instance = ioh.get_problem(function, instance=dimension, dimension=dimension)
    optimum = instance.optimum.y
    return Problem(
        f"f{function}-{dimension}d",
        tuple(Float(f"x{i}", -5, 5) for i in range(dimension)),
        lambda params: instance(list(params.values())) - optimum,
        noise=0.2,
    )


@cache
def problems(half: str, family: str) -> tuple[Problem, ...]:
    """The odd BBOB functions are for tuning, so that both halves span its five groups."""
    if family == "real":
        return tasks.TUNING if half == "tuning" else tasks.HELD_OUT
    functions = range(1 if half == "tuning" else 2, 25, 2)
    return tuple(bbob(function, dimension) for function in functions for dimension in (2, 5, 10))
