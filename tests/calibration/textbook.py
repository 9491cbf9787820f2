"""Each algorithm as the literature states it, deflating whole matrices and refitting each fold."""

import numpy as np


def leading_pair(matrix):
    left, _, right = np.linalg.svd(matrix, full_matrices=False)
    return left[:, 0], right[0]


def nipals(x, y, k, canonical=False):
    weights, loadings, y_loadings = [], [], []
    for _ in range(k):
        w, v = leading_pair(x.T @ y)
        t = x @ w
        u = y @ v if canonical else t
        weights.append(w)
        loadings.append(x.T @ t / (t @ t))
        y_loadings.append(y.T @ u / (u @ u))
        x, y = x - np.outer(t, loadings[-1]), y - np.outer(u, y_loadings[-1])
    weights = np.transpose(weights)
    return weights @ np.linalg.solve(loadings @ weights, y_loadings)


def on_scores(x, y, axes):
    return axes @ np.linalg.lstsq(x @ axes, y, rcond=None)[0]


def opls(x, y, k):
    rank = np.linalg.matrix_rank(x.T @ y)
    basis = np.linalg.svd(x.T @ y, full_matrices=False)[0][:, :rank]
    filter_ = np.eye(x.shape[1])
    for _ in range(k - rank):
        t = x @ basis[:, 0]
        o = x.T @ t
        for _ in range(2):
            o -= basis @ (basis.T @ o)
        s = x @ o
        step = np.eye(len(o)) - np.outer(o, x.T @ s / (s @ s))
        x, filter_ = x @ step, filter_ @ step
    return filter_ @ nipals(x, y, min(k, rank))


def simpls(x, y, k):
    cross, b, basis = x.T @ y, 0, np.empty((x.shape[1], 0))
    for _ in range(k):
        h = leading_pair(cross)[0]
        h = h / np.linalg.norm(x @ h)
        b = b + np.outer(h, x @ h @ y)
        basis = np.linalg.qr(np.column_stack([basis, x.T @ (x @ h)]))[0]
        cross = cross - basis @ (basis.T @ cross)
    return b


def sparse(x, y, k, eta):
    def soft(z):
        return np.sign(z) * np.maximum(abs(z) - eta * abs(z).max(), 0)

    active, b = np.zeros(x.shape[1], bool), np.zeros((x.shape[1], y.shape[1]))
    for step in range(1, k + 1):
        z = x.T @ (y - x @ b)
        z /= np.median(abs(z)) or 1
        c = soft(z[:, 0]) if y.shape[1] == 1 else np.full(len(z), 10.0)
        for _ in range(500 * (y.shape[1] > 1)):
            image = z @ (z.T @ c)
            c, previous = soft(z @ (z.T @ image) / np.linalg.norm(image)), c
            if abs(c - previous).max() < 1e-6:
                break
        active |= c != 0
        b[active] = simpls(x[:, active], y, min(step, active.sum()))
    return b


FITS = {
    "pls_regression": nipals,
    "pls_canonical": lambda x, y, k: nipals(x, y, k, canonical=True),
    "pls_svd": lambda x, y, k: on_scores(x, y, np.linalg.svd(x.T @ y, False)[0][:, :k]),
    "opls": opls,
    "pcr": lambda x, y, k: on_scores(x, y, np.linalg.svd(x, False)[2][:k].T),
    "sparse_pls": lambda x, y, k, eta=0.0: sparse(x, y, k, eta),
}


def standardiser(block, scale):
    varies = np.ptp(block, axis=0) > 0
    deviation = np.where(varies & scale, block.std(axis=0, ddof=1), 1)
    return np.where(varies, block.mean(axis=0), block[0]), deviation


def predict(route, x, y, new_x, *settings, scale=True):
    (x_mean, x_sd), (y_mean, y_sd) = standardiser(x, scale), standardiser(y, scale)
    b = FITS[route]((x - x_mean) / x_sd, (y - y_mean) / y_sd, *settings)
    return y_mean + (new_x - x_mean) / x_sd @ b * y_sd


def rmse(route, x, y, plan, *settings, scale=True):
    y = y.reshape(len(y), -1)
    errors = [
        predict(route, x[train], y[train], x[test], *settings, scale=scale) - y[test]
        for train, test in plan.splits()
    ]
    return np.sqrt(np.mean(np.concatenate(errors) ** 2))
