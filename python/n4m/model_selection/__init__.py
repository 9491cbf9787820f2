"""Hyperparameter search and model selection."""

from typing import TYPE_CHECKING

from n4m._errors import PartialBatchError
from n4m._lazy import on_first_use
from n4m.model_selection import optimizer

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
    from n4m.model_selection._curve import ComponentCurve, component_curve
    from n4m.model_selection._export import to_dataframe, to_optuna
    from n4m.model_selection._optimize import optimize
    from n4m.model_selection._search_cv import SearchCV as SearchCV
    from n4m.model_selection.optimizer import *  # noqa: F403
else:
    __getattr__, __dir__ = on_first_use(
        __name__,
        {
            **dict.fromkeys(optimizer.__all__, optimizer.__name__),
            **dict.fromkeys(["ComponentCurve", "component_curve"], f"{__name__}._curve"),
            **dict.fromkeys(["to_dataframe", "to_optuna"], f"{__name__}._export"),
            "optimize": f"{__name__}._optimize",
            "SearchCV": f"{__name__}._search_cv",
        },
    )
