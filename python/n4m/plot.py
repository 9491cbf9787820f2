"""Pictures of studies and calibrations. They need the extra `n4m[plot]`.

Each function draws on `ax`, or else on a new figure, and returns its axes. A `study` is an
`Optimizer` or a `FinetuneResult`.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from n4m._arrays import Floats, Ints, as_matrix
from n4m._enums import Metric, TrialStatus
from n4m._extras import needs_extra
from n4m._table import Column, Study, TrialTable
from n4m.model_selection._curve import ComponentCurve

with needs_extra("plot", "n4m.plot"):
    from matplotlib import pyplot
    from matplotlib.axes import Axes
    from matplotlib.collections import LineCollection
    from matplotlib.ticker import MaxNLocator

__all__ = ["component_curve", "history", "intermediates", "parameters", "predictions"]

_MAIN, _BEST, _MUTED, _FAULT = "C0", "C1", "0.65", "C3"
_PANELS_IN_A_ROW = 4
_MOST_TICK_LABELS = 30


def history(study: Study, *, ax: Axes | None = None) -> Axes:
    """Each trial's score and the best so far. Ticks mark pruned and failed trials."""
    table, ax = TrialTable.of(study), _axes(ax)
    ids = np.arange(len(table.score))
    best = (np.fmax if table.maximize else np.fmin).accumulate(table.score)
    ax.plot(ids, table.score, **_dots(len(ids)), color=_MAIN, label="completed")
    ax.plot(ids, best, drawstyle="steps-post", color=_BEST, label="best so far")
    _tick_unscored(ax, table, ids)
    _whole_ticks(ax)
    ax.set(xlabel="trial", ylabel=_score_name(study))
    _scale_scores(ax, table.score, table.maximize)
    ax.legend(loc="best")
    return ax


def intermediates(study: Study, *, ax: Axes | None = None) -> Axes:
    """The scores that each trial reported, by step. A dot marks where it was stopped."""
    table = TrialTable.of(study)
    if not len(table.steps):
        raise ValueError("the study has no intermediate scores; a generator objective reports them")
    ax, curves = _axes(ax), [np.column_stack(curve) for curve in table.curves()]
    completed = table.status == TrialStatus.COMPLETED
    groups = [("stopped or running", ~completed, _MUTED), ("completed", completed, _MAIN)]
    if (best := _best_trial(table)) is not None:
        groups.append(("best", np.arange(len(curves)) == best, _BEST))
    for label, members, color in groups:
        if lines := [curves[row] for row in np.flatnonzero(members & (table.n_steps > 0))]:
            width, alpha = (2.0, 1.0) if label == "best" else (0.8, 0.6)
            ax.add_collection(
                LineCollection(lines, color=color, lw=width, alpha=alpha, label=label)
            )
            ax.plot(*np.transpose([line[-1] for line in lines]), ".", color=color, alpha=alpha)
    _whole_ticks(ax)
    ax.set(xlabel="step", ylabel="intermediate score")
    _scale_scores(ax, table.step_scores, table.maximize)
    ax.autoscale_view()
    ax.legend(loc="best")
    return ax


def parameters(
    study: Study,
    names: str | Sequence[str] | None = None,
    *,
    ax: Axes | Sequence[Axes] | None = None,
) -> list[Axes]:
    """The score against each parameter, or those in `names`: a panel each, later trials darker."""
    table = TrialTable.of(study)
    columns = {column.name: column for column in table.columns}
    names = list(columns) if names is None else [names] if isinstance(names, str) else list(names)
    if not names or not columns.keys() >= set(names):
        raise ValueError(f"names must be some of {list(columns)}, got {names}")
    panels: list[Axes] = _panels(len(names)) if ax is None else list(np.ravel(np.array(ax, object)))
    if len(panels) != len(names):
        raise ValueError(f"ax must be {len(names)} axes, one for each name, got {len(panels)}")
    for panel, name in zip(panels, names, strict=True):
        _draw_parameter(panel, table, columns[name])
    for panel in panels[::_PANELS_IN_A_ROW]:
        panel.set_ylabel(_score_name(study))
    return panels


def _draw_parameter(ax: Axes, table: TrialTable, column: Column) -> None:
    ids, x = np.arange(len(table.score)), column.values
    if column.choices:
        # Steps of the golden ratio spread the trials of one choice evenly, and the same each time.
        x = x + 0.4 * (ids * 0.618034 % 1 - 0.5)
        labels = [f"{one:g}" if isinstance(one, float) else str(one) for one in column.choices]
        every = math.ceil(len(labels) / _MOST_TICK_LABELS)
        slant: dict[str, Any] = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"}
        crowded = len(labels) * max(map(len, labels)) > 32
        ax.set_xticks(range(0, len(labels), every), labels[::every], **slant if crowded else {})
        ax.set_xlim(-0.5, len(labels) - 0.5)
    elif column.log and np.isfinite(x).any():
        ax.set_xscale("log")
    elif column.integer:
        _whole_ticks(ax)
    size = _dots(len(ids))["markersize"] ** 2
    ax.scatter(x, table.score, size, ids, cmap="Blues", vmin=-0.6 * len(ids), linewidths=0)
    if (best := _best_trial(table)) is not None:
        ax.plot(x[best], table.score[best], "*", color=_BEST, markersize=11)
    _tick_unscored(ax, table, x)
    ax.set_xlabel(column.name)
    _scale_scores(ax, table.score, table.maximize)


def component_curve(curve: ComponentCurve, *, ax: Axes | None = None) -> Axes:
    """The cross-validated score by number of components, in a band of one standard error."""
    if not isinstance(curve, ComponentCurve):
        raise TypeError(f"curve must be a ComponentCurve, got {type(curve).__name__}")
    ax, metric = _axes(ax), curve.metric.name.lower()
    counts, scores, errors = curve.n_components, curve.scores[metric], curve.standard_errors[metric]
    ax.fill_between(counts, scores - errors, scores + errors, color=_MAIN, alpha=0.2, linewidth=0)
    ax.plot(counts, scores, ".-", color=_MAIN)
    best, fewest = curve.best_n_components, curve.one_se_n_components
    ax.plot(best, curve.score(best), "*", color=_BEST, markersize=12, label=f"best: {best}")
    label = f"within one standard error: {fewest}"
    ax.plot(fewest, curve.score(fewest), "o", color="C2", fillstyle="none", ms=11, label=label)
    _whole_ticks(ax)
    ax.set(xlabel="components", ylabel=f"cross-validated {_metric_name(curve.metric)}")
    ax.legend()
    return ax


def predictions(
    measured: ArrayLike | ComponentCurve,
    predicted: ArrayLike | None = None,
    *,
    target: int | None = None,
    label: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Predicted against measured values, with their RMSE and R² and the line of equality.

    A `ComponentCurve` alone gives the out-of-fold predictions of its best count. `target` picks
    one of several columns. Call it again on the same `ax` to add a set under another `label`.
    """
    if isinstance(measured, ComponentCurve) == (predicted is not None):
        raise TypeError("give either measured and predicted values, or a ComponentCurve alone")
    if isinstance(measured, ComponentCurve):
        curve = measured
        measured, predicted = curve.measured, curve.predictions[curve.best_n_components - 1]
    x, y = _target(measured, "measured", target), _target(predicted, "predicted", target)
    if len(x) != len(y) or not len(x):
        raise ValueError(f"measured and predicted need the same rows, got {len(x)} and {len(y)}")
    ax, mse = _axes(ax), np.mean((y - x) ** 2)
    summary = f"RMSE {math.sqrt(mse):.3g}" + (f", R² {1 - mse / x.var():.3f}" if x.var() else "")
    if not ax.lines:
        ax.axline((x[0], x[0]), slope=1, color=_MUTED, linewidth=1, zorder=1)
    ax.plot(x, y, **_dots(len(x)), label=f"{label}\n{summary}" if label else summary)
    ax.update_datalim(np.column_stack([y, x]))  # the same range on both axes
    ax.set(xlabel="measured", ylabel="predicted", box_aspect=1)
    ax.legend(loc="upper left")
    return ax


def _target(values: Any, name: str, target: int | None) -> Floats:
    matrix = as_matrix(values, name, or_column=True)
    count = matrix.shape[1]
    if (target is None and count != 1) or (target or 0) not in range(count):
        raise ValueError(f"target must pick one of the {count} columns of {name}, got {target}")
    return matrix[:, target or 0].astype(np.float64)


def _axes(ax: Axes | None) -> Axes:
    return pyplot.subplots(layout="constrained")[1] if ax is None else ax


def _panels(count: int) -> list[Axes]:
    rows, columns = math.ceil(count / _PANELS_IN_A_ROW), min(count, _PANELS_IN_A_ROW)
    figure = pyplot.figure(figsize=(0.8 + 3 * columns, 3.2 * rows), layout="constrained")
    panels = figure.subplots(rows, columns, sharey=True, squeeze=False).ravel()
    for spare in panels[count:]:
        spare.remove()
    return list(panels[:count])


def _tick_unscored(ax: Axes, table: TrialTable, x: Floats | Ints) -> None:
    for status, color in [(TrialStatus.PRUNED, _MUTED), (TrialStatus.FAILED, _FAULT)]:
        if len(places := x[table.status == status]):
            edge, label = np.full(len(places), 0.02), status.name.lower()
            ax.plot(places, edge, "|", color=color, label=label, transform=ax.get_xaxis_transform())
    ax.margins(y=0.08)


def _whole_ticks(ax: Axes) -> None:
    ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))


def _dots(count: int) -> dict[str, Any]:
    size = 5.0 if count < 300 else 3.0 if count < 3000 else 1.5
    return {"marker": "o", "linestyle": "", "markersize": size, "markeredgewidth": 0, "alpha": 0.7}


def _best_trial(table: TrialTable) -> int | None:
    if np.isnan(table.score).all():
        return None
    return int((np.nanargmax if table.maximize else np.nanargmin)(table.score))


def _scale_scores(ax: Axes, scores: Floats, maximize: bool) -> None:
    """On a linear axis, losses that span orders of magnitude would all lie on the floor."""
    scores = scores[~np.isnan(scores)]
    if not maximize and len(scores) and 0 < 30 * scores.min() < scores.max():
        ax.set_yscale("log")


def _score_name(study: Study) -> str:
    metric = getattr(study, "metric", None)
    return "score" if metric is None else _metric_name(metric)


def _metric_name(metric: Metric) -> str:
    return "R²" if metric is Metric.R2 else metric.name
