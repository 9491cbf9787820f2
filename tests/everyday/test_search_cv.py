import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats
from sklearn import clone, config_context
from sklearn.base import is_classifier
from sklearn.cluster import KMeans
from sklearn.datasets import make_classification, make_regression
from sklearn.decomposition import PCA
from sklearn.exceptions import FitFailedWarning
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import Ridge
from sklearn.metrics import make_scorer, r2_score
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from n4m.model_selection import Optimizer, SearchCV, SearchSpace, TrialStatus, ValidationPlan
from n4m.model_selection._candidates import Candidates

X, y = make_regression(60, 5, noise=10, random_state=0)
LABELS = make_classification(60, 5, n_informative=3, n_classes=3, random_state=0)
ALPHAS = {"alpha": stats.loguniform(1e-3, 1e3)}
WEIGHTS = np.arange(60.0) % 7


def assert_equals_grid_search(estimator, space, data, keywords=None, **options):
    """scikit-learn, given the same candidates, must give the same results."""
    search = SearchCV(estimator, space, n_trials=4, **options).fit(*data, **keywords or {})
    grids = [{name: [one] for name, one in row.items()} for row in search.cv_results_["params"]]
    oracle = GridSearchCV(estimator, grids, **options).fit(*data, **keywords or {})
    assert list(search.cv_results_) == list(oracle.cv_results_)
    for key, expected in oracle.cv_results_.items():
        if "_test_" in key or "_train_" in key:
            np.testing.assert_allclose(search.cv_results_[key], expected, rtol=1e-12)
        elif key.startswith("param_"):
            assert search.cv_results_[key].tolist() == expected.tolist()
    fitted = {name for name in vars(oracle) if name.endswith("_")}
    assert fitted | {"optimizer_"} == {name for name in vars(search) if name.endswith("_")}
    for name in fitted & {"best_index_", "best_params_", "best_score_", "multimetric_"}:
        assert getattr(search, name) == pytest.approx(getattr(oracle, name), rel=1e-12)
    if search.refit:
        assert search.score(*data) == oracle.score(*data)
    return search


def two_metrics(estimator, X, y):
    return {"a": estimator.score(X, y), "b": -estimator.alpha}


@pytest.mark.parametrize(
    ("keywords", "options"),
    [
        ({}, {}),
        ({}, {"scoring": "neg_mean_absolute_error", "return_train_score": True, "cv": 3}),
        ({}, {"scoring": ["r2", "neg_max_error"], "refit": "neg_max_error"}),
        ({}, {"scoring": {"fit": "r2"}, "refit": False}),
        ({}, {"scoring": two_metrics, "refit": "b"}),
        ({}, {"refit": False}),
        ({}, {"refit": lambda results: 2}),
        ({}, {"cv": [(np.arange(40), np.arange(40, 60))]}),
        ({}, {"cv": [(np.arange(60) % 3 > 0, np.arange(60) % 3 == 0)]}),
        ({"groups": np.arange(60) % 6}, {"cv": GroupKFold(3)}),
        ({"sample_weight": WEIGHTS}, {}),
        ({"sample_weight": WEIGHTS.tolist()}, {"scoring": "r2"}),
    ],
)
def test_the_options_of_scikit_learn_mean_the_same(keywords, options):
    assert_equals_grid_search(Ridge(), ALPHAS, (X, y), keywords, **options)


@pytest.mark.parametrize(
    ("estimator", "space", "data"),
    [
        (Ridge(), ALPHAS, (pd.DataFrame(X, range(60, 0, -1), list("abcde")), pd.Series(y))),
        (Ridge(), ALPHAS, (sparse.coo_matrix(X), y.tolist())),
        (Ridge(), [{"alpha": [1, 9]}, {"fit_intercept": [False]}, {}], (X, y)),
        (KernelRidge(kernel="precomputed"), ALPHAS, (X @ X.T, y)),
        (KMeans(n_init=1, random_state=0), {"n_clusters": range(2, 9)}, (X,)),
        (GaussianNB(), {"var_smoothing": stats.expon()}, LABELS),
    ],
)
def test_any_estimator_and_data_score_as_in_scikit_learn(estimator, space, data):
    search = assert_equals_grid_search(estimator, space, data)
    assert is_classifier(search) == hasattr(search, "predict_proba") == is_classifier(estimator)


def test_metadata_is_routed():
    with config_context(enable_metadata_routing=True):
        scoring = {
            "weighted": make_scorer(r2_score).set_score_request(sample_weight=True),
            "plain": make_scorer(r2_score).set_score_request(sample_weight=False),
        }
        keywords = {"sample_weight": WEIGHTS, "groups": np.arange(60) % 3}
        options = {"cv": GroupKFold(3), "scoring": scoring, "refit": False}
        estimator = Ridge().set_fit_request(sample_weight=True)
        assert_equals_grid_search(estimator, ALPHAS, (X, y), keywords, **options)


def test_lists_hold_any_objects_and_are_searched_through_once():
    steps = [None, "passthrough", StandardScaler(), PCA(2), PCA(2)]
    pipeline = Pipeline([("prepare", None), ("model", Ridge())])
    space = {"prepare": steps, "model__alpha": np.array([30, 1])}
    search = SearchCV(pipeline, space, n_trials=99, cv=2).fit(X, y)
    tried = [(id(row["prepare"]), row["model__alpha"]) for row in search.cv_results_["params"]]
    assert sorted(tried) == sorted((id(step), alpha) for step in steps for alpha in (1, 30))
    assert not hasattr(steps[2], "mean_")
    assert search.best_params_["model__alpha"] == 1


@pytest.mark.parametrize(
    "distribution",
    [
        stats.uniform(2, 3),
        stats.loguniform(1e-2, 10),
        stats.loguniform(1e-2, 10, loc=1),
        stats.norm(1, 2),
        stats.randint(3, 6),
        stats.poisson(4),
    ],
    ids=lambda distribution: distribution.dist.name,
)
def test_a_distribution_keeps_its_quantiles(distribution):
    candidates = Candidates({"p": distribution})
    trials = Optimizer(candidates.space, sampler="sobol").ask_batch(256)
    values = np.array([candidates.decode(trial.params)["p"] for trial in trials])
    assert values.dtype.kind == ("i" if hasattr(distribution, "pmf") else "f")
    for point in distribution.ppf([0.1, 0.5, 0.8]):
        assert np.mean(values <= point) == pytest.approx(distribution.cdf(point), abs=0.01)


def test_anything_with_rvs_is_drawn_from():
    class Spread:
        def rvs(self, random_state):
            return np.random.default_rng(random_state).uniform(1, 2)

    search = assert_equals_grid_search(Ridge(), {"alpha": Spread()}, (X, y))
    assert len(set(search.cv_results_["param_alpha"])) == 4


@pytest.mark.parametrize("pruner", ["median", "asha", "hyperband"])
def test_pruning_skips_folds_and_a_pruned_candidate_ranks_last(pruner):
    space = SearchSpace().add_float("alpha", 1e-2, 1e4, log=True)
    settings = {"n_trials": 18, "sampler": "random", "n_startup_trials": 3}
    search = SearchCV(Ridge(), space, pruner=pruner, cv=ValidationPlan.k_fold(60, 4), **settings)
    results, records = search.fit(X, y).cv_results_, search.optimizer_.get_trials()
    pruned = np.array([record.status is TrialStatus.PRUNED for record in records])
    assert pruned.any()
    assert np.array_equal(np.isnan(results["split3_test_score"]), pruned)
    assert set(results["rank_test_score"][pruned]) == {1 + sum(~pruned)}
    assert search.best_index_ == search.optimizer_.best()[0].id


def test_failures_follow_error_score():
    space = {"alpha": [-1.0, 1.0]}
    with pytest.warns(FitFailedWarning, match="alpha"):
        assert SearchCV(Ridge(), space, n_trials=2).fit(X, y).best_params_ == {"alpha": 1.0}
    with pytest.warns(FitFailedWarning):
        assert_equals_grid_search(Ridge(), space, (X, y), error_score=-5)
    with pytest.raises(ValueError, match="'alpha' parameter of Ridge"):
        SearchCV(Ridge(), space, n_trials=2, error_score="raise").fit(X, y)
    with pytest.raises(ValueError, match="fits failed"):
        SearchCV(Ridge(), {"alpha": [-1.0]}, n_trials=2).fit(X, y)


def test_it_clones_pickles_nests_and_repeats():
    search = SearchCV(Ridge(), SearchSpace().add_float("alpha", 0.1, 9), n_trials=3, cv=2)
    assert cross_val_score(search, X, y, cv=2).min() > 0.9
    copy = pickle.loads(pickle.dumps(clone(search).fit(X, y)))
    assert np.array_equal(copy.predict(X), search.fit(X, y).predict(X))
    assert search.set_params(random_state=1).fit(X, y).best_params_ != copy.best_params_
    assert not hasattr(search.set_params(refit=False).fit(X, y), "best_estimator_")


def test_workers_give_the_same_scores():
    search = SearchCV(Ridge(), ALPHAS, n_trials=6, sampler="random", cv=2)
    serial = search.fit(X, y).cv_results_["mean_test_score"]
    for _ in range(2):
        parallel = search.set_params(n_jobs=2).fit(X, y).cv_results_["mean_test_score"]
        np.testing.assert_allclose(parallel, serial, rtol=1e-12)


@pytest.mark.filterwarnings("ignore")
def test_it_passes_the_checks_of_scikit_learn():
    check_estimator(SearchCV(Ridge(), {"alpha": [0.1, 1.0]}, n_trials=2, cv=2, error_score="raise"))


@pytest.mark.parametrize(
    ("error", "words", "changes"),
    [
        (TypeError, "space", {"space": "alpha"}),
        (ValueError, "space", {"space": []}),
        (TypeError, "'alpha'", {"space": {"alpha": 1.0}}),
        (ValueError, "'alpha'", {"space": {"alpha": []}}),
        (ValueError, "'alfa'", {"space": {"alfa": [1]}}),
        (ValueError, "n_trials", {"n_trials": 0}),
        (ValueError, "refit", {"scoring": ["r2", "neg_max_error"]}),
        (ValueError, "refit", {"refit": lambda results: 9}),
        (ValueError, "error_score", {"error_score": "ignore"}),
        (ValueError, "cv", {"cv": []}),
        (ValueError, "square", {"estimator": KernelRidge(kernel="precomputed")}),
    ],
)
def test_a_bad_argument_is_named(error, words, changes):
    with pytest.raises(error, match=words):
        SearchCV(**{"estimator": Ridge(), "space": ALPHAS, "n_trials": 2} | changes).fit(X, y)
