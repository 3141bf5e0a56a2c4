"""Nearest neighbours."""

from dataclasses import dataclass
from itertools import product
from typing import ClassVar, Literal

import numpy as np
from pydantic import Field

from gaitbench.api import Rng, note
from gaitbench.toolkit.pca import blocks
from gaitbench.toolkit.scaling import Scaling, subject_means
from gaitbench_plugins.classifiers.scaled import ScaledClassifier

OUTLIER = 100  # times a typical row's distance from the median row
FARTHEST = 1e15  # in spreads; the square still fits in float32
TILE_DISTANCES = 2**18  # computed at a time, so that the passes over them stay in the cache
MOST_PROBES, LEAST_ROWS = 1024, 8192  # in a tile: matrix products are slower on narrow ones


@dataclass(frozen=True, eq=False)
class Gallery:
    scaling: Scaling
    rows: np.ndarray  # (parts, rows, channels)
    lengths: np.ndarray  # (parts, rows), squared
    subjects: np.ndarray


class Knn(ScaledClassifier):
    """Ranks subjects by their votes among the k nearest gallery rows, then by their nearest row."""

    takes_parts: ClassVar[bool] = True

    k: int = Field(1, ge=1, description="How many neighbours vote.")
    metric: Literal["euclidean", "manhattan", "cosine"] = Field(
        "euclidean", description="The distance between two rows."
    )
    parts: Literal["average", "flatten"] = Field(
        "average",
        description="Where features have parts: average the parts' distances, or join the parts "
        "into one row.",
    )
    centroid: float = Field(
        0,
        ge=0,
        le=1,
        description="Moves each gallery row this share of the way to its subject's mean. "
        "1 is the nearest centroid.",
    )

    @property
    def ranks_recordings(self) -> bool:
        return self.k == 1 and not self.centroid

    def fit(self, x: np.ndarray, y: np.ndarray, rng: Rng) -> Gallery:
        if self.k > len(x):
            note(f"knn: {len(x)} of {self.k} neighbours, all that the gallery has")
        scaling = self.scaling(*_without_outliers(x.reshape(len(x), -1), y))
        if self.metric == "cosine" and np.ptp(scaling.spread) == 0:
            scaling = Scaling(np.zeros_like(scaling.mean), scaling.spread)  # centring turns rows
        rows = self._prepared(x, scaling)
        for part in rows if self.centroid else ():
            means = subject_means(part, y).astype(np.float32)
            if self.metric == "cosine":
                means /= np.maximum(np.linalg.norm(means, axis=1, keepdims=True), 1e-30)
            part += self.centroid * (means[y] - part)
        return Gallery(scaling, rows, _squared_lengths(rows), y)

    def scores(self, model: Gallery, x: np.ndarray) -> np.ndarray:
        order = np.argsort(model.subjects, kind="stable")
        subjects = model.subjects[order]
        model = Gallery(model.scaling, model.rows.take(order, 1), model.lengths[:, order], subjects)
        starts = np.flatnonzero(np.diff(subjects, prepend=-1))
        if self.k == 1 and len(starts) == len(subjects):
            return self.row_scores(model, x)
        scores = np.empty((len(x), len(starts)), np.float32)
        for rows in blocks(len(x), max(len(order), x[:1].size)):
            nearness = self.row_scores(model, x[rows])
            scores[rows] = np.maximum.reduceat(nearness, starts, axis=1)
            if self.k == 1:
                continue
            scores[rows] = 1 / (2 - scores[rows])  # always worth less than a vote
            # Rows that tie for the last place get no vote, so order in the gallery decides nothing.
            out = len(order) - self.k - 1
            limit = np.partition(nearness, out, axis=1)[:, out, None] if out >= 0 else -np.inf
            probes, voters = np.nonzero(nearness > limit)
            np.add.at(scores[rows], (probes, subjects[voters]), 1)
        return scores

    def row_scores(self, model: Gallery, x: np.ndarray) -> np.ndarray:
        probes = self._prepared(x, model.scaling)
        lengths = _squared_lengths(probes)[..., None]
        if self.metric != "manhattan":
            probes *= -2
        scores = np.empty((len(x), len(model.subjects)), np.float32)
        step = max(TILE_DISTANCES // max(len(x), 1), LEAST_ROWS)
        for top, left in product(range(0, len(x), MOST_PROBES), range(0, scores.shape[1], step)):
            some, tile = np.s_[:, top : top + MOST_PROBES], np.s_[:, left : left + step]
            parts = map(
                self._distances, probes[some], lengths[some], model.rows[tile], model.lengths[tile]
            )
            total = next(parts)
            for distances in parts:
                total += distances
            np.multiply(total, -1 / len(probes), out=scores[some[1], tile[1]])
        return scores

    def _prepared(self, x: np.ndarray, scaling: Scaling) -> np.ndarray:
        """As (parts, rows, channels), scaled so that distances are near 1."""
        parts = x.shape[2] if x.ndim == 3 and self.parts == "average" else 1
        channels = len(scaling.mean) // parts
        x = scaling.transform(x.reshape(len(x), channels * parts)).reshape(len(x), channels, parts)
        x = np.ascontiguousarray(x.clip(-FARTHEST, FARTHEST, out=x).transpose(2, 0, 1))
        if self.metric == "cosine":
            x /= np.maximum(np.sqrt(_squared_lengths(x)), 1e-30)[..., None]
        else:
            x /= channels if self.metric == "manhattan" else channels**0.5
        return x

    def _distances(
        self, x: np.ndarray, x_lengths: np.ndarray, rows: np.ndarray, lengths: np.ndarray
    ) -> np.ndarray:
        if self.metric == "manhattan":
            from scipy.spatial.distance import cdist

            some = blocks(len(rows), 64 * x.shape[1])
            return np.hstack([cdist(x, rows[each], "cityblock") for each in some])
        squares = x @ rows.T
        if self.metric == "cosine":
            return 1 + squares / 2
        squares += lengths
        squares += x_lengths
        return np.sqrt(np.abs(squares, out=squares), out=squares)


def _squared_lengths(rows: np.ndarray) -> np.ndarray:
    return np.einsum("pij,pij->pi", rows, rows)


def _without_outliers(x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """One huge row would move the mean so far that float32 could not tell the others apart."""
    sample = np.sort(x[:: len(x) // 32 + 1], axis=0)
    median = sample[(len(sample) - 1) // 2]
    away = np.concatenate([np.abs(x[rows] - median).max(axis=1) for rows in blocks(*x.shape)])
    differing = np.sort(away[away > 0])
    if not differing.size:
        return x, y
    typical = away <= OUTLIER * differing[(len(differing) - 1) // 2]
    return (x, y) if typical.all() else (x[typical], y[typical])
