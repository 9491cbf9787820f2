"""The curve over the component counts."""

import pickle

import numpy as np
import pytest
from sklearn import metrics
from sklearn import model_selection as sk
from sklearn.cross_decomposition import PLSRegression
from spectra import interleaved, mixtures, tecator

from n4m import N4MError
from n4m.model_selection import ValidationPlan, component_curve

ORACLES = {
    "rmse": lambda *pair: metrics.mean_squared_error(*pair) ** 0.5,
    "mse": metrics.mean_squared_error,
    "mae": metrics.mean_absolute_error,
    "r2": metrics.r2_score,
}


@pytest.mark.parametrize(
    "cv",
    [
        sk.KFold(4),
        sk.RepeatedKFold(n_splits=5, n_repeats=3, random_state=0),
        sk.ShuffleSplit(1, random_state=0),
        sk.TimeSeriesSplit(3),
    ],
    ids=lambda cv: type(cv).__name__,
)
@pytest.mark.parametrize("rows", [50, 1500])
def test_every_array_equals_scikit_learn(cv, rows):
    x, y = mixtures(rows, 15, 2)
    curve = component_curve("pls_regression", x, y, cv, max_components=4)
    predicted = np.empty_like(curve.measured)
    for fold, (train, test) in enumerate(cv.split(x)):
        assert list(curve.rows[curve.folds == fold]) == sorted(test)
        oracle = PLSRegression(3, tol=1e-26, max_iter=3000).fit(x[train], y[train])
        predicted[curve.folds == fold] = oracle.predict(x[sorted(test)])
    np.testing.assert_array_equal(curve.measured, y[curve.rows])
    np.testing.assert_allclose(curve.predictions[2], predicted, rtol=1e-8)
    pair = np.stack([curve.measured, predicted])
    for name, oracle in ORACLES.items():
        by_fold = [oracle(*pair[:, curve.folds == fold]) for fold in range(cv.get_n_splits())]
        assert curve.scores[name][2] == pytest.approx(oracle(*pair))
        assert curve.fold_scores[name][2] == pytest.approx(by_fold)
        assert curve.target_scores[name][2] == pytest.approx(
            [oracle(*pair[..., j]) for j in (0, 1)]
        )


@pytest.mark.parametrize("metric", ORACLES)
def test_the_one_standard_error_count(metric):
    x, y = tecator()
    curve = component_curve(0, x, y[:, 1], interleaved(215), max_components=30, metric=metric)
    errors = (curve.predictions - y[:, 1]).reshape(30, 43, 5)
    by_fold = (abs(errors) if metric == "mae" else errors**2).mean(axis=1)
    unit = {"rmse": 2 * curve.scores["rmse"], "r2": y[:, 1].var()}.get(metric, 1)
    margins = by_fold.std(axis=1, ddof=1) / 5**0.5 / unit
    assert curve.standard_errors[metric] == pytest.approx(margins)

    losses = curve.scores[metric] * (-1 if metric == "r2" else 1)
    best = losses.argmin()
    assert (curve.best_n_components, curve.best_score) == (best + 1, curve.scores[metric][best])
    assert curve.one_se_n_components == 1 + np.argmax(losses <= losses[best] + margins[best])
    assert curve.one_se_n_components < curve.best_n_components


def test_a_hold_out_takes_its_standard_error_from_its_rows():
    x, y = mixtures(60, 9, 1)
    curve = component_curve("pcr", x, y, [(range(40), range(40, 60))])
    squares = (curve.predictions - y[40:])[..., 0] ** 2
    assert curve.standard_errors["mse"] == pytest.approx(squares.std(axis=1, ddof=1) / 20**0.5)


def test_the_curve_ends_where_the_data_do_and_can_be_pickled():
    x, y = mixtures(30, 7, 2)
    assert list(component_curve("pls_svd", x, y).n_components) == [1, 2]
    curve = pickle.loads(pickle.dumps(component_curve("opls", x, y[:, 0])))
    assert curve.predictions.shape == (7, 30)


def test_groups_stay_in_one_fold():
    (x, y), groups = mixtures(30, 7, 1), np.arange(30) % 10
    for cv in (3, sk.GroupKFold(3)):
        folds = component_curve(0, x, y, cv, groups=groups).folds
        np.testing.assert_array_equal(folds, folds[groups])


@pytest.mark.parametrize(
    ("error", "options"),
    [
        (TypeError, {"cv": "five"}),
        (TypeError, {"cv": 5.0}),
        (ValueError, {"cv": 1}),
        (ValueError, {"max_components": 0}),
        (ValueError, {"groups": range(30), "cv": ValidationPlan.k_fold(30, 3)}),
        (N4MError, {"sparsity_lambda": 0.5}),
        (N4MError, {"metric": "f1"}),
    ],
)
def test_misuse_names_the_argument(error, options):
    with pytest.raises(error, match=next(iter(options))):
        component_curve("pcr", *mixtures(30, 7, 1), **options)
