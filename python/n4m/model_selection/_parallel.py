"""Keeping several trials in flight."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait
from typing import TypeAlias

from n4m._enums import TrialStatus
from n4m._native import PrunerView
from n4m._records import TrialError
from n4m.model_selection._objective import Params, Result, Task, describe
from n4m.model_selection._parcel import Parcel
from n4m.model_selection._processes import Processes, WorkerDied

Job: TypeAlias = tuple[int, Params, PrunerView | None]

# On Windows an endless wait does not hear Ctrl-C.
_WAIT_SECONDS = 0.2


class Workers:
    """Runs up to `width` trials at once on an executor, or else in local processes."""

    def __init__(self, task: Task, width: int, executor: Executor | None, *, keep: bool) -> None:
        # A Dask client can submit too, but its futures cannot be waited for.
        if executor is not None and (
            hasattr(executor, "get_executor") or not hasattr(executor, "submit")
        ):
            raise TypeError(
                "executor must be a concurrent.futures executor, such as Dask's "
                f"client.get_executor(), got {executor!r}"
            )
        self._parcel, self._width = Parcel(task), width
        self._pool = Processes(width, keep=keep) if executor is None else executor
        if executor is None:
            self._parcel.pack()
        self._pending: dict[Future[Result | None], Job] = {}
        self._finished: dict[int, Result] = {}
        self._lost_a_worker: set[int] = set()

    def results(
        self, next_job: Callable[[], Job | None], *, in_order: bool
    ) -> Iterator[tuple[int, Result]]:
        """Each trial's id and result. A place is filled only once its result has been taken."""
        flying: list[int] = []
        while True:
            while len(flying) < self._width and (job := next_job()) is not None:
                flying.append(job[0])
                self._start(job)
            if not flying:
                return
            while not (flying[0] in self._finished if in_order else self._finished):
                for future in wait(self._pending, _WAIT_SECONDS, FIRST_COMPLETED).done:
                    self._collect(future)
            trial_id = flying[0] if in_order else next(iter(self._finished))
            flying.remove(trial_id)
            yield trial_id, self._finished.pop(trial_id)

    def close(self) -> None:
        """Give up the trials in flight."""
        if isinstance(self._pool, Processes):
            self._pool.close()
        else:
            for future in self._pending:
                future.cancel()

    def _start(self, job: Job, *, asked_for: bool = False) -> None:
        _, params, view = job
        self._pending[self._pool.submit(self._parcel.call(params, view, asked_for=asked_for))] = job

    def _collect(self, future: Future[Result | None]) -> None:
        job = self._pending.pop(future)
        trial_id, error = job[0], future.exception()
        ours_died = isinstance(error, WorkerDied)
        if ours_died and trial_id not in self._lost_a_worker:
            self._lost_a_worker.add(trial_id)
            self._start(job)
        # Dask raises KilledWorker after trying other workers itself.
        elif error is not None and (ours_died or type(error).__name__ == "KilledWorker"):
            failure = TrialError("WORKER_DIED", describe(error), retryable=True)
            self._finished[trial_id] = Result((), TrialStatus.FAILED, error=failure)
        elif (result := future.result()) is None:
            self._start(job, asked_for=True)
        else:
            self._finished[trial_id] = result
