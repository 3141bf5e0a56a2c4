"""An upright, undistorted window on the walker in each camera, at one scale in the world."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from gaitbench.api import Camera
from gaitbench_plugins.trackers.apso import foreground
from gaitbench_plugins.trackers.apso.geometry import directions, meeting, position

WIDTH, HEIGHT = 128, 192
PIXEL = 12.5  # mm at the walker
CELL = 2  # the swarm compares cells of this many pixels, so that a row fits one 64-bit word
EDGE_REACH = 4.0  # cells; a contour any farther from an edge scores nothing
NEAREST_WALKER = 1000  # mm from a camera
MAP_STEP = 16  # the lens is worked out at every so many pixels
FLOOR_ROW = HEIGHT // 2
_NODES = np.stack(
    np.meshgrid(
        *(
            (np.arange(-1, side // MAP_STEP + 1) + 0.5) * MAP_STEP * PIXEL - side * PIXEL / 2
            for side in (WIDTH, HEIGHT)
        )
    ),
    axis=-1,
)


@dataclass(frozen=True)
class Windows:
    """One moment in the cameras that see the walker. Each array has a row for each of them."""

    number: int
    centre: np.ndarray  # (3,) roughly the middle of the walker
    cameras: np.ndarray  # which they are
    projections: np.ndarray  # (3, 4), from the world to pixels and depth
    pictures: np.ndarray  # (HEIGHT, WIDTH, 4): blue, green, red and how much is foreground
    visible: np.ndarray  # (HEIGHT / CELL,) a bit for each cell within the camera's frame
    silhouettes: np.ndarray  # (HEIGHT / CELL,) a bit for each cell on the walker
    nearness: np.ndarray  # (HEIGHT / CELL, 64): 1 on an edge of the walker, falling to 0


@dataclass(frozen=True)
class Glimpse:
    """What the cameras show of the walker in one frame."""

    landmarks: np.ndarray  # (cameras, 3, 2) as in Blob; NaN where the walker is not whole
    windows: Windows | None


def glimpses(
    moments: Iterable[Sequence[np.ndarray]], scenes: Sequence[np.ndarray], cameras: Sequence[Camera]
) -> Iterator[Glimpse]:
    small_scenes = [foreground.thumbnail(scene) for scene in scenes]
    origins = np.array([position(camera) for camera in cameras])
    last_seen: list[np.ndarray | None] = [None] * len(cameras)
    for number, frames in enumerate(moments):
        landmarks = np.full((len(cameras), 3, 2), np.nan)
        gains = []
        for index, (frame, scene) in enumerate(zip(frames, small_scenes, strict=True)):
            small = foreground.thumbnail(frame)
            gains.append(foreground.exposure(small, scene))
            mask = foreground.changed(small, scene, gains[-1])
            blob = foreground.largest_blob(mask, frame.shape, last_seen[index])
            if blob and blob.whole:
                landmarks[index] = blob.landmarks
        rays = [directions(c, m[1], rounds=1) for c, m in zip(cameras, landmarks, strict=True)]
        centre = _middle(origins, np.array(rays))
        last_seen = [None if centre is None else _pixel(camera, centre) for camera in cameras]
        views = [
            (index, *_window(frames[index], scenes[index], gains[index], camera, centre))
            for index, camera in enumerate(cameras)
            if centre is not None and last_seen[index] is not None
        ]
        if centre is None or len(views) < 2:
            yield Glimpse(landmarks, None)
        else:
            columns = (np.array(column) for column in zip(*views, strict=True))
            yield Glimpse(landmarks, Windows(number, centre, *columns))


def _middle(origins: np.ndarray, rays: np.ndarray) -> np.ndarray | None:
    """Where the rays meet, without those that point at something else."""
    while np.isfinite(rays[:, 0]).sum() >= 2:
        point, misses = meeting(origins, rays)
        if np.nanmax(misses) < 300:
            seen = rays[np.isfinite(misses)]
            # Two cameras that face each other cannot tell where between them the walker is.
            return point if np.abs(seen @ seen.T).min() < 0.985 else None
        rays[np.nanargmax(misses)] = np.nan
    return None


def _pixel(camera: Camera, point: np.ndarray) -> np.ndarray | None:
    """Where a camera sees a point, if it does."""
    if (camera.rotation @ point + camera.translation)[2] < NEAREST_WALKER:
        return None
    x, y = pixel = camera.project(point)
    return pixel if 0 < x < camera.size[0] and 0 < y < camera.size[1] else None


def _window(
    frame: np.ndarray, scene: np.ndarray, gain: float, camera: Camera, centre: np.ndarray
) -> tuple[np.ndarray, ...]:
    origin = position(camera)
    distance = np.linalg.norm(centre - origin)
    x, y, z = ahead = (centre - origin) / distance
    level = np.hypot(x, y)
    axes = np.array([[y / level, -x / level, 0], [x * z / level, y * z / level, -level], ahead])
    focal = distance / PIXEL
    lens = np.array([[focal, 0, (WIDTH - 1) / 2], [0, focal, (HEIGHT - 1) / 2], [0, 0, 1]])
    projection = lens @ np.column_stack([axes, -axes @ origin])

    nodes = camera.project(centre + _NODES @ axes[:2]).astype(np.float32)
    source = cv2.resize(nodes, None, fx=MAP_STEP, fy=MAP_STEP)
    source = source[MAP_STEP:-MAP_STEP, MAP_STEP:-MAP_STEP]
    picture = cv2.remap(frame, source, None, cv2.INTER_LINEAR)
    behind = cv2.remap(scene, source, None, cv2.INTER_LINEAR)
    soft = foreground.softened(foreground.difference(picture, behind, gain, FLOOR_ROW))
    in_frame = cv2.inRange(source[::CELL, ::CELL], (0, 0), (camera.size[0] - 1, camera.size[1] - 1))

    cells = foreground.shrunk(soft, CELL) > 127
    colours = foreground.shrunk(picture, CELL)
    edges = cv2.Canny(colours, 60, 120) & cv2.dilate(cells.view(np.uint8) * 255, None)
    distances = cv2.distanceTransform(~edges, cv2.DIST_L2, 3)
    return (
        projection.astype(np.float32),
        cv2.merge([picture, soft]),
        _bits(in_frame),
        _bits(cells),
        1 - np.minimum(distances / np.float32(EDGE_REACH), 1),
    )


def _bits(cells: np.ndarray) -> np.ndarray:
    return np.packbits(cells, axis=1, bitorder="little").view("<u8")[:, 0]
