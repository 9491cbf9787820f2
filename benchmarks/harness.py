"""What every benchmark shares: a timer, a table, and calls into the peers' environment.

The peers live apart from n4m because the reference package has the same import name. So a
benchmark imports its contenders inside the functions that run them.
"""

from __future__ import annotations

import importlib
import inspect
import os
import pickle
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, TypeVar

T = TypeVar("T")

ROOT = Path(__file__).resolve().parent.parent
OURS = sys.executable
PEERS = os.environ.get("N4M_PEERS_PYTHON", str(ROOT / ".venv-peers" / "bin" / "python"))

# An inherited setting would hold a peer's BLAS below its best, or put n4m on its path.
_NOT_FOR_PEERS = ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE", "PYTHONPATH")


def run_in(python: str, function: Callable[..., T], *args: Any, timeout: float | None = None) -> T:
    """Call a top-level function of a benchmark in a fresh process of that interpreter."""
    hidden = () if python == OURS else _NOT_FOR_PEERS
    environment = {name: value for name, value in os.environ.items() if name not in hidden}
    module = Path(inspect.getfile(function)).resolve().relative_to(ROOT / "benchmarks")
    with tempfile.TemporaryDirectory() as folder:
        exchange = Path(folder, "call.pickle")
        call = (".".join(module.with_suffix("").parts), function.__name__, args)
        exchange.write_bytes(pickle.dumps(call))
        subprocess.run([python, __file__, exchange], env=environment, check=True, timeout=timeout)
        result: T = pickle.loads(exchange.read_bytes())
    return result


def fastest(call: Callable[[], T], budget: float = 1.0) -> tuple[float, T]:
    """Repeat the call for `budget` seconds; return its least time and its result."""
    least, deadline = float("inf"), time.perf_counter() + budget
    while True:
        start = time.perf_counter()
        result = call()
        end = time.perf_counter()
        least = min(least, end - start)
        if end >= deadline:
            return least, result


def duration(seconds: float) -> str:
    """Three significant digits, in a unit that suits them."""
    unit, factor = ("s", 1) if seconds >= 0.9995 else ("ms", 1e3)
    if seconds < 0.9995e-3:
        unit, factor = "µs", 1e6
    return f"{seconds * factor:.3g} {unit}"


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print Markdown, each row as soon as it is measured."""
    print("\n| " + " | ".join(header) + " |\n|" + "---|" * len(header))
    for row in rows:
        print("| " + " | ".join(map(str, row)) + " |", flush=True)


def _serve(exchange: Path) -> None:
    module, function, args = pickle.loads(exchange.read_bytes())
    exchange.write_bytes(pickle.dumps(getattr(importlib.import_module(module), function)(*args)))


if __name__ == "__main__":
    _serve(Path(sys.argv[1]))
