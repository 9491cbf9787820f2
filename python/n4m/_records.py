"""Copies of trials, which outlive their optimizer. Native code fills their fields in order."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from n4m._enums import CategoryType, ParameterKind, TrialStatus


@dataclass(frozen=True, slots=True)
class TrialError:
    """Why a trial failed or was cancelled. `code` is 2 to 64 of `A-Z`, `0-9` and `_`."""

    code: str
    message: str
    retryable: bool = False


@dataclass(frozen=True, slots=True)
class IntermediateValue:
    """A report and the pruner's answer. `sequence` is its place among all events of the study."""

    sequence: int
    step: int
    score: float
    should_prune: bool


@dataclass(frozen=True, slots=True)
class TrialParameter:
    """All that is known of one parameter of a trial. The `value` of a string is its index."""

    value: float
    kind: ParameterKind
    category_index: int | None
    category_label: str | None
    category_type: CategoryType | None
    integer: bool
    active: bool

    @property
    def decoded_value(self) -> Any:
        """The value in its declared type, as in `TrialRecord.params`."""
        if self.category_type is CategoryType.STR:
            return self.category_label
        if self.category_type is CategoryType.BOOL:
            return bool(self.value)
        if self.integer or self.category_type is CategoryType.INT:
            return int(self.value)
        return self.value


@dataclass(frozen=True, slots=True)
class TrialRecord:
    """A trial at one moment.

    Both dicts hold inactive parameters too, and a tuple as `name#0`, `name#1` and so on. `score`
    is `None` unless the trial is completed, and `error` unless it failed or was cancelled.
    """

    id: int
    ask_sequence: int
    terminal_sequence: int | None
    params: dict[str, Any]
    param_details: dict[str, TrialParameter] = field(repr=False)
    status: TrialStatus
    score: float | None
    rung: int
    duration: float
    intermediates: tuple[IntermediateValue, ...]
    error: TrialError | None


def _build_on_first_read(cls: type, name: str) -> None:
    """Let a field hold a function that builds its value, until the field is first read."""
    slot = getattr(cls, name)

    def read(record: TrialRecord) -> Any:
        value = slot.__get__(record)
        if callable(value):
            value = value(record.id, name)
            slot.__set__(record, value)
        return value

    setattr(cls, name, property(read, slot.__set__))


_build_on_first_read(TrialRecord, "param_details")
_build_on_first_read(TrialRecord, "intermediates")
