"""Trials in the forms of other packages."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from n4m._enums import TrialStatus
from n4m._extras import needs_extra
from n4m._table import Column, Study, TrialTable

if TYPE_CHECKING:
    import optuna
    import pandas as pd


def to_dataframe(study: Study) -> pd.DataFrame:
    """A row for each trial of an `Optimizer` or a `FinetuneResult`, indexed by id.

    The columns are `status`, `score`, `param_<name>` for each parameter, `n_steps`, `duration` in
    seconds, and `error`. An inactive parameter is missing.
    """
    with needs_extra("pandas", "to_dataframe"):
        import pandas as pd
    table = TrialTable.of(study)
    statuses = pd.Index([status.name.lower() for status in TrialStatus])
    columns = {
        "status": pd.Categorical.from_codes(table.status, statuses),
        "score": table.score,
        **{f"param_{column.name}": _pandas_array(column) for column in table.columns},
        "n_steps": table.n_steps,
        "duration": table.duration,
        "error": pd.array(table.error, dtype="string"),
    }
    return pd.DataFrame(columns, pd.RangeIndex(len(table.score), name="id"), copy=False)


def _pandas_array(column: Column) -> Any:
    import pandas as pd

    if not column.choices and not column.integer:
        return column.values
    missing = np.isnan(column.values)
    whole = np.where(missing, -1, column.values).astype(np.int64)
    if column.choices and isinstance(column.choices[0], str):
        return pd.Categorical.from_codes(whole, pd.Index(column.choices))
    values: Any = np.array(column.choices)[whole] if column.choices else whole
    if not missing.any():
        return values
    if values.dtype.kind == "f":
        return np.where(missing, np.nan, values)
    masked = pd.arrays.BooleanArray if values.dtype.kind == "b" else pd.arrays.IntegerArray
    return masked(values, missing)


def to_optuna(
    study: Study,
    *,
    storage: str | optuna.storages.BaseStorage | None = None,
    study_name: str | None = None,
) -> optuna.Study:
    """A new Optuna study with the same trials, for its dashboard, plots and importances.

    `storage` and `study_name` are those of `optuna.create_study`. A cancelled trial becomes a
    failed one, and the text of an error becomes the user attribute `error`.
    """
    with needs_extra("optuna", "to_optuna"):
        import optuna
    table = TrialTable.of(study)
    direction: Literal["maximize", "minimize"] = "maximize" if table.maximize else "minimize"
    trials = list(_optuna_trials(table))
    exported = optuna.create_study(storage=storage, study_name=study_name, direction=direction)
    exported.add_trials(trials)
    return exported


def _optuna_trials(table: TrialTable) -> Iterator[optuna.trial.FrozenTrial]:
    from datetime import datetime, timedelta

    from optuna.trial import FrozenTrial, TrialState

    states = {
        TrialStatus.RUNNING: TrialState.RUNNING,
        TrialStatus.COMPLETED: TrialState.COMPLETE,
        TrialStatus.PRUNED: TrialState.PRUNED,
    }
    columns = [(column.name, *_optuna_column(column)) for column in table.columns]
    # A study keeps no dates, so the trials are laid end to end up to now.
    start = datetime.now() - timedelta(seconds=table.duration.sum())
    for row, (steps, scores) in enumerate(table.curves()):
        state = states.get(TrialStatus(table.status[row]), TrialState.FAIL)
        active = [column for column in columns if column[2][row] is not None]
        end = start + timedelta(seconds=table.duration[row])
        yield FrozenTrial(
            number=row,
            trial_id=row,
            state=state,
            value=float(table.score[row]) if state is TrialState.COMPLETE else None,
            datetime_start=start,
            datetime_complete=None if state is TrialState.RUNNING else end,
            params={name: values[row] for name, _, values in active},
            distributions={name: distribution for name, distribution, _ in active},
            user_attrs={"error": table.error[row]} if table.error[row] else {},
            system_attrs={},
            intermediate_values=dict(zip(steps.tolist(), scores.tolist(), strict=True)),
        )
        start = end


def _optuna_column(column: Column) -> tuple[optuna.distributions.BaseDistribution, list[Any]]:
    """The distribution, and each trial's value or `None`."""
    from optuna import distributions

    def each(decode: Any) -> list[Any]:
        return [None if np.isnan(value) else decode(value) for value in column.values.tolist()]

    if column.grid is None:
        choices = column.choices
        return distributions.CategoricalDistribution(choices), each(lambda i: choices[int(i)])
    low, high, step = column.grid
    if column.integer:
        first, stride = int(low), int(step)
        last = int(high) - (int(high) - first) % stride
        return distributions.IntDistribution(first, last, column.log, stride), each(int)
    # Optuna lays its grids out in decimals, and refuses floats that miss them: so no step.
    return distributions.FloatDistribution(low, high, column.log), each(float)
