"""The result of a selection, its refusals, and how it behaves as a long call."""

import dataclasses
import multiprocessing
import pickle
import signal
import subprocess
import sys
import threading
from functools import partial

import numpy as np
import pytest
from spectra import ROUTES, counts, interleaved, mixtures, score

import n4m
from n4m.model_selection import (
    Algorithm,
    Metric,
    Sampler,
    SearchSpace,
    TrialStatus,
    ValidationPlan,
    finetune_estimator,
)

X, Y = mixtures(40, 12, 2)
posix_only = pytest.mark.skipif(sys.platform != "linux", reason="uses signals, fork or /proc")


def select(**changes):
    arguments = {"estimator": Algorithm.PLS_REGRESSION, "X": X, "Y": Y, "n_trials": 12}
    return finetune_estimator(
        **arguments | {"plan": interleaved(40), "space": counts(1, 6)} | changes
    )


def status_of(**changes):
    with pytest.raises(n4m.N4MError) as refusal:
        select(**changes)
    return refusal.value.status_name


def sparsity(*bounds, **options):
    return SearchSpace().add_float("sparsity_lambda", *bounds, **options)


def test_the_result_outlives_its_plan_and_space():
    with (
        ValidationPlan.from_fold_ids(np.arange(40, dtype=np.int32) % 5) as plan,
        counts(1, 9) as space,
    ):
        result = select(plan=plan, space=space, sampler=Sampler.TPE, seed=42, timeout_seconds=30.0)
    best = min(result.trials, key=lambda trial: trial.score)
    assert (result.best_params, result.best_score) == (best.params, best.score)
    assert type(result.best_params["n_components"]) is int
    assert result.metric is Metric.RMSE
    assert result.estimator is Algorithm.PLS_REGRESSION
    assert (result.timed_out, result.requested_trials, len(result.trials)) == (False, 12, 12)
    assert pickle.loads(pickle.dumps(result)) == result
    with pytest.raises(dataclasses.FrozenInstanceError):
        result.best_score = 0.0


@pytest.mark.parametrize("sampler", Sampler)
def test_every_sampler_maximizes_r2(sampler):
    result = select(sampler=sampler, metric="r2", n_trials=40)
    assert result.best_score == max(trial.score for trial in result.trials)


def test_sparse_pls_reports_its_declared_axes_in_a_fixed_order():
    alone = select(estimator="sparse_pls", space=sparsity(0.01, 0.9, log=True))
    assert list(alone.best_params) == ["sparsity_lambda"]
    assert alone.best_score == pytest.approx(score("sparse_pls", X, Y, 2, **alone.best_params))
    both = select(estimator="sparse_pls", space=sparsity(0, 0.9).add_int("n_components", 1, 5))
    assert list(both.best_params) == ["n_components", "sparsity_lambda"]
    for trial in both.trials:
        assert trial.score == pytest.approx(score("sparse_pls", X, Y, **trial.params), rel=1e-10)


@pytest.mark.parametrize("route", ROUTES)
def test_failed_candidates_stay_in_the_trace(route):
    limit = 2 if route in ("pls_canonical", "pls_svd") else 12
    for trial in select(estimator=route, space=counts(1, 2 * limit), sampler="sobol").trials:
        count = trial.params["n_components"]
        assert trial.status is (TrialStatus.FAILED if count > limit else TrialStatus.COMPLETED)
        if count > limit:
            assert (trial.error.code, trial.error.retryable) == ("INVALID_CANDIDATE", False)
            assert (
                f"is {count}, but the limit for {route.upper()} is {limit}" in trial.error.message
            )


def test_a_range_up_to_int32_max_costs_only_what_the_data_allow():
    result = select(space=counts(1, 2**31 - 1), sampler="sobol")
    assert result.best_params == {"n_components": 1}


def test_errors_that_overflow_are_a_numerical_failure():
    assert status_of(Y=Y * 1e300, metric="mse") == "NUMERICAL_FAILURE"


def test_a_timeout_returns_what_has_completed():
    result = select(n_trials=2**31 - 1, timeout_seconds=0.02)
    assert result.timed_out
    assert 0 < len(result.trials) < result.requested_trials
    assert status_of(n_trials=2**31 - 1, timeout_seconds=0.01, space=counts(50, 60)) == "CANCELLED"


@pytest.mark.parametrize(
    "changes",
    [
        *({"estimator": code} for code in (3, 5, 7, 8, 9, 11, -1)),
        {"pruner": "median", "metric": "f1"},
        {"space": SearchSpace()},
        {"space": counts(0, 3)},
        {"space": counts(1, 2**31)},
        {"space": counts(1, 3).add_int("n_components", 1, 3)},
        {"space": counts(1, 3).add_int("depth", 1, 3)},
        {"space": counts(1, 3).add_float("sparsity_lambda", 0, 0.5)},
        {"space": SearchSpace().add_int("n_components", 1, 3, step=0)},
        {"space": SearchSpace().add_int("n_components", 1, 3, log=True)},
        {"space": SearchSpace().add_float("n_components", 1, 3)},
        {"space": SearchSpace().add_ordinal("n_components", [1, 2])},
        {"space": counts(1, 3).add_constraint("condition_in", ["n_components"] * 2, ["", "1"])},
        *(
            {"estimator": "sparse_pls", "space": space}
            for space in (
                sparsity(0, 1),
                sparsity(-0.1, 0.5),
                sparsity(0.1, 0.5, step=-0.1),
                sparsity(0.1, 0.5, step=1e-30),
                sparsity(0.1, 0.5, step=0.1, log=True),
                SearchSpace().add_int("sparsity_lambda", 0, 0),
            )
        ),
    ],
    ids=str,
)
def test_unsupported_requests_outrank_bad_data(changes):
    assert status_of(**changes, X=X * np.nan) == "UNSUPPORTED"


def test_other_refusals_of_the_options():
    assert status_of(metric="accuracy") == "NOT_IMPLEMENTED"
    assert status_of(pruner="hyperband") == "INVALID_ARGUMENT"
    assert status_of(X=X[:, :0]) == "INVALID_ARGUMENT"


@pytest.mark.parametrize(
    "splits",
    [
        [],
        [(range(30), range(30, 40))],
        [(range(20), range(20, 40)), (range(20, 40), range(20))] * 2,
        [(range(21), range(20, 40)), (range(20, 40), range(20))],
        [([0, 0, 1, 2], range(20, 40)), (range(20, 40), range(20))],
        [(range(19), [20, *range(20, 40)]), (range(20, 40), range(20))],
    ],
    ids=["none", "hold-out", "repeated", "overlap", "train twice", "test twice"],
)
def test_a_plan_must_test_each_row_once_without_leaks(splits):
    plan = ValidationPlan(40)
    for split in splits:
        plan.add_fold(*split)
    assert status_of(plan=plan) == "INVALID_ARGUMENT"


@pytest.mark.parametrize(
    ("error", "changes"),
    [
        *((TypeError, {"n_trials": value}) for value in (True, 2.0, "3")),
        *((TypeError, {name: None}) for name in ("estimator", "plan", "space", "scale")),
        (TypeError, {"context": 2}),
        (TypeError, {"X": X + 0j}),
        (TypeError, {"X": X.astype(str)}),
        *((ValueError, {"n_trials": value}) for value in (0, 2**31, 2**70)),
        *((ValueError, {"estimator": value}) for value in (2**31, "ridge")),
        *((ValueError, {"X": value}) for value in (X[0], X[1:], np.ma.masked_greater(X, 10))),
        *((ValueError, {"Y": value}) for value in (Y[..., None], Y[1:])),
        (ValueError, {"plan": interleaved(41)}),
    ],
    ids=lambda value: getattr(value, "__name__", None) or next(iter(value)),
)
def test_misuse_names_the_argument(error, changes):
    with pytest.raises(error, match=next(iter(changes))):
        select(**changes)


@pytest.mark.parametrize(
    ("name", "make"),
    [
        ("plan", partial(interleaved, 40)),
        ("space", partial(counts, 1, 2)),
        ("context", n4m.Context),
    ],
)
def test_closed_objects_are_refused(name, make):
    with make() as closed:
        pass
    with pytest.raises(RuntimeError, match="is closed") as refusal:
        select(**{name: closed})
    assert refusal.type is RuntimeError


def endless_selection(**options):
    x, y = mixtures(1500, 1500, 1)
    return partial(score, "pcr", x, y, 1000, plan=ValidationPlan.leave_one_out(1500), **options)


@posix_only
def test_ctrl_c_ends_one_long_fit_and_other_threads_run_meanwhile():
    selection = endless_selection()
    timer = threading.Timer(0.3, signal.raise_signal, [signal.SIGINT])
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    timer.start()
    with pytest.raises(KeyboardInterrupt):
        selection()
    signal.signal(signal.SIGINT, previous)
    assert select().best_score > 0


def test_the_progress_bar_shows_only_when_asked_off_a_terminal(capsys):
    select()
    assert capsys.readouterr().err == ""
    result = select(progress=True)
    assert f"best={result.best_score:.6g}" in capsys.readouterr().err


def threaded_score():
    return score("pls_regression", *mixtures(600, 400, 1), 10)


@posix_only
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_forked_child_gets_threads_of_its_own():
    expected = threaded_score()
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(threaded_score).get(timeout=60) == expected


MEMORY_PROBE = """
import numpy as np
from n4m.model_selection import *
def peak():
    return int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0]) * 1024
x = np.random.default_rng(0).random(({channels}, {rows})).T
before = peak()
plan, space = ValidationPlan.k_fold({rows}, {folds}), SearchSpace().add_int("n_components", 3, 3)
finetune_estimator(0, x, x[:, 0], plan, space, n_trials=1)
print((peak() - before) / x.nbytes)
"""


@posix_only
@pytest.mark.parametrize(("rows", "channels", "folds"), [(2400, 5000, 100), (80_000, 80, 4000)])
def test_memory_stays_near_one_copy_however_many_folds(rows, channels, folds):
    probe = MEMORY_PROBE.format(rows=rows, channels=channels, folds=folds)
    assert float(subprocess.check_output([sys.executable, "-c", probe])) < 1.5
