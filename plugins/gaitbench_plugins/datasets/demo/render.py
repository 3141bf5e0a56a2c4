"""One camera's pictures of one walk."""

from collections.abc import Iterator

import cv2
import numpy as np

from gaitbench.api import Camera
from gaitbench_plugins.datasets.demo import paint
from gaitbench_plugins.datasets.demo.body import dress
from gaitbench_plugins.datasets.demo.design import Walk
from gaitbench_plugins.datasets.demo.motion import move, unit
from gaitbench_plugins.datasets.demo.raster import draw

ROOM_RADIUS, ROOM_HEIGHT = 8500.0, 4500.0
BLOCK = 8  # patches lie on JPEG's blocks, so that they join the empty scene without a seam
FINE = 2  # samples along each side of a pixel


def empty_scene(walk: Walk, camera: Camera) -> np.ndarray:
    """A round room, the same for all four cameras."""
    x, y = np.meshgrid(*map(np.arange, camera.size))
    rays = np.dstack([x, y, np.ones_like(x)]) @ (np.linalg.inv(camera.matrix).T @ camera.rotation)
    eye = -camera.translation @ camera.rotation
    flat, towards = (rays[..., :2] ** 2).sum(axis=2), rays[..., :2] @ eye[:2]
    reach = (np.sqrt(towards**2 + flat * (ROOM_RADIUS**2 - eye[:2] @ eye[:2])) - towards) / flat
    on_wall = eye + reach[..., None] * rays
    on_floor = eye + (eye[2] / np.maximum(-rays[..., 2:], 1e-3)) * rays
    bearing = np.arctan2(on_wall[..., 1], on_wall[..., 0]) / (2 * np.pi) % 1
    wall = _sample(paint.wall(walk), np.dstack([bearing, on_wall[..., 2] / ROOM_HEIGHT]))
    floor = _sample(paint.floor(walk), on_floor[..., :2] / (2 * ROOM_RADIUS) + 0.5)
    picture = np.where(on_wall[..., 2:] > 0, wall, floor)
    return cv2.convertScaleAbs(cv2.GaussianBlur(picture, (3, 3), 0.6))


def patches(
    walk: Walk, camera: Camera, scene: np.ndarray
) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """For each frame, the part that is not the empty scene: its corner, picture and mask."""
    mesh, texture, rng = dress(walk, move(walk)), paint.materials(walk), walk.draws("light")
    lamp = unit(np.array([*rng.uniform(-0.25, 0.25, 2), 1.0]))
    window = unit(np.array([*rng.normal(size=2), 0.4]))
    light = 0.8 + 0.25 * mesh.normals @ lamp + 0.2 * abs(mesh.normals @ window)
    shadow_depth = rng.uniform(0.08, 0.16)

    projection = camera.matrix @ np.column_stack([camera.rotation, camera.translation])
    to_floor = np.eye(4)
    to_floor[:3, 2] -= lamp / lamp[2]
    bodies, shadows = (_project(mesh.vertices, m) for m in (projection, projection @ to_floor))
    vertices = np.zeros((len(mesh.texels), 6), np.float32)
    vertices[:, 3:5] = mesh.texels

    def picture_of(
        points: np.ndarray, corner: np.ndarray, size: np.ndarray, fine: int
    ) -> np.ndarray:
        vertices[:, :2] = ((points[:2] - corner[:, None] + 0.5) * fine - 0.5).T
        vertices[:, 2] = points[2]
        canvas = np.zeros((size[1] * fine, size[0] * fine, 4), np.uint8)
        draw(vertices, mesh.triangles, texture, canvas)
        return cv2.resize(canvas, size.tolist(), interpolation=cv2.INTER_AREA)

    for body, shadow, vertices[:, 5] in zip(bodies, shadows, light, strict=True):
        both = np.hstack([body[:2], shadow[:2]])
        corner = np.maximum((both.min(axis=1) - 3) // BLOCK * BLOCK, 0).astype(int)
        end = np.minimum(((both.max(axis=1) + 3) // BLOCK + 1) * BLOCK, camera.size).astype(int)
        person = picture_of(body, corner, end - corner, FINE)
        shade = cv2.blur(picture_of(shadow, corner, end - corner, 1)[..., 3], (5, 5))
        showing = cv2.multiply(
            ~person[..., 3], 1 - shade * np.float32(shadow_depth / 255), dtype=cv2.CV_8U
        )
        behind = scene[corner[1] : end[1], corner[0] : end[0]]
        behind = cv2.multiply(behind, cv2.cvtColor(showing, cv2.COLOR_GRAY2BGR), scale=1 / 255)
        picture = cv2.add(behind, cv2.cvtColor(person, cv2.COLOR_BGRA2BGR))
        yield corner, picture, person[..., 3] > 127


def _sample(texture: np.ndarray, places: np.ndarray) -> np.ndarray:
    x, y = cv2.split((places * texture.shape[1::-1]).astype(np.float32))
    return cv2.remap(texture, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def _project(vertices: np.ndarray, projection: np.ndarray) -> np.ndarray:
    """(frames, 3, n): x, y and depth."""
    matrix = projection.astype(np.float32)
    points = matrix[:, :3] @ vertices.transpose(0, 2, 1) + matrix[:, 3:]
    points[:, :2] /= points[:, 2:]
    return points
