"""The loop that takes a study to its number of trials.

Each trial is committed whole, and the next is asked only after a commit. So the order of events
does not depend on the workers, and a study that is saved at any moment can go on as it would have.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from typing import TYPE_CHECKING, TypeAlias

from n4m._native import Optimizer, Window, cpu_count
from n4m._progress import ProgressBar
from n4m.model_selection._objective import Evaluation, Result, Task

if TYPE_CHECKING:
    from concurrent.futures import Executor

    from n4m.model_selection._parallel import Job

# Is told of each commit, and returns whether to stop.
Watcher: TypeAlias = Callable[[Optimizer, int, Result], bool | None]


class Driver:
    """Runs `task` here, or `n_jobs` at a time elsewhere."""

    def __init__(
        self,
        task: Task,
        n_trials: object,
        n_jobs: object,
        executor: Executor | None = None,
        *,
        in_order: bool = True,
        keep_workers: bool = False,
    ) -> None:
        self.total = _integer(n_trials, "n_trials")
        if not 1 <= self.total < 2**31:
            raise ValueError(f"n_trials must lie in [1, 2^31 - 1], got {n_trials}")
        self._task, self._in_order = task, in_order
        self._width = min(_width(n_jobs), self.total)
        self._workers = None
        if executor is not None or n_jobs != 1:
            from n4m.model_selection._parallel import Workers

            self._workers = Workers(task, self._width, executor, keep=keep_workers)

    def run(self, study: Optimizer, watchers: Sequence[Watcher], progress: bool | None) -> None:
        """Run the trials that were interrupted, and then new ones."""
        window = Window(study, self.total)
        if self._in_order:
            window.refill(self._width)
        interrupted, stopping = window.running()[::-1], False

        def next_job() -> Job | None:
            return None if stopping else interrupted.pop() if interrupted else window.ask()

        with ExitStack() as cleanup:
            bar = cleanup.enter_context(ProgressBar(self.total, "trial", progress, delay=0.0))
            bar.update(*window.progress())
            if self._workers is not None:
                cleanup.callback(self._workers.close)
                results = self._workers.results(next_job, in_order=self._in_order)
            elif isinstance(self._task, Evaluation) and not watchers and not interrupted:
                results = _run_natively(self._task, window, bar)
            else:
                results = _run_here(self._task, next_job)
            for trial_id, result in results:
                window.commit(trial_id, result.steps, result.status, result.score, result.error)
                if bar.is_open:
                    bar.update(*window.progress())
                if result.raised is not None:
                    raise result.raised
                for watcher in watchers:
                    stopping = watcher(study, trial_id, result) or stopping


def _run_here(task: Task, next_job: Callable[[], Job | None]) -> Iterator[tuple[int, Result]]:
    for trial_id, params, view in iter(next_job, None):
        yield trial_id, task(params, view)


def _run_natively(
    task: Evaluation, window: Window, bar: ProgressBar
) -> Iterator[tuple[int, Result]]:
    """Yields only the trials that native code cannot end by itself."""
    while (unusual := window.run_plain(task.objective, bar.update)) is not None:
        trial_id, view, outcome, was_raised = unusual
        yield trial_id, task.finish(view, outcome, was_raised)


def _width(n_jobs: object) -> int:
    count = _integer(n_jobs, "n_jobs")
    if count == 0:
        raise ValueError("n_jobs must be positive, or -1 for every CPU, got 0")
    return count if count > 0 else max(cpu_count() + 1 + count, 1)


def _integer(value: object, name: str) -> int:
    if isinstance(value, bool) or not hasattr(value, "__index__"):
        raise TypeError(f"{name} must be an integer, got {value!r}")
    return operator.index(value)
