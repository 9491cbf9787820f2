"""For any sampler, pruner, space and events: checkpoints and refused calls change no later bit."""

import math
import random

import pytest
from study_support import timeless

from n4m import N4MError
from n4m.model_selection import Optimizer, Pruner, Sampler, SearchSpace
from parity.hpo.tape import bits, describe, final

AXES = [
    ("add_int", (1, 6)),
    ("add_int", (-7, 20, 4)),
    ("add_int", (3, 3)),
    ("add_int", (1, 10**6, 1, True)),
    ("add_float", (-2.5, 4.0)),
    ("add_float", (-1e307, 1e307)),
    ("add_float", (0.1, 0.75, 0.1)),
    ("add_float", (1e-5, 1.0, 0.0, True)),
    ("add_categorical", (["a", "é", "c"],)),
    ("add_categorical", ([True, False],)),
    ("add_categorical", ([16, -3],)),
    ("add_ordinal", ([0.5, -0.0, 8],)),
    ("add_sorted_tuple", (2, 0, 1)),
    ("add_sorted_tuple", (3, -3, 9, True)),
]
SCORES = [0.0, -0.0, 1.0, 1e308, -1e308, 5e-324, math.nan]
STATUSES = ["completed"] * 7 + ["pruned", "failed", "cancelled"]


def random_space(rng, hard_constraints):
    """A space, and values worth enqueueing on each axis."""
    space, parents, values = SearchSpace(), [], {}
    for position in range(rng.randint(1, 6)):
        name, (method, arguments) = f"p{position}", rng.choice(AXES)
        getattr(space, method)(name, *arguments)
        values[name] = arguments[0] if len(arguments) == 1 else arguments[:2]
        if parents and rng.random() < 0.6:
            hard = hard_constraints and method != "add_sorted_tuple" and rng.random() < 0.5
            kinds = ["exclude", "requires"] if hard else ["condition_in", "condition_not_in"]
            parent = rng.choice(parents)
            space.add_constraint(
                rng.choice(kinds), [name, parent], [None, rng.choice(values[parent])]
            )
        if len(arguments) == 1:
            parents.append(name)
    return space, values


def random_call(rng, running, values):
    trial = rng.choice(running) if running and rng.random() < 0.9 else rng.randint(-1, 9)
    score = rng.choice(SCORES) if rng.random() < 0.1 else rng.random()
    name = rng.choice(list(values))
    calls = [
        ("ask",),
        ("ask_batch", rng.randint(-1, 4)),
        ("tell_result", trial, rng.choice(STATUSES), score),
        ("tell_intermediate", trial, rng.randint(-1, 4), score),
        ("enqueue", {name: rng.choice([*values[name], 99.5])}),
    ]
    return rng.choices(calls, weights=[3, 1, 3 + len(running), 4, 0.5])[0]


def attempt(optimizer, method, *arguments):
    """The status of a call, with the pruner's answer if there is one."""
    try:
        return 0, getattr(optimizer, method)(*arguments) is True
    except N4MError as error:
        return error.status, "draws" in str(error)


def trials(optimizer):
    return bits([describe(record) | {"duration": 0} for record in optimizer.get_trials()])


@pytest.mark.parametrize("sampler", Sampler, ids=lambda sampler: sampler.name)
@pytest.mark.parametrize("pruner", Pruner, ids=lambda pruner: pruner.name)
@pytest.mark.parametrize("seed", range(3))
def test_checkpoints_and_refused_calls_change_nothing(sampler, pruner, seed):
    rng = random.Random(f"{sampler.name} {pruner.name} {seed}")
    space, values = random_space(rng, sampler.name in ("RANDOM", "LHS", "TERNARY", "TPE"))
    options = {
        "sampler": sampler,
        "pruner": pruner,
        "direction": rng.choice(["minimize", "maximize"]),
        "n_startup_trials": rng.randint(1, 8),
        "max_resource": 4 if pruner is Pruner.HYPERBAND else 0,
        "seed": rng.getrandbits(64),
    }
    # `plain` is never saved and meets no refusal, apart from asks that spend their draws.
    plain, troubled = Optimizer(space, **options), Optimizer(space, **options)
    for _ in range(160):
        running = [record.id for record in plain.get_trials() if record.terminal_sequence is None]
        call = random_call(rng, running, values)
        status, spent_draws = result = attempt(troubled, *call)
        if status == 0 or spent_draws:
            assert attempt(plain, *call) == result
        if rng.random() < 0.3:
            troubled = Optimizer.load(troubled.save())
    assert trials(troubled) == trials(plain)
    assert timeless(troubled.save()) == timeless(plain.save())


def test_an_ask_that_meets_no_constraint_spends_its_draws_and_nothing_else():
    space = SearchSpace().add_float("x", 0, 1).add_float("y", 0, 1)
    free, blocked = Optimizer(space), Optimizer(space.add_constraint("exclude", ["x", "y"]))
    before = blocked.save()
    assert attempt(blocked, "ask") == (1, True)
    assert timeless(blocked.save(), "rng_state") == timeless(before, "rng_state")
    free.ask_batch(200)
    assert final(blocked)["rng_state"] == final(free)["rng_state"]
