"""The descriptor of features that were made elsewhere."""

from typing import ClassVar

import numpy as np

from gaitbench.api import Descriptor, Features, Model


class AsGiven(Descriptor):
    """Passes ready-made feature rows on unchanged."""

    accepts: ClassVar = (Features,)

    def describe(self, track: Features, model: Model) -> np.ndarray:
        return track.rows
