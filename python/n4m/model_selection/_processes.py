"""Local worker processes, which start quickly, fail one at a time and die with their driver.

The pools of `multiprocessing` need a `__main__` guard or a fork, and those of joblib take half a
second to start. Both fail every call in flight when they lose one worker.
"""

from __future__ import annotations

import atexit
import os
import pickle
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from typing import Any, TypeVar

from n4m._native import cpu_count

T = TypeVar("T")

_THREAD_COUNTS = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "BLIS_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
    "NUMBA_NUM_THREADS",
    "NUMEXPR_NUM_THREADS",
)
_KEPT_SECONDS = 300.0
_SECONDS_TO_EXIT = 10.0


class WorkerDied(Exception):
    """The process ended before it had answered."""


class Processes:
    """Runs up to `width` calls at once, each in a process that runs nothing else meanwhile.

    With `keep`, idle processes wait some minutes for a later run, as those of joblib do.
    """

    def __init__(self, width: int, *, keep: bool) -> None:
        share = str(max(cpu_count() // width, 1))
        self._environment = dict.fromkeys(_THREAD_COUNTS, share) | os.environ
        self._keep, self._threads = keep, ThreadPoolExecutor(width)
        self._busy: dict[Future[Any], _Process] = {}
        self._idle: list[_Process] = []
        if keep:
            self._idle = _kept(os.getpid(), os.getcwd(), *sys.path, *self._environment.items())

    def submit(self, call: Callable[[], T], /) -> Future[T]:
        self._release_finished()
        process = self._idle_or_new()
        future = self._threads.submit(process.run, call)
        self._busy[future] = process
        return future

    def close(self) -> None:
        self._release_finished()
        for process in self._busy.values():
            process.child.kill()
        self._threads.shutdown()
        _dismiss([*self._busy.values(), *([] if self._keep else self._idle)])

    def _release_finished(self) -> None:
        for future in [future for future in self._busy if future.done()]:
            self._idle.append(self._busy.pop(future))

    def _idle_or_new(self) -> _Process:
        with suppress(IndexError):
            while (process := self._idle.pop()).child.poll() is not None:
                _dismiss([process])
            return process
        return _Process(self._environment, _KEPT_SECONDS if self._keep else None)


class _Process:
    """The driver's end of `_worker.serve`. Calls go to its standard input."""

    def __init__(self, environment: dict[str, str], patience: float | None) -> None:
        reading, writing = os.pipe()
        self.answers = open(reading, "rb")  # noqa: SIM115
        # Windows can pass on only the standard streams.
        channel: dict[str, Any] = (
            {"stdout": writing} if os.name == "nt" else {"pass_fds": [writing]}
        )
        program = (
            f"import sys; sys.path[:], sys.argv[:] = {list(map(str, sys.path))!r}, {sys.argv!r}; "
            "from n4m.model_selection._worker import serve; "
            f"serve({1 if 'stdout' in channel else writing}, {patience})"
        )
        try:
            self.child = subprocess.Popen(
                [sys.executable, "-c", program], stdin=subprocess.PIPE, env=environment, **channel
            )
        finally:
            os.close(writing)

    def run(self, call: Callable[[], T]) -> T:
        try:
            self.send(pickle.dumps(call))
            answer = pickle.load(self.answers)
        except (OSError, EOFError, pickle.UnpicklingError):
            raise WorkerDied(f"the worker ended with the exit code {self.child.wait()}") from None
        returned: T
        returned, raised = pickle.loads(answer)
        if raised is not None:
            raise raised
        return returned

    def send(self, message: bytes | None) -> None:
        assert self.child.stdin is not None
        pickle.dump(message, self.child.stdin)
        self.child.stdin.flush()


def _dismiss(processes: list[_Process]) -> None:
    """Let them exit in good order, so that what they have written is not lost."""
    for process in processes:
        with suppress(OSError):
            process.send(None)
    for process in processes:
        with suppress(OSError), process.answers, process.child:
            with suppress(subprocess.TimeoutExpired):
                process.child.wait(_SECONDS_TO_EXIT)
            process.child.kill()


@cache
def _kept(driver: int, *circumstances: object) -> list[_Process]:
    """The idle processes that this driver started in these circumstances."""
    idle: list[_Process] = []
    atexit.register(lambda: _dismiss(idle if os.getpid() == driver else []))
    return idle
