"""A search problem, described so that any optimizer can be given it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

Params = dict[str, Any]


@dataclass(frozen=True)
class Axis:
    """With `when=(parent, labels)`, the axis exists only if an earlier one takes such a label."""

    name: str
    when: tuple[str, tuple[str, ...]] | None = field(default=None, kw_only=True)

    def is_active(self, params: Params) -> bool:
        return self.when is None or params.get(self.when[0]) in self.when[1]


@dataclass(frozen=True)
class Float(Axis):
    low: float
    high: float
    log: bool = False


@dataclass(frozen=True)
class Int(Axis):
    low: int
    high: int
    step: int = 1
    log: bool = False


@dataclass(frozen=True)
class Choice(Axis):
    labels: tuple[str, ...]


@dataclass(frozen=True)
class Problem:
    """A loss to minimize. It is never negative, so that noise can be relative to it."""

    name: str
    axes: tuple[Axis, ...]
    loss: Callable[[Params], float]
    #: The standard deviation of the log of the factor that disturbs a noisy score.
    noise: float
