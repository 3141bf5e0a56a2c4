"""Combines the scores of cameras and of a recipe's branches.

A row of NaN is a failure, and -inf is a subject who is not enrolled. Nothing here looks at more
than one probe at a time, but for the choice of weights, which is given gallery walks only.
"""

import numpy as np


def vote(scores: np.ndarray, walks: np.ndarray) -> np.ndarray:
    """A row for each walk from a row for each camera: votes first, then the summed score."""
    result = np.full((walks.max() + 1, scores.shape[1]), np.nan, np.float32)
    for walk, views in enumerate(np.split(scores, np.flatnonzero(np.diff(walks)) + 1)):
        views = views[~np.isnan(views).any(axis=1)]
        if len(views):
            best = views == views.max(axis=1, keepdims=True)
            votes = best[best.sum(axis=1) == 1].sum(axis=0)  # an undecided camera has no vote
            total = views.sum(axis=0, dtype=float)
            enrolled = total[np.isfinite(total)]
            result[walk] = votes + 0.9 * (total - enrolled.min()) / (np.ptp(enrolled) or 1)
    return result


def standardise(scores: np.ndarray) -> np.ndarray:
    """Each probe's scores with mean 0 and deviation 1 over the subjects; 0 where there is none."""
    known = np.isfinite(scores)
    count = np.maximum(known.sum(axis=-1, keepdims=True), 1)
    values = np.where(known, scores, 0).astype(float)
    centred = np.where(known, values - values.sum(axis=-1, keepdims=True) / count, 0)
    return centred / (np.sqrt((centred**2).sum(axis=-1, keepdims=True) / count) + 1e-30)


def fuse(branches: list[np.ndarray], weights: np.ndarray) -> np.ndarray:
    """The weighted sum of standardised scores. A probe fails only if it fails in every branch."""
    if len(branches) == 1:
        return branches[0]
    stacked = np.stack(branches)
    fused = np.tensordot(weights, standardise(stacked), axes=1).astype(np.float32)
    fused[~np.isfinite(stacked).any(axis=0)] = -np.inf
    fused[np.isnan(stacked).all(axis=0)] = np.nan
    return fused


def learn_weights(scores: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """Weights that sum to 1, under which the true subjects are likeliest.

    `scores` is (branch, probe, subject). Likelihood, unlike rank-1, still tells branches apart when
    the gallery is easy; the penalty then keeps the weights near each other.
    """
    from scipy.optimize import minimize
    from scipy.special import log_softmax

    standard, probes = standardise(scores), np.arange(len(truth))

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        log_shares = log_softmax(np.tensordot(weights, standard, axes=1), axis=1)
        residual = np.exp(log_shares)
        residual[probes, truth] -= 1
        gradient = np.tensordot(standard, residual, axes=2)
        return weights @ weights / 2 - log_shares[probes, truth].sum(), weights + gradient

    start = np.ones(len(scores))
    weights = minimize(loss, start, jac=True, bounds=[(0, None)] * len(scores)).x
    return weights / weights.sum() if weights.sum() else start / len(start)


def best_branch(scores: np.ndarray, truth: np.ndarray) -> int:
    """The branch with most hits, then with the best mean reciprocal rank, then the first."""
    own = scores[:, np.arange(len(truth)), truth]
    ranks = np.where(np.isfinite(own), (scores >= own[..., None]).sum(axis=-1), np.inf)
    return max(range(len(scores)), key=lambda b: ((ranks[b] == 1).sum(), (1 / ranks[b]).sum()))
