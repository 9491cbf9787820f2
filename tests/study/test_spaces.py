import itertools
import math
import random
import struct
from collections import Counter

import numpy as np
import pytest
from study_support import INVALID, draws, refused

from n4m.model_selection import Optimizer, Sampler, SearchSpace

NAN, INF = math.nan, math.inf


@pytest.mark.parametrize(
    ("method", "arguments"),
    [
        ("add_int", (3, 2)),
        ("add_int", (1, 5, -1)),
        ("add_int", (0, 2**60)),
        ("add_int", (-(2**53) - 1, 0)),
        ("add_int", (0, 5, 1, True)),
        ("add_float", (1, 0)),
        ("add_float", (0, INF)),
        ("add_float", (NAN, 1)),
        ("add_float", (0, 1, NAN)),
        ("add_float", (-1e308, 1e308)),
        ("add_float", (0, 1, 0, True)),
        ("add_categorical", ([],)),
        ("add_categorical", ([2**53 + 1],)),
        ("add_categorical", ([2**53 + 1, 0.5],)),
        ("add_categorical", (["a\0"],)),
        ("add_ordinal", ([],)),
        ("add_sorted_tuple", (0, 0, 1)),
        ("add_sorted_tuple", (2, 1, 0)),
        ("add_sorted_tuple", (2, 0.5, 3, True)),
        ("add_sorted_tuple", (2, 0, 2**53 + 1, True)),
    ],
)
def test_a_bad_axis_is_refused_by_name_and_not_added(method, arguments):
    space = SearchSpace()
    with refused(INVALID, "depth"):
        getattr(space, method)("depth", *arguments)
    assert space.num_params() == 0


@pytest.mark.parametrize(
    ("method", "arguments"),
    [
        ("add_int", ("", 1, 2)),
        ("add_int", ("a#0", 1, 2)),
        ("add_int", ("first", 1, 2)),
        ("add_int", ("p", 1, 5, 0)),
        ("add_int", ("p", 1, 5, 2, True)),
        ("add_float", ("p", 0, 1, -0.1)),
        ("add_float", ("p", 1, 2, 0.1, True)),
        ("add_float", ("p", 1e20, 2e20, 1.0)),
        ("add_float", ("p", 0, 1e300, 1e-300)),
        ("add_categorical", ("p", ["a", ""])),
        ("add_categorical", ("p", ["a", "a"])),
        ("add_categorical", ("p", [0.0, -0.0])),
        ("add_categorical", ("p", [1.0, NAN])),
        ("add_ordinal", ("p", [1, 1.0])),
        ("add_ordinal", ("p", [INF])),
    ],
)
def test_other_faults_of_an_axis_wait_for_the_optimizer(method, arguments):
    space = getattr(SearchSpace().add_int("first", 1, 2), method)(*arguments)
    with refused(INVALID, f'"{arguments[0]}"'):
        Optimizer(space)


def test_an_empty_space_and_a_nul_in_a_name_are_refused():
    with refused(INVALID):
        Optimizer(SearchSpace())
    with refused(INVALID):
        SearchSpace().add_int("a\0b", 1, 2)


def constrained(*constraints):
    space = SearchSpace().add_float("x", 0, 1).add_sorted_tuple("t", 2, 0, 1)
    for name in "abc":
        space.add_categorical(name, ["on", "off", "auto"])
    for kind, *refs in constraints:
        space.add_constraint(kind, *zip(*(ref.partition("=")[::2] for ref in refs), strict=True))
    return space


@pytest.mark.parametrize(
    ("status", "constraints"),
    [
        (INVALID, [("exclude", "a=on", "nope")]),
        (INVALID, [("exclude", "a=on", "t#0")]),
        (INVALID, [("exclude", "a=on", "b=maybe")]),
        (INVALID, [("exclude", "a=on", "x=1")]),
        (INVALID, [("exclude", "a=on", "a=on")]),
        (INVALID, [("exclude", "a", "b", "c")]),
        (INVALID, [("mutex_group", "a")]),
        (INVALID, [("condition_in", "x", "a")]),
        (INVALID, [("condition_in", "b=on", "a=on")]),
        (INVALID, [("condition_in", "x", "t=on")]),
        (INVALID, [("condition_in", "x", "a=on")] * 2),
        (INVALID, [("condition_in", "a", "a=on")]),
        (INVALID, [("condition_in", c, f"{p}=on") for c, p in ["xa", "ab", "bc", "ca"]]),
        ("UNSUPPORTED", [("condition_in", "x", "a=on"), ("condition_in", "x", "b=on")]),
        ("UNSUPPORTED", [("condition_in", "x", "a=on"), ("condition_not_in", "x", "a=off")]),
        ("UNSUPPORTED", [("requires", "a=on", "t"), ("exclude", "a=on", "nope")]),
        (INVALID, [("exclude", "a=on", "nope"), ("requires", "a=on", "t")]),
    ],
)
def test_bad_constraints_are_refused_by_the_optimizer(status, constraints):
    space = constrained(*constraints)
    with refused(status):
        Optimizer(space)


def test_add_constraint_checks_its_own_arguments():
    space = constrained()
    with refused(INVALID):
        space.add_constraint("exclude", [])
    with refused(INVALID, "later"):
        space.add_constraint("condition_in", ["later", "a"], [None, "on"])
    with pytest.raises(ValueError):
        space.add_constraint("exclude", ["a", "b"], ["on"])
    with pytest.raises(TypeError):
        space.add_constraint("exclude", "ab")
    assert Optimizer(space).configuration_matches(Optimizer(constrained()))


@pytest.mark.parametrize("sampler", Sampler)
def test_conditions_chain_under_every_sampler(sampler):
    space = constrained(
        ("condition_not_in", "t", "a=off"),
        ("condition_in", "a", "b=on"),
        ("condition_in", "a", "b=auto"),
    )
    optimizer, seen = Optimizer(space, sampler=sampler), set()
    for _ in range(40):
        trial = optimizer.ask()
        has_a = trial.get_category("b")[1] != "off"
        has_t = has_a and trial.get_category("a")[1] != "off"
        assert ("a" in trial.params, "t" in trial.params) == (has_a, has_t)
        assert trial.is_active("t#0") == trial.is_active("t#1") == has_t
        assert 0 <= trial.get_float("t#0") <= trial.get_float("t#1") <= 1
        optimizer.tell(trial, trial.get_float("x"))
        seen.add(has_t)
    assert seen == {True, False}


@pytest.mark.parametrize(
    ("constraint", "allowed"),
    [
        (("mutex_group", "a=on", "b=on", "c=on"), lambda a, b, c: {a, b, c} != {"on"}),
        (("requires", "a=on", "b=off"), lambda a, b, c: a != "on" or b == "off"),
        (("exclude", "a=on", "c=auto"), lambda a, b, c: (a, c) != ("on", "auto")),
    ],
)
def test_a_hard_constraint_rules_out_just_what_it_says(constraint, allowed):
    drawn = {(p["a"], p["b"], p["c"]) for p in draws(constrained(constraint), 1000)}
    everything = itertools.product(["on", "off", "auto"], repeat=3)
    assert drawn == {choices for choices in everything if allowed(*choices)}


@pytest.mark.parametrize(
    ("choice", "spelling"), [(True, "true"), (5, "5"), (0.1, "0.10000000000000001"), (2.0, "2")]
)
def test_a_label_is_the_choice_or_its_spelling(choice, spelling):
    def study(label):
        space = SearchSpace().add_float("x", 0, 1).add_categorical("p", [choice])
        return Optimizer(space.add_constraint("condition_in", ["x", "p"], [None, label]))

    assert study(choice).configuration_matches(study(spelling))
    assert study(choice).ask().is_active("x")


def test_float_labels_are_those_of_printf():
    rng = random.Random(0)
    values = {struct.unpack("d", rng.randbytes(8))[0] for _ in range(500)}
    values |= {m * 10.0**e for e in range(-7, 20) for m in (1, -2.5, 9.999999999999999, 1 / 3)}
    for value in filter(math.isfinite, [*values, -0.0, 5e-324]):
        trial = Optimizer(SearchSpace().add_ordinal("p", [value])).ask()
        assert trial.get_category("p") == (0, f"{value:.17g}")


@pytest.mark.parametrize(
    ("low", "high", "step", "count", "last"),
    [
        (0, 0.3, 0.1, 4, 0.3),
        (0.1, 0.75, 0.1, 7, 0.7000000000000001),
        (0, 1, 0.3, 4, 0.8999999999999999),
        (0, 3e-300, 1e-300, 4, 3e-300),
        (2, 3, 5, 1, 2),
    ],
)
def test_a_float_grid_is_uniform_and_never_invents_its_high_bound(low, high, step, count, last):
    drawn = Counter(p["p"] for p in draws(SearchSpace().add_float("p", low, high, step), 4000))
    assert (len(drawn), max(drawn)) == (count, last)
    assert min(drawn.values()) > 0.85 * 4000 / count


def test_wide_integers_stay_exact():
    space = SearchSpace().add_int("p", 1, 10**10 + 5, 5 * 10**9).add_int("q", 2**53 - 2, 2**53)
    drawn = draws(space.add_sorted_tuple("t", 2, 2**51, 2**51 + 9, True), 500)
    assert {p["p"] for p in drawn} == {1, 5 * 10**9 + 1, 10**10 + 1}
    assert {p["q"] for p in drawn} == {2**53 - 2, 2**53 - 1, 2**53}
    assert {value for p in drawn for value in p["t"]} == set(range(2**51, 2**51 + 10))


@pytest.mark.parametrize(("low", "high", "step"), [(2**53 - 15, 2**53, 8), (0, 2**53, 1000003)])
def test_a_stepped_integer_axis_stays_on_its_grid_up_to_the_largest_bound(low, high, step):
    space = SearchSpace().add_int("p", low, high, step)
    assert all((p["p"] - low) % step == 0 for p in draws(space, 500))


@pytest.mark.parametrize("sampler", Sampler)
def test_log_axes_stay_inside_their_bounds(sampler):
    space = SearchSpace().add_float("p", 1e-5, 1, log=True).add_float("q", 1e-4, 1e-4, log=True)
    optimizer = Optimizer(space, sampler=sampler)
    for _ in range(60):
        trial = optimizer.ask()
        assert 1e-5 <= trial.params["p"] <= 1
        assert trial.params["q"] == 1e-4
        optimizer.tell(trial, math.log(trial.params["p"]))


def test_log_int_gives_each_value_its_whole_cell():
    counts = Counter(p["p"] for p in draws(SearchSpace().add_int("p", 1, 4, log=True), 20_000))
    expected = [math.log((k + 0.5) / (k - 0.5)) / math.log(9) for k in range(1, 5)]
    assert [counts[k] / 20_000 for k in range(1, 5)] == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize(
    ("choices", "expected"),
    [
        (np.array([16, 32]), {16, 32}),
        (np.array([0.5, 2], dtype=np.float32), {0.5, 2.0}),
        (np.array([True, False]), {True, False}),
        (np.array(["a", "b"]), {"a", "b"}),
        ([1, 2.5, 3], {1.0, 2.5, 3.0}),
        (range(2), {0, 1}),
        ({"a": None, "b": len}, {"a", "b"}),
    ],
)
def test_choices_keep_their_type(choices, expected):
    drawn = {p["p"] for p in draws(SearchSpace().add_categorical("p", choices), 50)}
    assert sorted(map(repr, drawn)) == sorted(map(repr, expected))


@pytest.mark.parametrize("choices", [[None, "sqrt"], ["a", 1], [True, 2], [(1, 2)], [1j], [b"a"]])
def test_mixed_choices_are_refused_with_advice(choices):
    with pytest.raises(TypeError, match="look it up in a dict"):
        SearchSpace().add_categorical("p", choices)
