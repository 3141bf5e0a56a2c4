"""Background subtraction that ignores shadows."""

from dataclasses import dataclass

import cv2
import numpy as np
from numba import njit

HUE_STEP = 13.0  # a change of colour of this many grey levels marks the foreground
BRIGHTNESS_STEP = 32.0
DARKEST_SHADOW = 0.58  # as a share of the lit floor's brightness
THUMBNAIL_SIDE = 240


@dataclass(frozen=True)
class Blob:
    """The largest thing that differs from the scene, in the pixels of the whole frame."""

    landmarks: np.ndarray  # (3, 2): the top of its long axis, the middle and the bottom
    box: tuple[int, int, int, int]  # left, top, right, bottom
    whole: bool  # clear of the picture's border


@njit("f4[:, ::1](u1[:, :, ::1], u1[:, :, ::1], f8, i8)", cache=True, fastmath=True)
def difference(frame: np.ndarray, scene: np.ndarray, gain: float, floor_row: int) -> np.ndarray:
    """Above 1 on the foreground. From `floor_row` down, the same colour but darker is shadow."""
    result = np.empty(frame.shape[:2], np.float32)
    for y in range(frame.shape[0]):
        darkest = DARKEST_SHADOW if y >= floor_row else 0.93
        for x in range(frame.shape[1]):
            along, lit, seen = 0.0, 1.0, 0.0
            for channel in range(3):
                ours, theirs = float(frame[y, x, channel]), gain * scene[y, x, channel]
                along += ours * theirs
                lit += theirs * theirs
                seen += ours * ours
            ratio = along / lit
            hue = max(seen - along * ratio, 0.0)
            brightness = max(ratio - 1, darkest - ratio, 0.0) ** 2 * lit
            result[y, x] = np.sqrt(hue / HUE_STEP**2 + brightness / BRIGHTNESS_STEP**2)
    return result


def thumbnail(frame: np.ndarray) -> np.ndarray:
    return shrunk(frame, _thumbnail_step(frame.shape))


def shrunk(frame: np.ndarray, step: int) -> np.ndarray:
    if step == 1:
        return frame
    height, width = (side // step for side in frame.shape[:2])
    return cv2.resize(
        frame[: height * step, : width * step], (width, height), interpolation=cv2.INTER_AREA
    )


def exposure(small: np.ndarray, scene: np.ndarray) -> float:
    """How much brighter a thumbnail is than the scene's."""
    ratios = ((small[::8, ::8, 1] + 1.0) / (scene[::8, ::8, 1] + 1.0)).ravel()
    return float(np.partition(ratios, ratios.size // 2)[ratios.size // 2])


def changed(small: np.ndarray, scene: np.ndarray) -> np.ndarray:
    """The foreground of a thumbnail, as 0 and 1."""
    return (difference(small, scene, exposure(small, scene), 0) > 1).view(np.uint8)


def largest_blob(
    mask: np.ndarray, shape: tuple[int, ...], near: np.ndarray | None = None
) -> Blob | None:
    """From the mask of the thumbnail of a frame of `shape`. Blobs far from `near` count less."""
    step = _thumbnail_step(shape)
    solid = cv2.morphologyEx(mask, cv2.MORPH_OPEN, np.ones((2, 2), np.uint8))
    # Joins a body that clothes of the scene's colour have cut in two.
    joined = cv2.dilate(solid, np.ones((11, 5), np.uint8))
    outlines = cv2.findContours(joined, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]

    def weight(box: tuple[int, ...]) -> float:
        x, y, w, h = box
        away = 0 if near is None else np.hypot(*(near / step - (x + w / 2, y + h / 2))) / h
        return cv2.countNonZero(solid[y : y + h, x : x + w]) / (1 + 4 * away**2)

    boxes = [tuple(cv2.boundingRect(outline)) for outline in outlines]
    if not boxes:
        return None
    x, y, w, h = max(boxes, key=weight)
    points = np.argwhere(mask[y : y + h, x : x + w])[:, ::-1] + (x, y)
    if len(points) < 20:
        return None
    low, high = points.min(0), points.max(0)
    centre = points.mean(0)
    spread = points - centre
    axis = np.linalg.eigh(spread.T @ spread)[1][:, 1]
    axis *= np.copysign(1, axis[1])
    along = spread @ axis
    ends = along.min(), along.max()
    landmarks = centre + np.outer([ends[0], sum(ends) / 2, ends[1]], axis)
    left, top, right, bottom = (np.r_[low, high + 1] * step).tolist()
    whole = bool((low > 0).all() and (high + 1 < mask.shape[::-1]).all())
    return Blob((landmarks + 0.5) * step - 0.5, (left, top, right, bottom), whole)


def _thumbnail_step(shape: tuple[int, ...]) -> int:
    return -(-max(shape[:2]) // THUMBNAIL_SIDE)
