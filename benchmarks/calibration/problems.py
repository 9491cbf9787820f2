"""Synthetic spectra of any shape, the same in both environments."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating]


class Problem(NamedTuple):
    """A data shape with its plan and its largest component count."""

    rows: int
    channels: int
    targets: int = 1
    folds: int = 5
    components: int = 20
    dtype: str = "float64"
    order: str = "C"

    def __str__(self) -> str:
        notes = [f"{self.rows:,} × {self.channels:,}"]
        notes += [f"{self.targets} targets"] * (self.targets > 1)
        notes += ["leave-one-out" if self.folds == self.rows else f"{self.folds} folds"] * (
            self.folds > 1
        )
        notes += [f"k ≤ {self.components}"]
        notes += [self.dtype] * (self.dtype != "float64") + ["column-major"] * (self.order == "F")
        return ", ".join(notes)

    def data(self) -> tuple[Floats, Floats]:
        """Mixtures of 40 overlapping bands of falling strength, plus noise."""
        rng = np.random.default_rng(0)
        grid = np.linspace(0, 1, self.channels)
        centres, widths = rng.random((40, 1)), rng.uniform(0.01, 0.1, (40, 1))
        bands = np.exp(-0.5 * ((grid - centres) / widths) ** 2) * 0.9 ** np.arange(40)[:, None]
        amounts = rng.random((self.rows, 40))
        x = amounts @ bands + 0.01 * rng.standard_normal((self.rows, self.channels))
        y = amounts[:, :12] @ rng.standard_normal((12, self.targets))
        y += 0.05 * rng.standard_normal(y.shape)
        return np.asarray(x, dtype=self.dtype, order=self.order), y

    def fold_ids(self) -> NDArray[np.integer]:
        """Interleaved folds."""
        return np.arange(self.rows) % self.folds
