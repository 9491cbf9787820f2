"""What any install must be able to do, with nothing but its own dependencies."""

import numpy as np

from n4m.model_selection import SearchSpace, ValidationPlan, finetune_estimator

i = np.arange(20)
X = np.column_stack([np.sin(i), np.cos(2 * i), np.sin(3 * i + 1)])
y = X @ [1, 2, 3] + 0.1 * np.cos(7 * i)
plan, space = ValidationPlan.from_fold_ids(i % 5), SearchSpace().add_int("n_components", 1, 3)
result = finetune_estimator("PLS_REGRESSION", X, y, plan, space, n_trials=10, sampler="tpe")

# The answer of scikit-learn's PLSRegression.
assert result.best_params == {"n_components": 3}, result
assert abs(result.best_score - 0.09187401) < 1e-8, result
