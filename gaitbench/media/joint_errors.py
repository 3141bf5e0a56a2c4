"""How far tracked joints are from true ones."""

import numpy as np

from gaitbench.api import Poses, Unusable
from gaitbench.media.mocap import frame_numbers


def joint_errors(tracked: Poses, truth: Poses) -> np.ndarray:
    """Distances in mm, (frames, 15), over the frame numbers that both have."""
    ours, theirs = frame_numbers(tracked), frame_numbers(truth)
    shared, in_ours, in_theirs = np.intersect1d(ours, theirs, return_indices=True)
    if not shared.size:
        raise Unusable("the tracked and the true joints have no frame number in common")
    return np.linalg.norm(tracked.joints[in_ours] - truth.joints[in_theirs], axis=-1)
