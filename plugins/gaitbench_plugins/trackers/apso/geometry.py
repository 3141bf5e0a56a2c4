"""Rays and where they meet."""

import numpy as np

from gaitbench.api import Camera


def position(camera: Camera) -> np.ndarray:
    return -camera.rotation.T @ camera.translation


def directions(camera: Camera, pixels: np.ndarray, rounds: int = 3) -> np.ndarray:
    """Unit vectors (..., 3) in the world, from the camera through pixels (..., 2)."""
    focal = np.diag(camera.matrix)[:2]
    rays = (pixels - camera.matrix[:2, 2]) / focal
    for _ in range(rounds):
        rays = rays + (pixels - camera.to_pixels(rays)) / focal
    world = np.concatenate([rays, np.ones_like(rays[..., :1])], axis=-1) @ camera.rotation
    return world / np.linalg.norm(world, axis=-1, keepdims=True)


def meeting(origins: np.ndarray, rays: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The points (..., 3) nearest to rays (..., cameras, 3), and each ray's distance from them.

    A ray of NaN is left out.
    """
    seen = ~np.isnan(rays[..., 0])
    rays = np.nan_to_num(rays)
    across = (np.eye(3) - rays[..., :, None] * rays[..., None, :]) * seen[..., None, None]
    pull = (across @ origins[..., None]).sum(-3)
    points = np.linalg.solve(across.sum(-3) + 1e-9 * np.eye(3), pull)[..., 0]
    misses = np.linalg.norm((across @ (points[..., None, :] - origins)[..., None])[..., 0], axis=-1)
    return points, np.where(seen, misses, np.nan)
