"""What the `dense-edges` tracker produces."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from gaitbench.api import Trajectories

# Five histograms of 2 cell rows × 2 cell columns × 8 directions: the picture's gradient, then the
# gradients of the x and y flow into the frame, then those of the flow out of it.
CUES = {"shape": slice(0, 32), "motion": slice(32, 160)}


@dataclass(frozen=True, eq=False)
class EdgedTrajectories(Trajectories):
    """Trajectories, and beside them patches on the edges that move."""

    patch_codes: np.ndarray  # (m, 160) uint8, laid out as CUES: square roots of shares, × 255
    patch_positions: np.ndarray  # (m, 2) from the middle of the walker's box, in its heights
    patch_frames: np.ndarray  # (m,)

    def during(self, first: int, last: int) -> Self:
        within = (self.patch_frames >= first) & (self.patch_frames <= last)
        return replace(
            super().during(first, last),
            patch_codes=self.patch_codes[within],
            patch_positions=self.patch_positions[within],
            patch_frames=self.patch_frames[within],
        )
