"""The share of one core's peak flop rate that the two forms of the engine reach."""

from __future__ import annotations

import subprocess
from collections.abc import Iterator

from calibration.problems import Problem
from harness import ROOT, fastest, print_table


def seconds_on_one_thread(problem: Problem) -> float:
    import n4m
    from n4m import model_selection as ms

    (x, y), context = problem.data(), n4m.Context()
    context.num_threads = 1
    plan = ms.ValidationPlan.from_fold_ids(problem.fold_ids())
    space = ms.SearchSpace().add_int("n_components", problem.components, problem.components)
    return fastest(
        lambda: ms.finetune_estimator(0, x, y, plan, space, n_trials=1, context=context)
    )[0]


def flop_rates() -> Iterator[tuple[str, float]]:
    """From the time that more work adds, so the fixed costs of a call are left out."""
    for problem in (
        Problem(1000, 800, folds=10, components=10),
        Problem(1000, 2000, components=10),
    ):
        longer = problem._replace(components=20)
        flops = 4 * problem.rows * problem.channels * problem.folds * 10
        yield f"Data form, {longer}", flops / _added_seconds(problem, longer)
    problem = Problem(25_000, 200, folds=10)
    taller = problem._replace(rows=50_000)
    flops = problem.rows * problem.channels * (problem.channels + 2 * problem.components)
    yield f"Gram form, {taller}", flops / _added_seconds(problem, taller)


def _added_seconds(smaller: Problem, larger: Problem) -> float:
    return seconds_on_one_thread(larger) - seconds_on_one_thread(smaller)


def main() -> None:
    command = "cargo run --quiet --release --package n4m-core --example peak_flops"
    peak = float(subprocess.check_output(command.split(), cwd=ROOT))
    rows = ([name, f"{rate / 1e9:.0f}", f"{rate / peak:.0%}"] for name, rate in flop_rates())
    print_table(["Kernel", "GFLOP/s", f"Of the peak, {peak / 1e9:.0f} GFLOP/s"], rows)


if __name__ == "__main__":
    main()
