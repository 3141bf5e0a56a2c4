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
_ALL = np.ones(len(body.SEGMENTS), bool)


def place(
    poses: np.ndarray, layout: np.ndarray, wanted: np.ndarray = _ALL
) -> tuple[np.ndarray, np.ndarray]:
    """The joints (segments, 3, n), and the cones (segments, CONE_VALUES, n) that are `wanted`."""
    poses = np.ascontiguousarray(poses, np.float32)
    radians = poses * np.float32(np.pi / 180)
    sines, cosines = np.sin(radians), np.cos(radians)
    return _place(poses, sines, cosines, layout, body.PARENT_INDICES, body.TURNS, wanted)


@njit(fastmath=True, forceinline=True)
def _offset(out: np.ndarray, start: np.ndarray, axes: np.ndarray, local: np.ndarray) -> None:
    for p in range(len(out)):
        along = axes[0, p] * local[0, p] + axes[1, p] * local[1, p] + axes[2, p] * local[2, p]
        out[p] = start[p] + along


@njit(
    "UniTuple(f4[:, :, ::1], 2)"
    "(f4[:, ::1], f4[:, ::1], f4[:, ::1], f4[:, :, ::1], i8[::1], i8[:, ::1], b1[::1])",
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
    wanted: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    count, filled = poses.shape[1], 0
    needed = np.zeros(len(parents), np.bool_)
    for segment in range(len(parents) - 1, -1, -1):
        filled += wanted[segment]
        needed[segment] |= wanted[segment]
        needed[parents[segment]] |= needed[segment]
    pivots = np.empty((len(parents), 3, count), np.float32)
    cones = np.empty((filled, CONE_VALUES, count), np.float32)
    axes = np.empty((len(parents), 3, 3, count), np.float32)  # segment, own axis, world axis
    filled = 0
    for s in range(len(parents)):
        if not needed[s]:
            continue
        parent = parents[s]
        for i in range(3):
            for j in range(3):
                for p in range(count):
                    axes[s, j, i, p] = axes[parent, j, i, p] if s else np.float32(i == j)
            start = pivots[parent, i] if s else poses[i]
            _offset(pivots[s, i], start, axes[s, :, i], layout[s, 0:3])
        for turn in range(len(turns)):
            if turns[turn, 0] != s or turns[turn, 2] == 0:
                continue
            sign = np.float32(turns[turn, 2])
            for i in range(3):
                first = axes[s, (turns[turn, 1] + 1) % 3, i]
                second = axes[s, (turns[turn, 1] + 2) % 3, i]
                for p in range(count):
                    sine, cosine, a, b = (
                        sign * sines[turn, p],
                        cosines[turn, p],
                        first[p],
                        second[p],
                    )
                    first[p], second[p] = cosine * a + sine * b, cosine * b - sine * a
        if not wanted[s]:
            continue
        for i in range(3):
            _offset(cones[filled, i], pivots[s, i], axes[s, :, i], layout[s, 3:6])
            _offset(cones[filled, 3 + i], pivots[s, i], axes[s, :, i], layout[s, 6:9])
            for j in range(3):
                for p in range(count):
                    cones[filled, 6 + 3 * j + i, p] = axes[s, j, i, p] * layout[s, 9 + j, p]
        for p in range(count):
            cones[filled, 15, p] = layout[s, 12, p]
        filled += 1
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
