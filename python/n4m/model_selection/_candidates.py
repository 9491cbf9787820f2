"""scikit-learn's dicts of lists and distributions, as a search space."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence, Set
from numbers import Real
from typing import Any, TypeAlias

from n4m._native import SearchSpace
from n4m.model_selection._objective import Params

Space: TypeAlias = SearchSpace | Mapping[str, Any] | Sequence[Mapping[str, Any]]
Decode: TypeAlias = Callable[[Any], Any]

# The axis that picks one of several dicts. No parameter of an estimator has a space in its name.
_WHICH = "which dict"
_LONGEST_LABEL = 60
# An unbounded distribution is infinite at the quantiles 0 and 1.
_TAIL = 1e-6


class Candidates:
    """Maps the trials of `space` to the parameters of an estimator.

    Attributes:
        count: how many candidates there are, or infinity if they are not counted.
    """

    def __init__(self, given: Space) -> None:
        self._settings: dict[str, tuple[str, Decode]] | None = None
        self.count = math.inf
        if isinstance(given, SearchSpace):
            self.space = given
            return
        grids = [given] if isinstance(given, Mapping) else given
        if not isinstance(grids, Sequence) or not all(isinstance(one, Mapping) for one in grids):
            raise TypeError(
                f"space must be a SearchSpace, a dict or a list of dicts, got {given!r}"
            )
        if not grids:
            raise ValueError("space must hold at least one dict, got none")
        self.space, self._settings, self.count = SearchSpace(), {}, 0
        if len(grids) > 1 or not grids[0]:
            self.space.add_categorical(_WHICH, range(len(grids)))
        for number, grid in enumerate(grids):
            counts = []
            for name, values in grid.items():
                axis = f"{name} in dict {number}" if len(grids) > 1 else name
                decode, count = _add_axis(self.space, axis, values)
                self._settings[axis] = name, decode
                counts.append(count)
                if len(grids) > 1:
                    self.space.add_constraint("condition_in", [axis, _WHICH], [None, number])
            self.count += math.prod(counts)

    def decode(self, params: Params) -> Params:
        """What `set_params` takes for a trial with these active parameters."""
        if self._settings is None:
            return params
        active = ((axis, *self._settings[axis]) for axis in params if axis != _WHICH)
        return {name: decode(params[axis]) for axis, name, decode in active}


def _add_axis(space: SearchSpace, axis: str, values: Any) -> tuple[Decode, float]:
    """Returns what turns the axis's values into the given ones, and how many those are."""
    if hasattr(values, "rvs"):
        return _add_distribution(space, axis, values)
    if isinstance(values, str | Mapping | Set) or not isinstance(values, Collection):
        raise TypeError(f"the values of {axis!r} must be a list or a distribution, got {values!r}")
    if len(values) == 0:
        raise ValueError(f"the list of values of {axis!r} must not be empty")
    if isinstance(values, range):
        low, high = sorted((values[0], values[-1]))
        space.add_int(axis, low, high, abs(values.step))
        return int, len(values)
    choices: dict[Any, Any]
    if all(map(_is_number, values)) and len(set(map(float, values))) == len(values):
        choices = {float(value): value for value in values}
        space.add_ordinal(axis, sorted(choices))
    else:
        choices = _by_label(values)
        space.add_categorical(axis, choices)
    return choices.__getitem__, len(choices)


def _add_distribution(space: SearchSpace, axis: str, values: Any) -> tuple[Decode, float]:
    if not hasattr(values, "ppf"):
        # Nothing is known of its order, so the axis is the seed of a draw.
        space.add_int(axis, 0, 2**32 - 1)
        return lambda seed: values.rvs(random_state=seed), math.inf
    family = getattr(getattr(values, "dist", None), "name", None)
    if family == "randint":
        low, high = map(int, values.support())
        return _add_axis(space, axis, range(low, high + 1))
    if family in ("uniform", "loguniform", "reciprocal"):
        low, high = values.support()
        # A shifted log-uniform distribution is not log-uniform.
        if family == "uniform" or math.isclose(values.median() ** 2, low * high):
            space.add_float(axis, low, high, log=family != "uniform")
            return float, math.inf
    space.add_float(axis, _TAIL, 1 - _TAIL)
    kind = int if hasattr(values, "pmf") else float
    return lambda quantile: kind(values.ppf(quantile)), math.inf


def _is_number(value: object) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)


def _by_label(values: Iterable[Any]) -> dict[str, Any]:
    choices: dict[str, Any] = {}
    for position, value in enumerate(values):
        label = " ".join(str(value).replace("\0", " ").split())[:_LONGEST_LABEL]
        while not label or label in choices:
            label += f" [{position}]"
        choices[label] = value
    return choices
