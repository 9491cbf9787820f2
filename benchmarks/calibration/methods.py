"""Building plans, and each method of the estimators, beside scikit-learn."""

from __future__ import annotations

import pickle
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from calibration.problems import Problem
from harness import OURS, PEERS, duration, fastest, print_table, run_in

SIZES = [Problem(60, 200, targets=3, components=3), Problem(5000, 700, targets=10, components=10)]
Calls = dict[str, Callable[[], object]]


def our_plans(groups: Any) -> Calls:
    from n4m.model_selection import ValidationPlan

    return {
        "10 shuffled folds": lambda: ValidationPlan.k_fold(len(groups), 10, seed=0),
        "10 folds of groups": lambda: ValidationPlan.from_groups(groups, cv=10),
        "leave-one-out": lambda: ValidationPlan.leave_one_out(len(groups)),
    }


def their_plans(groups: Any) -> Calls:
    from sklearn.model_selection import GroupKFold, KFold, LeaveOneOut

    return {
        "10 shuffled folds": lambda: list(KFold(10, shuffle=True).split(groups)),
        "10 folds of groups": lambda: list(GroupKFold(10).split(groups, groups=groups)),
        "leave-one-out": lambda: sum(1 for _ in LeaveOneOut().split(groups)),
    }


def our_estimators(count: int) -> dict[str, Any]:
    from n4m import estimators

    names = ("PLSRegression", "PLSCanonical", "PLSSVD", "PCR")
    return {name: getattr(estimators, name)(count) for name in names}


def their_estimators(count: int) -> dict[str, Any]:
    from sklearn import cross_decomposition
    from sklearn.decomposition import PCA
    from sklearn.linear_model import LinearRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    names = ("PLSRegression", "PLSCanonical", "PLSSVD")
    pcr = make_pipeline(StandardScaler(), PCA(count), LinearRegression())
    return {name: getattr(cross_decomposition, name)(count) for name in names} | {"PCR": pcr}


def seconds(problem: Problem, is_ours: bool) -> dict[str, float]:
    (x, y), groups = problem.data(), np.arange(problem.rows) // 3
    calls = (our_plans if is_ours else their_plans)(groups)
    models = (our_estimators if is_ours else their_estimators)(problem.components)
    for name, model in models.items():
        calls[f"`{name}.fit`"] = lambda model=model: model.fit(x, y)
    pls = models["PLSRegression"].fit(x, y)
    scores = pls.transform(x)
    calls |= {
        "`predict`": lambda: pls.predict(x),
        "`predict`, one row": lambda: pls.predict(x[:1]),
        "`transform`": lambda: pls.transform(x),
        "`inverse_transform`": lambda: pls.inverse_transform(scores),
        "`score`": lambda: pls.score(x, y),
        "pickle and back": lambda: pickle.loads(pickle.dumps(pls)),
    }
    return {name: fastest(call, 0.2)[0] for name, call in calls.items()}


def rows() -> Iterator[list[str]]:
    pairs = [
        (run_in(OURS, seconds, size, True), run_in(PEERS, seconds, size, False)) for size in SIZES
    ]
    for name in pairs[0][0]:
        cells = (
            f"{duration(ours[name])} ({theirs[name] / ours[name]:,.1f}×)" for ours, theirs in pairs
        )
        yield [name, *cells]


def main() -> None:
    sizes = (f"{size.rows:,} × {size.channels}, k = {size.components}" for size in SIZES)
    print_table(["Call", *sizes], rows())


if __name__ == "__main__":
    main()
