"""`optimize`: its own cost beside Rustuna's and Optuna's, its workers, and its checkpoints."""

from __future__ import annotations

import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from harness import OURS, PEERS, duration, fastest, print_table, run_in

SERIAL = [("random", 1, 20_000), ("random", 10, 20_000), ("tpe", 2, 200), ("tpe", 10, 1_000)]
# Optuna's cost per trial does not fall as a study grows, so a shorter study flatters it.
MOST_FOR_OPTUNA = 300


def unit_space(axes: int) -> Any:
    from n4m.model_selection import SearchSpace

    space = SearchSpace()
    for axis in range(axes):
        space.add_float(f"x{axis}", 0.0, 1.0)
    return space


def ours(sampler: str, axes: int, n_trials: int) -> float:
    from n4m.model_selection import optimize

    def run() -> None:
        space = unit_space(axes)
        optimize(lambda p: sum(p.values()), space, n_trials=n_trials, sampler=sampler)

    return fastest(run, 0.5)[0] / n_trials


def peer(package: str, sampler: str, axes: int, n_trials: int) -> float:
    library, names = __import__(package), [f"x{axis}" for axis in range(axes)]
    if package == "optuna":
        library.logging.set_verbosity(library.logging.ERROR)
    kind = library.samplers.TPESampler if sampler == "tpe" else library.samplers.RandomSampler

    def objective(trial: Any) -> float:
        return sum([trial.suggest_float(name, 0.0, 1.0) for name in names])

    def run() -> None:
        library.create_study(sampler=kind(seed=0)).optimize(objective, n_trials=n_trials)

    return fastest(run, 0.5)[0] / n_trials


def serial_rows() -> Iterator[list[object]]:
    for sampler, axes, n_trials in SERIAL:
        own = run_in(OURS, ours, sampler, axes, n_trials)
        rustuna = run_in(PEERS, peer, "rustuna", sampler, axes, n_trials)
        optuna = run_in(PEERS, peer, "optuna", sampler, axes, min(n_trials, MOST_FOR_OPTUNA))
        others = [f"{duration(other)} ({other / own:.1f}x)" for other in (rustuna, optuna)]
        yield [f"{sampler}, {axes}-D, {n_trials:,} trials", duration(own), *others]


def timed(seconds: float, n_trials: int, keywords: dict[str, Any]) -> float:
    """A whole call, the start of its workers included, on trials that keep a core busy."""
    from n4m.model_selection import optimize

    def objective(params: dict[str, float]) -> float:
        end = time.thread_time() + seconds
        while time.thread_time() < end:
            pass
        return sum(params.values())

    start = time.perf_counter()
    optimize(objective, unit_space(10), n_trials=n_trials, progress=False, **keywords)
    return time.perf_counter() - start


def worker_rows() -> Iterator[list[object]]:
    one, two = (run_in(OURS, timed, 0.1, 100, {"n_jobs": n_jobs}) for n_jobs in (1, 2))
    yield ["100 trials of 100 ms", duration(one), duration(two), f"{one / two:.2f}x"]


def checkpoint_rows() -> Iterator[list[object]]:
    for seconds, n_trials in [(0.05, 40), (0.0001, 20_000)]:
        with tempfile.TemporaryDirectory() as folder:
            plain, saving = (
                run_in(OURS, timed, seconds, n_trials, {"sampler": "random", "checkpoint": path})
                for path in (None, Path(folder, "study.n4mopt"))
            )
        case = f"{n_trials:,} trials of {duration(seconds)}"
        yield [case, duration(plain), duration(saving), f"{1 - plain / saving:.1%}"]


def main() -> None:
    print_table(["Time per trial", "n4m", "Rustuna", "Optuna"], serial_rows())
    print_table(["Run", "One worker", "Two workers", "Gain"], worker_rows())
    print_table(["Run", "No checkpoint", "Checkpoint", "Share of the run"], checkpoint_rows())


if __name__ == "__main__":
    main()
