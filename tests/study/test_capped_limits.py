"""The limits of docs/limits.md, in a process with little memory and little processor time."""

import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs RLIMIT_AS and /proc")

PRELUDE = """
import itertools, resource, struct
import numpy as np
from n4m.model_selection import *

pages = int(open("/proc/self/statm").read().split()[0])
resource.setrlimit(resource.RLIMIT_AS, (pages * resource.getpagesize() + 2**29,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (20, 20))

def floats(count):
    space = SearchSpace()
    for axis in range(count):
        space.add_float(f"x{axis}", 0, 1)
    return space

def asked(space, count, **options):
    study = Optimizer(space, **options)
    study.ask_batch(count)
    return study

def steps(count):
    return lambda params: (params["x0"] + 1 / (step + 1) for step in range(count))

def huge_file():
    with open("huge", "wb") as file:
        file.truncate(2**32)
    return "huge"

def data(rows, channels, targets=1):
    column = np.sin(np.arange(rows))[:, None]
    return np.broadcast_to(column, (rows, channels)), np.broadcast_to(column, (rows, targets))

def select(x, y, most, **options):
    plan, space = ValidationPlan.k_fold(len(x), 5), SearchSpace().add_int("n_components", 1, most)
    return finetune_estimator("pls_regression", x, y, plan, space, **options)

def outcome(call):
    try:
        return call()
    except Exception as error:
        return f"{type(error).__name__}: {error}"
"""

PAST = {
    "SearchSpace().add_sorted_tuple('t', 2**31, 0, 1)": "OverflowError: length",
    "Optimizer(SearchSpace().add_sorted_tuple('t', 2**31 - 1, 0, 1))": "100000",
    "Optimizer(SearchSpace().add_sorted_tuple('t' * 2**20, 100_000, 0, 1))": "names",
    "Optimizer(floats(10**6), sampler='sobol')": "UNSUPPORTED",
    "Optimizer(floats(1112), sampler='sobol')": "1111",
    "SearchSpace().add_categorical('p', itertools.count())": "1000000",
    "SearchSpace().add_ordinal('p', range(2**40))": "1000000",
    "Optimizer(floats(1), sampler='lhs', n_startup_trials=2**31 - 1)": "n_startup_trials",
    "SearchSpace.from_json('[' * 10**6)": "INVALID_ARGUMENT",
    "asked(floats(1), 1).tell_result(0, 'failed', error='e' * (2**20 + 1))": "1048576",
    "Optimizer(SearchSpace().add_int('k' * (2**20 + 1), 0, 1)).save()": "1048576",
    "asked(floats(1), 100_001).save()": "100000",
    "asked(SearchSpace().add_categorical('p', ['c' * 2**20]), 100_000).save()": "67108864",
    "Optimizer.load(b'N4MOPT\\r\\n' + struct.pack('<IIQQQ', 1, 32, 2**62, 2**62, 0))": "CORRUPT",
    "optimize(len, floats(1), n_trials=1, checkpoint=huge_file())": "CORRUPT",
    "optimize(len, floats(1), n_trials=2**31 - 1, checkpoint='f')": "100000",
    "optimize(len, floats(100), n_trials=100_000, checkpoint='f')": "67108864",
    "optimize(len, floats(1), n_trials=2**31)": "ValueError: n_trials",
    "ValidationPlan.k_fold(2**31 - 1, 5)": "n_samples = 2147483647",
    "ValidationPlan.leave_one_out(2 * 10**7)": "n_samples = 20000000",
    "ValidationPlan.leave_one_out(10**5).splits()": "MemoryError: the splits",
    "select(*data(10**5, 10**5), 2, n_trials=1)": "OUT_OF_MEMORY: a copy of X",
    "select(*data(10, 10**10), 2, n_trials=1)": "OUT_OF_MEMORY: reading 10 rows",
    "select(*data(10, 10**4, 10**4), 2, n_trials=1)": "OUT_OF_MEMORY: n_components = 2",
    "component_curve('pcr', *data(10**5, 50, 100))": "OUT_OF_MEMORY: 100000 predictions",
    "asked(floats(10_000), 2**31 - 1)": "OUT_OF_MEMORY",
}

WITHIN = {
    "len(asked(floats(2), 2**31 - 1, sampler='ga').get_trials())": "16",
    "len(Optimizer.load(asked(floats(100_000), 2).save()).ask().params)": "100000",
    "len(Optimizer.load(asked(floats(10), 100_000).save()).get_trials(99_999))": "1",
    "len(Optimizer(SearchSpace().add_categorical('p', range(10**6))).ask().params)": "1",
    "optimize(len, floats(1), n_trials=2**31 - 1, timeout_seconds=0.05).best()[1]": "1.0",
    "select(*data(50, 20), 2**31 - 1, n_trials=2**31 - 1, timeout_seconds=0.05, sampler='ternary')"
    ".timed_out": "True",
    "len(component_curve('pcr', *data(50, 20), max_components=2**31 - 1).n_components)": "20",
    "optimize(len, floats(200), n_trials=100).best()[1]": "200.0",
    **{
        f"optimize(steps(9), floats(1), n_trials=20_000, sampler='random', {pruning}).ask().id": (
            "20000"
        )
        for pruning in (
            "pruner='median'",
            "pruner='asha'",
            "pruner='hyperband', max_resource=9",
            "pruner='racing'",
        )
    },
}


def outcomes(calls, folder):
    script = PRELUDE + "".join(f"print(outcome(lambda: {call}), flush=True)\n" for call in calls)
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=folder, text=True)
    return dict(zip(calls, printed.splitlines(), strict=True))


def test_past_a_limit_the_refusal_is_quick_and_names_it(tmp_path):
    for call, outcome in outcomes(PAST, tmp_path).items():
        assert PAST[call] in outcome, call
        assert len(outcome) < 400, call


def test_the_largest_jobs_within_the_limits_run(tmp_path):
    assert outcomes(WITHIN, tmp_path) == WITHIN
