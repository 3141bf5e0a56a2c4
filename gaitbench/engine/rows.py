"""Cached feature rows, and a chain's transforms and classifier fitted on them."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from gaitbench.api import UserError, note
from gaitbench.engine import store
from gaitbench.engine.chain import Chain
from gaitbench.engine.describing import common_width
from gaitbench.engine.keys import key_of, rng_for
from gaitbench.engine.tasks import blaming

MAX_FIT_VALUES = 100_000_000  # keeps a worker within 1 GB


@dataclass(frozen=True)
class Rows:
    """The feature rows of some walks, as chunks in the cache."""

    chunks: tuple[str, ...]
    members: np.ndarray  # for each recording in the chunks, whether it is one of these
    walks: np.ndarray  # for each recording, which of the walks it belongs to
    subjects: np.ndarray  # for each recording

    @property
    def key(self) -> str:
        return key_of(self.chunks, self.members.tolist(), self.subjects.tolist())

    def layout(self, descriptor: object) -> tuple[np.ndarray, int]:
        """The recording that each row came from, and the rows' width."""
        heads = [store.read(chunk, ["counts", "width"]) for chunk in self.chunks]
        counts = np.concatenate([head["counts"] for head in heads] or [np.empty(0, int)])[
            self.members
        ]
        width = common_width(descriptor, [int(head["width"]) for head in heads])
        return np.repeat(np.arange(len(counts)), counts), width

    def blocks(self, wanted: np.ndarray) -> Iterator[np.ndarray]:
        start = first = 0
        for chunk in self.chunks:
            rows, counts = store.read(chunk, ["rows", "counts"]).values()
            members, first = self.members[first : first + len(counts)], first + len(counts)
            rows = rows if members.all() else rows[np.repeat(members, counts)]
            chosen, start = wanted[start : start + len(rows)], start + len(rows)
            if chosen.any():
                yield rows if chosen.all() else rows[chosen]


def _stack(blocks: Iterator[np.ndarray], count: int) -> np.ndarray:
    """As np.concatenate, without holding every block beside the result."""
    stacked, start = np.empty((0, 0), np.float32), 0
    for block in blocks:
        if not start:
            stacked = np.empty((count, block.shape[1]), np.float32)
        stacked[start : start + len(block)] = block
        start += len(block)
    return stacked


class Matcher:
    """A chain's transforms and classifier, fitted on chosen rows of a gallery."""

    def __init__(
        self,
        chain: Chain,
        background: Rows | None,
        gallery: Rows,
        chosen: np.ndarray | None,
        seed: int,
    ) -> None:
        """With no background set, the transforms learn from the chosen rows too."""
        self.chain, self.transforms = chain, list[Any]()
        owners, self.width = gallery.layout(chain.descriptor)
        chosen = np.ones(len(owners), bool) if chosen is None else chosen
        self.subjects, labels = np.unique(gallery.subjects[owners[chosen]], return_inverse=True)
        self.usable = len(self.subjects) >= 2 and self._varies(gallery, chosen)
        if not self.usable:
            return
        if chain.transforms:
            self._fit_transforms(background or gallery, None if background else chosen, seed)
        x = _stack(map(self._transform, gallery.blocks(chosen)), len(labels))
        with blaming(chain.classifier):
            self.model = chain.classifier.component.fit(x, labels, rng_for(seed, "classifier"))

    def row_scores(self, rows: Rows, chosen: np.ndarray, subjects: np.ndarray) -> np.ndarray:
        """A column for each of `subjects`, -inf for those not enrolled; NaN where a row failed."""
        count, classifier = int(chosen.sum()), self.chain.classifier
        if not self.usable or not count:
            return np.full((count, len(subjects)), np.nan, np.float32)
        x = _stack(map(self._transform, rows.blocks(chosen)), count)
        with blaming(classifier):
            scores = np.asarray(classifier.component.scores(self.model, x), np.float32)
        if scores.shape != (count, len(self.subjects)):
            expected = (count, len(self.subjects))
            raise UserError(
                f"The {classifier} gave scores of shape {scores.shape}, not {expected}."
            )
        if (spoilt := np.flatnonzero(~np.isfinite(scores).all(axis=1))).size:
            note(f"The {classifier} gave scores that are not finite; those probes count as failed.")
            scores[spoilt] = np.nan
        if len(subjects) == len(self.subjects):
            return scores
        full = np.full((count, len(subjects)), -np.inf, np.float32)
        full[:, np.searchsorted(subjects, self.subjects)] = scores
        full[spoilt] = np.nan
        return full

    def recording_scores(self, rows: Rows, wanted: np.ndarray, subjects: np.ndarray) -> np.ndarray:
        """The mean of each wanted recording's row scores; NaN for one that has no rows."""
        owners, _ = rows.layout(self.chain.descriptor)
        chosen = wanted[owners]
        scores = self.row_scores(rows, chosen, subjects)
        present, starts, counts = np.unique(owners[chosen], return_index=True, return_counts=True)
        if len(present) < len(scores):
            scores = np.add.reduceat(scores, starts) / counts[:, None].astype(np.float32)
        if len(present) == wanted.sum():
            return scores
        full = np.full((len(wanted), len(subjects)), np.nan, np.float32)
        full[present] = scores
        return full[wanted]

    def _varies(self, gallery: Rows, chosen: np.ndarray) -> bool:
        first = None
        for block in gallery.blocks(chosen):
            first = block[0] if first is None else first
            if (block != first).any():
                return True
        note(f"The {self.chain.descriptor} gave one row for the whole gallery: every probe failed.")
        return False

    def _fit_transforms(self, rows: Rows, chosen: np.ndarray | None, seed: int) -> None:
        owners, _ = rows.layout(self.chain.descriptor)
        indices = np.arange(len(owners)) if chosen is None else np.flatnonzero(chosen)
        if not len(indices):
            raise UserError(
                f"The {self.chain.transforms[0]} has nothing to learn from: "
                "the background set is empty, or failed."
            )
        if len(indices) > (most := MAX_FIT_VALUES // self.width):
            note(f"Transforms learnt from a sample of {most:,} of the {len(indices):,} rows.")
            indices = rng_for(seed, "sample").choice(indices, most, replace=False)
        sample = np.isin(np.arange(len(owners)), indices)
        x = _stack(rows.blocks(sample), len(indices))
        labels = np.unique(rows.subjects[owners[sample]], return_inverse=True)[1]
        for place, part in enumerate(self.chain.transforms):
            with blaming(part):
                if self.transforms:
                    x = np.asarray(self.transforms[-1].transform(x), np.float32)
                self.transforms.append(
                    part.component.fit(x, labels, rng_for(seed, "transform", place))
                )

    def _transform(self, x: np.ndarray) -> np.ndarray:
        common_width(self.chain.descriptor, [self.width, x.shape[1]])
        for part, fitted in zip(self.chain.transforms, self.transforms, strict=True):
            with blaming(part):
                x = np.asarray(fitted.transform(x), np.float32)
            if not np.isfinite(x).all():
                raise UserError(f"The {part} gave values that are not finite.")
        return x
