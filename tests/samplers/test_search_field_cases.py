"""Faults that users of other optimizers have met, for every sampler that could have them."""

import itertools
import math
from collections import Counter

import numpy as np
import pytest
from scipy.spatial.distance import pdist

from n4m.model_selection import ConstraintKind, Optimizer, SearchSpace, TrialStatus
from tests.samplers.studies import ADAPTIVE, ALL, MODELS, bowl, mixed, points, run, square


def configurations(trials):
    return [tuple(params.items()) for params in trials]


@pytest.mark.parametrize("sampler", ADAPTIVE)
def test_a_grid_is_used_up_before_a_repeat_and_then_still_answers(sampler):
    space = SearchSpace().add_int("x", 0, 30).add_int("y", 0, 30)
    trials = run(Optimizer(space, sampler=sampler), 1000, lambda x, y: bowl(x / 30, y / 30))
    assert len(set(configurations(trials[:961]))) == 961
    assert all(0 <= value <= 30 for params in trials[961:] for value in params.values())


@pytest.mark.parametrize("seed", range(10))
def test_tpe_tries_every_value_of_a_small_integer_axis_first(seed):
    study = Optimizer(SearchSpace().add_int("k", 1, 20), sampler="tpe", seed=seed)
    trials = run(study, 40, lambda k: abs(k - 7))
    assert sorted(params["k"] for params in trials[:20]) == list(range(1, 21))


@pytest.mark.parametrize("sampler", ADAPTIVE)
def test_inactive_axes_do_not_make_a_configuration_new(sampler):
    space = SearchSpace().add_int("depth", 1, 40, log=True).add_ordinal("k", [8, 2, 4])
    space.add_categorical("model", ["mean", "tree", "knn"])
    space.add_constraint(ConstraintKind.CONDITION_IN, ["depth", "model"], ["", "tree"])
    space.add_constraint(ConstraintKind.CONDITION_IN, ["k", "model"], ["", "knn"])
    trials = run(Optimizer(space, sampler=sampler), 50, lambda **p: p.get("depth", 50))
    assert len(set(configurations(trials[:44]))) == 1 + 40 + 3


@pytest.mark.parametrize("sampler", MODELS)
def test_integer_tuples_count_toward_a_configuration(sampler):
    space = SearchSpace().add_int("x", 1, 3).add_sorted_tuple("cuts", 3, 0, 3, element_is_int=True)
    trials = run(Optimizer(space, sampler=sampler), 70, lambda x, cuts: x + sum(cuts))
    assert len(set(configurations(trials[:60]))) == 3 * math.comb(6, 3)


def test_tpe_tries_every_allowed_configuration_under_hard_constraints():
    space = SearchSpace().add_int("x", 1, 20)
    space.add_categorical("a", ["p", "q"]).add_categorical("b", ["p", "q"])
    space.add_constraint(ConstraintKind.EXCLUDE, ["a", "b"], ["p", "p"])
    trials = run(Optimizer(space, sampler="tpe"), 80, lambda x, a, b: x + (a != "p") + (b != "p"))
    assert len(set(configurations(trials[:60]))) == 60
    assert all((params["a"], params["b"]) != ("p", "p") for params in trials)


def test_tpe_fills_a_partial_warm_start_from_its_model():
    study = Optimizer(square(), sampler="tpe")
    run(study, 60)
    for _ in range(5):
        study.enqueue({"x": 0.35})
    filled = points(run(study, 5))
    assert (filled[:, 0] == 0.35).all()
    assert np.median(abs(filled[:, 1] - 0.7)) < 0.1


@pytest.mark.parametrize("sampler", ADAPTIVE)
@pytest.mark.parametrize("loss", [lambda x, y: x + y, lambda x, y: 1.0], ids=["corner", "constant"])
def test_proposals_stay_distinct_and_off_the_bounds(sampler, loss):
    proposed = points(run(Optimizer(square(), sampler=sampler), 200, loss))
    assert len(np.unique(proposed.round(9), axis=0)) == 200
    assert ((proposed > 0) & (proposed < 1)).all()


@pytest.mark.parametrize("sampler", ADAPTIVE)
def test_a_constant_score_leaves_no_quarter_unexplored(sampler):
    proposed = points(run(Optimizer(square(), sampler=sampler), 400, lambda x, y: 1.0))
    assert len(Counter(map(tuple, proposed[32:] < 0.5))) == 4


@pytest.mark.parametrize("sampler", MODELS)
@pytest.mark.parametrize("seed", range(5))
def test_a_batch_is_well_spread(sampler, seed):
    study = Optimizer(square(), sampler=sampler, seed=seed)
    run(study, 40)
    batch = points(trial.params for trial in study.ask_batch(8))
    assert len(batch) == 8
    assert pdist(batch).min() > 0.02


@pytest.mark.parametrize("sampler", ADAPTIVE)
def test_the_search_moves_away_from_failures(sampler):
    late = []
    for seed in range(5):
        study = Optimizer(square(), sampler=sampler, seed=seed)
        late += run(study, 120, lambda x, y: None if x < 0.5 else bowl(x, y))[40:]
        assert study.best()[1] < bowl(0.55, 0.75)
    assert np.mean(points(late)[:, 0] < 0.5) < 0.3


def best_with_asha(sampler, seed):
    study = Optimizer(square(), sampler=sampler, pruner="asha", seed=seed)
    for _ in range(100):
        trial = study.ask()
        loss = bowl(**trial.params)
        if not any(study.tell_intermediate(trial, s, loss + 1 / (s + 1)) for s in range(9)):
            study.tell(trial, loss)
    assert sum(trial.status is TrialStatus.PRUNED for trial in study.get_trials()) > 20
    return study.best()[1]


@pytest.mark.parametrize("sampler", MODELS)
def test_models_beat_random_search_although_many_trials_are_pruned(sampler):
    ours, random = ([best_with_asha(s, seed) for seed in range(7)] for s in (sampler, "random"))
    assert np.median(ours) < np.median(random) / 30


@pytest.mark.parametrize("sampler", ["cmaes", "pso", "ga"])
def test_a_long_run_restarts(sampler):
    proposed = points(run(Optimizer(square(), sampler=sampler), 3000))
    assert len(np.unique(proposed, axis=0)) == 3000
    assert proposed[1500:].std(axis=0).min() > 0.02


def rugged(**params):
    numbers = [value for value in params.values() if isinstance(value, int | float)]
    return sum(math.sin(7 * number) for number in numbers)


@pytest.mark.parametrize("sampler", ALL)
def test_the_unit_and_the_sign_of_scores_change_nothing(sampler):
    def proposals(factor):
        direction = "minimize" if factor > 0 else "maximize"
        study = Optimizer(mixed(), sampler=sampler, direction=direction)
        return run(study, 80, lambda **params: factor * rugged(**params))

    assert proposals(1) == proposals(2.0**600) == proposals(2.0**-70) == proposals(-1)


EXTREMES = {
    "huge": [1e308, -1e308, 1.7e308, -1.7e308, 0.0],
    "penalty": [0.3, 1e300, 0.1, 0.2, 1e300, 1e300, 1e300],
    "subnormal": [5e-324, 0.0, -5e-324, 1e-310, 1.0],
    "failed": [None],
}


@pytest.mark.parametrize("sampler", ALL)
@pytest.mark.parametrize("scores", EXTREMES.values(), ids=EXTREMES)
def test_extreme_scores_give_valid_proposals_and_a_checkpoint_that_loads(sampler, scores):
    study, stream = Optimizer(square(), sampler=sampler), itertools.cycle(scores)
    proposed = points(run(study, 70, lambda x, y: next(stream)))
    assert ((proposed >= 0) & (proposed <= 1)).all()
    assert len(np.unique(proposed, axis=0)) == 70
    assert run(Optimizer.load(study.save()), 20) == run(study, 20)


@pytest.mark.parametrize("sampler", ALL)
@pytest.mark.parametrize("sign", [1, -1])
def test_a_log_axis_pushed_to_its_end_stays_inside_its_bounds(sampler, sign):
    space = SearchSpace().add_float("x", 1e-5, 1, log=True).add_float("y", 1e-4, 1e-4, log=True)
    trials = run(Optimizer(space, sampler=sampler), 200, lambda x, y: sign * math.log(x))
    assert all(1e-5 <= params["x"] <= 1 and params["y"] == 1e-4 for params in trials)


@pytest.mark.parametrize("sampler", ALL)
def test_each_value_of_a_log_integer_starts_likelier_than_the_next(sampler):
    space = SearchSpace().add_float("x", 0, 1).add_int("k", 1, 4, log=True)
    if sampler == "ternary":
        space = SearchSpace().add_int("x", 0, 99).add_int("k", 1, 4, log=True)
    study = Optimizer(space, sampler=sampler, n_startup_trials=2000)
    counts = Counter(params["k"] for params in run(study, 2000, lambda x, k: None))
    assert counts[1] > counts[2] > counts[3] > counts[4] > 0


@pytest.mark.parametrize("sampler", ALL)
def test_huge_steps_and_bounds_are_exact(sampler):
    space = SearchSpace().add_int("x", 0, 10**12, step=5 * 10**9).add_int("y", -(2**53), 2**53)
    trials = run(Optimizer(space, sampler=sampler), 60, lambda x, y: -x - y / 1e4)
    assert all(p["x"] % (5 * 10**9) == 0 and abs(p["y"]) <= 2**53 for p in trials)


@pytest.mark.parametrize("sampler", ADAPTIVE)
def test_200_axes_are_searched_better_than_at_random(sampler):
    space = SearchSpace()
    for i in range(200):
        space.add_float(f"x{i}", -1, 2)
    ours, random = Optimizer(space, sampler=sampler), Optimizer(space)
    for study in (ours, random):
        run(study, 200, lambda **params: sum(x * x for x in params.values()))
    assert ours.best()[1] < 0.8 * random.best()[1]


@pytest.mark.parametrize("sampler", ADAPTIVE)
def test_models_work_on_as_many_axes_as_a_space_can_have(sampler):
    space = SearchSpace()
    for i in range(100_000):
        space.add_float(f"x{i}", -1, 2)
    study = Optimizer(space, sampler=sampler, n_startup_trials=3)
    # One trial more than it takes to start the model.
    for _ in range({"cmaes": 39, "ga": 17, "pso": 17}.get(sampler, 4)):
        trial = study.ask()
        assert -1 <= trial.get_float("x99999") <= 2
        study.tell(trial, trial.get_float("x0"))


@pytest.mark.parametrize("sampler", ["ga", "pso", "cmaes"])
def test_an_enormous_batch_is_one_generation(sampler):
    batch = Optimizer(square(), sampler=sampler).ask_batch(2**31 - 1)
    assert len(batch) == (6 if sampler == "cmaes" else 16)


@pytest.mark.parametrize("sampler", ADAPTIVE)
@pytest.mark.parametrize(
    "space",
    [
        SearchSpace().add_float("x", 2, 2),
        SearchSpace().add_categorical("x", ["only"]),
        SearchSpace().add_sorted_tuple("x", 3, 0, 1),
        SearchSpace().add_float("x", 1, math.nextafter(1, 2)),
    ],
    ids=["constant", "one choice", "tuple", "two floats"],
)
def test_a_space_with_nothing_to_model_still_answers(sampler, space):
    study = Optimizer(space, sampler=sampler)
    run(study, 45, lambda x: hash(x) % 7)
    assert run(Optimizer.load(study.save()), 20, lambda x: 0) == run(study, 20, lambda x: 0)
