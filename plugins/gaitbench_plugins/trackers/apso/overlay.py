"""The fitted body drawn over all the videos."""

from collections.abc import Iterator, Sequence
from itertools import islice

import cv2
import numpy as np

from gaitbench.api import Camera, Video
from gaitbench.media.cameras import resized
from gaitbench_plugins.trackers.apso import body
from gaitbench_plugins.trackers.apso.capture import working_cameras
from gaitbench_plugins.trackers.apso.fitted import FittedPoses
from gaitbench_plugins.trackers.apso.kinematics import place
from gaitbench_plugins.trackers.apso.scene import working_frames
from gaitbench_plugins.trackers.apso.survey import Mending

COLOURS = {"left": (0, 200, 255), "right": (255, 200, 0)}  # orange and blue; the trunk is white
_SUBPIXELS = 3  # bits
_LATITUDES, _LONGITUDES = np.mgrid[-1.4:1.4:7j, 0 : 2 * np.pi : 13j].reshape(2, -1)
_SPHERE = np.column_stack(
    [
        np.cos(_LATITUDES) * np.cos(_LONGITUDES),
        np.cos(_LATITUDES) * np.sin(_LONGITUDES),
        np.sin(_LATITUDES),
    ]
)


def overlay_frames(videos: Sequence[Video], poses: FittedPoses) -> Iterator[np.ndarray]:
    cameras = Mending(poses.order, poses.to_calibration).apply(working_cameras(videos)[0])
    width, height = cameras[0].size
    cameras = [resized(camera, (width, height)) for camera in cameras]
    columns = len(videos) if height > width else int(np.ceil(np.sqrt(len(videos))))
    assert poses.numbers is not None
    rows = {number: row for row, number in enumerate(poses.numbers.tolist())}
    streams = (
        islice(working_frames(v), n, None) for v, n in zip(videos, poses.skipped, strict=True)
    )
    for number, frames in enumerate(zip(*streams, strict=False)):
        sheet = np.zeros((-(-len(videos) // columns) * height, columns * width, 3), np.uint8)
        surfaces = _surfaces(poses, rows[number]) if number in rows else None
        for index, (frame, camera) in enumerate(zip(frames, cameras, strict=True)):
            tile = cv2.resize(frame, (width, height))
            if surfaces is not None:
                _draw(tile, camera, surfaces)
            for colour, thickness in (((0, 0, 0), 4), ((255, 255, 255), 1)):
                label = f"{camera.name}  {number}"
                cv2.putText(tile, label, (8, 22), cv2.FONT_HERSHEY_SIMPLEX, 0.6, colour, thickness)
            top, left = index // columns * height, index % columns * width
            sheet[top : top + height, left : left + width] = tile
        yield sheet


def _surfaces(poses: FittedPoses, row: int) -> np.ndarray:
    """(segments, points, 3) on the two rounded ends of each cone."""
    cones = place(poses.states[row, :, None], body.layout(poses.shapes[row, :, None]))[1][..., 0]
    ends = _SPHERE @ cones[:, 6:15].reshape(-1, 3, 3)
    return np.hstack([cones[:, None, :3] + ends, cones[:, None, 3:6] + ends * cones[:, None, 15:]])


def _draw(tile: np.ndarray, camera: Camera, surfaces: np.ndarray) -> None:
    if (surfaces @ camera.rotation[2] + camera.translation[2]).min() < 300:
        return
    pixels = (camera.project(surfaces) * (1 << _SUBPIXELS)).clip(-1e6, 1e6).round().astype(np.int32)
    for segment, points in zip(body.SEGMENTS, pixels, strict=True):
        colour = COLOURS.get(segment.partition("_")[0], (255, 255, 255))
        cv2.polylines(tile, [cv2.convexHull(points)], True, colour, 1, cv2.LINE_AA, _SUBPIXELS)
