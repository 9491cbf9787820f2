"""Cross-validated scores equal recorded values, scikit-learn's and the textbook's."""

import json
from pathlib import Path

import numpy as np
import pytest
import textbook
from sklearn.cross_decomposition import PLSRegression
from sklearn.metrics import mean_absolute_error, mean_squared_error, r2_score
from sklearn.model_selection import cross_val_predict
from spectra import ROUTES, counts, interleaved, mixtures, score, tecator

import n4m
from n4m.model_selection import ValidationPlan, component_curve, finetune_estimator

CASES = json.loads((Path(__file__).parents[1] / "fixtures/tecator_scores.json").read_text())[
    "cases"
]


def case_name(case):
    return "-".join(map(str, [case["algorithm"], len(case["targets"]), *case["params"].values()]))


# Stacking copies changes no model, and makes the data tall enough for the Gram form.
@pytest.mark.parametrize("copies", [1, 20])
@pytest.mark.parametrize("case", CASES, ids=case_name)
def test_recorded_tecator_scores(case, copies):
    x, y = (np.tile(block, (copies, 1)) for block in tecator())
    for metric, expected in case["expected"].items():
        actual = score(case["algorithm"], x, y[:, case["targets"]], **case["params"], metric=metric)
        assert actual == pytest.approx(expected, rel=1e-8, abs=1e-8 * (metric == "R2"))


@pytest.mark.parametrize("copies", [1, 20])
@pytest.mark.parametrize("route", ["pls_regression", "opls", "pcr", "sparse_pls"])
def test_every_component_of_tecator_gives_least_squares(route, copies):
    x, y = (np.tile(block, (copies, 1)) for block in tecator())
    assert score(route, x, y[:, 1], 100) == pytest.approx(3.94936, abs=5e-6)


@pytest.mark.parametrize("route", ["pls_regression", "opls", "pcr", "sparse_pls"])
@pytest.mark.parametrize("targets", [1, 3])
@pytest.mark.parametrize("repeats", [1, 2])
def test_past_the_rank_the_model_is_minimum_norm_least_squares(route, targets, repeats):
    x, y = mixtures(30 // repeats, 80, targets)
    x = np.repeat(x, repeats, axis=0)
    y = np.repeat(y, repeats, axis=0) + np.random.default_rng(1).normal(size=(30, targets))
    rank = np.linalg.matrix_rank(x[np.arange(30) % 5 > 0]) - 1
    expected = textbook.rmse("pcr", x, y, interleaved(30), rank)
    assert score(route, x, y, 24) == pytest.approx(expected, rel=1e-7)


@pytest.mark.parametrize("scale", [True, False])
@pytest.mark.parametrize(
    ("shape", "folds"), [((60, 300, 1), 5), ((900, 30, 3), 7), ((40, 9, 2), 40)]
)
def test_every_metric_equals_scikit_learn(shape, folds, scale):
    (x, y), plan = mixtures(*shape), interleaved(shape[0], folds)
    oracle = PLSRegression(6, scale=scale, tol=1e-26, max_iter=3000)
    predicted = cross_val_predict(oracle, x, y, cv=plan.splits())
    mse = mean_squared_error(y, predicted)
    expected = {"rmse": mse**0.5, "mse": mse, "mae": mean_absolute_error(y, predicted)}
    for metric, value in {**expected, "r2": r2_score(y, predicted)}.items():
        actual = score("pls_regression", x, y, 6, plan=plan, metric=metric, scale=scale)
        assert actual == pytest.approx(value, rel=1e-8)


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize("seed", range(25))
def test_random_shapes_and_plans_equal_the_textbook(route, seed):
    rng = np.random.default_rng(seed)
    rows, channels = rng.choice([24, 70, 400]), rng.choice([7, 8, 31, 90])
    targets, scale = rng.choice([1, 2, 3, 11]), bool(seed % 3)
    x, y = mixtures(rows, channels, targets, seed)
    plan = ValidationPlan.k_fold(rows, rng.choice([2, 5, 13, 24]), seed=seed)
    if seed % 4 == 0:
        plan = ValidationPlan.from_splits(
            rows, [(train[2:], test) for train, test in plan.splits()]
        )
    sparsity = [rng.random()] * (route == "sparse_pls")
    curve = component_curve(
        route, x, y, plan, max_components=6, scale=scale, sparsity_lambda=sum(sparsity)
    )
    for k in {1, rng.choice(curve.n_components), curve.n_components[-1]}:
        expected = textbook.rmse(route, x, y, plan, k, *sparsity, scale=scale)
        assert curve.score(k) == pytest.approx(expected, rel=1e-8)


def test_pcr_finds_each_copy_of_a_repeated_eigenvalue():
    rng = np.random.default_rng(0)
    axes = np.linalg.qr(np.column_stack([np.ones(200), rng.normal(size=(200, 40))]))[0][:, 1:]
    x = axes * np.repeat([5.0, 3.0, 1.0], [3, 2, 35]) @ np.linalg.qr(rng.normal(size=(40, 40)))[0]
    x, y = np.vstack([x, rng.normal(size=(20, 40))]), rng.normal(size=(220, 1))
    plan = ValidationPlan(220).add_fold(range(200), range(200, 220))
    actual = component_curve("pcr", x, y, plan, max_components=5, scale=False).score(5)
    assert actual == pytest.approx(textbook.rmse("pcr", x, y, plan, 5, scale=False), rel=1e-8)


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize(
    ("shape", "folds"),
    [((100, 500, 1), 5), ((700, 600, 3), 7), ((9000, 50, 2), 5), ((300, 60, 2), 300)],
)
def test_the_thread_count_changes_no_bit(route, shape, folds):
    (x, y), plan = mixtures(*shape), interleaved(shape[0], folds)

    def scores(threads):
        context = n4m.Context()
        context.num_threads = threads
        result = finetune_estimator(route, x, y, plan, counts(1, 8), n_trials=30, context=context)
        return [trial.score for trial in result.trials]

    assert scores(1) == scores(2)


@pytest.mark.parametrize("route", ROUTES)
def test_a_score_does_not_depend_on_earlier_candidates(route):
    (x, y), space = tecator(), counts(1, 30)
    if route == "sparse_pls":
        space.add_float("sparsity_lambda", 0.5, 0.9, step=0.2)
    seen = {}
    for seed in range(3):
        result = finetune_estimator(route, x, y, interleaved(215), space, n_trials=40, seed=seed)
        for trial in result.trials:
            assert seen.setdefault(tuple(trial.params.values()), trial.score) == trial.score


def test_large_tall_data_gives_the_same_bits_in_either_order():
    x, y = mixtures(8000, 600, 1)
    assert score("pls_regression", np.asfortranarray(x), y, 20) == score("pls_regression", x, y, 20)


def test_data_too_large_to_copy_scores_as_its_copy_does():
    x, y = mixtures(1500, 3000, 1)
    x = x.astype(np.float32)
    expected = score("pls_regression", np.asfortranarray(x), y, 3)
    assert score("pls_regression", x, y, 3) == expected
    assert score("pls_regression", x.astype(float), y, 3) == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize("route", ["pls_regression", "sparse_pls"])
@pytest.mark.parametrize("shape", [(80, 200), (600, 40)])
def test_components_beyond_a_low_rank_fit_its_rounding_as_the_textbook_does(route, shape):
    rng = np.random.default_rng(0)
    amounts = rng.random((shape[0], 10))
    x = (amounts @ rng.random((10, shape[1]))).astype(np.float32).astype(float)
    y = amounts.sum(axis=1) + rng.normal(0, 0.05, shape[0])
    expected = textbook.rmse("pls_regression", x, y, interleaved(len(x)), 16)
    assert score(route, x, y, 16) == pytest.approx(expected, rel=1e-6)


def test_opls_goes_on_after_its_predictive_loading_has_converged():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(600, 40)) + rng.normal(size=(600, 1))
    y = x[:, :3] + rng.normal(size=(600, 3))
    rmse = component_curve("opls", x, y, max_components=40).scores["rmse"]
    assert rmse[-1] == pytest.approx(component_curve("pcr", x, y, max_components=40).score(40))
