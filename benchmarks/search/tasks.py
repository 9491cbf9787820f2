"""Real tuning tasks, on few rows and folds so that one evaluation takes milliseconds.

The spectra are Tecator's (see examples/data); the other data come with scikit-learn.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cache, partial

import numpy as np
from numpy.typing import NDArray
from scipy.signal import savgol_filter
from scipy.spatial.distance import cdist
from scipy.special import log_softmax
from sklearn import datasets
from sklearn.ensemble import GradientBoostingClassifier, GradientBoostingRegressor
from sklearn.svm import SVC, SVR

from harness import ROOT
from search.axes import Axis, Choice, Float, Int, Params, Problem

Array = NDArray[np.float64]
Split = tuple[Array, Array, Array, Array]

TECATOR_TARGETS = {"tecator-water": 0, "tecator-fat": 1, "tecator-protein": 2}


@cache
def load(data: str) -> tuple[Array, Array]:
    """The rows in a fixed random order."""
    if data in TECATOR_TARGETS:
        spectra = np.load(ROOT / "examples" / "data" / "tecator.npz")
        x, y = spectra["X"], spectra["Y"][:, TECATOR_TARGETS[data]]
    else:
        x, y = getattr(datasets, f"load_{data}")(return_X_y=True)
    order = np.random.default_rng(0).permutation(len(y))
    return x[order].astype(float), y[order].astype(float)


def hold_out(x: Array, y: Array, rows: int) -> Split:
    """Train on the first rows; test on up to 400 others."""
    return x[:rows], y[:rows], x[rows : rows + 400], y[rows : rows + 400]


@cache
def scaled(data: str, rows: int, scaler: str = "standard") -> Split:
    x, y = load(data)
    train = x[:rows]
    if scaler == "rank":
        x = np.stack([np.searchsorted(np.sort(a), b) for a, b in zip(train.T, x.T, strict=True)], 1)
        train = x[:rows]
    spread = np.ptp(train, axis=0) if scaler == "range" else train.std(axis=0)
    return hold_out((x - train.mean(axis=0)) / np.where(spread > 0, spread, 1), y, rows)


def rmse(predicted: Array, measured: Array) -> float:
    return float(np.sqrt(np.mean((predicted - measured) ** 2)))


@cache
def savgol_matrix(window: int, order: int, derivative: int) -> Array:
    return savgol_filter(np.eye(100), window, order, derivative)


def preprocess(x: Array, p: Params) -> Array:
    if p["scatter"] != "none":
        x = x - x.mean(axis=1, keepdims=True)
    if p["scatter"] == "snv":
        x = x / x.std(axis=1, keepdims=True)
    if p["scatter"] == "msc":
        mean = x.mean(axis=0)
        x = x / (x @ mean / (mean @ mean))[:, None]
    if p["filter"] == "savgol":
        x = x @ savgol_matrix(p["window"], p["order"], p["derivative"])
    return x[:, p.get("first", 0) : p.get("last", 100)]


def pls(train: Array, y: Array, test: Array, components: int) -> Array:
    """Predictions of one-target PLS on centred data, by NIPALS."""
    rows, predicted = np.vstack([train, test]), np.zeros(len(test))
    n = len(train)
    for _ in range(components):
        scores = rows @ (y @ rows[:n])
        unit = scores[:n] / (scores[:n] @ scores[:n])
        rows -= np.outer(scores, unit @ rows[:n])
        predicted += scores[n:] * (unit @ y)
    return predicted


def kernel_ridge(train: Array, y: Array, test: Array, p: Params) -> Array:
    rows, width = np.vstack([train, test]), train.shape[1]
    if p["kernel"] == "poly":
        gram = (p["gamma"] * rows @ train.T / width + p["coef0"]) ** p["degree"]
    else:
        metric = {"rbf": "sqeuclidean", "laplacian": "cityblock"}[p["kernel"]]
        gram = np.exp(-p["gamma"] / width * cdist(rows, train, metric))
    n = len(train)
    system = gram[:n] + p["alpha"] * np.eye(n)
    return gram[n:] @ np.linalg.solve(system, y - y.mean()) + y.mean()


def calibration(data: str, p: Params) -> float:
    x, y = load(data)
    train, y, test, measured = hold_out(preprocess(x, p), y, 110)
    centre, spread = train.mean(axis=0), train.std(axis=0) if p["scale"] == "unit" else train.std()
    train, test = (train - centre) / spread, (test - centre) / spread
    model = p.get("model", "pls")
    if model == "pls":
        predicted = pls(train, y - y.mean(), test, p["components"]) + y.mean()
    elif model == "ridge":
        gram = train.T @ train + p["penalty"] * np.eye(train.shape[1])
        predicted = test @ np.linalg.solve(gram, train.T @ (y - y.mean())) + y.mean()
    else:
        predicted = kernel_ridge(train, y, test, {**p, "kernel": "rbf"})
    return rmse(predicted, measured)


def krr(data: str, p: Params) -> float:
    train, y, test, measured = scaled(data, 100, p["scaler"])
    return rmse(kernel_ridge(train, y, test, p), measured)


def weighted_krr(data: str, p: Params) -> float:
    train, y, test, measured = scaled(data, 80)
    weights = [p[f"weight{i}"] for i in range(8)]
    train, test = train[:, :8] * weights, test[:, :8] * weights
    return rmse(kernel_ridge(train, y, test, {**p, "kernel": "rbf", "gamma": 1.0}), measured)


def svm_options(p: Params) -> Params:
    return {name: p[name] for name in ("kernel", "C", "gamma", "degree", "coef0") if name in p}


def svr(data: str, p: Params) -> float:
    train, y, test, measured = scaled(data, 100, p["scaler"])
    model = SVR(**svm_options(p), epsilon=p["epsilon"], max_iter=2000).fit(train, y / y.std())
    return rmse(model.predict(test) * y.std(), measured)


@cache
def principal_components(data: str, rows: int, scaler: str) -> Split:
    train, y, test, measured = scaled(data, rows, scaler)
    rotation = np.linalg.svd(train, full_matrices=False)[2].T
    return train @ rotation, y, test @ rotation, measured


def svc(data: str, p: Params) -> float:
    """The error rate: a loss with plateaus and ties."""
    train, y, test, measured = principal_components(data, 100, p["scaler"])
    kept = slice(p["components"])
    model = SVC(**svm_options(p), max_iter=2000).fit(train[:, kept], y)
    return float(np.mean(model.predict(test[:, kept]) != measured))


def boosted_regressor(data: str, p: Params) -> float:
    train, y, test, measured = scaled(data, 120)
    model = GradientBoostingRegressor(**p, random_state=0).fit(train, y)
    return rmse(model.predict(test), measured)


def boosted_classifier(data: str, p: Params) -> float:
    train, y, test, measured = scaled(data, 120)
    margin = GradientBoostingClassifier(**p, random_state=0).fit(train, y).decision_function(test)
    return float(np.mean(np.logaddexp(0, (1 - 2 * measured) * margin)))


def network(data: str, p: Params) -> float:
    """The log loss of one hidden layer, trained by gradient descent with momentum."""
    train, y, test, measured = scaled(data, 128, "range")
    rng, targets = np.random.default_rng(0), np.eye(int(y.max()) + 1)[y.astype(int)]
    shapes = (train.shape[1], p["width"]), (p["width"], targets.shape[1])
    weights = [p["init"] * rng.standard_normal(shape) / np.sqrt(shape[0]) for shape in shapes]
    velocities = [np.zeros(shape) for shape in shapes]
    tanh = p["activation"] == "tanh"

    def forward(x: Array) -> tuple[Array, Array]:
        hidden = x @ weights[0]
        hidden = np.tanh(hidden) if tanh else np.maximum(hidden, p["leak"] * hidden)
        return hidden, log_softmax(hidden @ weights[1], axis=1)

    for step in range(20):
        rows = (step * p["batch"] + np.arange(p["batch"])) % len(train)
        hidden, fit = forward(train[rows])
        error = (np.exp(fit) - targets[rows]) / p["batch"]
        slope = 1 - hidden**2 if tanh else np.where(hidden > 0, 1, p["leak"])
        gradients = train[rows].T @ (error @ weights[1].T * slope), hidden.T @ error
        for weight, velocity, gradient in zip(weights, velocities, gradients, strict=True):
            velocity[:] = p["momentum"] * velocity - p["rate"] * (gradient + p["decay"] * weight)
            weight += velocity
    loss = -forward(test)[1][np.arange(len(test)), measured.astype(int)].mean()
    return float(np.nan_to_num(loss, nan=1e6, posinf=1e6))


SAVGOL = ("filter", ("savgol",))
PREPROCESSING = (
    Choice("scatter", ("none", "centre", "snv", "msc")),
    Choice("filter", ("none", "savgol")),
    Int("window", 5, 31, step=2, when=SAVGOL),
    Int("order", 2, 4, when=SAVGOL),
    Int("derivative", 0, 2, when=SAVGOL),
    Choice("scale", ("none", "unit")),
)
PLS = (*PREPROCESSING, Int("first", 0, 35), Int("last", 65, 100), Int("components", 1, 25))
ANY_MODEL = (
    *PREPROCESSING,
    Choice("model", ("pls", "ridge", "krr")),
    Int("components", 1, 25, when=("model", ("pls",))),
    Float("penalty", 1e-8, 1e2, log=True, when=("model", ("ridge",))),
    Float("alpha", 1e-9, 1, log=True, when=("model", ("krr",))),
    Float("gamma", 1e-5, 10, log=True, when=("model", ("krr",))),
)
SCALER = Choice("scaler", ("standard", "range", "rank"))
KERNEL_RIDGE = (
    SCALER,
    Choice("kernel", ("rbf", "laplacian", "poly")),
    Float("alpha", 1e-6, 1e2, log=True),
    Float("gamma", 1e-3, 1e2, log=True),
    Int("degree", 1, 5, when=("kernel", ("poly",))),
    Float("coef0", 0, 3, when=("kernel", ("poly",))),
)
WEIGHTED = (
    Float("alpha", 1e-4, 1e2, log=True),
    *(Float(f"weight{i}", 1e-2, 10, log=True) for i in range(8)),
)
SVM = (
    SCALER,
    Choice("kernel", ("linear", "rbf", "poly", "sigmoid")),
    Float("C", 1e-3, 1e3, log=True),
    Float("gamma", 1e-4, 10, log=True, when=("kernel", ("rbf", "poly", "sigmoid"))),
    Int("degree", 2, 5, when=("kernel", ("poly",))),
    Float("coef0", -1, 2, when=("kernel", ("poly", "sigmoid"))),
)
SVR_AXES = (*SVM, Float("epsilon", 1e-3, 2, log=True))
SVC_AXES = (*SVM, Int("components", 2, 30, log=True))
TREES = (
    Int("n_estimators", 2, 16, log=True),
    Float("learning_rate", 1e-2, 2, log=True),
    Int("max_depth", 1, 6),
    Int("min_samples_leaf", 1, 40, log=True),
    Float("max_features", 0.1, 1),
)
REGRESSION_TREES = (*TREES, Choice("loss", ("squared_error", "absolute_error")))
CLASSIFICATION_TREES = (*TREES, Choice("loss", ("log_loss", "exponential")))
NETWORK = (
    Float("rate", 1e-3, 10, log=True),
    Float("momentum", 0, 0.99),
    Float("decay", 1e-6, 1, log=True),
    Float("init", 1e-2, 10, log=True),
    Int("width", 2, 48, log=True),
    Int("batch", 4, 64, log=True),
    Choice("activation", ("tanh", "relu")),
    Float("leak", 0, 0.5, when=("activation", ("relu",))),
)


def task(
    name: str, loss: Callable[[str, Params], float], data: str, axes: tuple[Axis, ...]
) -> Problem:
    return Problem(f"{name}-{data}", axes, partial(loss, data), noise=0.02)


TUNING = (
    task("pls", calibration, "tecator-water", PLS),
    task("models", calibration, "tecator-protein", ANY_MODEL),
    task("krr", krr, "diabetes", KERNEL_RIDGE),
    task("weighted-krr", weighted_krr, "wine", WEIGHTED),
    task("svc", svc, "digits", SVC_AXES),
    task("svr", svr, "tecator-fat", SVR_AXES),
    task("trees", boosted_classifier, "breast_cancer", CLASSIFICATION_TREES),
    task("network", network, "wine", NETWORK),
)
HELD_OUT = (
    task("pls", calibration, "tecator-protein", PLS),
    task("models", calibration, "tecator-fat", ANY_MODEL),
    task("krr", krr, "breast_cancer", KERNEL_RIDGE),
    task("weighted-krr", weighted_krr, "diabetes", WEIGHTED),
    task("svc", svc, "breast_cancer", SVC_AXES),
    task("svr", svr, "diabetes", SVR_AXES),
    task("trees", boosted_regressor, "diabetes", REGRESSION_TREES),
    task("network", network, "digits", NETWORK),
)
