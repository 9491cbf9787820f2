"""The same jobs through Python, Rust and C, and the same C program on the reference's library.

Arguments name the jobs to run; without any, all of them run.
"""

from __future__ import annotations

import math
import os
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from calibration.problems import Problem
from harness import PEERS, ROOT, duration, fastest, print_table
from n4m.model_selection import (
    Optimizer,
    Sampler,
    SearchSpace,
    ValidationPlan,
    finetune_estimator,
)

RUST, C = ROOT / "target/release/interfaces", ROOT / "target/c/bin/interfaces"
NAMES = [f"x{axis}" for axis in range(10)]
# Times differ from one process to the next, so each figure is the least of several.
ROUNDS, BUDGET, PATIENCE = 3, 0.2, 15

# These get a checkpoint as their input, and its size as their second number.
ON_A_STUDY = ("get_trials", "save", "load")
# A job with its two numbers, as the programs in native/ take them.
CASES = [
    ("loop", 100, Sampler.RANDOM),
    ("loop", 20_000, Sampler.RANDOM),
    ("loop", 1_000, Sampler.TPE),
    ("select", 100, 500),
    ("select", 1_000, 2_000),
    ("select", 50_000, 200),
    ("plan", 100, 5),
    ("plan", 2_000, 2_000),
    ("plan", 1_000_000, 10),
    *((job, n, 0) for job in ("enqueue", *ON_A_STUDY) for n in (100, 100_000)),
]
TITLES = {
    "loop": "ask, read, tell: {n:,} trials of {m.name}",
    "select": "selection on {n:,} × {m:,}",
    "plan": "plan: {n:,} rows, {m:,} folds",
    "enqueue": "enqueue {n:,} times",
}


def study(sampler: int, trials: int) -> Optimizer:
    space = SearchSpace()
    for name in NAMES:
        space.add_float(name, -1, 1)
    optimizer = Optimizer(space, sampler=sampler)
    for _ in range(trials):
        trial = optimizer.ask()
        optimizer.tell(trial, sum(map(abs, trial.params.values())))
    return optimizer


def enqueue(entries: int) -> float:
    optimizer, params = study(Sampler.RANDOM, 0), dict.fromkeys(NAMES, 0.5)
    for _ in range(entries):
        optimizer.enqueue(params)
    return optimizer.ask().get_float("x9")


def planner(rows: int, folds: int) -> Callable[[], ValidationPlan]:
    """Builds a plan from lists of rows, which is the only way that C has."""
    ids = np.arange(rows) % folds
    splits = [(np.flatnonzero(ids != fold), np.flatnonzero(ids == fold)) for fold in range(folds)]
    return partial(ValidationPlan.from_splits, rows, splits)


def in_python(job: str, n: int, m: int) -> tuple[Callable[[], float], bytes]:
    """The job, and the input that the native programs need for it."""
    if job == "loop":
        return lambda: study(m, n).best()[1], b""
    if job == "enqueue":
        return partial(enqueue, n), b""
    if job == "plan":
        plan = planner(n, m)
        return lambda: plan().n_folds, b""
    if job == "select":
        (x, y), plan = Problem(n, m).data(), planner(n, 5)
        space = SearchSpace().add_int("n_components", 1, 20)
        select = partial(finetune_estimator, "PLS_REGRESSION", n_trials=40, sampler="tpe")
        return lambda: select(x, y, plan(), space).best_score, x.tobytes() + y.tobytes()
    optimizer = study(Sampler.RANDOM, n)
    saved = optimizer.save()
    jobs = {
        "get_trials": lambda: len(optimizer.get_trials()),
        "save": lambda: len(optimizer.save()),
        "load": lambda: Optimizer.load(saved).best()[1],
    }
    return jobs[job], saved


def row(job: str, n: int, m: int) -> list[str]:
    call, given = in_python(job, n, m)
    expected = call()

    def native(program: Path, library: Path | str = "", check: bool = True) -> float:
        environment = os.environ | {"LD_LIBRARY_PATH": str(library)}
        command = [program, job, f"{n}", f"{len(given) if job in ON_A_STUDY else m:d}", f"{BUDGET}"]
        printed = subprocess.check_output(command, input=given, env=environment, timeout=PATIENCE)
        seconds, result = map(float, printed.split())
        assert not check or math.isclose(result, expected, rel_tol=1e-9), (command, result)
        return seconds

    rounds = [(fastest(call, BUDGET)[0], native(RUST), native(C)) for _ in range(ROUNDS)]
    python, rust, c = map(min, zip(*rounds, strict=True))
    (reference,) = Path(PEERS).parents[1].glob("lib/*/site-packages/n4m/lib")
    try:
        # Its tpe proposes other trials, and so finds another best.
        same = job != "select" and m is not Sampler.TPE
        theirs = min(native(C, reference, check=same) for _ in range(ROUNDS))
        beside = [duration(theirs), f"{theirs / c:,.1f}x"]
    except subprocess.TimeoutExpired:
        beside = [f"over {PATIENCE} s", ""]
    title = TITLES.get(job, "{job}: {n:,} trials").format(job=job, n=n, m=m).lower()
    return [title, *map(duration, (python, rust, c)), *beside]


def main(jobs: list[str]) -> None:
    subprocess.run(["cargo", "build", "-q", "--release", "--package", "n4m-bench"], check=True)
    subprocess.run(["make", "--silent", C.relative_to(ROOT)], cwd=ROOT, check=True)
    rows = (row(*case) for case in CASES if case[0] in jobs or not jobs)
    print_table(["Job", "Python", "Rust", "C", "C, reference", "Reference / C"], rows)


if __name__ == "__main__":
    main(sys.argv[1:])
