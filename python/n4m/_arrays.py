"""Whatever users hold, as arrays that the native code can read in place."""

from __future__ import annotations

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.int64]
Matrix: TypeAlias = NDArray[np.floating[Any]]


def as_matrix(value: ArrayLike, name: str, *, or_column: bool = False) -> Matrix:
    """Two dimensions of float32 or float64, copied only if they are something else."""
    array = unmasked(value, name)
    if array.dtype.kind not in "fiubO":
        raise TypeError(f"{name} must hold real numbers, got {array.dtype}")
    if or_column and array.ndim == 1:
        array = array[:, np.newaxis]
    if array.ndim != 2:
        wanted = "one or two dimensions" if or_column else "two dimensions"
        kind = type(value).__name__
        raise ValueError(f"{name} must be dense with {wanted}, got {kind} of shape {array.shape}")
    if array.dtype in (np.float64, np.float32) and array.flags.aligned:
        return array
    try:
        return array.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise type(error)(f"{name} must hold real numbers: {error}") from None


def as_indices(value: ArrayLike, name: str) -> Ints:
    """One dimension of int64."""
    array = unmasked(value, name)
    if array.ndim != 1:
        raise ValueError(f"{name} must have one dimension, got shape {array.shape}")
    if array.size and array.dtype.kind not in "iu":
        raise TypeError(f"{name} must hold 64-bit integers, got {array.dtype}")
    if array.size and array.dtype == np.uint64 and array.max() >= 2**63:
        raise ValueError(f"{name} must be less than 2**63, got {array.max()}")
    return array.astype(np.int64, copy=not array.flags.aligned)


def group_codes(groups: ArrayLike) -> NDArray[np.intp]:
    """The rank of each label among the distinct labels."""
    labels = unmasked(groups, "groups")
    if labels.ndim != 1:
        raise ValueError(f"groups must have one dimension, got shape {labels.shape}")
    missing = np.flatnonzero((labels != labels) | np.equal(labels.astype(object), None))  # type: ignore[call-overload]
    if missing.size:
        raise ValueError(f"groups must label every row, but row {missing[0]} has none")
    return np.unique(labels, return_inverse=True)[1]


def unmasked(value: ArrayLike, name: str) -> NDArray[Any]:
    """`np.asarray`, which alone would read the values under a mask."""
    if type(value) is not np.ndarray and np.ma.is_masked(value):
        raise ValueError(f"{name} must have no masked cells; fill them or drop their rows")
    return np.asarray(value)
