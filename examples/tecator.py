"""Calibrate the fat content of meat on the Tecator spectra; see data/tecator-NOTICE.txt."""

import time
from pathlib import Path

import numpy as np

from n4m.estimators import PLSRegression
from n4m.model_selection import SearchSpace, ValidationPlan, finetune_estimator

data = np.load(Path(__file__).parent / "data" / "tecator.npz")
spectra, fat = data["X"], data["Y"][:, 1]
train, held_out = slice(172), slice(172, None)

plan = ValidationPlan.k_fold(len(fat[train]), 10, seed=0)
space = SearchSpace().add_int("n_components", 1, 30)
start = time.perf_counter()
result = finetune_estimator(
    "pls_regression", spectra[train], fat[train], plan, space, n_trials=40, sampler="tpe"
)
milliseconds = 1e3 * (time.perf_counter() - start)

model = PLSRegression(**result.best_params).fit(spectra[train], fat[train])
errors = model.predict(spectra[held_out]) - fat[held_out]

print(f"Tecator: {len(fat)} near-infrared spectra of {spectra.shape[1]} channels")
print(f"{len(result.trials)} trials of {plan.n_folds} folds took {milliseconds:.1f} ms")
print(f"Selected {result.best_params}, with a cross-validated RMSE of {result.best_score:.2f}% fat")
print(f"RMSE on {len(errors)} held-out spectra: {np.sqrt(np.mean(errors**2)):.2f}% fat")
