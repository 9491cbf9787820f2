import math
import pickle
import time

import numpy as np
import pytest
from study_support import INVALID, draws, refused, unit_space

from n4m import PartialBatchError
from n4m.model_selection import (
    IntermediateValue,
    Metric,
    Optimizer,
    SearchSpace,
    TrialError,
    TrialStatus,
)


@pytest.fixture
def study():
    """Three running trials."""
    optimizer = Optimizer(unit_space(), pruner="asha", reduction_factor=2)
    optimizer.ask_batch(3)
    return optimizer


@pytest.mark.parametrize("metric", Metric)
def test_the_best_trial_is_the_first_completed_one_that_the_metric_favours(metric):
    optimizer = Optimizer(unit_space(), metric=metric)
    trials = optimizer.ask_batch(6)
    optimizer.tell_result(trials[0], "failed", score=-9)
    optimizer.tell_result(trials[1], "pruned", score=9)
    assert optimizer.best() is None
    for trial, score in [(5, 2), (4, 1), (3, 2), (2, 1)]:
        optimizer.tell(trial, score)
    trial, score = optimizer.best()
    maximized = metric.name in ("R2", "ACCURACY", "BALANCED_ACCURACY", "F1")
    assert (trial.id, score) == ((3, 2.0) if maximized else (2, 1.0))


OUTCOMES = [
    ("completed", 1.0, None),
    ("completed", 2.0, None),
    ("pruned", 0.0, None),
    ("failed", 0.0, None),
    ("failed", 0.0, "diverged"),
    ("failed", 0.0, TrialError("OBJECTIVE_ERROR", "diverged", True)),
    ("cancelled", 0.0, "diverged"),
]


@pytest.mark.parametrize("outcome", OUTCOMES)
def test_an_outcome_can_be_repeated_but_not_changed(study, outcome):
    study.tell_result(0, *outcome)
    before = study.get_trials()
    study.tell_result(0, *outcome)
    for other in set(OUTCOMES) - {outcome}:
        with refused(INVALID):
            study.tell_result(0, *other)
    with refused(INVALID):
        study.tell_intermediate(0, 0, 1.0)
    assert study.get_trials() == before
    assert study.get_trials(study.ask().id)[0].ask_sequence == 4


@pytest.mark.parametrize(
    ("status", "given", "kept"),
    [
        ("failed", None, TrialError("OBJECTIVE_ERROR", "trial failed")),
        ("cancelled", "", TrialError("BUDGET_CANCELLED", "trial cancelled")),
        ("cancelled", "a|b", TrialError("BUDGET_CANCELLED", "a|b")),
        ("failed", "n4m.error.v1|42|1|a|é", TrialError("42", "a|é", True)),
        ("failed", TrialError("A_1", "n4m.error.v9|"), TrialError("A_1", "n4m.error.v9|")),
    ],
)
def test_errors_are_kept_with_their_defaults(study, status, given, kept):
    study.tell_result(0, status, math.nan, given)
    assert study.get_trials()[0].error == kept


@pytest.mark.parametrize(
    "call",
    [
        *[("tell", trial, 1.0) for trial in (3, -1, 2**64)],
        *[("tell", 0, score) for score in (math.nan, math.inf)],
        ("tell_result", 0, "running"),
        ("tell_result", 0, 5),
        ("tell_result", 0, "completed", 1.0, "why"),
        ("tell_result", 0, "pruned", 0.0, TrialError("AB", "why")),
        ("tell_result", 0, "failed", 0.0, "x" * (2**20 + 1)),
        *[
            ("tell_result", 0, "failed", 0.0, f"n4m.error.v{tail}")
            for tail in ("", "2|AB|0|m", "1|ab|0|m", "1|A|0|m", "1|AB|2|m", "1|AB|0|", "1|AB|0")
        ],
        ("tell_intermediate", 3, 0, 1.0),
        ("tell_intermediate", 0, -1, 1.0),
        ("tell_intermediate", 0, 0, math.nan),
    ],
    ids=lambda call: repr(call)[:70],
)
def test_a_bad_report_changes_nothing(study, call):
    before = study.get_trials()
    with refused(INVALID):
        getattr(study, call[0])(*call[1:])
    assert study.get_trials() == before


def test_the_longest_error_message_can_be_saved(study):
    study.tell_result(0, "failed", error="é" * 2**19)
    assert Optimizer.load(study.save()).get_trials() == study.get_trials()


def test_only_the_latest_report_can_be_replayed(study):
    for _ in range(2):
        assert study.tell_intermediate(0, 3, 1.0) is False
        assert study.tell_intermediate(1, 3, 2.0) is True
    for trial, step, score in [(0, 3, 1.5), (0, 2, 1.0), (1, 4, 2.0), (1, 3, 1.0)]:
        with refused(INVALID):
            study.tell_intermediate(trial, step, score)
    study.tell_result(1, "pruned")
    study.tell(0, 1.0)
    with refused(INVALID):
        study.tell_intermediate(0, 3, 1.0)

    kept, pruned, _ = study.get_trials()
    assert pruned.intermediates == (IntermediateValue(4, 3, 2.0, True),)
    assert (pruned.rung, pruned.terminal_sequence, kept.terminal_sequence) == (3, 5, 6)


def test_a_trial_of_a_copy_can_be_told_but_not_one_of_another_study():
    original, unrelated = Optimizer(unit_space()), Optimizer(unit_space(), seed=1)
    trial, _ = original.ask(), unrelated.ask()
    resumed = Optimizer.load(original.save())
    resumed.tell(trial, 1.0)
    assert (resumed.best()[1], trial.status) == (1.0, TrialStatus.RUNNING)
    with refused(INVALID, "another study"):
        unrelated.tell(trial, 1.0)


def queue_space():
    space = SearchSpace().add_int("k", 1, 9, 2).add_float("q", 0, 0.75, 0.1)
    space.add_ordinal("p", [1, 2, 4, 8]).add_categorical("on", [True, False])
    return space.add_categorical("word", ["1", "b"]).add_sorted_tuple("t", 2, 0, 1)


@pytest.mark.parametrize("sampler", ["random", "sobol", "lhs", "ternary", "tpe"])
def test_warm_starts_take_choices_and_run_in_order(sampler):
    optimizer = Optimizer(queue_space(), sampler=sampler)
    optimizer.enqueue({"p": 2, "q": 0.3, "on": np.False_, "word": "b", "k": np.int8(7)})
    optimizer.enqueue({})
    optimizer.enqueue({"k": 3.0, "q": 0})
    first, _, third = (trial.params for trial in optimizer.ask_batch(3))
    del first["t"]
    assert first == {"k": 7, "q": 0.30000000000000004, "p": 2.0, "on": False, "word": "b"}
    assert (third["k"], third["q"]) == (3, 0.0)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *[("k", value) for value in (2, 11, 1.5, 2**70, True, "3", None, math.nan)],
        *[("q", value) for value in (0.33, 0.75, -0.1, math.inf)],
        *[("p", 3), ("p", 0), ("p", "2"), ("on", 1), ("on", "true"), ("word", 1), ("word", 0)],
        *[("t", 0.5), ("t", (0.1, 0.2)), ("t#0", 0.5), ("nope", 1)],
    ],
)
def test_a_bad_warm_start_is_refused_whole(name, value):
    optimizer = Optimizer(queue_space())
    with refused(INVALID, name):
        optimizer.enqueue({"p": 8, "word": "b", name: value})
    assert [optimizer.ask().params] == draws(queue_space(), 1)


def blocked_at(position):
    """An optimizer whose warm start at this position breaks a hard constraint."""
    optimizer = Optimizer(queue_space().add_constraint("exclude", ["on", "p"], [True, 8]))
    for params in [{}] * position + [{"on": True, "p": 8}]:
        optimizer.enqueue(params)
    return optimizer


def test_an_infeasible_warm_start_fails_its_ask_and_is_dropped():
    optimizer = blocked_at(0)
    with refused(INVALID) as caught:
        optimizer.ask_batch(2)
    assert not isinstance(caught.value, PartialBatchError)
    assert optimizer.ask().id == 0


def test_a_batch_that_fails_midway_hands_over_its_trials():
    optimizer = blocked_at(2)
    with refused(INVALID) as caught:
        optimizer.ask_batch(5)
    for error in (caught.value, pickle.loads(pickle.dumps(caught.value))):
        assert isinstance(error, PartialBatchError)
        assert [(t.id, t.status) for t in error.partial_trials] == [(0, 0), (1, 0)]
    assert optimizer.ask().id == 2
    optimizer.close()
    assert len(pickle.loads(pickle.dumps(caught.value)).partial_trials) == 2


@pytest.mark.parametrize("sampler", ["random", "sobol", "lhs", "ternary", "tpe", "gp_ei"])
def test_a_batch_is_so_many_asks(sampler):
    batched, single = (Optimizer(queue_space(), sampler=sampler) for _ in range(2))
    for _ in range(4):
        for one, other in zip(batched.ask_batch(6), [single.ask() for _ in range(6)], strict=True):
            assert one.params == other.params
            batched.tell(one, one.params["q"])
            single.tell(other, other.params["q"])


@pytest.mark.parametrize(
    ("sampler", "axes", "size"),
    [("ga", 2, 16), ("pso", 2, 16), ("cmaes", 1, 4), ("cmaes", 2, 6), ("cmaes", 10, 10)],
)
def test_a_batch_stops_at_the_end_of_a_generation(sampler, axes, size):
    optimizer = Optimizer(unit_space(axes), sampler=sampler)
    for status in ("completed", "failed", "pruned"):
        *others, last = [optimizer.ask(), *optimizer.ask_batch(2**31 - 1)]
        assert len(others) + 1 == size
        for trial in others:
            optimizer.tell_result(trial, status, trial.get_float("x"))
        with refused(INVALID, "generation"):
            optimizer.ask_batch(1)
        with refused(INVALID):
            optimizer.ask()
        optimizer.tell_result(last, "cancelled")


def test_the_size_of_a_batch_is_checked(study):
    assert study.ask_batch(0) == []
    assert len(study.ask_batch(np.int16(2))) == 2
    with refused(INVALID, "-1"):
        study.ask_batch(-1)
    for n, error in [(True, TypeError), (2.0, TypeError), (2**31, OverflowError)]:
        with pytest.raises(error):
            study.ask_batch(n)


def test_a_timeout_ends_asking_and_nothing_else():
    optimizer = Optimizer(unit_space(), timeout_seconds=0.25)
    trials = optimizer.ask_batch(2**31 - 1)
    assert 0 < len(trials) < 2**31 - 1
    for ask in (optimizer.ask, lambda: optimizer.ask_batch(1)):
        with refused("CANCELLED"):
            ask()
    assert optimizer.ask_batch(0) == []
    optimizer.enqueue({})
    assert (trials[0].status, trials[0].duration) == (TrialStatus.RUNNING, 0)
    time.sleep(0.01)
    optimizer.tell(trials[0], 1.0)
    assert trials[0].duration >= 0.01
