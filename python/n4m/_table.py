"""The trials of a study by column, for the exports and the plots."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from n4m import _native
from n4m._arrays import Floats, Ints
from n4m._enums import Metric, ParameterKind
from n4m._native import Optimizer
from n4m._records import TrialRecord
from n4m.model_selection._finetune import FinetuneResult

Study: TypeAlias = Optimizer | FinetuneResult


@dataclass(frozen=True, slots=True)
class Column:
    """A parameter, or one element of a tuple.

    Attributes:
        values: by trial, the number or the index of the choice; NaN where it is inactive.
        grid: low, high and step, unless there are `choices`.
    """

    name: str
    values: Floats
    grid: tuple[float, float, float] | None
    integer: bool
    log: bool
    choices: list[Any]


@dataclass(frozen=True, slots=True)
class TrialTable:
    """Arrays by trial id. `steps` and `step_scores` hold `n_steps` reports for each in turn."""

    maximize: bool
    status: NDArray[np.int8]
    score: Floats
    duration: Floats
    error: list[str | None]
    n_steps: Ints
    steps: NDArray[np.int32]
    step_scores: Floats
    columns: list[Column]

    @classmethod
    def of(cls, study: Study) -> TrialTable:
        if isinstance(study, FinetuneResult):
            return cls._of_selection(study)
        if not isinstance(study, Optimizer):
            raise TypeError(
                "study must be an Optimizer, such as the optimizer_ of a SearchCV, or a "
                f"FinetuneResult, got {type(study).__name__}"
            )
        fields = _native.trial_table(study)
        fields["columns"] = [Column(**column) for column in fields["columns"]]
        return cls(**fields)

    @classmethod
    def _of_selection(cls, result: FinetuneResult) -> TrialTable:
        trials = result.trials
        scores = np.array([trial.score for trial in trials], np.float64)
        least, most = float(np.nanmin(scores)), float(np.nanmax(scores))
        return cls(
            maximize=result.metric is Metric.R2 if least == most else result.best_score == most,
            status=np.array([trial.status for trial in trials], np.int8),
            score=scores,
            duration=np.array([trial.duration for trial in trials]),
            error=[trial.error.message if trial.error else None for trial in trials],
            n_steps=np.zeros(len(trials), np.int64),
            steps=np.empty(0, np.int32),
            step_scores=np.empty(0),
            columns=[_observed_column(name, trials) for name in trials[0].params],
        )

    def curves(self) -> list[tuple[NDArray[np.int32], Floats]]:
        """The steps and the scores that each trial reported."""
        ends = np.cumsum(self.n_steps).tolist()
        parts = map(slice, [0, *ends], ends)
        return [(self.steps[part], self.step_scores[part]) for part in parts]


def _observed_column(name: str, trials: tuple[TrialRecord, ...]) -> Column:
    """A selection does not keep its space, so the bounds are those of the values it tried."""
    values = np.array([trial.params[name] for trial in trials], np.float64)
    details = trials[0].param_details[name]
    grid = (float(values.min()), float(values.max()), float(details.integer))
    return Column(name, values, grid, details.integer, details.kind is ParameterKind.LOG_FLOAT, [])
