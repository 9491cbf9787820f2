import os
import random
import select
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from everyday_support import bowl, descent, refused, square, statuses, story

from n4m.model_selection import Optimizer, SearchSpace, optimize

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs signals and fork")

SCRIPT = """
import signal, sys, time
from n4m.model_selection import SearchSpace, optimize

# A test run that a shell starts in the background inherits an ignored Ctrl-C.
signal.signal(signal.SIGINT, signal.default_int_handler)

def objective(params):
    for step in range(5):
        time.sleep({pause})
        yield (params["x"] - 0.3) ** 2 + params["y"] / (step + 1)

space = SearchSpace().add_float("x", 0, 1).add_float("y", 0, 1)
optimize(objective, space, checkpoint=sys.argv[1], enqueue=[{{"x": 0.5}}] * 3,
         callbacks=lambda _, record: print(record.id, flush=True), **{settings})
"""


@pytest.fixture
def path(tmp_path):
    return tmp_path / "study.n4mopt"


def saved(path):
    return Optimizer.load(path.read_bytes())


def start(path, pause, **settings):
    command = [sys.executable, "-c", SCRIPT.format(pause=pause, settings=settings), path]
    return subprocess.Popen(command, stdout=subprocess.PIPE, start_new_session=True)


def wait_for_workers(run):
    """They share the driver's output, which ends when the last of them does."""
    while select.select([run.stdout], [], [], 60)[0]:
        if not os.read(run.stdout.fileno(), 4096):
            return
    os.killpg(run.pid, signal.SIGKILL)
    pytest.fail("a worker outlived its driver")


@posix_only
@pytest.mark.parametrize("pruner", ["none", "asha"])
@pytest.mark.parametrize("n_jobs", [1, 2])
def test_a_run_that_is_killed_again_and_again_ends_as_an_unbroken_one(n_jobs, pruner, path):
    settings = {"n_trials": 60, "n_jobs": n_jobs, "pruner": pruner}
    moments, progress = random.Random(n_jobs), []
    for _ in range(3):
        with start(path, 0.004, **settings) as run:
            for _ in range(moments.randrange(2, 10)):
                run.stdout.readline()
            time.sleep(moments.random() / 50)
            run.kill()
            wait_for_workers(run)
        progress.append(len(statuses(saved(path))))
    assert progress == sorted(progress)
    for target in (path, path.with_name("unbroken")):
        with start(target, 0, **settings) as run:
            run.communicate()
        assert run.returncode == 0
    assert story(saved(path)) == story(saved(path.with_name("unbroken")))
    assert sorted(os.listdir(path.parent)) == ["study.n4mopt", "unbroken"]


@posix_only
def test_ctrl_c_stops_the_workers_and_saves_every_trial_that_ended(path):
    with start(path, 0.02, n_trials=1000, n_jobs=2) as run:
        for _ in range(3):
            run.stdout.readline()
        os.killpg(run.pid, signal.SIGINT)
        wait_for_workers(run)
    assert run.returncode == -signal.SIGINT
    assert statuses(saved(path))[:3] == ["COMPLETED"] * 3


@pytest.mark.parametrize("sampler", ["tpe", "gp_ei", "pso"])
def test_every_file_that_a_run_leaves_resumes_to_the_same_study(sampler, path):
    files = []
    with ThreadPoolExecutor(3) as threads:
        settings = {"n_trials": 24, "n_jobs": 3, "executor": threads}
        settings |= {"sampler": sampler, "pruner": "median", "n_startup_trials": 4}
        whole = optimize(
            descent, square(), callbacks=lambda study, _: files.append(study.save()), **settings
        )
        for content in files:
            path.write_bytes(content)
            assert story(optimize(descent, square(), checkpoint=path, **settings)) == story(whole)


def test_n_trials_is_a_total(path):
    calls = []
    for total in (5, 5, 3, 8):
        study = optimize(lambda p: calls.append(p) or 0, square(), n_trials=total, checkpoint=path)
    assert len(calls) == 8
    assert story(saved(path)) == story(study)


@pytest.mark.parametrize(("trial_seconds", "saves"), [(60.0, 100), (1.0, 2)])
def test_saving_follows_slow_trials_and_takes_little_of_the_time(
    trial_seconds, saves, path, monkeypatch
):
    now, replace = [0.0], Path.replace

    def slow_replace(*paths):
        now.append(now[-1] + 1.0)
        return replace(*paths)

    def objective(_):
        now[-1] += trial_seconds
        return 0.0

    monkeypatch.setattr(time, "monotonic", lambda: now[-1])
    monkeypatch.setattr(Path, "replace", slow_replace)
    optimize(objective, square(), n_trials=100, checkpoint=path)
    assert len(now[1:]) == 1 + saves + 1


def test_a_full_disk_leaves_the_last_file_and_the_study(path, monkeypatch):
    def full(_):
        raise OSError("no space left")

    with pytest.raises(OSError, match="no space") as caught:
        optimize(
            bowl,
            square(),
            n_trials=1,
            checkpoint=path,
            callbacks=lambda *_: monkeypatch.setattr(os, "fsync", full),
        )
    assert statuses(caught.value.n4m_optimizer) == ["COMPLETED"]
    assert saved(path).configuration_matches(caught.value.n4m_optimizer)
    assert os.listdir(path.parent) == [path.name]


@pytest.mark.parametrize(
    ("status", "words", "damage", "changes"),
    [
        ("INVALID_ARGUMENT", "seed=0, not 1", bytes, {"seed": 1}),
        ("INVALID_ARGUMENT", "sampler=tpe, not sobol", bytes, {"sampler": "sobol"}),
        ("INVALID_ARGUMENT", "another search space", bytes, {"space": square().add_int("k", 1, 2)}),
        ("CORRUPT_BUFFER", "cannot be resumed", lambda content: content[:-8], {}),
        ("CORRUPT_BUFFER", "cannot be resumed", lambda _: b"someone's notes", {}),
        ("CORRUPT_BUFFER", "empty", lambda _: b"", {}),
        ("UNSUPPORTED", "100000 trials", bytes, {"n_trials": 100_001}),
    ],
)
def test_a_file_that_does_not_fit_is_refused_and_left_alone(status, words, damage, changes, path):
    settings = {"objective": bowl, "space": square(), "n_trials": 3, "checkpoint": path}
    optimize(**settings)
    path.write_bytes(content := damage(path.read_bytes()))
    with refused(status, words):
        optimize(**settings | changes)
    assert path.read_bytes() == content
    assert os.listdir(path.parent) == [path.name]


def test_an_optimizer_does_not_overwrite_a_file(path):
    optimize(bowl, Optimizer(square()), n_trials=3, checkpoint=path)
    with pytest.raises(FileExistsError, match="pass the search space"):
        optimize(bowl, Optimizer(square()), n_trials=1, checkpoint=path)
    assert len(statuses(saved(path))) == 3


def test_the_stated_number_of_trials_just_fits(path):
    space = SearchSpace().add_categorical("text", ["a" * 2**19])
    with refused("UNSUPPORTED", "which is 126 trials"):
        optimize(len, space, n_trials=127, checkpoint=path)
    assert not os.listdir(path.parent)
    optimize(len, space, n_trials=126, checkpoint=path)
    assert path.stat().st_size > 2**26 - 2**19


@posix_only
def test_a_file_in_use_is_refused_under_any_name(path):
    link = path.with_name("link")
    link.symlink_to(path)

    def intrude(*_):
        with refused("IO", "in use by another run"):
            optimize(bowl, square(), n_trials=9, checkpoint=link)

    optimize(bowl, square(), n_trials=2, checkpoint=path, callbacks=intrude)
    path.chmod(0o600)
    optimize(bowl, square(), n_trials=3, checkpoint=link)
    assert (len(statuses(saved(path))), path.stat().st_mode & 0o777) == (3, 0o600)
    with start(path.with_name("other"), 0.02, n_trials=1000) as run:
        run.stdout.readline()
        try:
            with refused("IO", "in use by another run"):
                optimize(bowl, square(), n_trials=9, checkpoint=path.with_name("other"))
        finally:
            run.kill()


@posix_only
def test_a_forked_child_of_a_killed_run_does_not_hold_its_file(path):
    script = """
import os, sys
from n4m.model_selection import SearchSpace, optimize

def objective(_):
    if os.fork() == 0:
        print(flush=True)
        sys.stdin.read()
    os._exit(0)

space = SearchSpace().add_float("x", 0, 1).add_float("y", 0, 1)
optimize(objective, space, n_trials=2, checkpoint=sys.argv[1])
"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script, path], **pipes) as run:
        run.wait()
        run.stdout.readline()
        assert optimize(bowl, square(), n_trials=2, checkpoint=path).best()
