"""The `dense` tracker."""

from collections.abc import Iterable, Iterator
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import numpy as np
from pydantic import Field

from gaitbench.api import Rng, Silhouettes, Tracker, Trajectories, Unusable, Video

if TYPE_CHECKING:
    from gaitbench_plugins.trackers.dense.trajectories import Batch
    from gaitbench_plugins.trackers.walker import Sighting


class Dense(Tracker):
    """Dense trajectories on the walker, described by the flow's divergence, curl and shear."""

    accepts = (Video, Silhouettes)
    produces = Trajectories
    citation = (
        "Wang, Kläser, Schmid and Liu, Action recognition by dense trajectories, CVPR 2011; "
        "Jain, Jégou and Bouthemy, Better exploiting motion for better action recognition, CVPR 2013"
    )

    finder: Literal["auto", "background", "detector"] = Field(
        "auto", description="How the walker is found; auto takes the detector if the camera moves"
    )
    region: Literal["person", "frame"] = Field(
        "person", description="Track in a window that moves with the walker, or in whole frames"
    )
    height: int = Field(
        96, ge=48, le=480, description="The walker's height in the window, in pixels"
    )
    scales: int = Field(
        1, ge=1, le=8, description="Scales a factor √2 apart, as long as a patch still fits"
    )
    step: int = Field(5, ge=2, le=16, description="Pixels between the points that are tracked")
    per_frame: int = Field(
        20, ge=0, description="Thin the trajectories to this many a frame on average; 0 keeps all"
    )

    def track(self, recording: Video | Silhouettes, rng: Rng) -> Trajectories:
        parts = [batch.trajectories for batch in self._batches(recording)]
        if not any(len(part.codes) for part in parts):
            raise Unusable("no trajectories: the walker must move in view for 16 frames in a row")
        columns = ([getattr(part, field.name) for part in parts] for field in fields(Trajectories))
        return Trajectories(*map(np.concatenate, columns))

    def _sightings(self, recording: Video | Silhouettes) -> Iterator["Sighting"]:
        from gaitbench_plugins.trackers.walker import follow

        return follow(recording, finder=self.finder)

    def _batches(self, recording: Video | Silhouettes) -> Iterator["Batch"]:
        from gaitbench_plugins.trackers.dense.trajectories import follow_points

        return follow_points(self._sightings(recording), self, isinstance(recording, Silhouettes))
