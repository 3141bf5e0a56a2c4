"""The tracker's output."""

from dataclasses import dataclass

import numpy as np

from gaitbench.api import Poses

FRAME_FIELDS = "joints", "numbers", "angles", "states", "shapes", "overlaps"


@dataclass(frozen=True, eq=False, kw_only=True)
class FittedPoses(Poses):
    """Poses with all that it takes to draw the fitted body over the videos."""

    states: np.ndarray  # (frames, freedoms), as in body.FREEDOMS
    shapes: np.ndarray  # (frames, measures), as in body.MEASURES
    overlaps: np.ndarray  # (frames, videos) of model and silhouette; NaN where out of view
    skipped: np.ndarray  # (videos,) frames dropped from the start, to bring the videos into step
    order: np.ndarray  # as in survey.Mending
    to_calibration: np.ndarray

    def rows(self, video: int) -> dict[int, int]:
        """The row for each of a video's frames. `numbers` counts the longest video's."""
        assert self.numbers is not None
        own = self.numbers - self.skipped.max() + self.skipped[video]
        return {number: row for row, number in enumerate(own.tolist())}
