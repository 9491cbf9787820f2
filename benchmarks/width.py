"""The calls around a search, each beside the reference or the nearest peer."""

from __future__ import annotations

import compileall
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from importlib import import_module
from pathlib import Path
from typing import Any

from harness import OURS, PEERS, duration, fastest, print_table, run_in

Times = dict[str, float]

SIZES = (100, 100_000)
NAMES = [f"x{axis}" for axis in range(4)]
KINDS = ["linear", "rbf", "poly"]
START = {"x0": 0.5, "k": 7}
BUDGET = 0.3


def least(call: Callable[[], object]) -> float:
    return fastest(call, BUDGET)[0]


def native() -> Times:
    """Runs on n4m and on the reference alike, which share this interface."""
    from n4m.model_selection.optimizer import ConstraintKind, Optimizer, SearchSpace

    def mixed_space() -> Any:
        space = SearchSpace().add_int("k", 1, 30).add_categorical("kind", KINDS)
        for name in NAMES:
            space.add_float(name, 0.0, 1.0)
        return space

    def run(space: Any, n_trials: int, start: dict[str, float] | None = None) -> Any:
        study = Optimizer(space)
        for _ in range(n_trials if start else 0):
            study.enqueue(start)
        for _ in range(n_trials):
            study.tell(study.ask().id, 1.0)
        return study

    def reading(study: Any, size: str) -> Times:
        saved = study.save()
        return {
            f"`get_trials` and each `params`, {size}": least(
                lambda: [record.params for record in study.get_trials()]
            ),
            f"`save`, {size}": least(study.save),
            f"`load`, {size}": least(lambda: Optimizer.load(saved)),
        }

    times, space = {}, mixed_space()
    for size in SIZES:
        times |= reading(run(space, size), f"{size:,} trials")
    study = run(space, 5_000)
    times["`get_trials` and each `param_details`, 5,000 trials"] = least(
        lambda: [record.param_details for record in study.get_trials()]
    )
    times["`enqueue`, ask and tell, 2,000 trials"] = least(lambda: run(space, 2_000, START))
    narrow = mixed_space().add_categorical("other", list("abcd"))
    narrow.add_constraint(ConstraintKind.REQUIRES, ["k", "kind"], ["", "rbf"])
    narrow.add_constraint(ConstraintKind.EXCLUDE, ["kind", "other"], ["rbf", "a"])
    times["Hard constraints that refuse 3 draws in 4, 5,000 trials"] = least(
        lambda: run(narrow, 5_000)
    )
    times["Building a space and its optimizer"] = least(lambda: Optimizer(mixed_space()))
    return times


def suggest(trial: Any) -> float:
    trial.suggest_int("k", 1, 30)
    trial.suggest_categorical("kind", KINDS)
    return float(sum(trial.suggest_float(name, 0.0, 1.0) for name in NAMES))


def rustuna() -> Times:
    import rustuna

    def run(n_trials: int, start: dict[str, float] | None = None) -> Any:
        study = rustuna.create_study(sampler=rustuna.samplers.RandomSampler(seed=0))
        for _ in range(n_trials if start else 0):
            study.enqueue_trial(start)
        study.optimize(suggest, n_trials=n_trials)
        return study

    def reading(study: Any) -> float:
        return least(lambda: [trial.params for trial in study.get_trials()])

    times = {f"`get_trials` and each `params`, {n:,} trials": reading(run(n)) for n in SIZES}
    return times | {"`enqueue`, ask and tell, 2,000 trials": least(lambda: run(2_000, START))}


def optuna() -> Times:
    import optuna

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    seed = optuna.create_study(sampler=optuna.samplers.RandomSampler(seed=0))
    seed.optimize(suggest, n_trials=100)
    times = {}
    for size in SIZES:
        study = optuna.create_study()
        study.add_trials(seed.trials * (size // 100))
        times[f"The DataFrame, {size:,} trials"] = least(study.trials_dataframe)
    return times


def dataframe() -> Times:
    from n4m.model_selection import SearchSpace, optimize, to_dataframe

    space = SearchSpace().add_int("k", 1, 30).add_categorical("kind", KINDS)
    for name in NAMES:
        space.add_float(name, 0.0, 1.0)

    def measure(size: int) -> float:
        study = optimize(len, space, n_trials=size, sampler="random", progress=False)
        to_dataframe(study)  # imports pandas
        return least(lambda: to_dataframe(study))

    return {f"The DataFrame, {size:,} trials": measure(size) for size in SIZES}


def search(with_n4m: bool) -> Times:
    """Ridge's cost does not depend on its parameter, so both searches do the same fits."""
    from scipy.stats import loguniform
    from sklearn.datasets import make_regression
    from sklearn.linear_model import Ridge
    from sklearn.model_selection import RandomizedSearchCV
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    model, space = make_pipeline(StandardScaler(), Ridge()), {"ridge__alpha": loguniform(1e-3, 1e3)}

    def measure(rows: int, n_trials: int, n_jobs: int) -> float:
        X, y = make_regression(rows, 50, noise=1.0, random_state=0)
        if with_n4m:
            from n4m.model_selection import SearchCV

            searcher = SearchCV(model, space, n_trials=n_trials, n_jobs=n_jobs)
        else:
            searcher = RandomizedSearchCV(model, space, n_iter=n_trials, n_jobs=n_jobs)
        # The best of three, so that both reuse their workers.
        return min(fastest(lambda: searcher.fit(X, y), 0)[0] for _ in range(3))

    return {
        f"`SearchCV`, {rows:,} rows, {n_trials} trials, `n_jobs={n_jobs}`": measure(
            rows, n_trials, n_jobs
        )
        for rows, n_trials, n_jobs in [(200, 30, 1), (200, 30, 2), (20_000, 6, 1), (20_000, 6, 2)]
    }


def importing(package: str) -> Times:
    # pip compiles what it installs, but not a checkout.
    compileall.compile_dir(Path(import_module(package.split(".")[0]).__path__[0]), quiet=1)

    def measure() -> float:
        start = time.perf_counter()
        subprocess.run([sys.executable, "-c", f"import {package}"], check=True)
        return time.perf_counter() - start

    return {"Starting Python and importing": min(measure() for _ in range(7))}


def rows() -> Iterator[list[object]]:
    groups: list[tuple[Times, dict[str, Times]]] = [
        (
            run_in(OURS, native),
            {"the reference": run_in(PEERS, native), "Rustuna": run_in(PEERS, rustuna)},
        ),
        (run_in(OURS, dataframe), {"Optuna": run_in(PEERS, optuna)}),
        (run_in(OURS, search, True), {"`RandomizedSearchCV`": run_in(PEERS, search, False)}),
        (
            run_in(OURS, importing, "n4m.model_selection"),
            {
                "the reference": run_in(PEERS, importing, "n4m.model_selection"),
                "Rustuna": run_in(PEERS, importing, "rustuna"),
            },
        ),
    ]
    for ours, peers in groups:
        for case, own in ours.items():
            for name, times in peers.items():
                if (other := times.get(case)) is not None:
                    yield [case, duration(own), name, duration(other), f"{other / own:.1f}x"]


def main() -> None:
    print_table(["Call", "n4m", "Peer", "Its time", "Ratio"], rows())


if __name__ == "__main__":
    main()
