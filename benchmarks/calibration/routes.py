"""A 40-trial selection on the other five algorithms."""

from __future__ import annotations

import itertools
from collections.abc import Iterator

from calibration import contenders
from calibration.problems import Problem
from calibration.selection import ratio, within_a_minute
from harness import OURS, PEERS, duration, print_table, run_in

SHAPES = [Problem(500, 700, folds=7), Problem(100, 500), Problem(10_000, 100)]


def rows(route: str, sampler: str = "TPE") -> Iterator[list[object]]:
    for problem in SHAPES:
        if route in ("PLS_CANONICAL", "PLS_SVD"):
            problem = problem._replace(targets=5, components=5)
        call = (contenders.finetune, problem, route, sampler)
        ours = run_in(OURS, *call)
        if route == "PCR":
            peer = "NumPy", ratio(ours, run_in(PEERS, contenders.numpy_pcr, problem))
        else:
            # The reference's SVD route is another model, and its tpe tries other thresholds.
            # Elsewhere it loses some digits.
            differs = route == "PLS_SVD" or (route, sampler) == ("SPARSE_PLS", "TPE")
            peer = "reference", within_a_minute(ours, None if differs else 1e-3, *call)
        yield [route + ", random" * (sampler == "RANDOM"), problem, duration(ours.seconds), *peer]


def main() -> None:
    routes = ("PCR", "OPLS", "PLS_CANONICAL", "PLS_SVD", "SPARSE_PLS")
    table = itertools.chain(*map(rows, routes), rows("SPARSE_PLS", "RANDOM"))
    print_table(["Algorithm", "Data", "n4m", "Peer", "Its time"], table)


if __name__ == "__main__":
    main()
