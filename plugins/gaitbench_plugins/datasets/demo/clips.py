"""Rendered clips: kept in the cache as patches on the empty scene, and played from that form."""

import tempfile
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from gaitbench.api import cache_folder
from gaitbench_plugins.datasets.demo.cameras import SIZE, camera
from gaitbench_plugins.datasets.demo.design import VERSION, Walk, draws

NOISE = 1.5  # the sensor's, in grey levels
EMPTY_FRAMES = 5
_JPEG = (
    *(cv2.IMWRITE_JPEG_QUALITY, 92),
    *(cv2.IMWRITE_JPEG_SAMPLING_FACTOR, cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444),
)

Clip = dict[str, np.ndarray]


def frames(walk: Walk, view: str, colour: bool) -> Iterator[np.ndarray]:
    clip, rng = _clip(walk, view), walk.draws(f"noise {view}")
    scene = _decoded(clip["scene"], colour)
    pictures = np.split(clip["pictures"], clip["picture_ends"][:-1])
    for (x, y, width, height), picture in zip(clip["boxes"], pictures, strict=True):
        frame = scene.copy()
        frame[y : y + height, x : x + width] = _decoded(picture, colour)
        yield _with_noise(frame, rng)


def empty_frames(walk: Walk, view: str, colour: bool) -> Iterator[np.ndarray]:
    scene, rng = _decoded(_clip(walk, view)["scene"], colour), walk.draws(f"empty noise {view}")
    for _ in range(EMPTY_FRAMES):
        yield _with_noise(scene, rng)


def masks(walk: Walk, view: str) -> Iterator[np.ndarray]:
    clip = _clip(walk, view)
    bits, start = np.unpackbits(clip["masks"]), 0
    for x, y, width, height in clip["boxes"]:
        mask = np.zeros(SIZE[::-1], np.uint8)
        patch = bits[start : start + width * height].reshape(height, width)
        mask[y : y + height, x : x + width] = 255 * patch
        start += patch.size
        yield mask


def _clip(walk: Walk, view: str) -> Clip:
    file = cache_folder() / f"demo-{VERSION}" / f"{walk.subject}-{walk.name}-{view}.npz"
    try:
        with file.open("rb") as stream, np.load(stream) as stored:
            return {
                name: stored[name]
                for name in ("scene", "boxes", "pictures", "picture_ends", "masks")
            }
    except Exception:  # absent or damaged, which zip and NumPy report in many ways
        clip = _rendered(walk, view)
    file.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=file.parent) as folder:
        draft = Path(folder, file.name)
        np.savez_compressed(draft, allow_pickle=False, **clip)
        draft.replace(file)
    return clip


def _rendered(walk: Walk, view: str) -> Clip:
    from gaitbench_plugins.datasets.demo import render

    scene = render.empty_scene(walk, camera(view))
    corners, pictures, outlines = zip(*render.patches(walk, camera(view), scene), strict=True)
    encoded = [_encoded(picture) for picture in pictures]
    return {
        "scene": _encoded(scene),
        "boxes": np.hstack([corners, [outline.shape[::-1] for outline in outlines]]),
        "pictures": np.concatenate(encoded),
        "picture_ends": np.cumsum([len(picture) for picture in encoded]),
        "masks": np.packbits(np.concatenate([outline.ravel() for outline in outlines])),
    }


def _encoded(picture: np.ndarray) -> np.ndarray:
    return cv2.imencode(".jpg", picture, _JPEG)[1].ravel()


def _decoded(data: np.ndarray, colour: bool) -> np.ndarray:
    return np.asarray(cv2.imdecode(data, cv2.IMREAD_COLOR if colour else cv2.IMREAD_GRAYSCALE))


@cache
def _noise(colour: bool) -> np.ndarray:
    grey = draws("noise").normal(128, NOISE, (2 * SIZE[1], 2 * SIZE[0])).round().astype(np.uint8)
    return cv2.cvtColor(grey, cv2.COLOR_GRAY2BGR) if colour else grey


def _with_noise(frame: np.ndarray, rng: np.random.RandomState) -> np.ndarray:
    x, y = rng.randint(SIZE[0]), rng.randint(SIZE[1])
    noise = _noise(frame.ndim == 3)[y : y + SIZE[1], x : x + SIZE[0]]
    return cv2.addWeighted(frame, 1, noise, 1, -128)
