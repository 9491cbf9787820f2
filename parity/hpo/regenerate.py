"""Record the 14 golden tapes afresh, and any kept checkpoint that is missing.

Run `python -m parity.hpo.regenerate` from the root of the repository.
"""

from __future__ import annotations

import json
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from n4m.model_selection import Sampler
from parity.hpo.tape import HERE, Json, describe, final, perform, start

MIXED: list[Json] = [
    {"name": "model", "kind": "categorical", "type": "str", "choices": ["pls", "ridge", "forêt"]},
    {"name": "k", "kind": "int", "low": 1, "high": 30, "step": 1},
    {"name": "x", "kind": "float", "low": -2.0, "high": 3.0, "step": 0.0},
    {"name": "y", "kind": "float", "low": 0.0, "high": 1.0, "step": 0.0},
    {"name": "q", "kind": "float", "low": 0.1, "high": 0.75, "step": 0.1},
    {"name": "alpha", "kind": "log_float", "low": 1e-5, "high": 1.0, "step": 0.0},
    {"name": "trees", "kind": "log_int", "low": 2, "high": 500, "step": 1},
    {"name": "scale", "kind": "categorical", "type": "bool", "choices": [True, False]},
    {"name": "window", "kind": "ordinal", "choices": [5.0, 9.0, 15.0, 25.0]},
    {"name": "cuts", "kind": "sorted_tuple", "length": 2, "low": 0, "high": 9, "integer": True},
]
CONDITIONS: list[Json] = [
    {"kind": "condition_in", "refs": [["alpha", ""], ["model", "ridge"]]},
    {"kind": "condition_in", "refs": [["trees", ""], ["model", "forêt"]]},
    {"kind": "condition_not_in", "refs": [["cuts", ""], ["scale", "false"]]},
]
HARD: list[Json] = [{"kind": "exclude", "refs": [["model", "pls"], ["window", "25"]]}]
TAKE_HARD_CONSTRAINTS = ("random", "lhs", "ternary", "tpe")
TAKE_WARM_STARTS = (*TAKE_HARD_CONSTRAINTS, "sobol")

# Long enough for each model to be fitted many times, and for several generations.
TRIALS = {"tpe": 120, "gp_ei": 60, "cmaes": 120, "ga": 96, "pso": 96}


def objective(params: Json) -> float:
    """Plain arithmetic, so that recording gives the same scores on every platform."""
    x, y, k = params["x"] - 0.4, params["y"] - 0.7, (params["k"] - 11) / 15
    model = {"pls": 0.3, "ridge": params["alpha"], "forêt": 0.1 + 5 / params["trees"]}
    rest = model[params["model"]] + abs(params["window"] - 9) / 40 + params["q"] / 4
    return float(x * x / 4 + 2 * y * y + x * y / 2 + k * k + rest + 0.1 * params["scale"])


class Recorder:
    """A study that writes down all that is done to it."""

    def __init__(self, sampler: str, **options: Any) -> None:
        hard = HARD if sampler in TAKE_HARD_CONSTRAINTS else []
        self.tape: Json = {
            "space": {"params": MIXED, "constraints": CONDITIONS + hard},
            "options": {
                "sampler": sampler,
                "pruner": "none",
                "direction": "minimize",
                "metric": "rmse",
                "n_startup_trials": 10,
                "seed": 2**63 + 7,
                "max_resource": 0,
                "reduction_factor": 0,
                **options,
            },
            "columns": [axis["name"] for axis in MIXED[:-1]] + ["cuts#0", "cuts#1"],
            "events": [],
        }
        self.optimizer = start(self.tape)

    def do(self, op: str, **given: Any) -> Json:
        event = perform(self.optimizer, self.tape["space"], {"op": op, **given})
        self.tape["events"].append(event)
        return event

    def ask(self, count: int) -> dict[int, float]:
        """The ids of up to `count` new trials, with the scores that they will reach."""
        asked = [event for _ in range(count) if "fails" not in (event := self.do("ask"))]
        columns = self.tape["columns"]
        return {e["id"]: objective(dict(zip(columns, e["values"], strict=True))) for e in asked}

    def stop(self, trial: int, status: str) -> None:
        error = {"code": "FIT_FAILED", "message": "rank 0 | naïve fit", "retryable": trial % 2 == 1}
        self.do("tell", id=trial, status=status, **({} if status == "pruned" else {"error": error}))


def search(sampler: str) -> Recorder:
    """Three trials at a time, told in reverse, with a warm start and some that do not complete."""
    study, asked = Recorder(sampler), 0
    study.do("enqueue", params={"model": 1, "k": 7, "q": 0.3})
    while asked < TRIALS.get(sampler, 36):
        batch = study.ask(3)
        asked += len(batch)
        for trial, score in reversed(batch.items()):
            if trial % 13 == 12:
                study.stop(trial, ("failed", "pruned", "cancelled")[trial % 3])
            else:
                study.do("tell", id=trial, status="completed", score=score)
    return study


def prune(pruner: str, steps: int, rounds: int, **options: Any) -> Recorder:
    """Three trials at a time report their steps in turn, until each is pruned or done."""
    study = Recorder("random", pruner=pruner, **options)
    sign = -1 if options.get("direction") == "maximize" else 1
    for _ in range(rounds):
        running = study.ask(3)
        for step in range(steps):
            for trial, score in list(running.items()):
                noisy = sign * (score + (trial * 7 + step * 3) % 5 / 16)
                if study.do("report", id=trial, step=step, score=noisy)["prune"]:
                    del running[trial]
        for trial, score in running.items():
            study.do("tell", id=trial, status="completed", score=sign * score)
    return study


def lifecycle() -> Recorder:
    """Every way for a trial to end, with the repeats that are taken and the calls that are not."""
    study = Recorder("random")
    study.do("enqueue", params={"model": 0, "window": 3})
    study.do("enqueue", params={"k": 31})
    study.ask(6)
    for _ in range(2):
        study.do("report", id=0, step=2, score=1.5)
        study.do("tell", id=0, status="completed", score=1.0)
        for trial, status in enumerate(("failed", "cancelled", "pruned"), 1):
            study.stop(trial, status)
    study.do("tell", id=0, status="completed", score=0.5)
    study.do("tell", id=1, status="completed", score=0.5)
    study.do("tell", id=99, status="completed", score=0.5)
    for step, score in [(3, 1.0), (3, 1.0), (3, 2.0), (1, 1.0), (-1, 1.0)]:
        study.do("report", id=4, step=step, score=score)
    study.ask(2)
    return study


SAMPLERS = [sampler.name.lower() for sampler in Sampler]
SPECS: dict[str, Callable[[], Recorder]] = {
    **{f"sampler_{sampler}": partial(search, sampler) for sampler in SAMPLERS},
    "pruner_median": partial(prune, "median", 5, 10, n_startup_trials=4),
    "pruner_asha": partial(prune, "asha", 5, 10, direction="maximize", reduction_factor=2),
    "pruner_hyperband": partial(prune, "hyperband", 9, 10, max_resource=9),
    "pruner_racing": partial(prune, "racing", 30, 4),
    "failed_trials": lifecycle,
}


def unfinished_study(sampler: str) -> Recorder:
    """Trials in every state, a half-asked generation, and a queue where the sampler has one."""
    study = Recorder(sampler, pruner="asha", n_startup_trials=6)
    for trial in range(19):
        score = study.ask(1)[trial]
        if trial % 7 == 6:
            study.stop(trial, "failed" if trial < 7 else "cancelled")
        elif trial % 2 == 0 or not study.do("report", id=trial, step=0, score=score)["prune"]:
            study.do("tell", id=trial, status="completed", score=score)
    study.ask(1)
    study.do("enqueue", params={"k": 7})
    return study


def write(path: Path, document: Json) -> None:
    """Put each axis, event and trial on a line of its own."""

    def layout(value: object) -> str:
        if isinstance(value, dict) and ("space" in value or "constraints" in value):
            return "{\n" + ",\n".join(f'"{k}":{layout(v)}' for k, v in value.items()) + "\n}"
        if isinstance(value, list) and value and isinstance(value[0], dict):
            return "[\n" + ",\n".join(map(layout, value)) + "\n]"
        return json.dumps(value, ensure_ascii=False, separators=(",", ":"))

    path.write_text(layout(document) + "\n", encoding="utf-8")


def main() -> None:
    for name, record in SPECS.items():
        study = record()
        write(HERE / "tapes" / f"{name}.json", study.tape | {"final": final(study.optimizer)})
    for sampler in SAMPLERS:
        path = HERE / "checkpoints" / f"{sampler}.n4mopt"
        if not path.exists():
            study = unfinished_study(sampler)
            path.write_bytes(study.optimizer.save())
            head = {key: study.tape[key] for key in ("space", "options", "columns")}
            trials = [describe(record) for record in study.optimizer.get_trials()]
            write(path.with_suffix(".json"), head | {"trials": trials})


if __name__ == "__main__":
    main()
