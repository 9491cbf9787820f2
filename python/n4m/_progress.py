"""The progress bar of long work."""

from __future__ import annotations

import sys
import time
from typing import Any


class ProgressBar:
    """A tqdm bar with the best score so far.

    With `show=None` it appears only on a terminal or in a notebook, and only once the work has
    taken `delay` seconds. tqdm is not even imported before then.
    """

    def __init__(self, total: int, unit: str, show: bool | None, *, delay: float = 1.0) -> None:
        if show not in (None, True, False):
            raise TypeError(f"progress must be True, False or None, got {show!r}")
        self._total, self._unit, self._show = total, unit, show
        self._due = time.monotonic() + (delay if show is None else 0.0)
        self._bar: Any = None
        self.is_open = False

    def update(self, done: int, best_score: float | None) -> None:
        """Show `done` of the total. Calling it often is cheap."""
        if not self.is_open and not self._open(done):
            return
        if best_score is not None:
            self._bar.set_postfix_str(f"best={best_score:.6g}", refresh=False)
        self._bar.update(done - self._bar.n)

    def update_fraction(self, fraction: float, best_score: float | None) -> None:
        """Show that share of the total."""
        self.update(int(fraction * self._total), best_score)

    def _open(self, done: int) -> bool:
        if self._show not in (None, True) or time.monotonic() < self._due:
            return False
        if self._show is None:
            on_terminal = sys.stderr is not None and sys.stderr.isatty()
            self._show = on_terminal or "ipykernel" in sys.modules
        if self._show:
            from tqdm.auto import tqdm

            self._bar = tqdm(total=self._total, initial=done, unit=self._unit, miniters=0)
            self.is_open = True
        return self.is_open

    def __enter__(self) -> ProgressBar:
        return self

    def __exit__(self, *exception: object) -> None:
        if self.is_open:
            self._bar.close()
