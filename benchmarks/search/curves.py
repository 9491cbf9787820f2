"""Runs studies, keeps their curves, and compares them."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import sklearn
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from harness import ROOT
from search import contenders
from search.axes import Problem
from search.problems import problems

CACHE = ROOT / "benchmarks" / ".cache" / "search"
STEPS = 9

#: One row a seed, one column a trial: the true loss of the trial that looks best so far.
Curves = NDArray[np.float64]


@dataclass(frozen=True)
class Scenario:
    name: str
    trials: int = 100
    batch: int = 1
    noisy: bool = False
    pruned: bool = False


PLAIN = Scenario("plain")
LONG = Scenario("long", trials=500)
NOISY = Scenario("noisy", noisy=True)
BATCHES = Scenario("batches", batch=8)
PRUNED = Scenario("pruned", pruned=True)


def run_study(contender: str, problem: Problem, scenario: Scenario, seed: int) -> list[float]:
    study = contenders.start(contender, problem.axes, seed)
    rng = np.random.default_rng(seed)
    best_score, best_loss, curve = np.inf, np.inf, []
    while len(curve) < scenario.trials:
        for trial, params in study.ask(min(scenario.batch, scenario.trials - len(curve))):
            loss = problem.loss(params)
            score = loss * np.exp(problem.noise * rng.standard_normal()) if scenario.noisy else loss
            if not (scenario.pruned and is_pruned(study, trial, loss, problem.noise, rng)):
                study.tell(trial, score)
                if score < best_score:
                    best_score, best_loss = score, loss
            curve.append(best_loss)
    return curve


def is_pruned(
    study: contenders.Contender, trial: object, loss: float, noise: float, rng: np.random.Generator
) -> bool:
    """Report a learning curve that falls to the loss, from a height that varies by trial."""
    reports = loss * np.exp((1 + noise * rng.standard_normal()) * np.linspace(1, 0, STEPS) ** 2)
    return any(study.prunes(trial, step, float(score)) for step, score in enumerate(reports))


def measure(contender: str, scenario: Scenario, half: str, family: str, seeds: int) -> list[Curves]:
    """The curves on each problem. A peer's are kept on disk, study by study."""

    def curve(problem: Problem, seed: int) -> Sequence[float]:
        if contender.startswith("n4m"):
            return run_study(contender, problem, scenario, seed)
        path = CACHE / contender / scenario.name / f"{problem.name}-{seed}.npy"
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            unfinished = path.with_name("unfinished.npy")
            np.save(unfinished, run_study(contender, problem, scenario, seed))
            unfinished.replace(path)
        return np.load(path)

    lean = sklearn.config_context(assume_finite=True, skip_parameter_validation=True)
    with threadpool_limits(1), lean, warnings.catch_warnings():
        # Poor settings are part of the tasks: solvers stop early and networks overflow.
        warnings.simplefilter("ignore")
        return [np.array([curve(p, seed) for seed in range(seeds)]) for p in problems(half, family)]


def win_rate(ours: Sequence[Curves], peers: Sequence[Curves], budget: int) -> NDArray[np.float64]:
    """By trial: the share of seed pairs in which we beat the peer's result at `budget` trials."""

    def on_problem(our: Curves, peer: Curves) -> NDArray[np.float64]:
        mine, theirs = our[:, None, :budget], peer[None, :, budget - 1, None]
        return ((mine < theirs) + 0.5 * (mine == theirs)).mean(axis=(0, 1))

    return np.mean([on_problem(*pair) for pair in zip(ours, peers, strict=True)], axis=0)


def saving(rate: NDArray[np.float64]) -> float | None:
    """The peer's trials over those we need to win half of the pairs, if we ever do."""
    level = np.flatnonzero(rate >= 0.5)
    return len(rate) / (level[0] + 1) if len(level) else None
