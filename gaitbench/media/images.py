"""Sequences of pictures and of masks."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from gaitbench.api import BadFile, Camera, Silhouettes, Video
from gaitbench.media import png
from gaitbench.media.files import File, as_file, read_all
from gaitbench.media.scaling import frame_step, shrunk

_JPEG_NOISE = 32


def open_images(
    files: Sequence[File | Path],
    fps: float = 25.0,
    background: Video | None = None,
    camera: Camera | None = None,
    treadmill: bool = False,
) -> Video:
    """Pictures, in the order given, as a video. They are reduced as `open_video` reduces."""
    step = 1 if camera else frame_step(fps)
    decode = partial(_pictures, [*map(as_file, files[::step])], camera is None)
    return Video(decode, fps / step, background, camera, treadmill)


def open_masks(
    files: Sequence[File | Path], fps: float = 25.0, treadmill: bool = False
) -> Silhouettes:
    step = frame_step(fps)
    decode = partial(_sequence, [*map(as_file, files[::step])], _mask)
    return Silhouettes(decode, fps / step, treadmill=treadmill)


def are_masks(files: Sequence[File]) -> bool:
    """Whether an image is two-toned, but for JPEG's ripples and soft edges."""
    middle = len(files) // 2
    for grey in _sequence([*files[middle:], *files[:middle]], _grey):
        low, high = int(grey.min()), int(grey.max())
        if low < high:
            margin = (high - low) / 16
            between = np.mean((grey > low + margin) & (grey < high - margin))
            most = 0.3 if (low, high) == (0, 255) else 0.15  # small masks are mostly edge
            return bool(between < most and (low < 8 or high > 247))
    raise BadFile(files[0], "this frame and all others of its sequence are blank")


def binary(grey: np.ndarray, least_contrast: int = 1) -> np.ndarray:
    """255 on the person, whatever the two tones are. The tone of the corners is the scene."""
    import cv2

    low, high = int(grey.min()), int(grey.max())
    if high - low < least_contrast:
        return np.zeros(grey.shape, np.uint8)
    level = (low + high) // 2
    corners = grey.item(0, 0), grey.item(0, -1), grey.item(-1, 0), grey.item(-1, -1)
    polarity = cv2.THRESH_BINARY_INV if sorted(corners)[1] > level else cv2.THRESH_BINARY
    return cv2.threshold(grey, level, 255, polarity)[1].astype(np.uint8, copy=False)


def _decoded(data: bytes, flags: int) -> np.ndarray | None:
    import cv2

    try:
        return cv2.imdecode(np.frombuffer(data, np.uint8), flags)
    except cv2.error:
        return None


def _grey(data: bytes) -> np.ndarray | None:
    import cv2

    if (plain := png.plain_grey(data)) is not None:
        return np.ascontiguousarray(plain)
    if png.has_alpha(data):  # a cut-out
        image = _decoded(data, cv2.IMREAD_UNCHANGED)
        if image is not None and np.ptp(image[..., -1]):
            return np.ascontiguousarray(image[..., -1])
    return _decoded(data, cv2.IMREAD_GRAYSCALE | cv2.IMREAD_ANYDEPTH)


def _mask(data: bytes) -> np.ndarray | None:
    grey = _grey(data)
    if grey is None:
        return None
    return binary(shrunk(grey), _JPEG_NOISE if data[:2] == b"\xff\xd8" else 1)


def _pictures(files: Sequence[File], shrink: bool, colour: bool) -> Iterator[np.ndarray]:
    import cv2

    flags = cv2.IMREAD_COLOR if colour else cv2.IMREAD_GRAYSCALE
    pictures = _sequence(files, partial(_decoded, flags=flags))
    return map(shrunk, pictures) if shrink else pictures


def _sequence(
    files: Sequence[File], decode: Callable[[bytes], np.ndarray | None]
) -> Iterator[np.ndarray]:
    size = None
    for file, data in zip(files, read_all(files), strict=True):
        image = decode(data)
        if image is None:
            raise BadFile(file, "not an image, or a damaged one" if data else "the file is empty")
        size = size or image.shape
        if image.shape != size:
            sizes = f"{image.shape[1]}×{image.shape[0]} after frames of {size[1]}×{size[0]}"
            raise BadFile(file, f"its size differs: {sizes}")
        yield image
