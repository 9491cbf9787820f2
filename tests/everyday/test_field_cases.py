"""Faults that other optimizers have had, put to `optimize` and its checkpoint file."""

import itertools
import math
import multiprocessing
import sys
import threading

import numpy as np
import pytest
from everyday_support import PRUNERS, bowl, refused, square, statuses, story

from n4m.model_selection import Optimizer, Sampler, SearchSpace, optimize, to_dataframe, to_optuna

every_sampler = pytest.mark.parametrize("sampler", Sampler, ids=lambda sampler: sampler.name)


def points(study):
    return [tuple(record.params.values()) for record in study.get_trials()]


@every_sampler
@pytest.mark.parametrize(
    "scores", [(1e308, -1e308), (0.5, 1e300), (5e-324, 1e-310, 0.0), (math.nan,)], ids=str
)
def test_extreme_scores_leave_legal_proposals_and_a_file_that_resumes(sampler, scores, tmp_path):
    def objective(params):
        yield scores[int(1000 * params["x"]) % len(scores)]

    settings = {"sampler": sampler, "pruner": "median"}
    for total in (20, 40):
        study = optimize(objective, square(), n_trials=total, checkpoint=tmp_path / "f", **settings)
    assert all(0 <= value <= 1 for point in points(study) for value in point)
    assert story(study) == story(optimize(objective, square(), n_trials=40, **settings))


@pytest.mark.parametrize("pruning", PRUNERS, ids=lambda options: options["pruner"])
@pytest.mark.parametrize("factor", [2.0**600, 2.0**-70, -1.0])
def test_the_units_and_the_sign_of_scores_change_no_decision(factor, pruning):
    def run(factor):
        def objective(params):
            return (factor * (bowl(params) > 0.2) + factor * bowl(params) / 9 for _ in range(30))

        direction = "minimize" if factor > 0 else "maximize"
        study = optimize(objective, square(), n_trials=40, direction=direction, **pruning)
        return points(study), [record.rung for record in study.get_trials()]

    assert run(factor) == run(1.0)


@every_sampler
def test_values_reach_the_objective_and_the_exports_exactly(sampler):
    space = (
        SearchSpace()
        .add_float("rate", 1e-5, 1, log=True)
        .add_float("fixed", 1e-4, 1e-4, log=True)
        .add_int("wide", 1, 10**10 + 5, step=5 * 10**9)
        .add_categorical("size", np.array([16, 32]))
    )
    seen = []
    study = optimize(lambda p: seen.append(p) or p["rate"], space, n_trials=40, sampler=sampler)
    for params in seen:
        assert 1e-5 <= params["rate"] <= 1
        assert params["fixed"] == 1e-4
        assert params["wide"] in (1, 5 * 10**9 + 1, 10**10 + 1)
        assert (type(params["wide"]), type(params["size"])) == (int, int)
    assert [trial.params for trial in to_optuna(study).trials] == seen
    assert to_dataframe(study).param_wide.tolist() == [params["wide"] for params in seen]


def test_a_warm_start_is_the_choice_and_not_its_index():
    space = SearchSpace().add_ordinal("p", [1, 2, 4, 8])
    assert optimize(lambda p: p["p"], space, n_trials=1, enqueue={"p": 2}).best()[1] == 2


def test_a_warm_start_that_breaks_a_constraint_is_reported_and_blocks_nothing():
    space = square().add_categorical("p", "ab").add_constraint("exclude", ["x", "p"], [None, "a"])
    study = Optimizer(space)
    with refused("INVALID_ARGUMENT", "hard constraints"):
        optimize(bowl, study, n_trials=3, enqueue={"p": "a"})
    assert statuses(optimize(bowl, study, n_trials=3)) == ["COMPLETED"] * 3


def test_closing_the_study_during_a_run_is_a_clean_error():
    study = Optimizer(square())
    with pytest.raises(RuntimeError, match="Optimizer is closed"):
        optimize(lambda _: study.close() or 0, study, n_trials=3)


def test_another_thread_can_read_and_save_a_study_as_it_runs():
    study, counts, done = Optimizer(square(), sampler="tpe"), [], threading.Event()

    def read():
        while not done.is_set() or not counts:
            counts.append(len(to_dataframe(Optimizer.load(study.save()))))

    reader = threading.Thread(target=read)
    reader.start()
    optimize(bowl, study, n_trials=300)
    done.set()
    reader.join()
    assert counts == sorted(counts)
    assert story(study) == story(optimize(bowl, square(), n_trials=300))


def run_in_parallel():
    assert len(statuses(optimize(bowl, square(), n_trials=3, n_jobs=2))) == 3


@pytest.mark.skipif(sys.platform != "linux", reason="needs a safe fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_child_forked_after_a_parallel_run_can_run_its_own():
    run_in_parallel()
    child = multiprocessing.get_context("fork").Process(target=run_in_parallel)
    child.start()
    child.join(60)
    child.kill()
    assert child.exitcode == 0


def test_a_study_that_outgrows_its_file_stops_with_the_last_file_and_all_its_trials(tmp_path):
    with refused("UNSUPPORTED", "100001") as caught:
        optimize(
            lambda _: (0.0 for _ in itertools.repeat(None, 100_001)),
            square(),
            n_trials=2,
            checkpoint=tmp_path / "f",
        )
    assert Optimizer.load((tmp_path / "f").read_bytes()).get_trials() == []
    assert caught.value.n4m_optimizer.best()[1] == 0.0
