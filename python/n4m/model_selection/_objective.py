"""Running the objective on one trial, wherever that is."""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass
from math import isfinite
from typing import Any, SupportsFloat, TypeAlias

from n4m._enums import TrialStatus
from n4m._native import PrunerView, as_score
from n4m._records import TrialError

Params: TypeAlias = dict[str, Any]
Objective: TypeAlias = Callable[[Params], SupportsFloat | Iterator[SupportsFloat]]
Catch: TypeAlias = tuple[type[Exception], ...]

# A checkpoint has room for some 60,000 failures of this length.
_LONGEST_MESSAGE = 1000


@dataclass(slots=True)
class Result:
    """All that became of a trial. `raised` ends the run; `details` is for the task's author."""

    steps: Sequence[float]
    status: TrialStatus
    score: float = 0.0
    error: TrialError | None = None
    raised: BaseException | None = None
    details: Any = None


Task: TypeAlias = Callable[[Params, PrunerView | None], Result]


@dataclass(frozen=True, slots=True)
class Evaluation:
    """The task of `optimize`."""

    objective: Objective
    catch: Catch

    def __call__(self, params: Params, view: PrunerView | None) -> Result:
        return evaluate(self.objective, self.catch, params, view)

    def finish(self, view: PrunerView | None, outcome: Any, was_raised: bool) -> Result:
        """Go on from a call of the objective that has already returned, or raised, `outcome`."""

        def replay(_: Params) -> Any:
            if was_raised:
                raise outcome
            return outcome

        return evaluate(replay, self.catch, {}, view)


def evaluate(objective: Objective, catch: Catch, params: Params, view: PrunerView | None) -> Result:
    """Call the objective, and follow its steps until it ends or `view` prunes it."""
    steps: list[float] = []
    try:
        returned = objective(params)
        if type(returned) is not float and isinstance(returned, Generator):
            score = _follow(returned, steps, view)
        else:
            score = as_score(returned)
    except Exception as error:
        failure = TrialError("OBJECTIVE_ERROR", describe(error))
        raised = None if isinstance(error, catch) else error
        return Result(steps, TrialStatus.FAILED, error=failure, raised=raised)
    if score is None:
        return Result(steps, TrialStatus.PRUNED)
    if isfinite(score):
        return Result(steps, TrialStatus.COMPLETED, score)
    failure = TrialError("NON_FINITE_SCORE", f"the objective gave {score}")
    return Result(steps, TrialStatus.FAILED, error=failure)


def _follow(
    generator: Generator[Any, None, Any], steps: list[float], view: PrunerView | None
) -> float | None:
    """Collect the steps, and give the final score or the first bad one; `None` if pruned."""
    try:
        while isfinite(score := as_score(next(generator))):
            steps.append(score)
            if view is not None and view.should_prune(len(steps) - 1, score):
                return None
        return score
    except StopIteration as end:
        return steps[-1] if end.value is None and steps else as_score(end.value)
    finally:
        generator.close()


def describe(error: BaseException) -> str:
    """The type and text of an exception, in a form that a checkpoint can hold."""
    try:
        text = f"{type(error).__name__}: {error}".removesuffix(": ")
    except Exception:
        text = type(error).__name__
    if len(text) > _LONGEST_MESSAGE:
        half = _LONGEST_MESSAGE // 2
        text = f"{text[:half]} [...] {text[-half:]}"
    return text.replace("\0", "\\0").encode(errors="backslashreplace").decode()
