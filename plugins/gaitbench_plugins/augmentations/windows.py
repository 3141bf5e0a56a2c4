"""Shorter stretches of a walk. A trajectory belongs to the frame in which it starts."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Self

import numpy as np
from pydantic import Field, model_validator

from gaitbench.api import Augmentation, Outlines, Rng, Trajectories

Walk = Trajectories | Outlines


def _frames(walk: Walk) -> np.ndarray:
    """The numbers of the frames that hold something."""
    return np.unique(walk.starts) if isinstance(walk, Trajectories) else np.arange(len(walk.masks))


def _stretch(walk: Walk, frames: np.ndarray) -> Walk:
    if isinstance(walk, Outlines):
        return replace(walk, masks=walk.masks[frames])
    return walk.during(frames[0], frames[-1])


class Windows(Augmentation):
    """Cuts each walk into overlapping stretches, which stand for it: more rows to train on."""

    accepts = (Trajectories, Outlines)

    length: int = Field(45, ge=1, description="Frames in a stretch; a shorter walk stays whole")
    overlap: int = Field(10, ge=0, description="Frames that a stretch shares with the next")

    @model_validator(mode="after")
    def _advances(self) -> Self:
        if self.overlap >= self.length:
            raise ValueError(f"overlap ({self.overlap}) must be less than length ({self.length})")
        return self

    def variants(self, payload: Walk, rng: Rng) -> Iterable[Walk]:
        frames = _frames(payload)
        last = len(frames) - self.length
        if last <= 0:
            yield payload
            return
        # The last stretch overlaps more, so that the end of the walk is not lost.
        for start in [*range(0, last, self.length - self.overlap), last]:
            yield _stretch(payload, frames[start : start + self.length])


class Window(Augmentation):
    """Keeps only the middle of each walk, to test on less of it."""

    accepts = (Trajectories, Outlines)

    length: int = Field(
        30, ge=1, description="Frames to keep; their trajectories run on for 15 frames more"
    )

    def variants(self, payload: Walk, rng: Rng) -> Iterable[Walk]:
        frames = _frames(payload)
        start = (len(frames) - self.length) // 2
        yield payload if start < 0 else _stretch(payload, frames[start : start + self.length])
