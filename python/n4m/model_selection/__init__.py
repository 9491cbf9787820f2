"""Hyperparameter search and model selection."""

from typing import TYPE_CHECKING

from n4m._errors import PartialBatchError
from n4m.model_selection import optimizer
from n4m.model_selection._curve import ComponentCurve, component_curve
from n4m.model_selection._export import to_dataframe, to_optuna
from n4m.model_selection._optimize import optimize
from n4m.model_selection.optimizer import *  # noqa: F403

# SearchCV is left out, so that a star import works without scikit-learn.
__all__ = [
    "ComponentCurve",
    "PartialBatchError",
    "component_curve",
    "optimize",
    "to_dataframe",
    "to_optuna",
]
__all__ += optimizer.__all__

if TYPE_CHECKING:
    from n4m.model_selection._search_cv import SearchCV as SearchCV
else:

    def __getattr__(name: str) -> object:
        if name != "SearchCV":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from n4m.model_selection._search_cv import SearchCV

        return SearchCV
