"""Prints the search-quality tables and draws the convergence plot.

The peers' curves take most of an hour the first time, and are then read from `.cache/`.
"""

from __future__ import annotations

import argparse
from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np

from harness import PEERS, ROOT, print_table, run_in
from search import curves
from search.curves import BATCHES, LONG, NOISY, PLAIN, PRUNED, Curves, Scenario
from search.problems import FAMILIES, HALVES, problems

TPES = ("rustuna-tpe", "optuna-tpe")
RIVALS = {
    "tpe": TPES,
    "gp_ei": ("optuna-gp", *TPES),
    "cmaes": ("optuna-cmaes",),
    "ga": ("reference-ga",),
    "pso": ("reference-pso",),
}
#: Studies on each BBOB problem and on each real task, where they are not 20 and 12.
SEEDS = {
    "n4m-tpe": (20, 48),
    "rustuna-tpe": (20, 32),
    "optuna-tpe": (6, 32),
    "optuna-cmaes": (10, 12),
    "optuna-gp": (3, 6),
    "reference-ga": (10, 8),
    "reference-pso": (10, 8),
}
CHECKS = {
    "30 trials": (PLAIN, 30),
    "100 trials": (PLAIN, 100),
    "500 trials": (LONG, 500),
    "Noise": (NOISY, 100),
    "Batches of 8": (BATCHES, 100),
    "Median pruner": (PRUNED, 100),
}


def seeds(contender: str, scenario: Scenario, family: str) -> int:
    """Fewer for what is slow. Rustuna has no pruner, and Optuna's GP is too slow for the checks."""
    package, real = contender.partition("-")[0], family == "real"
    if scenario == PLAIN:
        on_bbob, on_real = SEEDS.get(contender, (20, 12))
        return on_real if real else on_bbob
    if contender == "optuna-gp" or (scenario == PRUNED and package == "rustuna"):
        return 0
    if scenario == LONG:
        return 1 if contender == "optuna-tpe" and not real else 2
    return 2 if package == "optuna" and not real else 4


@cache
def results(contender: str, scenario: Scenario, half: str, family: str) -> list[Curves]:
    arguments = contender, scenario, half, family, seeds(contender, scenario, family)
    if contender.startswith("n4m"):
        return curves.measure(*arguments)
    return run_in(PEERS, curves.measure, *arguments)


def win_rate(sampler: str, peer: str, check: str, half: str, family: str) -> Curves:
    scenario, budget = CHECKS[check]
    ours, theirs = (results(name, scenario, half, family) for name in (f"n4m-{sampler}", peer))
    return curves.win_rate(ours, theirs, budget)


def savings(samplers: Sequence[str], half: str) -> Iterator[list[str]]:
    for sampler in samplers:
        for peer in RIVALS[sampler]:
            rates = [win_rate(sampler, peer, "100 trials", half, family) for family in FAMILIES]
            ratios = map(curves.saving, rates)
            yield [sampler, peer, *(f"{ratio:.2f}x" if ratio else "behind" for ratio in ratios)]


def checks(samplers: Sequence[str], half: str) -> Iterator[list[str]]:
    def against_strongest(sampler: str, check: str, family: str) -> str:
        peers = (peer for peer in RIVALS[sampler] if seeds(peer, CHECKS[check][0], family))
        return f"{min(win_rate(sampler, peer, check, half, family)[-1] for peer in peers):.0%}"

    for sampler in samplers:
        for family in FAMILIES:
            yield [sampler, family, *(against_strongest(sampler, c, family) for c in CHECKS)]


def losses(samplers: Sequence[str], half: str) -> Iterator[list[str]]:
    def lost(sampler: str, family: str) -> Iterator[str]:
        ours = results(f"n4m-{sampler}", PLAIN, half, family)
        peers = [results(peer, PLAIN, half, family) for peer in RIVALS[sampler]]
        for problem, our, *theirs in zip(problems(half, family), ours, *peers, strict=True):
            rate = min(curves.win_rate([our], [peer], PLAIN.trials)[-1] for peer in theirs)
            if rate < 0.4:
                yield f"{problem.name} ({rate:.0%})"

    for sampler in samplers:
        yield [sampler, *(", ".join(lost(sampler, family)) or "none" for family in FAMILIES)]


def plot(half: str) -> None:
    """Every contender against one yardstick, so that all the curves can be compared."""
    import matplotlib.pyplot as plt

    figure, panels = plt.subplots(1, 2, figsize=(10, 4), sharey=True, layout="constrained")
    lines = {
        "n4m-gp_ei": "C1-", "optuna-gp": "C1--",
        "n4m-tpe": "C0-", "rustuna-tpe": "C0--", "optuna-tpe": "C0:",
        "n4m-cmaes": "C2-", "optuna-cmaes": "C2--",
    }  # fmt: skip
    for panel, family, title in zip(panels, FAMILIES, ("BBOB", "Real tasks"), strict=True):
        yardstick = results("rustuna-tpe", PLAIN, half, family)
        for name, style in lines.items():
            rate = curves.win_rate(results(name, PLAIN, half, family), yardstick, PLAIN.trials)
            panel.plot(np.arange(len(rate)) + 1, 100 * rate, style, label=name.replace("-", " "))
        panel.axhline(50, color="0.6", linewidth=0.8, zorder=0)
        panel.set(title=title, xlabel="Trials", xlim=(0, PLAIN.trials), ylim=(0, 100))
        panel.spines[["top", "right"]].set_visible(False)
    panels[0].set_ylabel("Wins over Rustuna's TPE at 100 trials (%)")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside right center", frameon=False)
    figure.savefig(ROOT / "docs" / "images" / "convergence.png", dpi=110)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("samplers", nargs="*", default=list(RIVALS), help=", ".join(RIVALS))
    parser.add_argument("--half", choices=HALVES, default="held-out")
    parser.add_argument("--quick", action="store_true", help="skip noise, batches and so on")
    parser.add_argument("--plot", action="store_true", help="redraw the plot in docs/images")
    options = parser.parse_args()
    chosen = options.samplers, options.half
    print_table(("Times fewer trials", "Peer", *FAMILIES), savings(*chosen))
    print_table(("Under 40% wins at 100 trials", *FAMILIES), losses(*chosen))
    if not options.quick:
        print_table(("Wins at equal trials", "Family", *CHECKS), checks(*chosen))
    if options.plot:
        plot(options.half)


if __name__ == "__main__":
    main()
