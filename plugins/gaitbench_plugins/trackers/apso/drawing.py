"""The fitted body's outlines in a camera's own frames."""

import cv2
import numpy as np

from gaitbench.api import Camera
from gaitbench_plugins.trackers.apso import body
from gaitbench_plugins.trackers.apso.kinematics import NEAREST, place

COLOURS = {"left": (0, 200, 255), "right": (255, 200, 0)}  # orange and blue; the trunk is white
MARGIN = 45  # mm around the body that its flesh and clothes may cover too
_SUBPIXELS = 3  # bits
_LATITUDES, _LONGITUDES = np.meshgrid(np.linspace(-1.4, 1.4, 7), np.linspace(0, 2 * np.pi, 13))
_SPHERE = np.column_stack(
    [
        (np.cos(_LATITUDES) * np.cos(_LONGITUDES)).ravel(),
        (np.cos(_LATITUDES) * np.sin(_LONGITUDES)).ravel(),
        np.sin(_LATITUDES).ravel(),
    ]
)


def surfaces(state: np.ndarray, shape: np.ndarray, margin: float = 0) -> np.ndarray:
    """(segments, points, 3) on the two rounded ends of each cone."""
    cones = place(state[:, None], body.layout(shape[:, None]))[1][..., 0]
    ends = _SPHERE @ cones[:, 6:15].reshape(-1, 3, 3)
    outward = margin * ends / np.linalg.norm(ends, axis=-1, keepdims=True)
    far = cones[:, None, 3:6] + ends * cones[:, None, 15:]
    return np.hstack([cones[:, None, :3] + ends + outward, far + outward])


def draw(frame: np.ndarray, camera: Camera, points: np.ndarray) -> None:
    for segment, hull in _hulls(camera, points).items():
        colour = COLOURS.get(segment.partition("_")[0], (255, 255, 255))
        cv2.polylines(frame, [hull], True, colour, 1, cv2.LINE_AA, _SUBPIXELS)


def covered(camera: Camera, state: np.ndarray, shape: np.ndarray) -> np.ndarray:
    """1 on the pixels that the walker may hide."""
    mask = np.zeros(camera.size[::-1], np.uint8)
    for hull in _hulls(camera, surfaces(state, shape, MARGIN)).values():
        cv2.fillConvexPoly(mask, hull, (1,), cv2.LINE_8, _SUBPIXELS)
    return mask


def _hulls(camera: Camera, points: np.ndarray) -> dict[str, np.ndarray]:
    if (points @ camera.rotation[2] + camera.translation[2]).min() < NEAREST:
        return {}
    pixels = (camera.project(points) * (1 << _SUBPIXELS)).clip(-1e6, 1e6).round().astype(np.int32)
    return dict(zip(body.SEGMENTS, map(cv2.convexHull, pixels), strict=True))
