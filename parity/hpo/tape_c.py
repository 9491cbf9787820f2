"""The runner of tapes through the C ABI: `python -m parity.hpo.tape_c LIBRARY < tape`."""

from __future__ import annotations

import ctypes
import json
import sys
from collections.abc import Iterable, Sequence
from ctypes import byref, c_char_p, c_double, c_int32, c_int64, c_uint64, c_void_p
from typing import Any

from n4m import N4MError
from n4m import model_selection as names
from parity.hpo.tape import Json, check_events

ELEMENTS = {"str": c_char_p, "int": c_int64, "float": c_double, "bool": c_int32}
ENUMS = {
    "sampler": names.Sampler,
    "pruner": names.Pruner,
    "direction": names.Direction,
    "eval_mode": names.EvalMode,
    "metric": names.Metric,
}


class Options(ctypes.Structure):
    _fields_ = (
        ("struct_size", c_uint64),
        *((name, c_int32) for name in (*ENUMS, "liar", "n_startup_trials")),
        ("seed", c_uint64),
        ("timeout_seconds", c_double),
        ("max_resource", c_int32),
        ("reduction_factor", c_int32),
        ("reserved", ctypes.c_uint8 * 56),
    )


class View(ctypes.Structure):
    _fields_ = (("data", c_void_p), ("rows", c_int64), ("cols", c_int64), ("rest", c_int64 * 3))


def array(element: Any, values: Iterable[Any]) -> Any:
    items = [value.encode() if isinstance(value, str) else value for value in values]
    return (element * len(items))(*items)


class Study:
    """An optimizer in the C library. It lives as long as the process."""

    def __init__(self, library: str, tape: Json) -> None:
        self.library, self.tape = ctypes.CDLL(library), tape
        context = self.get(c_void_p, "context_create")
        if "checkpoint" in tape:
            saved = bytes(tape["checkpoint"])
            self.handle = self.get(c_void_p, "optimizer_load", context, saved, c_uint64(len(saved)))
        else:
            space, options = self._space(tape["space"]), byref(self._options(tape["options"]))
            self.handle = self.get(c_void_p, "optimizer_create", context, space, options)

    def call(self, function: str, *arguments: Any) -> None:
        converted = [given.encode() if isinstance(given, str) else given for given in arguments]
        if status := getattr(self.library, f"n4m_{function}")(*converted):
            raise N4MError(status, function)

    def get(self, kind: Any, function: str, *arguments: Any) -> Any:
        """Call a function whose last argument is its output."""
        self.call(function, *arguments, byref(out := kind()))
        return out

    def save(self) -> bytes:
        view = self.get(View, "array_view", self.get(c_void_p, "optimizer_save", self.handle))
        return ctypes.string_at(view.data, 8 * view.cols)

    def carry_out(self, event: Json) -> Json:
        if event["op"] == "ask":
            return self._cells(self.get(c_void_p, "optimizer_ask", self.handle))
        if event["op"] == "enqueue":
            keys, values = event["params"], array(c_double, event["params"].values())
            self.call("optimizer_enqueue", self.handle, array(c_char_p, keys), values, len(keys))
            return {}
        trial, score = (self.handle, c_int64(event["id"])), c_double(event.get("score", 0.0))
        if event["op"] == "report":
            prune = self.get(c_int32, "optimizer_tell_intermediate", *trial, event["step"], score)
            return {"prune": bool(prune)}
        wire = "n4m.error.v1|{code}|{retryable:d}|{message}"
        error = wire.format(**event["error"]) if "error" in event else None
        status = names.TrialStatus[event["status"].upper()]
        self.call("optimizer_tell_result", *trial, status, score, error)
        return {}

    def _cells(self, trial: c_void_p) -> Json:
        columns = self.tape["columns"]
        active = [self.get(c_int32, "trial_is_active", trial, column).value for column in columns]
        return {
            "id": self.get(c_int64, "trial_get_id", trial).value,
            "values": [self._value(trial, column) for column in columns],
            "active": "".join(map(str, active)),
        }

    def _value(self, trial: c_void_p, column: str) -> Any:
        (axis,) = [a for a in self.tape["space"]["params"] if a["name"] == column.split("#")[0]]
        kind = "int" if axis.get("integer") else axis.get("type", axis["kind"])
        if kind == "str":
            return self.get(c_char_p, "trial_get_category", trial, column, None).value.decode()
        if kind in ("int", "log_int", "bool"):
            whole = self.get(c_int64, "trial_get_int", trial, column).value
            return bool(whole) if kind == "bool" else whole
        return self.get(c_double, "trial_get_float", trial, column).value

    def _options(self, form: Json) -> Options:
        options = Options()
        self.library.n4m_optimizer_options_init(byref(options))
        for key, value in form.items():
            setattr(options, key, ENUMS[key][value.upper()] if key in ENUMS else value)
        return options

    def _space(self, form: Json) -> c_void_p:
        space = self.get(c_void_p, "search_space_create")
        for axis in form["params"]:
            kind = axis["kind"].removeprefix("log_")
            self.call(f"search_space_add_{kind}", space, axis["name"], *_domain(kind, axis))
        for constraint in form["constraints"]:
            code = names.ConstraintKind[constraint["kind"].upper()]
            axes, labels = (array(c_char_p, side) for side in zip(*constraint["refs"], strict=True))
            self.call("search_space_add_constraint", space, code, axes, labels, len(axes))
        return space


def _domain(kind: str, axis: Json) -> Sequence[Any]:
    """What the builder of this kind of axis takes after the name."""
    if kind == "sorted_tuple":
        return axis["length"], c_double(axis["low"]), c_double(axis["high"]), axis["integer"]
    if kind in ("int", "float"):
        return *(ELEMENTS[kind](axis[key]) for key in ("low", "high", "step")), kind != axis["kind"]
    choices = array(ELEMENTS[axis.get("type", "float")], axis["choices"])
    if kind == "ordinal":
        return choices, len(choices)
    return names.CategoryType[axis["type"].upper()], choices, len(choices)


def main(library: str) -> None:
    study = Study(library, json.load(sys.stdin))
    check_events(study.carry_out, study.tape)
    sys.stdout.buffer.write(study.save())


if __name__ == "__main__":
    main(sys.argv[1])
