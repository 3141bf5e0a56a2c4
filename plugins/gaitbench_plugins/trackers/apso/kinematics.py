"""From poses to cones in the world, and on to their outlines in a window.

The particle is the last axis and the innermost loop, so the compiler works on many at once.
"""

import numpy as np
from numba import njit

from gaitbench_plugins.trackers.apso import body

CONE_VALUES = 16  # two ends, the first end's three semi-axes, and the other end's relative size
# An outline is swept by the ellipse ((dx - shear * dy) / aspect)² + dy² = radius².
X0, Y0, R0, DEPTH0, X1, Y1, R1, DEPTH1, SHEAR, ASPECT = range(10)
NEAREST = 200  # mm; what is nearer to a camera is drawn as if it were this far


def place(poses: np.ndarray, layout: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each segment's joint (segments, 3, n) and cone (segments, CONE_VALUES, n)."""
    poses = np.ascontiguousarray(poses, np.float32)
    radians = poses * np.float32(np.pi / 180)
    return _place(poses, np.sin(radians), np.cos(radians), layout, body.PARENT_INDICES, body.TURNS)


@njit(
    "UniTuple(f4[:, :, ::1], 2)"
    "(f4[:, ::1], f4[:, ::1], f4[:, ::1], f4[:, :, ::1], i8[::1], i8[:, ::1])",
    cache=True,
    fastmath=True,
)
def _place(
    poses: np.ndarray,
    sines: np.ndarray,
    cosines: np.ndarray,
    layout: np.ndarray,
    parents: np.ndarray,
    turns: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    count = poses.shape[1]
    pivots = np.empty((len(parents), 3, count), np.float32)
    cones = np.empty((len(parents), CONE_VALUES, count), np.float32)
    axes = np.zeros((len(parents), 3, 3, count), np.float32)  # segment, own axis, world axis
    for i in range(3):
        for p in range(count):
            axes[0, i, i, p] = 1
            pivots[0, i, p] = poses[i, p]
    for segment in range(len(parents)):
        parent, own, sizes = parents[segment], axes[segment], layout[segment]
        for i in range(3 if segment else 0):
            for j in range(3):
                for p in range(count):
                    own[j, i, p] = axes[parent, j, i, p]
            for p in range(count):
                pivots[segment, i, p] = pivots[parent, i, p] + (
                    own[0, i, p] * sizes[0, p]
                    + own[1, i, p] * sizes[1, p]
                    + own[2, i, p] * sizes[2, p]
                )
        for turn in range(len(turns)):
            if turns[turn, 0] != segment or turns[turn, 2] == 0:
                continue
            sign = np.float32(turns[turn, 2])
            for i in range(3):
                first, second = own[(turns[turn, 1] + 1) % 3, i], own[(turns[turn, 1] + 2) % 3, i]
                for p in range(count):
                    sine, cosine, a, b = (
                        sign * sines[turn, p],
                        cosines[turn, p],
                        first[p],
                        second[p],
                    )
                    first[p], second[p] = cosine * a + sine * b, cosine * b - sine * a
        for i in range(3):
            for end in (0, 3):
                target, local = cones[segment, end + i], sizes[3 + end :]
                for p in range(count):
                    target[p] = pivots[segment, i, p] + (
                        own[0, i, p] * local[0, p]
                        + own[1, i, p] * local[1, p]
                        + own[2, i, p] * local[2, p]
                    )
            for j in range(3):
                target, radius = cones[segment, 6 + 3 * j + i], sizes[9 + j]
                for p in range(count):
                    target[p] = own[j, i, p] * radius[p]
        for p in range(count):
            cones[segment, 15, p] = sizes[12, p]
    return pivots, cones


@njit(
    "f4[:, :, :, ::1](f4[:, :, ::1], f4[:, :, ::1])", cache=True, fastmath=True, error_model="numpy"
)
def outline(cones: np.ndarray, projections: np.ndarray) -> np.ndarray:
    """(views, segments, 10, n), with the values that are named above."""
    count = cones.shape[2]
    result = np.empty((len(projections), len(cones), 10, count), np.float32)
    spread = np.empty((3, count), np.float32)
    reaches = np.empty((2, 3, count), np.float32)  # of the three semi-axes, across and down
    # Each loop writes one row: the compiler vectorises only where few rows might overlap.
    for view in range(len(projections)):
        wx, wy, wz, w = projections[view, 2]
        for segment in range(len(cones)):
            cone, out = cones[segment], result[view, segment]
            for end in range(2):
                x, y, z, depth = 3 * end, 3 * end + 1, 3 * end + 2, out[4 * end + DEPTH0]
                for p in range(count):
                    ahead = wx * cone[x, p] + wy * cone[y, p] + wz * cone[z, p] + w
                    depth[p] = max(ahead, np.float32(NEAREST))
                for i in range(2):
                    ux, uy, uz, u = projections[view, i]
                    pixel = out[4 * end + i]
                    for p in range(count):
                        pixel[p] = (
                            ux * cone[x, p] + uy * cone[y, p] + uz * cone[z, p] + u
                        ) / depth[p]
            for i in range(2):
                ux, uy, uz, u = projections[view, i]
                for axis in range(3):
                    x, y, z = 6 + 3 * axis, 7 + 3 * axis, 8 + 3 * axis
                    for p in range(count):
                        middle = np.float32(0.5) * (out[X0 + i, p] + out[X1 + i, p])
                        reaches[i, axis, p] = (
                            (ux - middle * wx) * cone[x, p]
                            + (uy - middle * wy) * cone[y, p]
                            + (uz - middle * wz) * cone[z, p]
                        )
            for i in range(3):  # across², across * down, down²
                a, b = reaches[i // 2], reaches[(i + 1) // 2]
                for p in range(count):
                    spread[i, p] = a[0, p] * b[0, p] + a[1, p] * b[1, p] + a[2, p] * b[2, p]
            for p in range(count):
                out[SHEAR, p] = spread[1, p] / spread[2, p]
            for p in range(count):
                area = spread[0, p] * spread[2, p] - spread[1, p] * spread[1, p]
                out[ASPECT, p] = np.sqrt(area) / spread[2, p]
            for p in range(count):
                spread[0, p] = np.sqrt(spread[2, p]) / out[DEPTH0, p]
                spread[1, p] = np.sqrt(spread[2, p]) * cone[15, p] / out[DEPTH1, p]
            for p in range(count):
                out[R0, p], out[R1, p] = spread[0, p], spread[1, p]
    return result
