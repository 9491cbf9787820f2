"""One `fit` and one `predict` of PLS regression."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from calibration.contenders import Timing, fastest_setting
from calibration.problems import Floats, Problem
from calibration.selection import ratio
from harness import OURS, PEERS, duration, fastest, print_table, run_in

PROBLEMS = [
    Problem(100, 500, folds=1, components=10),
    Problem(500, 700, targets=5, folds=1),
    Problem(1000, 2000, folds=1),
    Problem(5000, 2000, folds=1),
    Problem(5000, 2000, folds=1, order="F"),
    Problem(50_000, 200, folds=1),
]


def _rmse(predicted: Floats, y: Floats) -> dict[int, float]:
    return {0: float(np.sqrt(np.mean((predicted - y) ** 2)))}


def _fit_and_predict(model: Any, x: Floats, y: Floats) -> dict[int, float]:
    return _rmse(model.fit(x, y).predict(x), y)


def ours(problem: Problem) -> Timing:
    from n4m.estimators import PLSRegression

    model = PLSRegression(problem.components)
    return Timing(*fastest(partial(_fit_and_predict, model, *problem.data())))


def scikit_learn(problem: Problem) -> Timing:
    from sklearn.cross_decomposition import PLSRegression

    model = PLSRegression(problem.components)
    return fastest_setting({"": partial(_fit_and_predict, model, *problem.data())})


def ikpls(problem: Problem) -> Timing:
    from ikpls.numpy import PLS

    (x, y), count = problem.data(), problem.components

    def run(algorithm: int) -> dict[int, float]:
        return _rmse(PLS(algorithm=algorithm, ddof=1).fit(x, y, count).predict(x, count), y)

    return fastest_setting({str(algorithm): partial(run, algorithm) for algorithm in (1, 2)})


def rows(problems: list[Problem]) -> Iterator[list[object]]:
    for problem in problems:
        timing = run_in(OURS, ours, problem)
        # With several targets, scikit-learn ends its power iterations early.
        tolerances = {ikpls: 1e-8, scikit_learn: 1e-8 if problem.targets == 1 else 1e-2}
        peers = (ratio(timing, run_in(PEERS, peer, problem), t) for peer, t in tolerances.items())
        yield [str(problem).replace("≤", "="), duration(timing.seconds), *peers]


def main() -> None:
    print_table(["Data", "n4m", "ikpls", "scikit-learn"], rows(PROBLEMS))


if __name__ == "__main__":
    main()
