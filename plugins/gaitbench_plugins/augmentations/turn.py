"""Walks as if seen at an angle, without tracking them again."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from pydantic import Field

from gaitbench.api import Augmentation, Rng
from gaitbench_plugins.trackers.edges.payload import EdgedTrajectories


class Turn(Augmentation):
    """Adds each walk with its edge patches narrowed, as a walk at an angle to the camera looks."""

    accepts = (EdgedTrajectories,)

    degrees: float = Field(45, gt=0, le=75, description="The angle from the view that was filmed.")

    def variants(self, payload: EdgedTrajectories, rng: Rng) -> Iterable[EdgedTrajectories]:
        yield payload
        width = float(np.cos(np.radians(self.degrees)))
        positions = payload.patch_positions * np.array([width, 1], "f4")
        yield replace(payload, patch_positions=positions, patch_width=payload.patch_width * width)
