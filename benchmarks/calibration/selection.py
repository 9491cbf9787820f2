"""A 40-trial PLS selection, beside the peers that compute the same curve."""

from __future__ import annotations

import contextlib
import subprocess
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from calibration import contenders
from calibration.contenders import Timing
from calibration.problems import Problem
from harness import OURS, PEERS, duration, print_table, run_in

MAIN = [
    Problem(100, 500),
    Problem(1000, 2000, components=30),
    Problem(50_000, 200, folds=10),
    Problem(500, 700, targets=5),
    Problem(100, 500, folds=100),
]
BETWEEN = [
    Problem(60, 400, folds=10, components=15),
    Problem(200, 10_000),
    Problem(3000, 500),
    Problem(10_000, 1000),
    Problem(5000, 2000),
    Problem(2000, 300, targets=30, folds=10),
    Problem(1000, 100, folds=1000),
    Problem(1000, 2000, components=30, dtype="float32"),
    Problem(50_000, 200, folds=10, dtype="float32"),
    Problem(1000, 2000, components=30, order="F"),
    Problem(50_000, 200, folds=10, order="F"),
]


def ratio(ours: Timing, theirs: Timing, tolerance: float | None = 1e-8) -> str:
    """Their time and how many times ours it is, once the scores that both have are equal."""
    if tolerance is not None:
        shared = sorted(ours.rmse.keys() & theirs.rmse.keys())
        assert shared, "the two scored no candidate in common"
        pairs = ([timing.rmse[count] for count in shared] for timing in (ours, theirs))
        np.testing.assert_allclose(*pairs, rtol=tolerance)
    times = theirs.seconds / ours.seconds
    return f"{duration(theirs.seconds)} ({times:,.{int(times < 100)}f}×)"


def within_a_minute(
    ours: Timing, tolerance: float | None, peer: Callable[..., Timing], *arguments: Any
) -> str:
    """The ratio to a slow peer, if it finishes."""
    try:
        return ratio(ours, run_in(PEERS, peer, *arguments, timeout=60), tolerance)
    except subprocess.TimeoutExpired:
        return "over a minute"


def fastest_ikpls(problem: Problem) -> Timing:
    """Each backend gets a process of its own, since ikpls can crash under joblib's threads."""
    timings = [run_in(PEERS, contenders.ikpls, problem, name) for name in ("sequential", "loky")]
    with contextlib.suppress(subprocess.CalledProcessError):
        timings.append(run_in(PEERS, contenders.ikpls, problem, "threading"))
    return min(timings, key=lambda timing: timing.seconds)


def beside_ikpls(problems: list[Problem]) -> Iterator[list[object]]:
    for problem in problems:
        ours = run_in(OURS, contenders.finetune, problem)
        ikpls = fastest_ikpls(problem)
        yield [problem, duration(ours.seconds), ratio(ours, ikpls), ikpls.settings]


def beside_slow_peers(problems: list[Problem]) -> Iterator[list[object]]:
    for problem in problems:
        ours = run_in(OURS, contenders.finetune, problem)
        # With several targets, both end their power iterations early.
        tolerance = 1e-8 if problem.targets == 1 else 1e-2
        peers = (contenders.finetune, contenders.grid_search)
        yield [problem, *(within_a_minute(ours, tolerance, peer, problem) for peer in peers)]


def main() -> None:
    print_table(["Data", "n4m", "ikpls", "Its fastest settings"], beside_ikpls(MAIN + BETWEEN))
    print_table(["Data", "The reference", "`GridSearchCV`"], beside_slow_peers(MAIN))


if __name__ == "__main__":
    main()
