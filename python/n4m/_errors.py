"""The exceptions that carry a status of the native library."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from n4m._native import STATUS_NAMES, Trial


class N4MError(RuntimeError):
    """A refusal by the native library.

    `status` is its stable number and `status_name` its name, such as `INVALID_ARGUMENT`. The
    wording of the message may change between releases.
    """

    def __init__(self, status: int, message: str = "") -> None:
        self.status = int(status)
        self.status_name = STATUS_NAMES.get(self.status, f"UNKNOWN({self.status})")
        self._arguments: tuple[Any, ...] = (status, message)
        super().__init__(f"{self.status_name}: {message}" if message else self.status_name)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), self._arguments, self.__dict__


def refusal(status_name: str, message: str) -> N4MError:
    """An `N4MError` with the status of that name."""
    statuses = {name: status for status, name in STATUS_NAMES.items()}
    return N4MError(statuses[status_name], message)


class PartialBatchError(N4MError):
    """`ask_batch` failed after it had made `partial_trials`, which are running and must be told."""

    def __init__(self, status: int, partial_trials: Iterable[Trial], message: str = "") -> None:
        super().__init__(status, message)
        self.partial_trials = list(partial_trials)
        self._arguments = (status, self.partial_trials, message)
