import multiprocessing
import os
import random
import signal
import sys
import threading
import time
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor, ThreadPoolExecutor

import numpy as np
import pytest
from everyday_support import PRUNERS, bowl, descent, square, statuses, story

from n4m.model_selection import Optimizer, Sampler, optimize

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs SIGKILL")


@pytest.fixture(scope="module")
def threads():
    with ThreadPoolExecutor(4) as executor:
        yield executor


def unsteady(params):
    time.sleep(random.random() / 1000)
    return descent(params)


@pytest.mark.parametrize("pruning", PRUNERS, ids=lambda options: options["pruner"])
@pytest.mark.parametrize("sampler", Sampler, ids=lambda sampler: sampler.name)
def test_a_study_depends_neither_on_the_workers_nor_on_its_pauses(sampler, pruning, threads):
    def run(space, n_trials, **keywords):
        return optimize(unsteady, space, n_trials=n_trials, n_jobs=4, executor=threads, **keywords)

    whole = run(square(), 36, sampler=sampler, **pruning)
    assert "RUNNING" not in statuses(whole)
    assert len(statuses(whole)) == 36

    pieces = Optimizer(square(), sampler=sampler, **pruning)
    for total in (2, 13, 14, 17):
        pieces = Optimizer.load(run(pieces, total).save())
    run(pieces, 36, callbacks=lambda _, record: record.id == 24)
    assert 25 <= len(statuses(pieces)) <= 28
    assert "RUNNING" not in statuses(pieces)
    assert story(run(pieces, 36)) == story(whole)


def test_n_jobs_trials_are_in_flight_and_no_more(threads):
    together = threading.Barrier(3, timeout=30)
    study = optimize(lambda _: together.wait(), square(), n_trials=9, n_jobs=3, executor=threads)
    records = study.get_trials()
    assert all(records[i + 3].ask_sequence > records[i].terminal_sequence for i in range(6))


def test_in_completion_order_others_pass_a_slow_trial(threads):
    others_done = threading.Event()
    study = optimize(
        lambda params: float(params["x"] != 0.0 or others_done.wait(30)),
        square(),
        n_trials=8,
        enqueue={"x": 0.0},
        callbacks=lambda _, record: others_done.set() if record.id == 7 else None,
        n_jobs=2,
        executor=threads,
        order="completion",
    )
    assert max(study.get_trials(), key=lambda record: record.terminal_sequence).id == 0


def test_processes_run_closures_and_stop_pruned_trials(threads, tmp_path):
    large = np.zeros(100_000)

    def objective(params):
        for score in descent(params):
            with open(tmp_path / str(os.getpid()), "a") as file:
                file.write(".")
            yield score + large[-1]

    settings = {"n_trials": 30, "n_jobs": 2, "pruner": "asha"}
    study = optimize(objective, square(), **settings)
    assert story(study) == story(optimize(descent, square(), executor=threads, **settings))
    steps = {int(file.name): len(file.read_text()) for file in tmp_path.iterdir()}
    assert len(steps.keys() - {os.getpid()}) == 2
    assert sum(steps.values()) < 30 * 40 * 0.7


def test_an_exception_comes_home_with_its_traceback_and_the_run_can_go_on():
    class Odd(Exception):
        def __init__(self, first, second):
            super().__init__(f"{first} {second}")

    def objective(params):
        if params["x"] == 1.0:
            raise Odd("cannot be", "unpickled")
        return 1 / params["x"]

    starts = [{"x": 0.5}, {"x": 0.0}, {"x": 1.0}]
    with pytest.raises(ZeroDivisionError) as caught:
        optimize(objective, square(), n_trials=6, n_jobs=2, enqueue=starts)
    assert "in objective" in str(caught.value.__cause__)
    study = caught.value.n4m_optimizer
    assert statuses(study) == ["COMPLETED", "FAILED", "RUNNING"]
    with pytest.raises(RuntimeError, match="Odd: cannot be unpickled"):
        optimize(objective, study, n_trials=6, n_jobs=2)


def test_an_objective_that_cannot_travel_is_refused_before_any_trial():
    lock, study = threading.Lock(), Optimizer(square())
    with pytest.raises(TypeError, match="objective must be picklable"):
        optimize(lambda _: lock.locked(), study, n_trials=2, n_jobs=2)
    assert not study.get_trials()


def test_a_worker_prints_reads_no_input_and_exits_as_the_driver_would(capfd):
    def objective(params):
        print("from", params["x"], sys.stdin.read())
        return params["x"] if params["x"] else sys.exit(7)

    with pytest.raises(SystemExit, match="7"):
        optimize(objective, square(), n_trials=1, n_jobs=2, enqueue={"x": 0.0})
    assert capfd.readouterr() == ("from 0.0 \n", "")


def deadly(folder):
    """Kills its worker once at x = 0.5, and always at x = 1."""

    def objective(params):
        if params["x"] == 1.0 or (params["x"] == 0.5 and not (folder / "died").exists()):
            (folder / "died").touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return params["x"]

    return objective


@posix_only
def test_a_trial_whose_worker_dies_is_run_again_and_fails_only_the_second_time(tmp_path):
    starts = [{"x": 0.5}, {"x": 0.1}, {"x": 1.0}]
    study = optimize(deadly(tmp_path), square(), n_trials=6, n_jobs=2, enqueue=starts)
    assert statuses(study) == ["COMPLETED"] * 2 + ["FAILED"] + ["COMPLETED"] * 3
    error = study.get_trials()[2].error
    assert (error.code, error.retryable) == ("WORKER_DIED", True)


@posix_only
def test_a_death_is_noticed_although_the_worker_has_forked(tmp_path):
    def objective(_):
        if os.fork() == 0:
            for _ in range(1200):
                if (tmp_path / "noticed").exists():
                    break
                time.sleep(0.05)
            (tmp_path / "fork ended").touch()
        os._exit(1)

    assert statuses(optimize(objective, square(), n_trials=1, n_jobs=2)) == ["FAILED"]
    assert not (tmp_path / "fork ended").exists()
    (tmp_path / "noticed").touch()


@posix_only
def test_an_executor_that_breaks_leaves_its_trials_to_be_run_again(tmp_path):
    def run(space):
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as executor:
            objective = deadly(tmp_path)
            return optimize(objective, space, n_trials=4, executor=executor, enqueue={"x": 0.5})

    with pytest.raises(BrokenExecutor) as caught:
        run(square())
    assert statuses(run(caught.value.n4m_optimizer)) == ["COMPLETED"] * 4


@posix_only
def test_a_dask_cluster_prunes_repeats_and_survives_its_workers(threads, tmp_path, monkeypatch):
    import dask
    from distributed import Client, LocalCluster

    large = np.zeros(100_000)
    settings = {"n_trials": 20, "n_jobs": 3, "pruner": "asha"}
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(sys.path))
    with (
        dask.config.set({"distributed.scheduler.allowed-failures": 0}),
        LocalCluster(
            host="127.0.0.1",
            n_workers=1,
            threads_per_worker=3,
            dashboard_address="127.0.0.1:0",
            local_directory=tmp_path,
        ) as cluster,
        Client(cluster) as client,
    ):
        executor = client.get_executor()
        remote = optimize(
            lambda params: (score + large[0] for score in descent(params)),
            square(),
            executor=executor,
            **settings,
        )
        hit = optimize(deadly(tmp_path), square(), n_trials=3, executor=executor, enqueue={"x": 1})
        with pytest.raises(TypeError, match="get_executor"):
            optimize(bowl, square(), n_trials=1, executor=client)
    assert story(remote) == story(optimize(descent, square(), executor=threads, **settings))
    assert "PRUNED" in statuses(remote)
    assert statuses(hit) == ["FAILED", "COMPLETED", "COMPLETED"]
