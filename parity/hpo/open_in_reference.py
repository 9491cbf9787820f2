"""Show that the reference opens our checkpoints, and finds the same trials in them.

Run `python -m parity.hpo.open_in_reference PYTHON` from the root of the repository, where PYTHON
is an interpreter that has the package nirs4all-methods 1.3.8.
"""

from __future__ import annotations

import json
import subprocess
import sys

from n4m.model_selection import Optimizer
from parity.hpo.regenerate import TAKE_WARM_STARTS, unfinished_study
from parity.hpo.tape import HERE, bits, describe

# The reference has our import name and API, so it can run our own `describe`.
IN_THE_REFERENCE = """
import json, sys
sys.path.append(sys.argv[1])
from n4m.model_selection import Optimizer
from parity.hpo.tape import describe

optimizer = Optimizer.load(sys.stdin.buffer.read())
trials = [describe(record) for record in optimizer.get_trials()]
warm_start = optimizer.ask().get_int("k")
json.dump({"trials": trials, "warm_start": warm_start, "saved": optimizer.save().hex()}, sys.stdout)
"""


def check(python: str, sampler: str) -> None:
    ours = unfinished_study(sampler).optimizer
    command = [python, "-I", "-c", IN_THE_REFERENCE, str(HERE.parents[1])]
    run = subprocess.run(command, input=ours.save(), stdout=subprocess.PIPE, check=True)
    theirs = json.loads(run.stdout)
    assert bits(theirs["trials"]) == bits([describe(record) for record in ours.get_trials()])
    assert theirs["warm_start"] == ours.ask().get_int("k")
    assert (
        Optimizer.load(bytes.fromhex(theirs["saved"])).get_trials()[:-1] == ours.get_trials()[:-1]
    )


if __name__ == "__main__":
    for name in TAKE_WARM_STARTS:
        check(sys.argv[1], name)
        print(f"{name}: opened, continued, and read back")
