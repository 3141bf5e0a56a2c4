"""The walker's outline under a moving camera, against a scene pieced together from other frames."""

from collections.abc import Sequence

import cv2
import numpy as np

from gaitbench_plugins.trackers.walker import background
from gaitbench_plugins.trackers.walker.route import ASPECT
from gaitbench_plugins.trackers.walker.sighting import Box

NEIGHBOURS = (9, 18, 27, 36)  # frames away, on both sides
LIKELY_HEIGHT = (0.68, 1.15)  # of an outline, relative to the detected box


def mask_at(frames: Sequence[np.ndarray], motions: np.ndarray, index: int, box: Box) -> np.ndarray:
    frame, views = frames[index], []
    for direction in (-1, 1):
        to_neighbour = np.eye(3)
        for distance in range(1, max(NEIGHBOURS) + 1):
            neighbour = index + direction * distance
            if not 0 <= neighbour < len(frames):
                break
            step = motions[max(neighbour, neighbour - direction)]
            step = step if direction > 0 else cv2.invertAffineTransform(step)
            to_neighbour[:2] = step @ to_neighbour
            if distance in NEIGHBOURS:
                views.append(_brought_to(frame, frames[neighbour], to_neighbour[:2]))
    scene = background.median_image(views or [frame])
    return background.cut_out(frame, scene, box, background.foreground(frame, scene)[1])


def tightened(box: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """From the outline's head to its feet, if it has both. Detectors err by a tenth of that."""
    _, top, _, height = cv2.boundingRect(mask)
    if not LIKELY_HEIGHT[0] < height / (box[3] - box[1]) < LIKELY_HEIGHT[1]:
        return box
    x, half = (box[0] + box[2]) / 2, ASPECT * height / 2
    return np.array([x - half, top, x + half, top + height])


def _brought_to(frame: np.ndarray, other: np.ndarray, to_other: np.ndarray) -> np.ndarray:
    """Where the other frame does not reach, this one stands."""
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(
        other, to_other, frame.shape[::-1], frame.copy(), flags, cv2.BORDER_TRANSPARENT
    )
