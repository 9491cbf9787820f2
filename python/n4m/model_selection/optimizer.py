"""The ask/tell optimizer, with its search spaces, records and enums."""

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
from n4m._native import Optimizer, SearchSpace, Trial, ValidationPlan
from n4m._records import IntermediateValue, TrialError, TrialParameter, TrialRecord
from n4m.model_selection._finetune import FinetuneResult, finetune_estimator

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
