"""The ask/tell optimizer, with its search spaces, records and enums."""

from typing import TYPE_CHECKING

from n4m._enums import (
    Algorithm,
    CategoryType,
    ConstraintKind,
    Direction,
    EvalMode,
    Metric,
    ParameterKind,
    Pruner,
    Sampler,
    TrialStatus,
)
from n4m._errors import N4MError as N4MError
from n4m._errors import PartialBatchError as PartialBatchError
from n4m._lazy import on_first_use
from n4m._native import Optimizer, SearchSpace, Trial, ValidationPlan

if TYPE_CHECKING:
    from n4m._records import IntermediateValue, TrialError, TrialParameter, TrialRecord
    from n4m.model_selection._finetune import FinetuneResult, finetune_estimator
else:
    _RECORDS = ["IntermediateValue", "TrialError", "TrialParameter", "TrialRecord"]
    __getattr__, __dir__ = on_first_use(
        __name__,
        dict.fromkeys(_RECORDS, "n4m._records")
        | dict.fromkeys(["FinetuneResult", "finetune_estimator"], f"{__package__}._finetune"),
    )

__all__ = [
    "Algorithm",
    "CategoryType",
    "ConstraintKind",
    "Direction",
    "EvalMode",
    "FinetuneResult",
    "IntermediateValue",
    "Metric",
    "Optimizer",
    "ParameterKind",
    "Pruner",
    "Sampler",
    "SearchSpace",
    "Trial",
    "TrialError",
    "TrialParameter",
    "TrialRecord",
    "TrialStatus",
    "ValidationPlan",
    "finetune_estimator",
]
