"""Tells the same footage, however it is encoded, from another walk in the same scene.

`opening` and `summary` are points that lie within a distance of 1 for the same footage. They only
narrow the search: `same_footage` decides.
"""

from collections.abc import Iterable, Iterator
from functools import cache
from itertools import chain, islice

import cv2
import numpy as np

from gaitbench.api import Video

LIKE_DURATION = 0.2  # seconds
LIKE_SCENE = 0.14  # of the picture's contrast
LIKE_MOTION = 0.5  # of all that changes
SUMMARY_PARTS, SUMMARY_VALUES = 12, 48
MOMENTS = 24  # at which two clips are compared
SHIFT = 0.15  # seconds by which a copy may be early or late
COMPARED_WIDTH = 320
CODEC_ERROR = 10  # grey levels, after blurring
MOST_APART = 0.1  # of what changes in 1/25 s
CLEARLY_APART = 0.2  # the same share, at which the rest of the clips need not be read
MOST_LAG = 0.05  # frames


def opening(video: Video, seconds: float) -> np.ndarray:
    """The duration, and the look of the first frame, so rough that a step does not change it."""
    scene = _resized(next(video.frames()), (4, 3)).ravel()
    scene = (scene - scene.mean()) / (scene.std() + 4)
    return np.append(seconds / LIKE_DURATION, scene / np.sqrt(len(scene)) / LIKE_SCENE)


def summary(video: Video) -> np.ndarray:
    """The duration, and roughly where the picture changes and when."""
    frames = np.array([_resized(frame, (16, 12)).ravel() for frame in video.frames()])
    parts = np.repeat(frames, SUMMARY_PARTS, axis=0).reshape(SUMMARY_PARTS, len(frames), -1).mean(1)
    change = parts - parts.mean(axis=0)
    change = (change - change.clip(-1, 1)).ravel()
    point, seconds = _directions(len(change)) @ change, len(frames) / video.fps
    return np.append(seconds / LIKE_DURATION, point / (np.linalg.norm(point) + 1) / LIKE_MOTION)


@cache
def _directions(values: int) -> np.ndarray:
    return np.random.default_rng(0).standard_normal((SUMMARY_VALUES, values), np.float32)


def same_footage(one: Video, other: Video, seconds: float) -> bool:
    """Whether frames of the slower clip have their twins in the other, from start to end.

    A codec blurs a frame but leaves it at its moment. Another walk, even one in step on a
    treadmill, is caught a part of a frame earlier or later.
    """
    slow, fast = sorted((one, other), key=lambda video: video.fps)
    frames = [video.frames() for video in (slow, fast)]
    firsts = [next(each) for each in frames]
    height, width = min(first.shape for first in firsts)
    zoom = min(1, COMPARED_WIDTH / width)
    size = round(width * zoom), max(1, round(height * zoom))
    reach = int(SHIFT * fast.fps) + 1
    windows = {}
    for number in np.linspace(0, seconds * slow.fps, MOMENTS + 2)[1:-1].astype(int).tolist():
        middle = round(number * fast.fps / slow.fps)
        windows[number] = range(middle - reach, middle + reach + 1)
    mine, theirs = (chain([first], rest) for first, rest in zip(firsts, frames, strict=True))
    sums = np.zeros(4)
    for (picture,), near in zip(
        _pictures(mine, (range(number, number + 1) for number in windows), size),
        _pictures(theirs, windows.values(), size),
        strict=False,
    ):
        if len(near) > 2:
            sums += _against(_relit(picture, near[len(near) // 2]), near)
        if sums[0] > CLEARLY_APART * sums[1] * fast.fps / 25 + picture.size:
            return False
    apart, motion, lag, pace = sums.tolist()
    return bool(apart < MOST_APART * motion * fast.fps / 25 and lag < MOST_LAG * pace)


def _against(picture: np.ndarray, near: list[np.ndarray]) -> tuple[float, float, float, float]:
    """Two ratios, each as its two terms: the difference from the best match over that between
    neighbours, and the least-squares lag behind the best match, in frames."""
    best = min(range(len(near)), key=lambda place: cv2.norm(picture, near[place]))
    motion = float(np.mean([*map(_difference, near, near[1:])]))
    change = (near[min(best + 1, len(near) - 1)] - near[max(best - 1, 0)]) / 2
    change -= change.clip(-CODEC_ERROR / 2, CODEC_ERROR / 2)
    lag = abs(float(np.vdot(picture - near[best], change)))
    return _difference(picture, near[best]), motion, lag, float(np.vdot(change, change))


def _pictures(
    frames: Iterable[np.ndarray], windows: Iterable[range], size: tuple[int, int]
) -> Iterator[list[np.ndarray]]:
    """Those of each window in turn, up to the end of the clip. Nothing is decoded ahead."""
    numbered, read = enumerate(frames), 0
    kept: dict[int, np.ndarray] = {}
    for window in windows:
        kept = {number: picture for number, picture in kept.items() if number in window}
        new = ((n, frame) for n, frame in islice(numbered, window.stop - read) if n in window)
        kept |= {number: cv2.blur(_resized(frame, size), (3, 3)) for number, frame in new}
        if not kept:
            return
        yield list(kept.values())
        read = window.stop


def _relit(picture: np.ndarray, like: np.ndarray) -> np.ndarray:
    """Converting between ranges of grey levels is a common accident of re-encoding."""
    gain = np.clip((like.std() + 1) / (picture.std() + 1), 0.8, 1.25)
    return np.asarray((picture - picture.mean()) * gain + like.mean())


def _difference(one: np.ndarray, other: np.ndarray) -> float:
    excess = cv2.absdiff(one, other).ravel()
    np.maximum(excess, CODEC_ERROR, out=excess)
    excess -= CODEC_ERROR
    return float(excess @ excess)


def _resized(picture: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    while picture.shape[0] >= 4 * size[1] and picture.shape[0] % 2 == picture.shape[1] % 2 == 0:
        picture = cv2.resize(picture, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)  # quick
    return cv2.resize(picture, size, interpolation=cv2.INTER_AREA).astype(np.float32)
