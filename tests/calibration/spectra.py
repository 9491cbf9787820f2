"""Data for the tests, and short ways to score it."""

from pathlib import Path

import numpy as np

from n4m.model_selection import SearchSpace, ValidationPlan, finetune_estimator

ROUTES = ["pls_regression", "pls_canonical", "pls_svd", "opls", "pcr", "sparse_pls"]
REGRESSIONS = ["pls_regression", "opls", "pcr", "sparse_pls"]


def tecator():
    with np.load(Path(__file__).parents[2] / "examples/data/tecator.npz") as data:
        return data["X"], data["Y"]


def mixtures(rows, channels, targets, seed=0):
    """Correlated channels of unequal size and mean, with targets that they explain in part."""
    rng = np.random.default_rng(seed)
    amounts = rng.standard_normal((rows, 8))
    x = amounts @ rng.standard_normal((8, channels)) + 0.3 * rng.standard_normal((rows, channels))
    y = amounts @ rng.standard_normal((8, targets)) + 0.3 * rng.standard_normal((rows, targets))
    return x * rng.uniform(0.5, 5, channels) + 10, y * rng.uniform(0.5, 5, targets) - 3


def interleaved(rows, folds=5):
    return ValidationPlan.from_fold_ids(np.arange(rows) % folds)


def counts(low, high):
    return SearchSpace().add_int("n_components", low, high)


def score(route, x, y, n_components, *, sparsity_lambda=None, plan=None, **options):
    """What selection reports for one candidate."""
    space = counts(n_components, n_components)
    if sparsity_lambda is not None:
        space.add_float("sparsity_lambda", sparsity_lambda, sparsity_lambda)
    plan = plan or interleaved(len(x))
    return finetune_estimator(route, x, y, plan, space, n_trials=1, **options).best_score
