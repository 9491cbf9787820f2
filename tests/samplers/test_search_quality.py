"""Each adaptive sampler does what its method promises. The benchmark measures by how much."""

import math
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import ortho_group

from n4m.model_selection import Optimizer, SearchSpace, TrialStatus
from tests.samplers.studies import ADAPTIVE, bowl, mixed, run, square


def mixed_loss(rate, width, kernel, batch, cuts, gamma=0.0, degree=2):
    """Zero at rate 0.01, width 20, batch 32 and a poly kernel of degree 5 with gamma 0.6."""
    shared = (math.log10(rate) + 2) ** 2 / 4 + math.log(width / 20) ** 2 / 8
    branch = {"linear": 0.8, "rbf": 0.5, "poly": (degree - 5) ** 2 / 30}[kernel]
    return shared + abs(math.log2(batch) - 5) / 8 + branch + (gamma - 0.6) ** 2


def median_best(space, sampler, count, loss):
    studies = [Optimizer(space, sampler=sampler, seed=seed) for seed in range(9)]
    for study in studies:
        run(study, count, loss)
    return np.median([study.best()[1] for study in studies])


@pytest.mark.parametrize("sampler", ADAPTIVE)
@pytest.mark.parametrize(("space", "loss"), [(square, bowl), (mixed, mixed_loss)])
def test_it_ends_far_closer_to_the_optimum_than_random_search(sampler, space, loss):
    assert median_best(space(), sampler, 128, loss) < median_best(space(), "random", 128, loss) / 10


@pytest.mark.parametrize("sampler", ADAPTIVE)
def test_it_solves_a_space_of_categories_alone(sampler):
    space = SearchSpace()
    for i in range(6):
        space.add_categorical(f"x{i}", list("abcd"))
    assert median_best(space, sampler, 160, lambda **p: sum(v != "c" for v in p.values())) == 0


def cube(size):
    space = SearchSpace()
    for i in range(size):
        space.add_float(f"x{i}", -1, 1)
    return space


def test_cmaes_learns_the_full_covariance_of_a_rotated_ellipsoid():
    stretch = np.logspace(0, 3, 6)[:, None] * ortho_group.rvs(6, random_state=0)

    def ellipsoid(**params):
        return np.sum((stretch @ (np.array(list(params.values())) - 0.2)) ** 2)

    assert median_best(cube(6), "cmaes", 1800, ellipsoid) < 1e-8


def test_gp_ei_finds_the_two_axes_that_matter_among_twelve():
    assert median_best(cube(12), "gp_ei", 60, lambda x3, x8, **_: bowl(x3, x8)) < 1e-4


def long_study(sampler, reload_every=0):
    """Batches, failures, pruned and cancelled trials, on past the bounds of every working set."""
    study, proposals = Optimizer(mixed(), sampler=sampler, pruner="median", seed=5), []
    while len(proposals) < 300:
        batch = [(trial.id, trial.params) for trial in study.ask_batch(1 + len(proposals) % 3)]
        for number, params in reversed(batch):
            if reload_every and number % reload_every == 0:
                study = Optimizer.load(study.save())
            loss = mixed_loss(**params)
            if params["width"] > 150 or number % 31 == 30:
                status = TrialStatus.FAILED if params["width"] > 150 else TrialStatus.CANCELLED
                study.tell_result(number, status)
            elif not study.tell_intermediate(number, 0, loss + 1):
                study.tell(number, loss)
        proposals += batch
    return proposals


@pytest.mark.parametrize("sampler", ADAPTIVE)
def test_caches_rebuilt_from_a_checkpoint_give_the_same_bits(sampler):
    assert long_study(sampler, reload_every=7) == long_study(sampler)


@pytest.mark.parametrize("level", ["baseline", "avx2"])
def test_every_instruction_set_gives_the_same_bits(level):
    program = f"from {__name__} import *; print([long_study(sampler) for sampler in ADAPTIVE])"
    folders = [str(Path(__file__).parent), *sys.path]
    environment = {**os.environ, "N4M_SIMD": level, "PYTHONPATH": os.pathsep.join(folders)}
    printed = subprocess.check_output([sys.executable, "-c", program], env=environment, text=True)
    assert printed.strip() == str([long_study(sampler) for sampler in ADAPTIVE])


@pytest.mark.parametrize("sampler", ADAPTIVE)
def test_it_keeps_trying_the_values_of_a_wide_categorical_axis(sampler):
    space = square().add_categorical("label", [f"v{i}" for i in range(40)])
    trials = run(
        Optimizer(space, sampler=sampler), 200, lambda x, y, label: bowl(x, y) + int(label[1:])
    )
    assert len({params["label"] for params in trials}) > 20
