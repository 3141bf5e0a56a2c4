import numpy as np

from gaitbench.api import JOINTS, Descriptor, Model, Poses


class LimbLengths(Descriptor):
    """The median distance between every two joints: the person's build, more than their gait."""

    accepts = (Poses,)

    def describe(self, track: Poses, model: Model) -> np.ndarray:
        first, second = np.triu_indices(len(JOINTS), 1)
        distances = np.linalg.norm(track.joints[:, first] - track.joints[:, second], axis=2)
        return np.median(distances, axis=0)
