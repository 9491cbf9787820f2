"""Building validation plans."""

import copy
import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn import model_selection as sk

from n4m.model_selection import ValidationPlan

X = np.zeros((23, 1))
GROUPS = np.random.default_rng(0).choice(list("abcdefg"), 23)


def as_lists(splits):
    return [(sorted(train), sorted(test)) for train, test in splits]


@pytest.mark.parametrize(
    ("plan", "splits"),
    [
        (ValidationPlan.k_fold(23, 5), sk.KFold(5).split(X)),
        (ValidationPlan.leave_one_out(np.int16(23)), sk.LeaveOneOut().split(X)),
        (
            ValidationPlan.from_groups(pd.Series(GROUPS)),
            sk.LeaveOneGroupOut().split(X, None, GROUPS),
        ),
        (
            ValidationPlan.from_fold_ids(np.arange(23) % 4),
            sk.PredefinedSplit(np.arange(23) % 4).split(),
        ),
        *(
            (ValidationPlan.from_splitter(splitter, X), splitter.split(X))
            for splitter in (sk.ShuffleSplit(3, train_size=9, random_state=0), sk.TimeSeriesSplit())
        ),
    ],
    ids=str,
)
def test_plans_equal_scikit_learn_and_can_be_copied(plan, splits):
    splits = as_lists(splits)
    for twin in (plan, copy.deepcopy(plan), pickle.loads(pickle.dumps(plan))):
        assert as_lists(twin.splits()) == splits
        assert (twin.n_samples, twin.n_folds) == (23, len(splits))


def test_a_seed_fixes_the_shuffle():
    first, again, other = (
        as_lists(ValidationPlan.k_fold(23, 5, seed=s).splits()) for s in (1, 1, 2)
    )
    assert first == again != other
    assert [len(test) for _, test in first] == [5, 5, 5, 4, 4]


def test_groups_stay_together_in_balanced_folds():
    splits = ValidationPlan.from_groups(GROUPS, cv=3).splits()
    assert all(set(GROUPS[train]).isdisjoint(GROUPS[test]) for train, test in splits)
    expected = [len(test) for _, test in sk.GroupKFold(3).split(X, None, GROUPS)]
    assert sorted(len(test) for _, test in splits) == sorted(expected)


def test_a_closed_plan_keeps_only_its_sizes():
    assert pickle.loads(pickle.dumps(ValidationPlan(4))).n_folds == 0
    with ValidationPlan(4).add_fold([0, 1], [2]) as plan, pytest.raises(ValueError):
        plan.add_fold([0], [4])
    plan.close()
    assert (plan.n_samples, plan.n_folds) == (4, 1)
    for use in (plan.splits, plan.__enter__, lambda: plan.add_fold([0], [1])):
        with pytest.raises(RuntimeError, match="ValidationPlan is closed"):
            use()


@pytest.mark.parametrize(
    ("error", "call"),
    [
        (TypeError, lambda: ValidationPlan(True)),
        (TypeError, lambda: ValidationPlan(4.0)),
        (ValueError, lambda: ValidationPlan(1)),
        (TypeError, lambda: ValidationPlan.from_fold_ids([])),
        (TypeError, lambda: ValidationPlan.from_fold_ids([0.0, 1.0])),
        (TypeError, lambda: ValidationPlan.from_fold_ids([False, True])),
        (TypeError, lambda: ValidationPlan.from_fold_ids([0, 1], cv=2.0)),
        (ValueError, lambda: ValidationPlan.from_fold_ids([[0, 1]])),
        (ValueError, lambda: ValidationPlan.from_fold_ids([0, 1, -1])),
        (ValueError, lambda: ValidationPlan.from_fold_ids([0, 0])),
        (ValueError, lambda: ValidationPlan.from_fold_ids([0, 2, 2])),
        (ValueError, lambda: ValidationPlan.from_fold_ids([0, 1, 2**62])),
        (ValueError, lambda: ValidationPlan.from_fold_ids(np.uint64([0, 1, 2**64 - 1]))),
        (ValueError, lambda: ValidationPlan.from_fold_ids([0, 1, 2], cv=2)),
        (ValueError, lambda: ValidationPlan.from_fold_ids([0, 1], cv=3)),
        (ValueError, lambda: ValidationPlan.from_splits(4, [])),
        (ValueError, lambda: ValidationPlan.from_splits(4, [([0], [1], [2])])),
        (ValueError, lambda: ValidationPlan(4).add_fold([], [1])),
        (TypeError, lambda: ValidationPlan(4).add_fold([0.5], [1])),
        (ValueError, lambda: ValidationPlan.k_fold(4, 5)),
        (ValueError, lambda: ValidationPlan.from_groups(["a", "a"])),
        (ValueError, lambda: ValidationPlan.from_groups(["a", "b", None])),
        (ValueError, lambda: ValidationPlan.from_groups([1.0, 2.0, np.nan])),
        (ValueError, lambda: ValidationPlan.from_groups([1, 2, 2], cv=3)),
    ],
)
def test_misuse(error, call):
    with pytest.raises(error):
        call()
