"""The four cameras. Straight walks follow the X axis, which c1 sees from the side."""

import numpy as np

from gaitbench.api import Camera
from gaitbench_plugins.datasets.demo.motion import unit

SIZE = (320, 240)
# Bearing from the room's centre in degrees, distance and height in mm, focal length in pixels.
_PLACES = {
    "c1": (270, 7500, 1300, 472),
    "c2": (5, 8000, 1900, 560),
    "c3": (47, 7500, 2300, 505),
    "c4": (150, 7500, 2100, 484),
}


def camera(name: str) -> Camera:
    bearing, distance, height, focal = _PLACES[name]
    angle = np.radians(bearing)
    position = np.array([distance * np.cos(angle), distance * np.sin(angle), height])
    forward = unit([0, 0, 850] - position)
    right = unit(np.cross(forward, [0, 0, 1]))
    rotation = np.stack([right, np.cross(forward, right), forward])
    matrix = np.array([[focal, 0, (SIZE[0] - 1) / 2], [0, focal, (SIZE[1] - 1) / 2], [0, 0, 1]])
    return Camera(name, SIZE, matrix, rotation, -rotation @ position)
