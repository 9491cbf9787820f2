"""Hyperparameter search and model selection."""

from n4m._errors import PartialBatchError
from n4m.model_selection import optimizer
from n4m.model_selection._curve import ComponentCurve, component_curve
from n4m.model_selection._optimize import optimize
from n4m.model_selection.optimizer import *  # noqa: F403

__all__ = ["ComponentCurve", "PartialBatchError", "component_curve", "optimize"]
__all__ += optimizer.__all__
