"""Local worker processes, which fail one at a time and do not outlive their driver."""

from __future__ import annotations

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Future, ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from typing import Any, TypeVar

from joblib import cpu_count
from joblib.externals.loky import ProcessPoolExecutor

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
_IDLE_SECONDS = 300
_FILES_PER_PROCESS = 16


class Processes:
    """Runs each call in a process of its own while it lasts, starting more as they are needed.

    Each process is a pool of one, because a pool that loses a member fails all of its calls.
    With `keep`, idle processes wait some minutes for a later run, as those of joblib do.
    """

    def __init__(self, width: int, *, keep: bool) -> None:
        _allow_open_files(_FILES_PER_PROCESS * width)
        share = str(max(cpu_count() // width, 1))
        self._environment = {name: os.environ.get(name, share) for name in _THREAD_COUNTS}
        # A child of `multiprocessing` could not exit while it kept any.
        self._keep = keep and multiprocessing.current_process().name == "MainProcess"
        self._idle = _kept(os.getpid(), os.getcwd(), share, *sys.path) if self._keep else []
        self._busy: dict[Future[Any], ProcessPoolExecutor] = {}

    def submit(self, call: Callable[[], T], /) -> Future[T]:
        self._release_finished()
        while True:
            process = self._idle_or_new()
            with suppress(BrokenExecutor):
                future: Future[T] = process.submit(call)
                self._busy[future] = process
                return future

    def close(self) -> None:
        self._release_finished()
        # Idle processes leave in good order, so that what they printed is not lost.
        with ThreadPoolExecutor() as threads:
            for process in self._busy.values():
                threads.submit(process.shutdown, kill_workers=True)
            for process in [] if self._keep else self._idle:
                threads.submit(process.shutdown)

    def _release_finished(self) -> None:
        self._idle.extend(self._busy.pop(future) for future in list(self._busy) if future.done())

    def _idle_or_new(self) -> ProcessPoolExecutor:
        with suppress(IndexError):
            return self._idle.pop()
        return ProcessPoolExecutor(
            1,
            timeout=_IDLE_SECONDS if self._keep else None,
            initializer=_serve_while_open,
            initargs=(_lifeline(os.getpid())[0],),
            env=self._environment,
        )


def _allow_open_files(count: int) -> None:
    """The usual soft limit, 256 or 1,024, is too low for the pipes of a hundred workers."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        if 0 < soft < 2 * count:
            with suppress(ValueError, OSError):
                resource.setrlimit(resource.RLIMIT_NOFILE, (2 * count, hard))


@cache
def _kept(*circumstances: object) -> list[ProcessPoolExecutor]:
    """The idle processes that were started in these circumstances."""
    return []


@cache
def _lifeline(driver: int) -> tuple[Any, Any]:
    """A pipe on which nothing is sent. Its reader learns of the driver's death, however sudden."""
    return multiprocessing.Pipe(duplex=False)


def _serve_while_open(lifeline: Any) -> None:
    def watch() -> None:
        with suppress(EOFError, OSError):
            lifeline.recv()
        os._exit(1)

    # Ctrl-C reaches the whole process group, and is the driver's to handle.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
