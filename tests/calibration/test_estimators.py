"""The scikit-learn estimators."""

import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import textbook
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import cross_decomposition as sk
from sklearn.decomposition import PCA
from sklearn.metrics import mean_squared_error
from sklearn.model_selection import GroupKFold, cross_val_predict
from sklearn.utils.estimator_checks import check_estimator
from spectra import ROUTES, counts, interleaved, mixtures, tecator

from n4m.estimators import OPLS, PCR, PLSCV, PLSSVD, PLSCanonical, PLSRegression, SparsePLS
from n4m.model_selection import component_curve, finetune_estimator

CLASSES = dict(
    zip(ROUTES, [PLSRegression, PLSCanonical, PLSSVD, OPLS, PCR, SparsePLS], strict=True)
)
X, Y = mixtures(50, 14, 4)


def assert_close(actual, expected):
    assert_allclose(actual, expected, rtol=1e-7, atol=1e-9 * np.abs(expected).max())


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize("kind", [*CLASSES.values(), PLSCV])
def test_scikit_learns_own_checks(kind):
    results = check_estimator(kind(), on_fail=None)
    assert {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"} == {}


@pytest.mark.parametrize("scale", [True, False])
@pytest.mark.parametrize(
    ("kind", "oracle"),
    [
        (PLSRegression, sk.PLSRegression(3, tol=1e-26, max_iter=3000)),
        (PLSCanonical, sk.PLSCanonical(3, algorithm="svd")),
    ],
)
def test_attributes_equal_scikit_learn(kind, oracle, scale):
    ours, theirs = kind(3, scale=scale).fit(X, Y), oracle.set_params(scale=scale).fit(X, Y)
    for name in ("weights", "loadings", "rotations"):
        for side in "xy":
            assert_close(getattr(ours, f"{side}_{name}_"), getattr(theirs, f"{side}_{name}_"))
    assert_close(ours.coef_, theirs.coef_)
    assert_close(ours.predict(X), theirs.predict(X))
    scores = theirs.transform(X, Y)
    assert_close(ours.transform(X, Y), scores)
    assert_close(ours.x_scores_, scores[0])
    assert_close(ours.y_scores_, getattr(theirs, "y_scores_", scores[1]))
    assert_close(*(np.hstack(model.inverse_transform(*scores)) for model in (ours, theirs)))


def test_svd_and_pcr_scores_equal_scikit_learn():
    assert_close(PLSSVD(3).fit_transform(X, Y), sk.PLSSVD(3).fit_transform(X, Y))
    ours, theirs = PCR(5, scale=False).fit(X, Y), PCA(5).fit(X)
    assert_close(ours.x_scores_, theirs.transform(X))
    assert_close(ours.x_explained_variance_ratio_, theirs.explained_variance_ratio_)


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize("scale", [True, False])
@pytest.mark.parametrize("shape", [(30, 70, 3), (3000, 20, 3)])
def test_a_fit_is_the_textbook_model(route, scale, shape):
    x, y = mixtures(*shape)
    k = 3 if route in ("pls_canonical", "pls_svd") else 5
    model = pickle.loads(pickle.dumps(CLASSES[route](k, scale=scale).fit(x, y)))
    expected = textbook.predict(route, x, y, x + 1, k, scale=scale)
    assert_close(model.predict(x + 1), expected)
    assert_close((x + 1) @ model.coef_.T + model.intercept_, expected)

    standard_x, standard_y = ((b - b.mean(0)) / (b.std(0, ddof=1) if scale else 1) for b in (x, y))
    assert_close(model.x_scores_, standard_x @ model.x_rotations_)
    for block, side in ((standard_x, "x"), (standard_y, "y")):
        slopes = np.linalg.lstsq(model.x_scores_, block, rcond=None)[0]
        explained = np.sum((model.x_scores_ @ slopes) ** 2) / np.sum(block**2)
        assert getattr(model, f"{side}_explained_variance_ratio_").sum() == pytest.approx(explained)
        if side == "x" or route != "pls_canonical":
            assert_close(getattr(model, f"{side}_loadings_"), slopes.T)


def test_vip_follows_its_definition():
    theirs = sk.PLSRegression(4).fit(X, Y[:, 0])
    explained = (theirs.x_scores_**2).sum(axis=0) * theirs.y_loadings_[0] ** 2
    expected = np.sqrt(14 * theirs.x_weights_**2 @ explained / explained.sum())
    assert_close(PLSRegression(4).fit(X, Y[:, 0]).vip_, expected)
    assert not hasattr(PCR().fit(X, Y), "vip_")


def test_opls_lists_predictive_then_orthogonal_components():
    model = OPLS(6).fit(X, Y[:, :2])
    correlations = np.corrcoef(model.x_scores_.T, Y[:, :2].T)[:6, 6:]
    assert model.n_orthogonal_ == 4
    assert abs(correlations[:2]).max(axis=1).min() > 0.1
    assert_allclose(correlations[2:], 0, atol=1e-12)


def test_sparse_pls_leaves_channels_out():
    x, y = tecator()
    model = SparsePLS(3, sparsity_lambda=0.9).fit(x, y[:, 1])
    assert 3 <= np.count_nonzero(model.coef_) < 100
    assert_array_equal(model.vip_ > 0, model.coef_[0] != 0)


@pytest.mark.parametrize("route", ["pls_regression", "opls", "pcr", "sparse_pls"])
def test_components_that_the_data_lack_are_zero(route):
    x = np.hstack([X[:, :3]] * 2)
    model = CLASSES[route](5).fit(x, Y[:, 0])
    assert model.x_scores_.any(axis=0).tolist() == [True] * 3 + [False] * 2
    assert_close(model.predict(x), PCR(3).fit(X[:, :3], Y[:, 0]).predict(X[:, :3]))


@pytest.mark.parametrize("route", ROUTES)
def test_the_selected_model_scores_what_selection_reported(route):
    (x, y), plan, space = tecator(), interleaved(215), counts(1, 15)
    if route == "sparse_pls":
        space.add_float("sparsity_lambda", 0.0, 0.9)
    result = finetune_estimator(
        route, x, y, plan, space, n_trials=20, sampler="sobol", metric="mse"
    )
    predicted = cross_val_predict(CLASSES[route](**result.best_params), x, y, cv=plan.splits())
    assert mean_squared_error(y, predicted) == pytest.approx(result.best_score, rel=1e-8)


@pytest.mark.parametrize("route", ROUTES)
def test_the_self_tuning_estimator_selects_and_refits(route):
    groups, sparsities = np.arange(50) // 2, (0.0, 0.8) if route == "sparse_pls" else (0.0,)
    tuned = PLSCV(route, cv=GroupKFold(4), sparsity_lambdas=sparsities, metric="r2").fit(
        X, Y, groups
    )
    splits = list(GroupKFold(4).split(X, Y, groups))
    curves = [component_curve(route, X, Y, splits, sparsity_lambda=value) for value in sparsities]
    assert tuned.best_score_ == max(curve.scores["r2"].max() for curve in curves)
    assert_array_equal(tuned.predict(X), CLASSES[route](**tuned.best_params_).fit(X, Y).predict(X))
    tuned.set_params(one_standard_error=True).fit(X, Y, groups)
    assert tuned.n_components_ == tuned.curve_.one_se_n_components


def test_data_frames_and_float32_give_the_same_model():
    x = X.astype(np.float32)
    frame = pd.DataFrame(x, columns=[f"nm{j}" for j in range(14)])
    model = PLSRegression(np.int64(3)).fit(frame, pd.Series(Y[:, 0]))
    assert_array_equal(
        model.predict(frame), PLSRegression(3).fit(x.astype(float), Y[:, 0]).predict(x)
    )
    with pytest.raises(ValueError, match="feature names"):
        model.predict(frame.iloc[:, ::-1])


def test_a_large_mean_costs_no_digits():
    x = X + 1e9
    assert_close(*(PLSRegression(4).fit(rows, Y).predict(rows) for rows in (x, x - 1e9)))


def test_a_refused_fit_keeps_the_earlier_model():
    model = PLSRegression(3).fit(X, Y)
    before = model.predict(X)
    with pytest.raises(ValueError, match=r"n_components is 3, but the limit .* is 2"):
        model.fit(X[:, :2], Y)
    with pytest.raises(ValueError, match="masked"):
        model.fit(np.ma.masked_greater(X, 10), Y)
    assert_array_equal(model.predict(X), before)


def test_a_missing_extra_is_named():
    program = "import sys; sys.modules['sklearn'] = None; import n4m.estimators"
    run = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert "n4m[sklearn]" in run.stderr
