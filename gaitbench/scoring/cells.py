"""What is kept of each probe, from which every figure is computed."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

CANDIDATES = 5


@dataclass(frozen=True, eq=False)
class Cell:
    """One set's probes against one gallery. Fields are plain values or arrays, never objects."""

    set: str
    gallery_label: str  # the gallery's view in a matrix, or else ""
    probe_label: str  # the probes' view where a set is split by view, or else ""
    counted: bool  # whether it enters the mean
    subjects: np.ndarray  # (S,) str: those enrolled
    keys: np.ndarray  # (P,) str
    truth: np.ndarray  # (P,) str
    failed: np.ndarray  # (P,) bool
    ranks: np.ndarray  # (P,) int32 from 1; 0 is a miss at every rank
    true_scores: np.ndarray  # (P,) float32, NaN where the rank is 0
    candidates: np.ndarray  # (P, up to CANDIDATES) int32 into subjects, best first; -1 if none
    candidate_scores: np.ndarray
    scores: np.ndarray | None  # (P, S) float32, unless too large to keep
    impostor_edges: np.ndarray | None = None  # a histogram of the other scores stands in for them
    impostor_counts: np.ndarray | None = None


def score_cell(
    labels: tuple[str, str, str, bool],
    subjects: Sequence[str],
    keys: Sequence[str],
    truth: Sequence[str],
    scores: np.ndarray,
    keep_scores: bool,
) -> Cell:
    """Rank the probes. `labels` are the Cell's first four fields.

    A row of NaN is a probe that the method failed on, and a column of -inf is a subject whose whole
    gallery it failed on. A probe whose subject is not in `subjects` is a miss but no failure.
    """
    column = {subject: index for index, subject in enumerate(subjects)}
    columns = np.array([column.get(subject, -1) for subject in truth], dtype=np.intp)
    own = scores[np.arange(len(keys)), columns]
    failed = np.isnan(own) | (np.isneginf(own) & (columns >= 0))
    ranked = ~failed & (columns >= 0)
    best = np.argsort(-scores, axis=1, kind="stable")[:, :CANDIDATES].astype(np.int32)
    best_scores = np.take_along_axis(scores, best, axis=1)
    return Cell(
        *labels,
        subjects=np.array(subjects, dtype=str),
        keys=np.array(keys, dtype=str),
        truth=np.array(truth, dtype=str),
        failed=failed,
        ranks=np.where(ranked, (scores >= own[:, None]).sum(axis=1), 0).astype(np.int32),
        true_scores=np.where(ranked, own, np.nan),
        candidates=np.where(np.isfinite(best_scores), best, -1),
        candidate_scores=best_scores,
        scores=scores if keep_scores else None,
    )
