"""The triangle rasteriser."""

import numpy as np
from numba import njit


@njit(cache=True, error_model="numpy")
def draw(
    vertices: np.ndarray, triangles: np.ndarray, texture: np.ndarray, canvas: np.ndarray
) -> None:
    """Paint the front faces as B, G, R, 255. A vertex is x, y, depth, texel x, texel y, light."""
    height, width = canvas.shape[:2]
    nearest = np.empty((height, width), np.float32)
    for index in range(len(triangles)):
        a, b, c = triangles[index, 0], triangles[index, 1], triangles[index, 2]
        ax, ay = vertices[a, 0], vertices[a, 1]
        bx, by = vertices[b, 0] - ax, vertices[b, 1] - ay
        cx, cy = vertices[c, 0] - ax, vertices[c, 1] - ay
        area = bx * cy - by * cx
        if area < 1e-3:
            continue
        top, bottom = int(ay + min(0.0, by, cy)) + 1, int(ay + max(0.0, by, cy)) + 1
        left, right = int(ax + min(0.0, bx, cx)) + 1, int(ax + max(0.0, bx, cx)) + 1
        scale = 1 / area
        for y in range(max(top, 0), min(bottom, height)):
            for x in range(max(left, 0), min(right, width)):
                of_b = ((x - ax) * cy - (y - ay) * cx) * scale
                of_c = ((y - ay) * bx - (x - ax) * by) * scale
                of_a = 1 - of_b - of_c
                if min(of_a, of_b, of_c) < -1e-4:
                    continue
                depth = of_a * vertices[a, 2] + of_b * vertices[b, 2] + of_c * vertices[c, 2]
                if canvas[y, x, 3] and depth >= nearest[y, x]:
                    continue
                nearest[y, x] = depth
                u = of_a * vertices[a, 3] + of_b * vertices[b, 3] + of_c * vertices[c, 3]
                v = of_a * vertices[a, 4] + of_b * vertices[b, 4] + of_c * vertices[c, 4]
                light = of_a * vertices[a, 5] + of_b * vertices[b, 5] + of_c * vertices[c, 5]
                for channel in range(3):
                    canvas[y, x, channel] = min(
                        light * texture[int(v + 0.5), int(u + 0.5), channel], 255.0
                    )
                canvas[y, x, 3] = 255
