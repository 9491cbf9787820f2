"""Executes `contracts/sampler_pruner_compatibility.v1.json`."""

from __future__ import annotations

from n4m import N4MError
from n4m.model_selection import Optimizer
from parity.hpo.tape import HERE, Json, build_space, describe, read

CONTRACT = read(HERE / "contracts" / "sampler_pruner_compatibility.v1.json")
PROTOCOL = CONTRACT["protocol"]


def run_cell(sampler: str, pruner: str, *, through_checkpoint: bool = False) -> list[Json]:
    """The trials of one pair under the protocol, without their durations."""
    options = CONTRACT["options"] | CONTRACT["pruner_options"][pruner]
    optimizer = Optimizer(build_space(CONTRACT["space"]), sampler=sampler, pruner=pruner, **options)
    for count in range(PROTOCOL["trials"]):
        if through_checkpoint and count == PROTOCOL["checkpoint_after"]:
            assert all(record.terminal_sequence for record in optimizer.get_trials())
            optimizer = Optimizer.load(optimizer.save())
        trial = optimizer.ask()
        k, x = trial.get_int("k"), trial.get_float("x")
        score = abs(k - 11) / 30 + abs(x - 0.3) + 4 * (count % 5 == 4)
        steps = range(PROTOCOL["steps"])
        if not any(optimizer.tell_intermediate(trial, s, score + 1 / (s + 2)) for s in steps):
            optimizer.tell(trial, score)
    return [describe(record) | {"duration": None} for record in optimizer.get_trials()]


def run_refusal(case: Json, sampler: str) -> int:
    """The status that a case of the catalogue meets with one sampler; 0 if nothing is refused."""
    space = CONTRACT["space"] | {
        "params": CONTRACT["space"]["params"] + case.get("params", []),
        "constraints": case.get("constraints", []),
    }
    try:
        optimizer = Optimizer(build_space(space), **{"sampler": sampler, **case.get("options", {})})
        if "enqueue" in case:
            optimizer.enqueue(case["enqueue"])
        for _ in range(case.get("asks", 0)):
            optimizer.ask()
    except N4MError as error:
        return error.status
    return 0
