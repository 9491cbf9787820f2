import io
import math
import signal
import sys

import numpy as np
import pytest
from everyday_support import PRUNERS, bowl, descent, refused, square, statuses, story

from n4m.model_selection import Optimizer, Sampler, SearchSpace, optimize


@pytest.mark.parametrize("pruning", PRUNERS, ids=lambda options: options["pruner"])
@pytest.mark.parametrize("direction", ["minimize", "maximize"])
@pytest.mark.parametrize("sampler", ["random", "tpe", "cmaes"])
def test_a_serial_run_is_the_loop_of_ask_and_tell(sampler, direction, pruning):
    options = {"sampler": sampler, "direction": direction, "seed": 5, **pruning}
    by_hand = Optimizer(square(), **options)
    for _ in range(40):
        trial = by_hand.ask()
        for step, score in enumerate(descent(trial.params)):
            if by_hand.tell_intermediate(trial, step, score):
                break
        else:
            by_hand.tell(trial, score)
    study = optimize(descent, square(), n_trials=40, **options)
    assert story(study) == story(by_hand)
    assert ("PRUNED" in statuses(study)) == (pruning["pruner"] != "none")


@pytest.mark.parametrize("callbacks", [(), lambda *_: None], ids=["native loop", "watched"])
def test_each_kind_of_outcome_ends_its_own_trial(callbacks):
    outcomes = iter([0.5, 2, np.float32(1), math.nan, (step for step in [3]), 10**400, None, True])
    catch = (TypeError, OverflowError)
    study = optimize(
        lambda _: next(outcomes), square(), n_trials=8, catch=catch, callbacks=callbacks
    )
    assert [record.score for record in study.get_trials()] == [0.5, 2, 1, None, 3, None, None, 1]


@pytest.mark.skipif(sys.platform == "win32", reason="needs an interval timer")
def test_ctrl_c_is_heard_although_the_objective_runs_no_python():
    previous = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        signal.setitimer(signal.ITIMER_REAL, 0.02)
        with pytest.raises(KeyboardInterrupt) as caught:
            optimize(len, square(), n_trials=2**31 - 1, timeout_seconds=20)
        assert caught.value.n4m_optimizer.ask()  # the timeout has not passed
    finally:
        signal.signal(signal.SIGALRM, previous)


def test_the_default_is_tpe_and_it_finds_the_bottom():
    study = optimize(bowl, square(), n_trials=80)
    assert study.options["sampler"] is Sampler.TPE
    assert study.best()[1] < 1e-3


def test_the_objective_gets_the_active_parameters():
    space = SearchSpace().add_categorical("on", [True, False]).add_sorted_tuple("t", 2, 0, 1)
    space.add_constraint("condition_in", ["t", "on"], [None, True])
    shapes = set()
    optimize(lambda p: shapes.add((p["on"], len(p.get("t", ())))) or 0, space, n_trials=20)
    assert shapes == {(True, 2), (False, 0)}


@pytest.mark.parametrize(("returned", "score"), [(None, 2.0), (7, 7.0), (0.0, 0.0)])
def test_a_generator_scores_its_return_value_or_else_its_last_yield(returned, score):
    def steps():
        yield np.float32(1)
        yield 2
        return returned

    (record,) = optimize(lambda _: steps(), square(), n_trials=1).get_trials()
    assert [(one.step, one.score) for one in record.intermediates] == [(0, 1.0), (1, 2.0)]
    assert record.score == score


def test_a_pruned_generator_is_closed_at_once():
    events = []

    def objective(_):
        events.append("start")
        try:
            yield len(events)
            events.append("went on")
        finally:
            events.append("closed")

    optimize(objective, square(), n_trials=2, pruner="asha", reduction_factor=2)
    assert events == ["start", "went on", "closed", "start", "closed"]


@pytest.mark.parametrize("bad", [math.nan, math.inf, np.float32("-inf")])
def test_a_score_that_is_not_finite_fails_its_trial_alone(bad):
    for objective in (lambda _: bad, lambda _: (score for score in (1.0, bad, 2.0))):
        records = optimize(objective, square(), n_trials=3).get_trials()
        assert [record.error.code for record in records] == ["NON_FINITE_SCORE"] * 3


@pytest.mark.parametrize("bad", [None, "0.5", [0.5], 1j, (score for score in ())])
def test_what_is_no_score_is_a_type_error(bad):
    with pytest.raises(TypeError, match="score of the objective must be a real number"):
        optimize(lambda _: bad, square(), n_trials=1)


def test_an_exception_fails_its_trial_and_ends_the_run_unless_it_is_caught():
    def objective(params):
        return bowl(params) if params["x"] > 0.3 else {}["missing"]

    with pytest.raises(KeyError) as caught:
        optimize(objective, square(), n_trials=30, catch=ValueError)
    study = caught.value.n4m_optimizer
    assert set(statuses(study)[:-1]) == {"COMPLETED"}
    assert study.get_trials()[-1].error.message == "KeyError: 'missing'"

    assert optimize(objective, study, n_trials=30, catch=LookupError) is study
    assert story(study) == story(optimize(objective, square(), n_trials=30, catch=[KeyError]))


class Unprintable(Exception):
    def __str__(self):
        raise RuntimeError


@pytest.mark.parametrize(
    "error", [ValueError("é" * 2**21), ValueError("\0\udc80"), ValueError(), Unprintable()]
)
def test_any_exception_leaves_a_study_that_can_be_saved(error):
    def objective(_):
        raise error

    study = optimize(objective, square(), n_trials=1, catch=Exception)
    message = Optimizer.load(study.save()).get_trials()[0].error.message
    assert message.startswith(type(error).__name__)
    assert len(message) < 1100


def test_ctrl_c_leaves_the_trial_to_be_run_again():
    calls = iter(range(1000))

    def interrupted(params):
        for score in descent(params):
            if next(calls) == 130:
                raise KeyboardInterrupt
            yield score

    with pytest.raises(KeyboardInterrupt) as caught:
        optimize(interrupted, square(), n_trials=20, pruner="asha", catch=Exception)
    study = caught.value.n4m_optimizer
    assert statuses(study)[-1] == "RUNNING"
    optimize(descent, study, n_trials=20)
    assert story(study) == story(optimize(descent, square(), n_trials=20, pruner="asha"))


def test_warm_starts_run_first_and_only_once():
    starts = [{"x": 0.25}, {"x": 0.5, "y": 0.5}, {"x": 0.25}]
    study = optimize(bowl, square(), n_trials=2, enqueue=starts)
    optimize(bowl, study, n_trials=4, enqueue=starts)
    optimize(bowl, study, n_trials=5, enqueue={"x": 1.0})
    xs = [record.params["x"] for record in study.get_trials()]
    assert (xs[:3], xs[4]) == ([0.25, 0.5, 0.25], 1.0)
    assert xs[3] not in (0.25, 0.5)


def test_one_bad_warm_start_queues_none():
    study = Optimizer(square())
    with refused("INVALID_ARGUMENT", '"x"'):
        optimize(bowl, study, n_trials=2, enqueue=[{"x": 0.5}, {"x": 2.0}])
    assert study.ask().params == Optimizer(square()).ask().params


def test_callbacks_see_every_trial_and_only_true_stops_the_run():
    log = io.StringIO()
    callbacks = [lambda _, one: np.int64(one.id) == 3, lambda _, one: log.write(f"{one.id}")]
    study = optimize(bowl, square(), n_trials=9, callbacks=callbacks)
    assert (log.getvalue(), statuses(study)) == ("0123", ["COMPLETED"] * 4)


def test_the_timeout_ends_the_largest_run():
    study = optimize(bowl, square(), n_trials=2**31 - 1, sampler="random", timeout_seconds=0.02)
    assert "RUNNING" not in statuses(study)


@pytest.mark.parametrize(
    ("terminal", "progress", "shown"),
    [(True, None, True), (False, None, False), (False, True, True), (True, False, False)],
)
def test_the_bar_shows_the_count_and_the_best_score(terminal, progress, shown, monkeypatch):
    monkeypatch.setattr(sys, "stderr", io.StringIO())
    sys.stderr.isatty = lambda: terminal
    study = optimize(bowl, square(), n_trials=5, progress=progress)
    text = sys.stderr.getvalue()
    assert ("5/5" in text and f"best={study.best()[1]:.6g}" in text) if shown else not text


@pytest.mark.parametrize(
    ("error", "name", "value"),
    [
        (TypeError, "objective", 3),
        (TypeError, "space", {"x": [1]}),
        (TypeError, "n_trials", 2.0),
        (TypeError, "n_trials", True),
        (ValueError, "n_trials", 0),
        (ValueError, "n_trials", 2**31),
        (ValueError, "n_jobs", 0),
        (TypeError, "n_jobs", None),
        (TypeError, "executor", "threads"),
        (ValueError, "order", "fast"),
        (TypeError, "catch", KeyboardInterrupt),
        (TypeError, "callbacks", [1]),
        (TypeError, "enqueue", [0.5]),
        (TypeError, "checkpoint", 3),
        (ValueError, "checkpoint", "no/such/folder"),
        (TypeError, "progress", "yes"),
        (TypeError, "sampeler", "tpe"),
    ],
)
def test_a_bad_argument_is_named(error, name, value):
    with pytest.raises(error, match=name):
        optimize(**{"objective": bowl, "space": square(), "n_trials": 2, name: value})


def test_an_optimizer_keeps_its_own_options():
    with pytest.raises(TypeError, match="seed"):
        optimize(bowl, Optimizer(square()), n_trials=2, seed=1)
