"""Each pruner against its rule, written out the slow way over the list of all reports."""

import math
import random
from collections import defaultdict

import pytest
from study_support import unit_space

from n4m.model_selection import Optimizer, TrialStatus


class Rules:
    def __init__(self, maximize, options):
        self.maximize, self.options = maximize, options
        self.eta = options.get("reduction_factor") or 3
        self.reports, self.completed = defaultdict(dict), set()

    def better(self, a, b):
        return a > b if self.maximize else a < b

    def peers(self, trial, step, counts=lambda other: True):
        others = (other for other in self.reports if other != trial and counts(other))
        return [self.reports[other][step] for other in others if step in self.reports[other]]

    def none(self, trial, step, score):
        return False

    def median(self, trial, step, score):
        peers = sorted(self.peers(trial, step, lambda other: other in self.completed))
        if len(peers) < self.options["n_startup_trials"]:
            return False
        return self.better(0.5 * peers[(len(peers) - 1) // 2] + 0.5 * peers[len(peers) // 2], score)

    def asha(self, trial, step, score, counts=lambda other: True):
        peers = self.peers(trial, step, counts)
        n = len(peers) + 1
        return n >= self.eta and sum(self.better(peer, score) for peer in peers) >= n // self.eta

    def hyperband(self, trial, step, score):
        powers = [self.eta**k for k in range(32) if self.eta**k <= self.options["max_resource"]]
        bracket = trial % len(powers)
        return step + 1 in powers[bracket:] and self.asha(
            trial, step, score, lambda other: other % len(powers) == bracket
        )

    def racing(self, trial, step, score):
        # Scores are multiples of 1/8, so their sums are exact in any order.
        means = {t: sum(r.values()) / len(r) for t, r in self.reports.items() if len(r) >= 2}
        rivals = sorted(set(means) - {trial})
        if trial not in means or not rivals:
            return False
        rival = (max if self.maximize else min)(rivals, key=means.get)
        scores = [score for reports in self.reports.values() for score in reports.values()]
        spread = max(scores) - min(scores) or 1
        own, other = (
            spread * math.sqrt(math.log(2 / 0.05) / (2 * len(self.reports[t])))
            for t in (trial, rival)
        )
        if self.maximize:
            return means[trial] + own < means[rival] - other
        return means[trial] - own > means[rival] + other


CASES = [
    ("none", 6, {}),
    ("median", 6, {"n_startup_trials": 1}),
    ("median", 6, {"n_startup_trials": 4}),
    ("asha", 6, {}),
    ("asha", 6, {"reduction_factor": 2}),
    ("hyperband", 12, {"max_resource": 9}),
    ("hyperband", 12, {"max_resource": 10, "reduction_factor": 2}),
    ("hyperband", 12, {"max_resource": 2**31 - 1, "reduction_factor": 2}),
    ("racing", 60, {}),
]


@pytest.mark.parametrize("direction", ["minimize", "maximize"])
@pytest.mark.parametrize(("pruner", "steps", "options"), CASES)
def test_decisions_equal_the_rule_on_interleaved_streams(pruner, steps, options, direction):
    pruned = 0
    for seed in range(6):
        rng, rules, running = random.Random(seed), Rules(direction == "maximize", options), {}
        optimizer = Optimizer(unit_space(), pruner=pruner, direction=direction, **options)
        for _ in range(700):
            if len(running) < rng.randint(1, 5):
                running[optimizer.ask().id] = rng.randint(-4, 4)
            if rng.random() < 0.01:
                optimizer = Optimizer.load(optimizer.save())
            trial = rng.choice(list(running))
            step = max(rules.reports[trial], default=-1) + rng.choice([1, 1, 1, 2])
            if step >= steps or rng.random() < 0.02:
                status = rng.choice(["completed"] * 4 + ["failed", "cancelled", "pruned"])
                optimizer.tell_result(trial, status, rng.random())
                rules.completed |= {trial} if status == "completed" else set()
                del running[trial]
                continue
            score = rules.reports[trial][step] = running[trial] + rng.randint(-2, 2) / 8
            decision = optimizer.tell_intermediate(trial, step, score)
            assert decision == getattr(rules, pruner)(trial, step, score)
            if decision:
                assert optimizer.get_trials(trial)[0].status is TrialStatus.PRUNED
                pruned += 1
                del running[trial]
    assert (pruned > 0) == (pruner != "none")


@pytest.mark.parametrize(("pruner", "steps", "options"), CASES)
def test_extreme_reports_leave_a_study_that_loads(pruner, steps, options):
    rng, optimizer = random.Random(0), Optimizer(unit_space(), pruner=pruner, **options)
    for trial in optimizer.ask_batch(30):
        scores = rng.choices([1e308, -1e308, 5e-324, 0.0, -0.0], k=steps)
        if not any(optimizer.tell_intermediate(trial, *report) for report in enumerate(scores)):
            optimizer.tell(trial, scores[-1])
    assert Optimizer.load(optimizer.save()).get_trials() == optimizer.get_trials()


@pytest.mark.parametrize(("pruner", "options"), {case[0]: case[2] for case in CASES}.items())
def test_a_study_of_twenty_thousand_trials_keeps_its_best(pruner, options):
    optimizer = Optimizer(unit_space(), pruner=pruner, **options)
    trials = optimizer.ask_batch(20_000)
    for trial in trials:
        score = trial.get_float("x")
        if not any(optimizer.tell_intermediate(trial, step, score) for step in range(9)):
            optimizer.tell(trial, score)
    assert optimizer.best()[1] == min(trial.get_float("x") for trial in trials)
