"""Optional dependencies."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def needs_extra(extra: str, feature: str) -> Iterator[None]:
    """Turn a failed import into an error that names the extra to install."""
    try:
        yield
    except ImportError as error:
        message = f"{feature} needs the extra n4m[{extra}] ({error})"
        raise ModuleNotFoundError(message, name=error.name) from error
