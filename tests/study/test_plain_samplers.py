"""random, sobol, lhs and ternary, against what can be worked out without them."""

import random

import numpy as np
import pytest
from scipy.stats import qmc
from study_support import draws, refused, unit_space

from n4m.model_selection import Optimizer, SearchSpace


def matrix(space, count, **options):
    return np.array([list(params.values()) for params in draws(space, count, **options)])


def test_random_draws_from_splitmix64():
    expected = [0.8833108082136426, 0.43152799704850997, 0.026433771592597743]
    assert matrix(unit_space(3), 1).tolist() == [expected]
    assert draws(unit_space(), 3, seed=-1) == draws(unit_space(), 3, seed=np.uint64(2**64 - 1))


@pytest.mark.parametrize(("axes", "count"), [(1111, 256), (5, 2**15)])
def test_sobol_equals_scipy(axes, count):
    ours = matrix(unit_space(axes), count, sampler="sobol", seed=5)
    assert np.array_equal(ours, qmc.Sobol(axes, scramble=False).random(count))


def test_sobol_refuses_more_axes_than_it_has_dimensions():
    with refused("UNSUPPORTED", "1111", "1112"):
        Optimizer(unit_space(1112), sampler="sobol")


def test_lhs_fills_every_stratum_once_and_then_draws_at_random():
    points = matrix(unit_space(4), 60, sampler="lhs", n_startup_trials=50)
    assert (np.arange(50) == np.sort(np.floor(points[:50] * 50), axis=0).T).all()
    assert np.array_equal(points[50:], matrix(unit_space(4), 10))


def test_lhs_without_a_design_and_ternary_without_an_integer_axis_are_random():
    expected = draws(unit_space(2), 5)
    assert draws(unit_space(2), 5, sampler="lhs", n_startup_trials=0) == expected
    assert draws(unit_space(2), 5, sampler="ternary") == expected


def ternary_rule(size, tried, best):
    free = [k for k in range(size) if k not in tried]
    for k in (0, size - 1, size // 2):
        if k in free:
            return k
    if best is None:
        return min(free, default=0)
    below = max((k for k in tried if k < best), default=best)
    above = min((k for k in tried if k > best), default=best)
    middle = (below + best) // 2 if best - below >= above - best else (best + above) // 2
    return middle if middle in free else min(free, key=lambda k: abs(k - best), default=best)


@pytest.mark.parametrize("seed", range(40))
def test_ternary_follows_its_rule(seed):
    rng = random.Random(seed)
    size, step = rng.randint(1, 40), rng.randint(1, 3)
    space = SearchSpace().add_int("k", -5, -5 + size * step - 1, step)
    space.add_categorical("on", [True, False]).add_constraint(
        "condition_in", ["k", "on"], ["", True]
    )
    optimizer, running, tried, scored = (
        Optimizer(space, sampler="ternary", seed=seed),
        [],
        set(),
        [],
    )
    for _ in range(90):
        trial = optimizer.ask()
        k = (trial.get_int("k") + 5) // step
        assert k == ternary_rule(size, tried, min(scored)[2] if scored else None)
        tried |= {k} if trial.is_active("k") else set()
        running.append((trial, k))
        while running and rng.random() < 0.5:
            trial, k = running.pop(rng.randrange(len(running)))
            score = abs(k - size // 3) // 2 + rng.randint(0, 1)
            status = "completed" if rng.random() < seed / 30 else "failed"
            optimizer.tell_result(trial, status, score)
            if status == "completed" and trial.is_active("k"):
                scored.append((score, trial.id, k))
