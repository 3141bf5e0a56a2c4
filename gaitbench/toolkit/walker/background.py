"""The empty scene, and how a frame differs from it."""

from collections.abc import Sequence
from itertools import islice

import cv2
import numpy as np

from gaitbench.api import Box, Unusable, Video
from gaitbench.toolkit.walker.frames import chunks, working_frames

MEDIAN_FRAMES = 21
EMPTY_CLIP_FRAMES = 9
LEAST_CONTRAST = 10  # grey levels; compression alone makes less
SURE_CONTRAST = 28  # grey levels; soft shadows make less
FEET = 0.12  # of the walker's height: where a shadow on the floor joins the body
SHADOW_LIGHT = 0.55  # a shadow keeps at least this much of the floor's light
ONE = np.float32(1)  # added to grey levels, so that their ratios are finite


def median_image(frames: Sequence[np.ndarray]) -> np.ndarray:
    picks = np.linspace(0, len(frames) - 1, min(len(frames), MEDIAN_FRAMES)).astype(int)
    # An insertion sort of whole frames is many times faster than np.median.
    darker_half: list[np.ndarray] = []
    for frame in (frames[pick] for pick in picks):
        for place, kept in enumerate(darker_half):
            darker_half[place], frame = np.minimum(kept, frame), np.maximum(kept, frame)
        if 2 * len(darker_half) < len(picks):
            darker_half.append(frame)
    return darker_half[-1].copy()


def empty_scene(video: Video) -> np.ndarray:
    """The grey median of the video's first seconds, which leaves out whoever walks through."""
    for _, frames in chunks(video):
        return median_image(frames)
    raise Unusable("the video has no frames")


def filmed_scene(video: Video, colour: bool) -> np.ndarray | None:
    """The scene as the data set's empty clip shows it, if there is one."""
    if video.background is None:
        return None
    frames = list(islice(working_frames(video.background, colour), EMPTY_CLIP_FRAMES))
    return median_image(frames) if frames else None


def relit(scene: np.ndarray, frame: np.ndarray) -> np.ndarray:
    """The scene under the frame's exposure and colour cast: a gain for each channel."""
    step = max(1, len(scene) // 15)
    ratios = (frame[::step, ::step] + ONE) / (scene[::step, ::step] + ONE)
    ratios = ratios.reshape(-1, 1 if scene.ndim == 2 else 3)
    ratios.partition(len(ratios) // 2, axis=0)
    gains = ratios[len(ratios) // 2].tolist()
    if scene.ndim == 2:
        return cv2.convertScaleAbs(scene, alpha=gains[0])
    return cv2.transform(scene, np.diag(gains))


def difference(frame: np.ndarray, scene: np.ndarray) -> np.ndarray:
    apart = cv2.absdiff(frame, scene)
    if apart.ndim == 3:
        blue, green, red = cv2.split(apart)
        apart = cv2.max(cv2.max(blue, green), red)
    return apart


def shows_same_scene(filmed: np.ndarray, median: np.ndarray) -> bool:
    """False if the camera was moved, or the lights changed, after the empty clip was filmed."""
    apart = cv2.blur(difference(median, relit(filmed, median)), (3, 3))
    return bool(np.mean(apart > LEAST_CONTRAST * 1.5) < 0.15)


def foreground(frame: np.ndarray, scene: np.ndarray) -> tuple[np.ndarray, float]:
    """How far each pixel is from the scene, or 0 if under the threshold; and that threshold."""
    apart = cv2.blur(difference(frame, relit(scene, frame)), (3, 3))
    sample = np.sort(apart[::7, ::7], axis=None, kind="stable")  # the fastest kind for bytes
    noise = 2.5 * int(sample[len(sample) * 6 // 10])
    threshold = max(LEAST_CONTRAST, noise, min(SURE_CONTRAST, 0.25 * cv2.minMaxLoc(apart)[1]))
    return cv2.threshold(apart, threshold, 0, cv2.THRESH_TOZERO)[1], threshold


def occupied_area(foregrounds: Sequence[np.ndarray], x: float, reach: float) -> np.ndarray:
    """What someone covers who walks on the spot at `x`: the hull of all that stirs near there."""
    stirred = np.count_nonzero(np.stack(foregrounds), axis=0) > 0.04 * len(foregrounds)
    stirred &= np.abs(np.arange(stirred.shape[1]) - x) < reach
    area = np.zeros(stirred.shape, np.uint8)
    if stirred.any():
        cv2.fillConvexPoly(area, cv2.convexHull(cv2.findNonZero(stirred.astype(np.uint8))), 255)
    return area


def painted_out(scene: np.ndarray, area: np.ndarray) -> np.ndarray:
    return cv2.inpaint(scene, cv2.resize(area, scene.shape[1::-1]), 3, cv2.INPAINT_TELEA)


def around(box: Box, shape: tuple[int, ...]) -> tuple[slice, slice]:
    """The part of an image that a full stride can reach."""
    left, top, right, bottom = box
    wider, taller = 0.15 * (bottom - top), 0.08 * (bottom - top)
    rows = np.clip([top - taller, bottom + taller], [0, 1], [shape[0] - 1, shape[0]])
    columns = np.clip([left - wider, right + wider], [0, 1], [shape[1] - 1, shape[1]])
    return slice(int(rows[0]), int(rows[1]) + 1), slice(int(columns[0]), int(columns[1]) + 1)


def cut_out(frame: np.ndarray, scene: np.ndarray, box: Box, threshold: float) -> np.ndarray:
    """The walker's mask at the frame's own size, without the shadow at their feet."""
    rows, columns = around(box, frame.shape)
    seen, behind = frame[rows, columns], relit(scene, frame)[rows, columns]
    apart = cv2.GaussianBlur(difference(seen, behind), (3, 3), 0)
    body = cv2.threshold(apart, threshold, 255, cv2.THRESH_BINARY)[1]

    floor = max(0, int(box[3] - FEET * (box[3] - box[1])) - rows.start)
    light = np.atleast_3d((seen[floor:] + ONE) / (behind[floor:] + ONE))
    darkest, lightest = light.min(axis=2), light.max(axis=2)
    body[floor:][(darkest > SHADOW_LIGHT) & (lightest < 1) & (lightest - darkest < 0.12)] = 0

    mask = np.zeros(frame.shape[:2], np.uint8)
    closed = cv2.morphologyEx(body, cv2.MORPH_CLOSE, np.ones((3, 3), np.uint8))
    mask[rows, columns] = without_specks(closed)
    return mask


def without_specks(mask: np.ndarray) -> np.ndarray:
    _, labels, stats, _ = cv2.connectedComponentsWithStats(mask)
    areas = stats[:, cv2.CC_STAT_AREA]
    areas[0] = 0
    return np.where(areas > 0.03 * areas.max(), 255, 0).astype(np.uint8)[
        np.asarray(labels, np.int32)
    ]
