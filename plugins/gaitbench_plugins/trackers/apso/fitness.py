"""The paper's fitness, for a whole swarm at once: silhouettes are rows of bits."""

import numpy as np
from numba import njit

from gaitbench_plugins.trackers.apso.kinematics import (
    ASPECT,
    R0,
    R1,
    SHEAR,
    X0,
    X1,
    Y0,
    Y1,
    outline,
)
from gaitbench_plugins.trackers.apso.windows import CELL, Windows

OVERLAP_WEIGHT, EDGE_WEIGHT = 0.7, 0.3
EDGE_SAMPLES = (0.25, 0.75)  # where along each side of a cone its edge is looked up
_TO_CELLS = (
    np.array([[1, 0, (1 - CELL) / 2], [0, 1, (1 - CELL) / 2], [0, 0, CELL]], np.float32) / CELL
)


class Fitness:
    """1 - overlap^w1 * edges^w2 of each particle's cones: 0 is a perfect fit.

    `still` cones, (segments, values, 1), are the same in all particles and so are drawn once.
    """

    def __init__(self, windows: Windows, still: np.ndarray) -> None:
        self.windows, self.projections = windows, _TO_CELLS @ windows.projections
        outlines = outline(still, self.projections)
        areas, covered = _areas(outlines, windows.silhouettes, windows.visible)
        self.still_areas, self.free = areas.sum(1), windows.visible & ~covered
        self.still_edges = _edge_nearness(outlines, windows.nearness)
        self.still_count, self.seen = len(still), max(float(_seen(windows).sum()), 1)

    def __call__(self, cones: np.ndarray) -> np.ndarray:
        outlines = outline(cones, self.projections)
        areas = _areas(outlines, self.windows.silhouettes, self.free)[0].sum(1) + self.still_areas
        edges = _edge_nearness(outlines, self.windows.nearness) + self.still_edges
        edges /= len(cones) + self.still_count
        return 1 - _overlap(areas, self.seen) ** OVERLAP_WEIGHT * edges**EDGE_WEIGHT


def overlaps(cones: np.ndarray, windows: Windows) -> np.ndarray:
    """The overlap in each view, (views, n), from 0 to 1."""
    outlines = outline(cones, _TO_CELLS @ windows.projections)
    areas = _areas(outlines, windows.silhouettes, windows.visible)[0]
    return _overlap(areas, np.maximum(_seen(windows), 1))


def _seen(windows: Windows) -> np.ndarray:
    return np.bitwise_count(windows.silhouettes & windows.visible).sum(1, keepdims=True)


def _overlap(areas: np.ndarray, seen: np.ndarray | float) -> np.ndarray:
    shared, drawn = areas.astype(np.float32)
    return shared * (0.5 / np.maximum(drawn, 1) + 0.5 / seen)


@njit(inline="always")
def _count_bits(word: np.uint64) -> np.uint64:
    # The compiler knows this idiom, and uses the processor's own instruction where there is one.
    word -= (word >> np.uint64(1)) & np.uint64(0x5555555555555555)
    pairs = np.uint64(0x3333333333333333)
    word = (word & pairs) + ((word >> np.uint64(2)) & pairs)
    word = (word + (word >> np.uint64(4))) & np.uint64(0x0F0F0F0F0F0F0F0F)
    return (word * np.uint64(0x0101010101010101)) >> np.uint64(56)


@njit(
    "Tuple((u8[:, :, ::1], u8[:, ::1]))(f4[:, :, :, ::1], u8[:, ::1], u8[:, ::1])",
    cache=True,
    fastmath=True,
    error_model="numpy",
)
def _areas(
    outlines: np.ndarray, silhouettes: np.ndarray, visible: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """(2, views, n) counts of the model's cells, on the silhouette and in all; the first model."""
    views, segments, _, count = outlines.shape
    height = silhouettes.shape[1]
    zero, one, last = np.float32(0), np.float32(1), np.float32(63)
    areas = np.zeros((2, views, count), np.uint64)
    first_model = np.zeros((views, height), np.uint64)
    canvas = np.zeros((height, count), np.uint64)
    # In row y, a cone's left and right edges belong to the ellipses at y * slope + offset along it.
    slopes, lefts, rights = np.empty((3, count), np.float32)
    for view in range(views):
        highest, lowest = height, 0
        for segment in range(segments):
            o = outlines[view, segment]
            top, bottom = np.int32(height), np.int32(0)
            for p in range(count):
                dy = o[Y1, p] - o[Y0, p]
                dx = (o[X1, p] - o[X0, p] - o[SHEAR, p] * dy) / o[ASPECT, p]
                slope = one / (dy if abs(dy) > np.float32(0.01) else np.float32(0.01))
                lean = np.float32(0.5) * (o[R0, p] + o[R1, p]) * dx * abs(slope)
                lean /= np.sqrt(dx * dx + dy * dy + np.float32(1e-6))
                slopes[p] = slope
                lefts[p], rights[p] = -o[Y0, p] * slope - lean, -o[Y0, p] * slope + lean
            for p in range(count):
                top = min(top, np.int32(min(o[Y0, p] - o[R0, p], o[Y1, p] - o[R1, p]) + one))
                bottom = max(bottom, np.int32(max(o[Y0, p] + o[R0, p], o[Y1, p] + o[R1, p]) + one))
            highest, lowest = min(highest, int(top)), max(lowest, int(bottom))
            for row in range(max(int(top), 0), min(int(bottom), height)):
                y = np.float32(row)
                for p in range(count):
                    x0, y0, r0 = o[X0, p], y - o[Y0, p], o[R0, p]
                    dx, dy, dr = o[X1, p] - x0, o[Y1, p] - o[Y0, p], o[R1, p] - r0
                    t = min(max(y * slopes[p] + lefts[p], zero), one)
                    down, radius = y0 - t * dy, r0 + t * dr
                    reach = np.sqrt(max(radius * radius - down * down, zero))
                    left = x0 + t * dx + o[SHEAR, p] * down - o[ASPECT, p] * reach
                    t = min(max(y * slopes[p] + rights[p], zero), one)
                    down, radius = y0 - t * dy, r0 + t * dr
                    reach = np.sqrt(max(radius * radius - down * down, zero))
                    right = x0 + t * dx + o[SHEAR, p] * down + o[ASPECT, p] * reach
                    right = right if reach > zero else zero
                    first = np.uint64(np.int32(min(max(left + one, zero), last)))
                    after = np.uint64(np.int32(min(max(right + one, zero), last)))
                    ones = np.uint64(0xFFFFFFFFFFFFFFFF)
                    canvas[row, p] |= (ones << first) & ~(ones << after)
        shared, drawn = areas[0, view], areas[1, view]
        for row in range(max(highest, 0), min(lowest, height)):
            inside = visible[view, row]
            walker = silhouettes[view, row] & inside
            first_model[view, row] = canvas[row, 0]
            for p in range(count):
                shared[p] += _count_bits(canvas[row, p] & walker)
                drawn[p] += _count_bits(canvas[row, p] & inside)
                canvas[row, p] = 0
    return areas, first_model


@njit("f4[::1](f4[:, :, :, ::1], f4[:, :, ::1])", cache=True, fastmath=True, error_model="numpy")
def _edge_nearness(outlines: np.ndarray, nearness: np.ndarray) -> np.ndarray:
    """The mean of the nearness map over points on both sides of a cone, summed over the cones."""
    views, segments, _, count = outlines.shape
    height, width = nearness.shape[1:]
    zero, half = np.float32(0), np.float32(0.5)
    total = np.zeros(count, np.float32)
    out_x, out_y = np.empty((2, count), np.float32)
    cells = np.empty(count, np.uint32)
    for view in range(views):
        flat = nearness[view].ravel()
        for segment in range(segments):
            o = outlines[view, segment]
            for p in range(count):
                dy = o[Y1, p] - o[Y0, p]
                dx = (o[X1, p] - o[X0, p] - o[SHEAR, p] * dy) / o[ASPECT, p]
                length = np.sqrt(dx * dx + dy * dy + np.float32(1e-6))
                out_y[p] = -dx / length
                out_x[p] = (o[ASPECT, p] * dy - o[SHEAR, p] * dx) / length
            for sample in range(2 * len(EDGE_SAMPLES)):
                t, side = np.float32(EDGE_SAMPLES[sample // 2]), np.float32(sample % 2 * 2 - 1)
                for p in range(count):
                    radius = side * (o[R0, p] + t * (o[R1, p] - o[R0, p]))
                    x = o[X0, p] + t * (o[X1, p] - o[X0, p]) + radius * out_x[p] + half
                    y = o[Y0, p] + t * (o[Y1, p] - o[Y0, p]) + radius * out_y[p] + half
                    column = np.int32(min(max(x, zero), np.float32(width - 1)))
                    cells[p] = np.int32(min(max(y, zero), np.float32(height - 1))) * width + column
                for p in range(count):
                    total[p] += flat[cells[p]]
    return total / np.float32(views * 2 * len(EDGE_SAMPLES))
