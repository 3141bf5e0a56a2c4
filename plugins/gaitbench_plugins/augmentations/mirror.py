"""Walks seen in a mirror, without tracking them again."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from gaitbench.api import DCS_PARTS, Augmentation, Outlines, Rng, Trajectories

X_STEPS = slice(DCS_PARTS["shape"].start, DCS_PARTS["shape"].stop, 2)


def _mirrored_columns() -> np.ndarray:
    columns = np.arange(DCS_PARTS["div-shear"].stop)
    for part in ("div-curl", "curl-shear", "div-shear"):
        # Runs of frames, cell columns, cell rows, bins. A mirror turns curl the other way.
        swapped = columns[DCS_PARTS[part]].reshape(3, 2, 2, 8)[:, ::-1]
        bins = -np.arange(8) % 8 if "curl" in part else np.arange(8)
        columns[DCS_PARTS[part]] = swapped[..., bins].ravel()
    return columns


MIRRORED_COLUMNS = _mirrored_columns()


def mirrored(track: Trajectories, where: np.ndarray | None = None) -> Trajectories:
    """What the mirrored clip would give; with `where`, for the marked trajectories only."""
    codes = track.codes.take(MIRRORED_COLUMNS, axis=1)
    codes[:, X_STEPS] = -codes[:, X_STEPS]  # 256 - code: steps are stored about 128
    positions = track.positions.copy()
    positions[:, 0] = 1 - positions[:, 0]
    headings = -track.headings
    if where is not None:
        codes[~where] = track.codes[~where]
        positions[~where] = track.positions[~where]
        headings[~where] = track.headings[~where]
    return replace(track, codes=codes, positions=positions, headings=headings)


class Mirror(Augmentation):
    """Adds each walk's mirror image, so that the walking direction does not matter."""

    accepts = (Trajectories, Outlines)

    def variants(
        self, payload: Trajectories | Outlines, rng: Rng
    ) -> Iterable[Trajectories | Outlines]:
        yield payload
        if isinstance(payload, Trajectories):
            yield mirrored(payload)
        else:
            yield replace(payload, masks=payload.masks[..., ::-1].copy(), heading=-payload.heading)
