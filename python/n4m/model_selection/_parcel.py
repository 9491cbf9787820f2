"""What travels between the driver and a worker: a task one way, and a result back."""

from __future__ import annotations

import os
import pickle
import traceback
from collections.abc import Callable
from functools import partial
from typing import Any

import cloudpickle

from n4m._native import PrunerView
from n4m.model_selection._objective import Params, Result, Task, describe

# A larger task is sent only to a worker that says it lacks it.
_SMALL_BYTES = 100_000

# In a worker: the last task that it unpacked, by its token.
_unpacked: dict[str, Task] = {}


class Parcel:
    """A task that is packed at most once, and not at all for a thread. It arrives as bytes."""

    def __init__(self, task: Task) -> None:
        self.task, self._token, self._packed = task, os.urandom(16).hex(), b""

    def pack(self) -> bytes:
        try:
            self._packed = self._packed or cloudpickle.dumps(self.task)
        except Exception as error:
            message = f"the objective must be picklable to run in other processes: {error}"
            raise TypeError(message) from error
        return self._packed

    def call(
        self, params: Params, view: PrunerView | None, *, asked_for: bool
    ) -> Callable[[], Result | None]:
        """The call that runs a trial. It gives `None` if the worker asks for the task."""
        enclosed = self if asked_for or len(self._packed) < _SMALL_BYTES else None
        return partial(run_trial, self._token, enclosed, params, view)

    def __reduce__(self) -> tuple[Any, ...]:
        return bytes, (self.pack(),)


def run_trial(
    token: str, parcel: Parcel | bytes | None, params: Params, view: PrunerView | None
) -> Result | None:
    if isinstance(parcel, Parcel):
        return parcel.task(params, view)
    if (task := _unpacked.get(token)) is None:
        if parcel is None:
            return None
        _unpacked.clear()
        task = _unpacked[token] = pickle.loads(parcel)
    result = task(params, view)
    if result.raised is not None:
        result.raised = Returning(result.raised)
    return result


class WorkerTraceback(Exception):
    """The cause of an exception from another process, which shows where it was raised."""


class Returning(Exception):
    """Arrives as the exception that it wraps, or as a `RuntimeError` if that cannot travel."""

    def __reduce__(self) -> tuple[Any, ...]:
        (error,) = self.args
        try:
            packed = cloudpickle.dumps(error)
        except Exception:
            packed = b""
        return _arrive, (packed, describe(error), "".join(traceback.format_exception(error)))


def _arrive(packed: bytes, text: str, frames: str) -> BaseException:
    try:
        error: BaseException = pickle.loads(packed)
    except Exception:
        error = RuntimeError(text)
    BaseException.__setattr__(error, "__cause__", WorkerTraceback(f"\n{frames}"))
    return error
