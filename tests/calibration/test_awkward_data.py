"""Faults that users of other PLS packages have met, on short data and on tall."""

import numpy as np
import pandas as pd
import pytest
import textbook
from spectra import REGRESSIONS, ROUTES, counts, interleaved, score

from n4m import N4MError
from n4m.model_selection import ValidationPlan, finetune_estimator

ROWS = np.arange(20)
X = np.column_stack([np.sin(ROWS), np.cos(2 * ROWS), np.sin(3 * ROWS + 1)])
Y = X @ [1, 2, 3] + 0.1 * np.cos(7 * ROWS)
TWO_COMPONENTS, LEAST_SQUARES = 0.09972161, 0.09187401


def near(value):
    return pytest.approx(value, rel=6e-7, abs=0)


@pytest.fixture(params=[1, 200], ids=["short", "tall"])
def stack(request):
    """Copies of the rows change no model, and bring in the Gram form."""
    return lambda block: np.concatenate([block] * request.param)


def test_the_base_curve(stack):
    curve = [score("pls_regression", stack(X), stack(Y), k) for k in (1, 2, 3)]
    assert curve == near([0.3841552, TWO_COMPONENTS, LEAST_SQUARES])


def test_a_constant_column_uses_up_no_component(stack):
    assert score("pcr", stack(np.c_[X, [0.1] * 20]), stack(Y), 3) == near(LEAST_SQUARES)


@pytest.mark.parametrize(("route", "rmse"), [("pls_regression", 0.09912453), ("pcr", 1.171008)])
def test_a_column_that_is_constant_in_one_fold(stack, route, rmse):
    assert score(route, stack(np.c_[X, [0.2] + [0.1] * 19]), stack(Y), 3) == near(rmse)


@pytest.mark.parametrize("route", REGRESSIONS)
def test_a_column_that_is_constant_in_a_fold_away_from_its_median(stack, route):
    x, plan = stack(np.c_[X, 0.1 + 0.6 * (ROWS % 2)]), interleaved(len(stack(Y)), 2)
    assert score(route, x, stack(Y), 2, plan=plan) == near(
        score(route, x[:, :3], stack(Y), 2, plan=plan)
    )


@pytest.mark.parametrize("route", REGRESSIONS)
@pytest.mark.parametrize(("extra", "k"), [(0 * Y, 4), (X, 4), (X, 5), (X, 6)])
def test_the_curve_is_flat_past_the_rank(stack, route, extra, k):
    assert score(route, stack(np.c_[X, extra]), stack(Y), k) == near(LEAST_SQUARES)


def test_a_target_of_zeros(stack):
    scores = [score(route, stack(X), stack(np.c_[0 * Y, Y]), 2) for route in ROUTES]
    assert scores[0] == near(0.07051383)
    assert np.isfinite(scores).all()


@pytest.mark.parametrize("route", ROUTES)
def test_constant_data_predicts_the_mean(stack, route):
    assert score(route, stack(X), stack(0 * Y + 0.1), 1) == 0
    assert score(route, stack(X), stack(0 * Y + 0.1), 1, metric="r2") == 1
    means = np.array([Y[row % 5 != ROWS % 5].mean() for row in ROWS])
    assert score(route, stack(0 * X + 0.1), stack(Y), 1, metric="mae") == near(
        abs(means - Y).mean()
    )


@pytest.mark.parametrize("route", REGRESSIONS)
def test_copies_of_the_target_fit_exactly(stack, route):
    assert score(route, stack(X[:, [0, 0, 0]]), stack(X[:, 0]), 2) < 1e-14


@pytest.mark.parametrize("unit", [1e-12, 1e-300, 1e300])
def test_the_units_of_y_only_scale_the_error(stack, unit):
    assert score("pls_regression", stack(X), stack(Y * unit), 2) == near(TWO_COMPONENTS * unit)
    assert score("pls_regression", stack(X), stack(Y * unit), 2, metric="r2") == near(0.9986043)


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize(
    "x",
    [X * 1e-300, X * 1e-30, X * 1e160, X * 1.7e308, X * [1e-200, 1, 1e200], X + 1e8, np.float32(X)],
    ids=["1e-300", "1e-30", "1e160", "1e308", "mixed", "offset", "float32"],
)
def test_the_units_of_x_change_nothing(stack, route, x):
    k = 2 if route in REGRESSIONS else 1
    assert score(route, stack(x), stack(Y), k) == near(score(route, X, Y, k))


@pytest.mark.parametrize("route", REGRESSIONS)
@pytest.mark.parametrize("unit", [1e-250, 1e250])
def test_a_common_unit_changes_nothing_without_scaling(stack, route, unit):
    expected = textbook.rmse(route, X, Y, interleaved(20), 2, scale=False)
    assert score(route, stack(X * unit), stack(Y), 2, scale=False) == near(expected)


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize("wild", [1e6, -1e12, 1e30, 1e120])
@pytest.mark.parametrize("cell", [(0, 0), (10, 1), (19, 3)])
@pytest.mark.parametrize("folds", [5, 20])
def test_one_wild_cell_spoils_no_other_fold(stack, route, wild, cell, folds):
    table = stack(np.c_[X, Y])
    table[cell] = wild
    x, y, plan = table[:, :3], table[:, 3:], interleaved(len(table), folds)
    k = 2 if route in REGRESSIONS else 1
    expected = textbook.rmse(route, x, y, plan, k)
    assert score(route, x, y, k, plan=plan) == pytest.approx(expected, rel=1e-8)


def test_leave_one_out_has_a_pooled_r2():
    plan = ValidationPlan.leave_one_out(20)
    assert score("pls_regression", X, Y, 2, plan=plan, metric="r2") == near(0.998827)


def misaligned(array):
    record = np.zeros(array.shape, [("flag", "i1"), ("value", "f8")])
    record["value"] = array
    return record["value"]


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize(
    "hold",
    [
        np.asfortranarray,
        pd.DataFrame,
        lambda block: pd.DataFrame(block).astype("Float64"),
        lambda block: np.repeat(block, 2, axis=-1)[..., ::2],
        lambda block: np.flip(np.flip(block).copy()),
        lambda block: block.reshape(len(block), -1),
        lambda block: block.astype(">f8"),
        np.ma.masked_array,
        np.ndarray.tolist,
        misaligned,
    ],
)
def test_any_container_gives_the_same_bits(stack, route, hold):
    x, y = stack(np.column_stack([np.sin(ROWS * j + j) for j in range(1, 12)])), stack(Y)
    assert score(route, hold(x), hold(y), 1) == score(route, x, y, 1)


@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf])
@pytest.mark.parametrize(("name", "column"), [("X", 2), ("Y", 0)])
def test_a_cell_that_is_not_finite_is_named(stack, bad, name, column):
    data = {"X": stack(X), "Y": stack(Y[:, None])}
    data[name][13, column] = bad
    with pytest.raises(N4MError, match=f"INVALID_ARGUMENT: {name} .* row 13, column {column}"):
        score("pls_regression", data["X"], data["Y"], 2)


@pytest.mark.parametrize("route", ROUTES)
def test_every_candidate_over_the_limit(stack, route):
    limit = 3 if route in REGRESSIONS else 1
    with pytest.raises(N4MError, match=f"INVALID_ARGUMENT: n_components is 7.* limit .* {limit}"):
        score(route, stack(X), stack(Y), 7)


@pytest.mark.parametrize("seed", range(5))
def test_tpe_tries_every_count(stack, seed):
    x = stack(np.random.default_rng(seed).normal(size=(40, 30)))
    y, plan = x[:, 0] + x[:, 1] ** 2, interleaved(len(x))
    result = finetune_estimator(0, x, y, plan, counts(1, 20), n_trials=40, sampler="tpe", seed=seed)
    assert {trial.params["n_components"] for trial in result.trials} == set(range(1, 21))
    assert result.best_score == min(trial.score for trial in result.trials)
