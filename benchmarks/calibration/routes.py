"""A 40-trial selection on the other five algorithms."""

from __future__ import annotations

from collections.abc import Iterator

from calibration import contenders
from calibration.problems import Problem
from calibration.selection import ratio, within_a_minute
from harness import OURS, PEERS, duration, print_table, run_in

SHAPES = [Problem(500, 700, folds=7), Problem(100, 500), Problem(10_000, 100)]


def rows(route: str, shapes: list[Problem] = SHAPES) -> Iterator[list[object]]:
    for problem in shapes:
        if route in ("PLS_CANONICAL", "PLS_SVD"):
            problem = problem._replace(targets=5, components=5)
        ours = run_in(OURS, contenders.finetune, problem, route)
        if route == "PCR":
            peer = "NumPy", ratio(ours, run_in(PEERS, contenders.numpy_pcr, problem))
        else:
            # The reference's SVD route is another model, and its sparse trials are other trials.
            # Elsewhere it loses some digits.
            tolerance = None if route in ("PLS_SVD", "SPARSE_PLS") else 1e-3
            peer = (
                "reference",
                within_a_minute(ours, tolerance, contenders.finetune, problem, route),
            )
        yield [route, problem, duration(ours.seconds), *peer]


def main() -> None:
    routes = ("PCR", "OPLS", "PLS_CANONICAL", "PLS_SVD", "SPARSE_PLS")
    table = (row for route in routes for row in rows(route))
    print_table(["Algorithm", "Data", "n4m", "Peer", "Its time"], table)


if __name__ == "__main__":
    main()
