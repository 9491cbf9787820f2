"""The Python runner of tapes. `README.md` describes their format."""

from __future__ import annotations

import json
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from n4m import N4MError
from n4m.model_selection import Optimizer, SearchSpace, TrialError, TrialRecord

Json = dict[str, Any]

HERE = Path(__file__).resolve().parent

# The keys of an event that are its result. The others are its input.
RESULT_KEYS = {"ask": ("id", "values", "active"), "report": ("prune",)}


def read(path: Path) -> Json:
    document: Json = json.loads(path.read_text(encoding="utf-8"))
    return document


def build_space(form: Json) -> SearchSpace:
    space = SearchSpace()
    for axis in form["params"]:
        name, kind = axis["name"], axis["kind"]
        if kind == "categorical":
            space.add_categorical(name, axis["choices"])
        elif kind == "ordinal":
            space.add_ordinal(name, axis["choices"])
        elif kind == "sorted_tuple":
            space.add_sorted_tuple(name, axis["length"], axis["low"], axis["high"], axis["integer"])
        else:
            add = space.add_int if kind.endswith("int") else space.add_float
            add(name, axis["low"], axis["high"], axis["step"], kind.startswith("log"))
    for constraint in form["constraints"]:
        space.add_constraint(constraint["kind"], *zip(*constraint["refs"], strict=True))
    return space


def start(tape: Json) -> Optimizer:
    if "checkpoint" in tape:
        return Optimizer.load(bytes(tape["checkpoint"]))
    return Optimizer(build_space(tape["space"]), **tape["options"])


def cells(record: TrialRecord) -> Json:
    active = "".join("01"[param.active] for param in record.param_details.values())
    return {"id": record.id, "values": list(record.params.values()), "active": active}


def describe(record: TrialRecord) -> Json:
    """A trial as it is listed beside a kept checkpoint."""
    error = record.error
    return {
        **cells(record),
        "status": record.status.name.lower(),
        "score": record.score,
        "rung": record.rung,
        "duration": record.duration,
        "ask_sequence": record.ask_sequence,
        "terminal_sequence": record.terminal_sequence,
        "reports": [[r.sequence, r.step, r.score, r.should_prune] for r in record.intermediates],
        "error": error
        and {"code": error.code, "message": error.message, "retryable": error.retryable},
    }


def perform(optimizer: Optimizer, space: Json, event: Json) -> Json:
    """Carry out the input of an event, and return the event with the result that it had."""
    return outcome(partial(_result, optimizer, space), event)


def outcome(carry_out: Callable[[Json], Json], event: Json) -> Json:
    results = (*RESULT_KEYS.get(event["op"], ()), "fails")
    given = {key: value for key, value in event.items() if key not in results}
    try:
        return given | carry_out(given)
    except N4MError as error:
        return given | {"fails": error.status_name}


def _result(optimizer: Optimizer, space: Json, event: Json) -> Json:
    if event["op"] == "ask":
        return cells(optimizer.get_trials(optimizer.ask().id)[0])
    if event["op"] == "report":
        return {"prune": optimizer.tell_intermediate(event["id"], event["step"], event["score"])}
    if event["op"] == "enqueue":
        params = dict(event["params"])
        for axis in space["params"]:
            if "choices" in axis and axis["name"] in params:
                params[axis["name"]] = dict(enumerate(axis["choices"])).get(params[axis["name"]])
        optimizer.enqueue(params)
    else:
        error = TrialError(**event["error"]) if "error" in event else None
        optimizer.tell_result(event["id"], event["status"], event.get("score", 0.0), error)
    return {}


def final(optimizer: Optimizer) -> Json:
    """Where a study stands. The generator's state shows only in a checkpoint."""
    checkpoint = optimizer.save()

    def word(offset: int) -> int:
        return int.from_bytes(checkpoint[offset : offset + 8], "little")

    rng_offset = 48 + word(40) + 16 + 52 + 4
    return {
        "statuses": "".join(str(record.status.value) for record in optimizer.get_trials()),
        "next_sequence": word(rng_offset + 24),
        "rng_state": f"{word(rng_offset):016x}",
    }


def replay(tape: Json, reload_every: int = 0) -> Iterator[tuple[Json, Json]]:
    """Yield each event, and at last `final`, as a pair: as it happened here, and as recorded."""
    optimizer = start(tape)
    for count, event in enumerate(tape["events"], 1):
        yield perform(optimizer, tape["space"], event), event
        if reload_every and count % reload_every == 0:
            optimizer = Optimizer.load(optimizer.save())
    ours = final(optimizer)
    yield ours, {key: tape["final"][key] for key in ours}


def bits(document: object) -> str:
    """Text that is equal just when every type and every bit is: 1 is not 1.0, nor 0.0 -0.0."""
    return json.dumps(document, sort_keys=True)


def check_events(carry_out: Callable[[Json], Json], tape: Json) -> None:
    """Exit at the first result that differs from the recorded one in any bit."""
    for event in tape["events"]:
        if bits(ours := outcome(carry_out, event)) != bits(event):
            sys.exit(f"recorded {event}, but got {ours}")


def main() -> None:
    tape = json.load(sys.stdin)
    optimizer = start(tape)
    check_events(partial(_result, optimizer, tape["space"]), tape)
    sys.stdout.buffer.write(optimizer.save())


if __name__ == "__main__":
    main()
