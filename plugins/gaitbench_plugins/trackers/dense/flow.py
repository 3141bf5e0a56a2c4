"""Farnebäck's optical flow. Each frame is expanded once, and every loop but one vectorises.

Planes are stored with a border of REACH pixels, so that a filter is one long loop over the flat
array. Indices are unsigned, or numba's check for negative ones would stop the vectoriser.
"""

import cv2
import numpy as np
from numba import njit
from numpy import float32, uint64

REACH = 5
SIGMA = 1.5  # of the polynomial's applicability, and of the window
ITERATIONS = 2
LEVEL_RATIO = 0.5**0.5
SMALLEST_LEVEL = 32
FLATNESS = np.float32(1e-3)  # a determinant this small says nothing about the motion

_OFFSETS = np.arange(-REACH, REACH + 1)
_GAUSSIAN = np.exp(-0.5 * (_OFFSETS / SIGMA) ** 2)
_GAUSSIAN /= _GAUSSIAN.sum()
_SECOND, _FOURTH = _GAUSSIAN @ _OFFSETS**2, _GAUSSIAN @ _OFFSETS**4
# Weighted least squares fits of 1, x and x² along one axis; the 2D fit is their products.
_MEAN = _GAUSSIAN.astype(np.float32)
_SLOPE = (_GAUSSIAN * _OFFSETS / _SECOND).astype(np.float32)
_BEND = (_GAUSSIAN * (_OFFSETS**2 - _SECOND) / (_FOURTH - _SECOND**2)).astype(np.float32)
_HALF_SLOPE = _SLOPE / np.float32(2)


def expand(image: np.ndarray, levels: int, smallest: int = SMALLEST_LEVEL) -> list[np.ndarray]:
    """The local quadratic fit at each level, finest first: planes of x, y, x², y² and xy / 2."""
    image = image.astype(np.float32)
    expansions = []
    for level in range(levels):
        scale = LEVEL_RATIO**level
        # An even width keeps the blocks of the histograms the same in a mirror.
        width = 2 * round(image.shape[1] * scale / 2) if level else image.shape[1]
        size = width, round(image.shape[0] * scale)
        if level and min(size) < smallest:
            break
        sigma = (1 / scale - 1) / 2
        taps = max(3, round(5 * sigma) | 1)
        plane = cv2.resize(cv2.GaussianBlur(image, (taps, taps), sigma), size)
        plane = cv2.copyMakeBorder(plane, REACH, REACH, REACH, REACH, cv2.BORDER_REPLICATE)
        expansions.append(_quadratic_fit(plane))
    return expansions


def size_of(expansion: np.ndarray) -> tuple[int, int]:
    """A level's width and height."""
    return expansion.shape[2] - 2 * REACH, expansion.shape[1] - 2 * REACH


def optical_flow(before: list[np.ndarray], after: list[np.ndarray]) -> list[np.ndarray]:
    """The x and y displacements, (2, rows, columns), at each level and in its own pixels."""
    flows: list[np.ndarray] = []
    for first, second in zip(before[::-1], after[::-1], strict=True):
        columns, rows = size_of(first)
        flow = np.zeros((2, rows, columns), np.float32)
        if flows:
            for coarse, fine in zip(flows[0], flow, strict=True):
                cv2.resize(coarse, (columns, rows), dst=fine)
            flow *= np.float32(1 / LEVEL_RATIO)
        _refine(first.reshape(5, -1), second.reshape(5, -1), flow)
        flows.insert(0, flow)
    return flows


@njit(cache=True)
def _quadratic_fit(plane: np.ndarray) -> np.ndarray:
    down, fit = np.zeros((3, plane.size), np.float32), np.zeros((5, plane.size), np.float32)
    for index, weights in enumerate((_MEAN, _SLOPE, _BEND)):
        _correlate(plane.ravel(), weights, plane.shape[1], down[index])
    across = (0, _SLOPE), (1, _MEAN), (0, _BEND), (2, _MEAN), (1, _HALF_SLOPE)
    for index, (source, weights) in enumerate(across):
        _correlate(down[source], weights, 1, fit[index])
    return fit.reshape(5, *plane.shape)


@njit(cache=True)
def _refine(first: np.ndarray, second: np.ndarray, flow: np.ndarray) -> None:
    halfway = np.zeros(first.shape[1], np.float32)
    for _ in range(ITERATIONS):
        terms = np.zeros(first.shape, np.float32)
        _constraints(first, second, flow, terms)
        for index in range(len(terms)):
            _correlate(terms[index], _MEAN, flow.shape[2] + 2 * REACH, halfway)
            _correlate(halfway, _MEAN, 1, terms[index])
        _solve(terms, flow)


@njit(cache=True, fastmath=True, error_model="numpy")
def _correlate(source: np.ndarray, weights: np.ndarray, stride: int, out: np.ndarray) -> None:
    w, s = weights, uint64(stride)
    w0, w1, w2, w3, w4, w5 = w[0], w[1], w[2], w[3], w[4], w[5]
    w6, w7, w8, w9, w10 = w[6], w[7], w[8], w[9], w[10]
    for i in range(uint64(len(source) - 2 * REACH * stride)):
        j = i + uint64(REACH) * s
        k = j + uint64(REACH) * s
        s2 = s + s
        out[j] = (
            (w0 * source[i] + w1 * source[i + s] + w2 * source[i + s2])
            + (w3 * source[j - s2] + w4 * source[j - s] + w5 * source[j])
            + (w6 * source[j + s] + w7 * source[j + s2])
            + (w8 * source[k - s2] + w9 * source[k - s] + w10 * source[k])
        )


@njit(cache=True, fastmath=True, error_model="numpy")
def _constraints(first: np.ndarray, second: np.ndarray, flow: np.ndarray, out: np.ndarray) -> None:
    """Each pixel's normal equations for A d = b, with the second frame read at the current flow."""
    _, rows, columns = flow.shape
    stride, one = uint64(columns + 2 * REACH), uint64(1)
    half, zero = float32(0.5), float32(0)
    last_x, last_y = float32(columns - 1), float32(rows - 1)
    corner = uint64(REACH) * stride + uint64(REACH)
    cells = np.empty(columns, np.uint32)
    weights, warped = np.empty((4, columns), np.float32), np.empty((5, columns), np.float32)
    for y in range(uint64(rows)):
        for x in range(uint64(columns)):
            to_x = min(max(float32(np.int32(x)) + flow[0, y, x], zero), last_x)
            to_y = min(max(float32(y) + flow[1, y, x], zero), last_y)
            cell_x, cell_y = np.int32(to_x), np.int32(to_y)
            fx, fy = to_x - float32(cell_x), to_y - float32(cell_y)
            weights[0, x], weights[1, x] = float32(1) - fx - (fy - fx * fy), fx - fx * fy
            weights[2, x], weights[3, x] = fy - fx * fy, fx * fy
            cells[x] = np.uint32(cell_y) * np.uint32(stride) + np.uint32(cell_x)
        for x in range(uint64(columns)):  # apart, as scattered reads do not vectorise
            w00, w10, w01, w11 = weights[0, x], weights[1, x], weights[2, x], weights[3, x]
            p = corner + uint64(cells[x])
            q, r, s, n = p + one, p + stride, p + stride + one, second
            for k in range(5):
                warped[k, x] = w00 * n[k, p] + w10 * n[k, q] + w01 * n[k, r] + w11 * n[k, s]
        for x in range(uint64(columns)):
            u, v, i = flow[0, y, x], flow[1, y, x], corner + y * stride + x
            xx, yy = half * (warped[2, x] + first[2, i]), half * (warped[3, x] + first[3, i])
            xy = half * (warped[4, x] + first[4, i])
            bx = half * (first[0, i] - warped[0, x]) + xx * u + xy * v
            by = half * (first[1, i] - warped[1, x]) + xy * u + yy * v
            out[0, i] = xx * xx + xy * xy
            out[1, i] = (xx + yy) * xy
            out[2, i] = yy * yy + xy * xy
            out[3, i] = xx * bx + xy * by
            out[4, i] = xy * bx + yy * by


@njit(cache=True, fastmath=True, error_model="numpy")
def _solve(terms: np.ndarray, flow: np.ndarray) -> None:
    _, rows, columns = flow.shape
    for y in range(uint64(rows)):
        start = (y + uint64(REACH)) * uint64(columns + 2 * REACH) + uint64(REACH)
        for x in range(uint64(columns)):
            i = start + x
            xx, xy, yy, bx, by = terms[0, i], terms[1, i], terms[2, i], terms[3, i], terms[4, i]
            inverse = float32(1) / (max(xx * yy - xy * xy, float32(0)) + FLATNESS)
            flow[0, y, x] = (yy * bx - xy * by) * inverse
            flow[1, y, x] = (xx * by - xy * bx) * inverse
