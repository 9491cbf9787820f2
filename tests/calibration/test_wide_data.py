"""Far more channels than rows, which brings in the dual form."""

import numpy as np
import pytest
import textbook
from spectra import ROUTES, interleaved, mixtures, score

from n4m import N4MError
from n4m.model_selection import component_curve

X, Y = mixtures(24, 600, 2)


def with_cell(value):
    x = X.copy()
    x[7, 11] = value
    return x


AWKWARD = {
    "plain": X,
    "repeated rows": X[np.arange(24) // 2],
    "nearly repeated rows": X[np.arange(24) // 2] + 1e-7 * X[::-1],
    "three distinct rows": X[np.arange(24) % 3],
    "mostly constant channels": np.c_[X[:, :3], np.full((24, 597), 0.1)],
    "copies of a few channels": np.tile(X[:, :4], 150),
    "a channel constant in one fold": np.c_[X, [0.2] + [0.1] * 23],
    "a large offset": X + 1e6,
    "a wild cell": with_cell(1e6),
    "a wild row": X * np.r_[1e4, np.ones(23)][:, None],
}


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize("name", AWKWARD)
@pytest.mark.parametrize(("folds", "scale"), [(5, True), (24, True), (5, False)])
def test_awkward_rows_and_channels_equal_the_textbook(route, name, folds, scale):
    x, plan = AWKWARD[name], interleaved(24, folds)
    expected = textbook.rmse(route, x, Y, plan, 2, scale=scale)
    assert score(route, x, Y, 2, plan=plan, scale=scale) == pytest.approx(expected, rel=1e-8)


@pytest.mark.parametrize("wild", [-1e12, 1e30, 1e120])
def test_one_wild_cell_spoils_no_other_fold(wild):
    x, plan = with_cell(wild), interleaved(24)
    expected = textbook.rmse("pls_regression", x, Y, plan, 3)
    assert score("pls_regression", x, Y, 3) == pytest.approx(expected, rel=1e-8)


@pytest.mark.parametrize("unit", [1e-300, 1e-90, 1e90, 1e300])
@pytest.mark.parametrize("scale", [True, False])
def test_a_common_unit_changes_nothing(unit, scale):
    expected = score("pls_regression", X, Y, 3, scale=scale)
    assert score("pls_regression", X * unit, Y, 3, scale=scale) == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize("hold", [np.asfortranarray, lambda x: np.repeat(x, 2, axis=1)[:, ::2]])
def test_any_strides_give_the_same_bits(hold):
    assert score("pls_regression", hold(X), Y, 3) == score("pls_regression", X, Y, 3)


def test_a_cell_that_is_not_finite_is_named():
    with pytest.raises(N4MError, match=r"INVALID_ARGUMENT: X .* row 7, column 11"):
        score("pls_regression", with_cell(np.nan), Y, 3)


@pytest.mark.parametrize("scale", [True, False])
def test_components_past_an_exact_fit_of_clean_spectra_change_nothing(scale):
    rng, grid = np.random.default_rng(1), np.linspace(0, 1, 1500)
    bands = np.exp(-0.5 * ((grid - rng.random((12, 1))) / rng.uniform(0.05, 0.3, (12, 1))) ** 2)
    amounts = rng.random((40, 12))
    x = amounts * 0.7 ** np.arange(12) @ bands + 1e-7 * rng.standard_normal((40, 1500))
    y = amounts[:, :5].sum(axis=1) + 0.05 * rng.standard_normal(40)
    rmse = component_curve("pls_regression", x, y, max_components=30, scale=scale).scores["rmse"]
    assert rmse[24:] == pytest.approx(rmse[23], rel=1e-6)
