"""Tells a fit that has plainly failed from one that has not."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gaitbench.api import Camera, Unusable, note
from gaitbench_plugins.trackers.apso.fitted import FRAME_FIELDS, FittedPoses

LEAST_OVERLAP = 0.7  # in a frame, over all cameras
LEAST_MEAN_OVERLAP = 0.78
MOST_DROPPED = 1 / 3
MOST_APART = 0.15  # one camera's overlap below the others'


def checked(poses: FittedPoses, cameras: Sequence[Camera]) -> FittedPoses:
    """Without the frames that fit badly. Unusable if they are many, or a camera is at odds."""
    usual = {
        camera.name: np.nanmedian(overlaps)
        for camera, overlaps in zip(cameras, poses.overlaps.T, strict=True)
        if np.isfinite(overlaps).any()
    }
    worst = min(usual, key=usual.__getitem__)
    least, others = usual.pop(worst), np.median(list(usual.values()))
    if least < others - MOST_APART:
        raise Unusable(
            f"camera {worst} disagrees with the others: the body overlaps {least:.0%} of its "
            f"silhouettes and {others:.0%} of theirs. Check its calibration, and that its "
            "video is in step"
        )
    if (mean := np.nanmean(poses.overlaps)) < LEAST_MEAN_OVERLAP:
        raise Unusable(
            f"the fit has failed: the body overlaps only {mean:.0%} of the silhouettes. The walker "
            "may look too like the scene, or the calibration may not belong to these videos"
        )
    kept = np.nanmean(poses.overlaps, axis=1) >= LEAST_OVERLAP
    poor = f"the body overlaps less than {LEAST_OVERLAP:.0%} of the silhouettes"
    if 1 - kept.mean() > MOST_DROPPED:
        raise Unusable(f"the fit has failed: in {(~kept).sum()} of {len(kept)} frames {poor}")
    if not kept.all():
        note(f"Frames in which {poor} are left out.")
    return replace(poses, **{name: getattr(poses, name)[kept] for name in FRAME_FIELDS})
