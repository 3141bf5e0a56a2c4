"""How each cone should move for its contour to meet the picture's: the refinement's data term."""

import numpy as np
from numba import njit

from gaitbench_plugins.trackers.apso.kinematics import (
    ASPECT,
    CONE_VALUES,
    DEPTH0,
    DEPTH1,
    R0,
    R1,
    SHEAR,
    X0,
    X1,
    Y0,
    Y1,
)

SPACING = 5.0  # pixels between the points of a contour
SILHOUETTE_REACH = 8  # pixels along the normal in which the silhouette's border is sought
EDGE_REACH = 4  # and an edge within the silhouette
CLEAR_EDGE = 30.0  # grey levels over two pixels
EDGE_WEIGHT = 0.5
CLEARANCE = 50.0  # mm by which a cone must be nearer than another to show its edge against it
OPEN, IN_FRONT, HIDDEN = range(3)


@njit(inline="always", fastmath=True)
def _sample(picture: np.ndarray, x: float, y: float, channel: int) -> float:
    column, row = np.uint64(int(x)), np.uint64(int(y))
    right, below = column + np.uint64(1), row + np.uint64(1)
    dx, dy = x - int(x), y - int(y)
    upper = (1 - dx) * picture[row, column, channel] + dx * picture[row, right, channel]
    lower = (1 - dx) * picture[below, column, channel] + dx * picture[below, right, channel]
    return upper + dy * (lower - upper)


@njit(fastmath=True, error_model="numpy", forceinline=True)
def _exposure(o: np.ndarray, own: int, x: float, y: float, depth: float) -> int:
    """Whether a point of cone `own` is seen against the scene, against another cone, or not."""
    state = OPEN
    for i in range(len(o)):
        dy, py = o[i, Y1] - o[i, Y0], y - o[i, Y0]
        if i == own or abs(py - dy / 2) > abs(dy) / 2 + max(o[i, R0], o[i, R1]):
            continue
        dx = (o[i, X1] - o[i, X0] - o[i, SHEAR] * dy) / o[i, ASPECT]
        px = (x - o[i, X0] - o[i, SHEAR] * py) / o[i, ASPECT]
        t = min(max((px * dx + py * dy) / (dx * dx + dy * dy + 1e-6), 0.0), 1.0)
        if (px - t * dx) ** 2 + (py - t * dy) ** 2 < (o[i, R0] + t * (o[i, R1] - o[i, R0])) ** 2:
            if o[i, DEPTH0] + t * (o[i, DEPTH1] - o[i, DEPTH0]) < depth + CLEARANCE:
                return HIDDEN
            state = IN_FRONT
    return state


@njit(fastmath=True, error_model="numpy", forceinline=True)
def _to_border(picture: np.ndarray, x: float, y: float, nx: float, ny: float) -> float:
    """How far along the normal the silhouette ends; more than the reach if it does not."""
    here = _sample(picture, x, y, 3) - 127.5
    way = 1.0 if here > 0 else -1.0
    for step in range(1, SILHOUETTE_REACH + 1):
        there = _sample(picture, x + way * step * nx, y + way * step * ny, 3) - 127.5
        if there * way < 0:
            return way * (step - there / (there - here))
        here = there
    return way * (SILHOUETTE_REACH + 1)


@njit(fastmath=True, error_model="numpy", forceinline=True)
def _to_edge(
    picture: np.ndarray, x: float, y: float, nx: float, ny: float, steps: np.ndarray
) -> tuple[float, float]:
    """How far along the normal the clearest change of colour is, and how clear, from 0 to 1."""
    steps[:] = 0
    for channel in range(3):
        before = last = 0.0
        for i in range(len(steps) + 2):
            along = i - EDGE_REACH - 2
            level = _sample(picture, x + along * nx, y + along * ny, channel)
            if i >= 2:
                steps[i - 2] += (level - before) ** 2
            before, last = last, level
    offset = clearest = best = 0.0
    for i in range(1, len(steps) - 1):
        if steps[i] > steps[i - 1] and steps[i] >= steps[i + 1]:
            a, b, c = np.sqrt(steps[i - 1]), np.sqrt(steps[i]), np.sqrt(steps[i + 1])
            along = i - EDGE_REACH - 1 + 0.5 * (c - a) / (2 * b - a - c + 1e-6)
            clear = steps[i] / (steps[i] + CLEAR_EDGE**2)
            if clear / (1 + (along / 3) ** 2) > best:
                offset, clearest, best = along, clear, clear / (1 + (along / 3) ** 2)
    return offset, clearest


@njit(
    "f4[:, :, ::1](f4[:, ::1], f4[:, :, ::1], f4[:, :, ::1], u1[:, :, :, ::1], u8[:, ::1], f8)",
    cache=True,
    fastmath=True,
    error_model="numpy",
)
def pulls(
    cones: np.ndarray,
    outlines: np.ndarray,
    projections: np.ndarray,
    pictures: np.ndarray,
    visible: np.ndarray,
    tolerance: float,
) -> np.ndarray:
    """Normal equations in each cone's own values: the matrix, then the right side as a last row.

    A point that is `tolerance` pixels from its match counts half.
    """
    equations = np.zeros((len(cones), CONE_VALUES + 1, CONE_VALUES), np.float32)
    slope = np.empty(CONE_VALUES, np.float32)
    steps = np.empty(2 * EDGE_REACH + 3)
    margin = SILHOUETTE_REACH + 1
    height, width = pictures.shape[1:3]
    cell = height // visible.shape[1]
    for view in range(len(outlines)):
        picture, projection, in_view = pictures[view], projections[view], outlines[view]
        for segment in range(len(cones)):
            o, cone = in_view[segment], cones[segment]
            # Without its shear and aspect, the outline is swept by circles.
            dy = o[Y1] - o[Y0]
            dx = (o[X1] - o[X0] - o[SHEAR] * dy) / o[ASPECT]
            length = np.sqrt(dx * dx + dy * dy + 1e-6)
            dx, dy = dx / length, dy / length
            narrowing = (o[R0] - o[R1]) / length
            a_side = int(length / SPACING + 0.5) if abs(narrowing) < 1 else 0
            around = int(np.pi * (o[R0] + o[R1]) / SPACING) + 2
            for point in range(2 * a_side + around):
                if point < 2 * a_side:
                    t = (point // 2 + 0.5) / a_side
                    along, across = narrowing, (point % 2 * 2 - 1) * np.sqrt(1 - narrowing**2)
                else:
                    angle = 2 * np.pi * (point - 2 * a_side) / around
                    along, across = np.cos(angle), np.sin(angle)
                    t = 1.0 if along > narrowing else 0.0
                mx, my = along * dx + across * dy, along * dy - across * dx
                radius = o[R0] + t * (o[R1] - o[R0])
                x = o[X0] + t * (o[X1] - o[X0]) + radius * (o[ASPECT] * mx + o[SHEAR] * my)
                y = o[Y0] + t * (o[Y1] - o[Y0]) + radius * my
                if not (margin < x < width - 1 - margin and margin < y < height - 1 - margin):
                    continue
                if not (visible[view, int(y) // cell] >> np.uint64(int(x) // cell)) & np.uint64(1):
                    continue
                nx, ny = mx, o[ASPECT] * my - o[SHEAR] * mx
                norm = np.sqrt(nx * nx + ny * ny)
                nx, ny = nx / norm, ny / norm
                depth = o[DEPTH0] + t * (o[DEPTH1] - o[DEPTH0])

                state = _exposure(in_view, segment, x + 0.3 * nx, y + 0.3 * ny, depth)
                # The edges that cross a limb are those of cuffs and hems, not of its end.
                on_side = point < 2 * a_side
                if state == HIDDEN or (state == IN_FRONT and not on_side):
                    continue
                offset, weight = _to_border(picture, x, y, nx, ny), 1.0
                if state == OPEN and offset > 2:
                    # The border that was found may be a neighbour's.
                    far_x, far_y = x + 0.6 * offset * nx, y + 0.6 * offset * ny
                    if _exposure(in_view, segment, far_x, far_y, depth) != OPEN:
                        state = IN_FRONT
                if on_side and (state == IN_FRONT or abs(offset) > SILHOUETTE_REACH):
                    offset, clear = _to_edge(picture, x, y, nx, ny, steps)
                    weight = EDGE_WEIGHT * clear
                weight /= 1 + (offset / tolerance) ** 2

                for i in range(3):
                    slope[i] = (
                        nx * (projection[0, i] - x * projection[2, i])
                        + ny * (projection[1, i] - y * projection[2, i])
                    ) / depth
                gx, gy, gz = slope[0], slope[1], slope[2]
                extent = 0.0
                for i in range(6, 15, 3):
                    part = gx * cone[i] + gy * cone[i + 1] + gz * cone[i + 2]
                    slope[i], slope[i + 1], slope[i + 2] = part * gx, part * gy, part * gz
                    extent += part * part
                extent = np.sqrt(extent)
                for i in range(6, 15):
                    slope[i] *= (1 + t * (cone[15] - 1)) / extent
                for i in range(3):
                    slope[i], slope[3 + i] = (1 - t) * slope[i], t * slope[i]
                slope[15] = t * extent
                for i in range(CONE_VALUES + 1):
                    scale = np.float32(weight * (slope[i] if i < CONE_VALUES else offset))
                    for j in range(CONE_VALUES):
                        equations[segment, i, j] += scale * slope[j]
    return equations
