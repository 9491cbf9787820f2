import io
import subprocess
import sys
import time

import matplotlib
import numpy as np
import optuna
import pandas as pd
import pytest
from everyday_support import bowl, descent, square
from matplotlib import pyplot

from n4m import plot
from n4m._progress import ProgressBar
from n4m.model_selection import (
    Optimizer,
    SearchSpace,
    ValidationPlan,
    component_curve,
    finetune_estimator,
    optimize,
    to_dataframe,
    to_optuna,
)

matplotlib.use("agg")
X = np.random.default_rng(0).normal(size=(40, 6))
Y = X[:, :2] + X[:, 2:4] ** 3


@pytest.fixture(autouse=True)
def _draw_and_close_figures():
    yield
    for number in pyplot.get_fignums():
        pyplot.figure(number).draw_without_rendering()
    pyplot.close("all")


@pytest.fixture(scope="module")
def study():
    """Every kind of axis, active or not, and every status."""
    space = (
        SearchSpace()
        .add_categorical("kind", ["a", "b"])
        .add_int("score", 1, 10, step=4)
        .add_float("rate", 1e-5, 1, log=True)
        .add_float("grid", 0.1, 0.75, step=0.1)
        .add_int("k", -9, 2**53)
        .add_categorical("flag", [True, False])
        .add_categorical("size", [32, 16])
        .add_ordinal("window", [0.5, 4])
        .add_sorted_tuple("band", 2, 0, 9, element_is_int=True)
    )
    for child in ("k", "flag", "window"):
        space.add_constraint("condition_in", [child, "kind"], [None, "a"])
    study = Optimizer(space, direction="maximize")
    for trial in study.ask_batch(40)[:-1]:
        for step in range(trial.id % 3):
            study.tell_intermediate(trial, 2 * step, trial.id / 2)
        status = ["completed", "completed", "pruned", "failed", "cancelled"][trial.id % 5]
        study.tell_result(trial, status, trial.params["rate"])
    return study


def active(record):
    details = record.param_details
    return {name: value for name, value in record.params.items() if details[name].active}


def selection(metric):
    space, plan = SearchSpace().add_int("n_components", 1, 8), ValidationPlan.k_fold(40, 4)
    return finetune_estimator("pcr", X, Y, plan, space, n_trials=8, sampler="tpe", metric=metric)


def test_a_dataframe_holds_what_the_records_do(study):
    frame = to_dataframe(study)
    for record in study.get_trials():
        expected = {
            "status": record.status.name.lower(),
            "score": record.score,
            **{f"param_{name}": value for name, value in active(record).items()},
            "n_steps": len(record.intermediates),
            "duration": record.duration,
            "error": record.error and record.error.message,
        }
        row = frame.astype(object).loc[record.id].dropna().to_dict()
        assert row == {name: value for name, value in expected.items() if value is not None}
    kinds = frame[["param_kind", "param_score", "param_k", "param_flag", "param_size"]].dtypes
    assert list(map(str, kinds)) == ["category", "int64", "Int64", "boolean", "int64"]


def test_optuna_gets_every_trial_and_its_tools_work(study, tmp_path):
    storage = optuna.storages.JournalStorage(
        optuna.storages.journal.JournalFileBackend(str(tmp_path / "journal"))
    )
    to_optuna(study, storage=storage, study_name="ours")
    exported = optuna.load_study(storage=storage, study_name="ours")
    states = {"COMPLETED": "COMPLETE", "FAILED": "FAIL", "CANCELLED": "FAIL"}
    for record, trial in zip(study.get_trials(), exported.trials, strict=True):
        assert (trial.params, trial.value) == (active(record), record.score)
        assert trial.state.name == states.get(record.status.name, record.status.name)
        assert trial.intermediate_values == {one.step: one.score for one in record.intermediates}
    assert exported.best_trial.number == study.best()[0].id
    assert next(iter(optuna.importance.get_param_importances(exported))) == "rate"


@pytest.mark.parametrize("metric", ["rmse", "r2"])
def test_a_selection_is_a_study_too(metric):
    result = selection(metric)
    frame = to_dataframe(result)
    assert frame.sort_values("param_n_components").status.tolist()[5:] == [
        "completed",
        "failed",
        "failed",
    ]
    assert to_optuna(result).best_params == result.best_params
    assert plot.history(result).lines[1].get_ydata()[-1] == result.best_score


def test_a_study_without_scores_has_empty_results():
    for study in (Optimizer(square()), optimize(lambda _: np.nan, square(), n_trials=2)):
        assert to_dataframe(study).score.isna().all()
        assert len(to_optuna(study).trials) == len(study.get_trials())
        assert np.isnan(plot.history(study).lines[0].get_ydata()).all()
        assert len(plot.parameters(study)) == 2


def test_the_history_shows_each_score_and_the_best_so_far(study):
    scores = to_dataframe(study).score
    dots, best, pruned, failed = plot.history(study).lines
    np.testing.assert_array_equal(dots.get_ydata(), scores)
    np.testing.assert_array_equal(best.get_ydata(), scores.cummax().ffill())
    assert (list(pruned.get_xdata())[:2], list(failed.get_xdata())[:2]) == ([2, 7], [3, 8])


def test_intermediates_draws_each_curve():
    study = optimize(descent, square(), n_trials=12, pruner="asha")
    stopped, completed, best = (one.get_segments() for one in plot.intermediates(study).collections)
    assert (len(stopped) + len(completed), min(map(len, stopped))) == (12, 1)
    assert best[0][:, 1].tolist() == list(descent(study.best()[0].params))


def test_parameters_has_a_panel_for_each(study):
    panels = {panel.get_xlabel(): panel for panel in plot.parameters(study)}
    assert list(panels) == list(study.get_trials()[0].params)
    assert panels["rate"].get_xscale() == "log"
    assert [label.get_text() for label in panels["size"].get_xticklabels()] == ["32", "16"]
    own = pyplot.subplots()[1]
    assert plot.parameters(study, "rate", ax=own) == [own]
    points = np.ma.compress_rows(own.collections[0].get_offsets())
    np.testing.assert_array_equal(points, to_dataframe(study)[["param_rate", "score"]].dropna())


def test_a_curve_is_drawn_with_its_band_and_its_predictions():
    curve = component_curve("pls_regression", X, Y)
    ax, scores = plot.component_curve(curve), curve.scores["rmse"]
    np.testing.assert_array_equal(ax.lines[0].get_ydata(), scores)
    top = ax.collections[0].get_paths()[0].vertices[:, 1].max()
    assert top == (scores + curve.standard_errors["rmse"]).max()

    ax, best = plot.predictions(curve, target=1), curve.best_n_components - 1
    plot.predictions(pd.Series([1, 2]), [[2.0], [3.0]], label="new", ax=ax)
    np.testing.assert_array_equal(ax.lines[1].get_ydata(), curve.predictions[best, :, 1])
    rmse, r2 = (curve.target_scores[metric][best, 1] for metric in ("rmse", "r2"))
    legend = [text.get_text() for text in ax.get_legend().get_texts()]
    assert legend == [f"RMSE {rmse:.3g}, R² {r2:.3f}", "new\nRMSE 1, R² -3.000"]


@pytest.mark.parametrize(
    ("error", "words", "call"),
    [
        (TypeError, "study must be", lambda: to_dataframe([])),
        (ValueError, "names", lambda: plot.parameters(Optimizer(square()), "z")),
        (ValueError, "ax", lambda: plot.parameters(Optimizer(square()), ax=pyplot.gca())),
        (ValueError, "generator", lambda: plot.intermediates(optimize(bowl, square(), n_trials=1))),
        (TypeError, "curve", lambda: plot.component_curve(X)),
        (ValueError, "target", lambda: plot.predictions(Y, Y)),
        (ValueError, "rows", lambda: plot.predictions([1, 2], [1])),
        (TypeError, "predicted", lambda: plot.predictions(Y)),
    ],
)
def test_a_bad_argument_is_named(error, words, call):
    with pytest.raises(error, match=words):
        call()


def test_a_missing_extra_is_named_and_optimize_needs_none():
    script = """
import sys
sys.modules.update(dict.fromkeys(["pandas", "optuna", "matplotlib", "sklearn", "scipy", "dask"]))
import n4m
from n4m.model_selection import *
study = optimize(len, SearchSpace().add_int("k", 1, 9), n_trials=2)
for use in "to_dataframe(study)", "to_optuna(study)", "n4m.plot", "n4m.model_selection.SearchCV":
    try:
        eval(use)
    except ImportError as error:
        print(error)
"""
    errors = subprocess.check_output([sys.executable, "-c", script], text=True).splitlines()
    for error, extra in zip(errors, ["pandas", "optuna", "plot", "sklearn"], strict=True):
        assert f"n4m[{extra}]" in error


def test_the_bar_of_a_selection_waits_until_the_work_is_long(monkeypatch):
    monkeypatch.setattr(sys, "stderr", io.StringIO())
    sys.stderr.isatty = lambda: True
    monkeypatch.setattr(time, "monotonic", lambda: 0.0)
    with ProgressBar(100, "%", None) as bar:
        bar.update_fraction(0.1, None)
        assert not sys.stderr.getvalue()
    seconds = iter(range(0, 1000, 2))
    monkeypatch.setattr(time, "monotonic", lambda: next(seconds))
    assert f"best={selection('rmse').best_score:.6g}" in sys.stderr.getvalue()
