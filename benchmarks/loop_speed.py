"""The cost of a whole ask/read/tell loop in Python, with an objective that costs next to nothing.

Each package reads its parameters in the fastest way it has. Name cases to run only those.
"""

from __future__ import annotations

import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from harness import OURS, PEERS, duration, fastest, print_table, run_in
from search import contenders
from search.axes import Axis, Choice, Float, Int

STEPS = 9
LABELS = ("a", "b", "c", "d", "e")
SPACES: dict[str, tuple[Axis, ...]] = {
    "6 floats": tuple(Float(f"x{i}", -5, 5) for i in range(6)),
    "10 floats": tuple(Float(f"x{i}", -5, 5) for i in range(10)),
    "100 floats": tuple(Float(f"x{i}", -5, 5) for i in range(100)),
    "10 integers": tuple(Int(f"x{i}", -50, 50) for i in range(10)),
    "10 categories": tuple(Choice(f"x{i}", LABELS) for i in range(10)),
    "10 conditional": (
        Choice("branch", LABELS[:3]),
        *(Float(f"x{i}", -5, 5, when=("branch", (LABELS[i % 3],))) for i in range(9)),
    ),
}


@dataclass(frozen=True)
class Case:
    sampler: str
    trials: int
    space: str
    peers: tuple[str, ...]
    pruned: bool = False

    @property
    def name(self) -> str:
        return f"{'median pruner' if self.pruned else self.sampler}, {self.trials:,}, {self.space}"


FURTHER_SPACES = ("10 integers", "10 categories", "10 conditional", "100 floats")
CASES = (
    Case("random", 20_000, "10 floats", ("rustuna",)),
    Case("sobol", 4_000, "10 floats", ("reference",)),
    Case("tpe", 1_000, "10 floats", ("rustuna",)),
    Case("tpe", 4_000, "10 floats", ("rustuna",)),
    Case("cmaes", 4_000, "10 floats", ("cmaes",)),
    Case("gp_ei", 100, "6 floats", ("optuna",)),
    Case("random", 2_000, "10 floats", ("reference", "optuna"), pruned=True),
    Case("ga", 4_000, "10 floats", ("reference",)),
    Case("pso", 4_000, "10 floats", ("reference",)),
    *(Case("tpe", 1_000, space, ("rustuna",)) for space in FURTHER_SPACES),
    Case("cmaes", 4_000, "100 floats", ("cmaes",)),
    *(Case("gp_ei", 50, space, ("optuna",)) for space in FURTHER_SPACES),
)


def objective(space: str) -> Callable[[Any], float]:
    """A function of the values of the active axes, in order."""
    if space == "10 categories":
        return lambda values: sum(map(ord, values))
    if space == "10 conditional":
        return lambda values: sum(abs(x) for x in values if not isinstance(x, str))
    return lambda values: sum(map(abs, values))


def native_study(case: Case) -> Any:
    from n4m.model_selection import Optimizer, Pruner, Sampler

    return Optimizer(
        contenders.native_space(SPACES[case.space]),
        sampler=Sampler[case.sampler.upper()],
        pruner=Pruner.MEDIAN if case.pruned else Pruner.NONE,
    )


def native_loop(study: Any, case: Case, trials: int, read: Callable[[Any], Any]) -> None:
    loss = objective(case.space)
    for _ in range(trials):
        trial = study.ask()
        score, number = loss(read(trial)), trial.id
        for step in range(STEPS if case.pruned else 0):
            if study.tell_intermediate(number, step, score + STEPS - step):
                break
        else:
            study.tell(number, score)


def our_values(trial: Any) -> Any:
    return trial.params.values()


def n4m(case: Case) -> None:
    native_loop(native_study(case), case, case.trials, our_values)


def reference(case: Case) -> None:
    names = [axis.name for axis in SPACES[case.space]]
    native_loop(native_study(case), case, case.trials, lambda trial: map(trial.get_float, names))


def define_by_run_loop(study: Any, case: Case) -> None:
    axes, loss = SPACES[case.space], objective(case.space)
    names, peer = [axis.name for axis in axes], contenders.DefineByRun(study, axes)
    for _ in range(case.trials):
        trial = study.ask()
        if case.space.endswith("floats"):
            score = loss([trial.suggest_float(name, -5, 5) for name in names])
        else:
            score = loss(contenders.suggest(trial, axes).values())
        if not (
            case.pruned and any(peer.prunes(trial, s, score + STEPS - s) for s in range(STEPS))
        ):
            study.tell(trial.number, score)


def rustuna(case: Case) -> None:
    define_by_run_loop(contenders.rustuna_study(case.sampler, seed=0), case)


def optuna(case: Case) -> None:
    define_by_run_loop(contenders.optuna_study(case.sampler.removesuffix("_ei"), seed=0), case)


def cmaes(case: Case) -> None:
    import numpy as np
    from cmaes import CMA

    size, loss = len(SPACES[case.space]), objective(case.space)
    study = CMA(np.zeros(size), 2.0, bounds=np.tile([-5.0, 5.0], (size, 1)), seed=0)
    for _ in range(case.trials // study.population_size):
        points = (study.ask() for _ in range(study.population_size))
        study.tell([(point, loss(point.tolist())) for point in points])


def seconds(package: str, case: Case) -> float:
    """The least time of a loop, after a short one that pays for the imports."""
    loop = globals()[package]
    loop(Case(case.sampler, 20, case.space, case.peers, case.pruned))
    return fastest(lambda: loop(case), budget=0.5)[0]


def beside_peers(case: Case) -> tuple[str, ...]:
    ours = run_in(OURS, seconds, "n4m", case)
    theirs, peer = min((run_in(PEERS, seconds, peer, case), peer) for peer in case.peers)
    return (
        case.name,
        duration(ours / case.trials),
        peer,
        duration(theirs / case.trials),
        f"{theirs / ours:.1f}x",
    )


def growth(case: Case) -> Iterator[str]:
    """The cost of a trial among the last 500 before each mark."""
    study, done = native_study(case), 0
    for mark in (1_000, 5_000, 10_000, 100_000):
        if mark > case.trials:
            yield ""
            continue
        native_loop(study, case, mark - 500 - done, our_values)
        start = time.perf_counter()
        native_loop(study, case, 500, our_values)
        yield duration((time.perf_counter() - start) / 500)
        done = mark


def main(words: list[str]) -> None:
    def wanted(name: str) -> bool:
        return not words or any(word in name for word in words)

    print_table(
        ("Sampler, trials, axes", "n4m, a trial", "Peer", "Peer, a trial", "Ratio"),
        (beside_peers(case) for case in CASES if wanted(case.name)),
    )
    if wanted("growth"):
        samplers = ("random", "tpe", "cmaes", "ga", "pso")
        cases = [Case(sampler, 100_000, "10 floats", ()) for sampler in samplers]
        cases.append(Case("gp_ei", 5_000, "10 floats", ()))
        cases.append(Case("random", 100_000, "10 floats", (), pruned=True))
        print_table(
            ("A trial, after", "1,000", "5,000", "10,000", "100,000"),
            ((case.name.partition(",")[0], *growth(case)) for case in cases),
        )


if __name__ == "__main__":
    # The peers' process must be able to unpickle a `Case`, which it cannot from `__main__`.
    import loop_speed

    loop_speed.main(sys.argv[1:])
