"""Replay on every interface, instruction set and architecture. `make portability` runs this."""

import json
import math
import os
import subprocess
import sys
from ctypes import POINTER, byref, c_double, c_int32, c_int64, c_void_p
from itertools import pairwise

import numpy as np
import pytest

from n4m.model_selection import Optimizer, SearchSpace, ValidationPlan, finetune_estimator
from parity.hpo import regenerate, tape_c
from parity.hpo.tape import HERE, bits, final, read

ROOT = HERE.parents[1]
LIBRARY = ROOT / "target/c/lib/libn4m.so"
WASM = ROOT / "target/wasm/wasm32-unknown-unknown/release/replay.wasm"
COMMANDS = {
    "rust": [ROOT / "target/release/replay"],
    "python": [sys.executable, "-m", "parity.hpo.tape"],
    "c": [sys.executable, "-m", "parity.hpo.tape_c", LIBRARY],
    "wasm": ["node", HERE / "runner/node.mjs", WASM],
}
NATIVE = ("rust", "python", "c")
RUNNERS = [f"{name}-{simd}" for name in NATIVE for simd in ("baseline", "avx2", "widest")]
RUNNERS.append("wasm")

# Past the sizes at which the models bound their working sets, and far enough for restarts.
LONG_TRIALS = {"tpe": 1500, "gp_ei": 300, "cmaes": 1500, "ga": 600, "pso": 600}
TAPES = [*regenerate.SPECS, *(f"long_{sampler}" for sampler in LONG_TRIALS)]


def run(runner, job):
    name, _, simd = runner.partition("-")
    environment = {key: value for key, value in os.environ.items() if key != "N4M_SIMD"}
    environment |= {"N4M_SIMD": simd} if simd in ("baseline", "avx2") else {}
    given = json.dumps(job).encode()
    return subprocess.run(COMMANDS[name], input=given, capture_output=True, env=environment)


def checkpoint_after(runner, job):
    finished = run(runner, job)
    assert finished.returncode == 0, finished.stderr.decode()
    return finished.stdout


@pytest.fixture(scope="module", params=TAPES)
def tape(request):
    """A golden tape, or a long one that is recorded here and now."""
    if request.param in regenerate.SPECS:
        return read(HERE / "tapes" / f"{request.param}.json")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(regenerate, "TRIALS", LONG_TRIALS)
        study = regenerate.search(request.param.removeprefix("long_"))
    return study.tape | {"final": final(study.optimizer)}


@pytest.mark.parametrize("runner", RUNNERS)
def test_a_tape_replays(tape, runner):
    assert final(Optimizer.load(checkpoint_after(runner, tape))) == tape["final"]


def test_a_study_is_handed_on_by_its_checkpoint(tape):
    relay = ["python-widest", "wasm", "c-baseline", "rust-avx2", "wasm"]
    cuts = np.linspace(0, len(tape["events"]), len(relay) + 1, dtype=int)
    job = {key: tape[key] for key in ("space", "options", "columns")}
    for runner, (first, end) in zip(relay, pairwise(cuts), strict=True):
        job["checkpoint"] = list(
            checkpoint_after(runner, job | {"events": tape["events"][first:end]})
        )
    assert final(Optimizer.load(bytes(job["checkpoint"]))) == tape["final"]


@pytest.mark.parametrize("runner", COMMANDS)
def test_a_runner_notices_one_wrong_bit(runner):
    tape = read(HERE / "tapes/sampler_tpe.json")
    values = [event["values"] for event in tape["events"] if "values" in event][-1]
    x = tape["columns"].index("x")
    values[x] = math.nextafter(values[x], 0)
    finished = run(runner, tape)
    assert finished.returncode != 0
    assert repr(values[x]) in finished.stderr.decode()


def test_a_selection_in_wasm_agrees_with_the_native_one():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(300, 40)).cumsum(axis=1)
    y = x[:, [5, 30]] + rng.normal(size=(300, 2))
    plan, space = ValidationPlan.k_fold(300, 5), SearchSpace().add_int("n_components", 1, 10)
    native = finetune_estimator("PLS_REGRESSION", x, y, plan, space, n_trials=10).trials
    wasm = Optimizer.load(checkpoint_after("wasm", {"x": x.tolist(), "y": y.tolist()})).get_trials()
    assert [trial.params for trial in wasm] == [trial.params for trial in native]
    assert [trial.score for trial in wasm] == pytest.approx([t.score for t in native], rel=1e-9)


class Trace:
    """The result of `n4m_optimizer_get_trials`."""

    def __init__(self, study, since_id):
        self.study = study
        self.handle = study.get(c_void_p, "optimizer_get_trials", study.handle, c_int64(since_id))

    def scalar(self, key):
        return self.study.get(c_double, "method_result_get_scalar", self.handle, key).value

    def lent(self, getter, element, key, *sizes):
        data, sizes = POINTER(element)(), [size() for size in sizes]
        outputs = map(byref, [data, *sizes])
        self.study.call(f"method_result_get_{getter}", self.handle, f"trial_{key}", *outputs)
        shape = [size.value for size in sizes]
        return np.reshape(data[: math.prod(shape)], shape).tolist()

    def matrix(self, key):
        return self.lent("double_matrix", c_double, key, c_int64, c_int64)

    def ints(self, key):
        return self.lent("int_vector", c_int32, key, c_int32)

    def longs(self, key):
        return self.lent("int64_vector", c_int64, key, c_int64)

    def texts(self, stem):
        pool = bytes(self.ints(f"{stem}_utf8"))
        return [pool[first:end].decode() for first, end in pairwise(self.longs(f"{stem}_offsets"))]


@pytest.mark.parametrize("since_id", [0, 5, 1000])
@pytest.mark.parametrize("folder", ["parity/hpo", "tests/fixtures/reference"])
def test_every_key_of_the_c_trace_says_what_python_says(folder, since_id):
    saved = (ROOT / folder / "checkpoints/tpe.n4mopt").read_bytes()
    optimizer = Optimizer.load(saved)
    trials, columns = optimizer.get_trials(since_id), optimizer.get_trials()[0].param_details
    cells = [cell for trial in trials for cell in trial.param_details.values()]
    reports = [report for trial in trials for report in trial.intermediates]
    trace = Trace(tape_c.Study(LIBRARY, {"checkpoint": saved}), since_id)

    def each(items, field, default=None):
        values = (item and getattr(item, field) for item in items)
        return [default if value is None else value for value in values]

    ended = sum(trial.terminal_sequence is not None for trial in trials)
    counts = {"n_trials": len(trials), "n_params": len(columns), "n_intermediates": len(reports)}
    counts |= {"n_events": len(trials) + len(reports) + ended, "trace_format_version": 1}
    assert {key: trace.scalar(key) for key in counts} == counts

    assert trace.matrix("ids") == [trace.longs("ids_i64")] == [each(trials, "id")]
    assert bits(trace.matrix("scores")) == bits([each(trials, "score", math.nan)])
    for key in ("status", "rung", "duration"):
        assert trace.matrix(key) == [each(trials, key)]
    for key in ("ask_sequence", "terminal_sequence"):
        assert trace.longs(key) == each(trials, key, -1)

    assert trace.texts("param_name") == list(columns)
    for key in ("kind", "category_type", "integer"):
        assert trace.ints(f"param_{key}") == each(columns.values(), key, -1)
    numbers = each(cells, "value")
    assert trace.matrix("param_values") == np.reshape(numbers, (-1, len(columns))).tolist()
    assert trace.texts("param_label") == each(cells, "category_label", "")
    for key in ("category_index", "active"):
        assert trace.ints(f"param_{key}") == each(cells, key, -1)

    lengths = [len(trial.intermediates) for trial in trials]
    assert trace.longs("intermediate_offsets") == np.cumsum([0, *lengths]).tolist()
    assert trace.longs("intermediate_sequence") == each(reports, "sequence")
    assert trace.ints("intermediate_steps") == each(reports, "step")
    assert trace.matrix("intermediate_scores") == [each(reports, "score")]
    assert trace.ints("intermediate_should_prune") == each(reports, "should_prune")

    errors = each(trials, "error")
    assert trace.ints("error_retryable") == each(errors, "retryable", 0)
    for key in ("code", "message"):
        assert trace.texts(f"error_{key}") == each(errors, key, "")
