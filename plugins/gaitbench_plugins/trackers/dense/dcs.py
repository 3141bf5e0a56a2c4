"""Histograms of the flow's divergence, curl and shear."""

import cv2
import numpy as np
from numba import njit
from numpy import float32, uint64

BINS = 8
PAIRS = 3  # (div, curl), (curl, shear), (div, shear)
BLOCK = 2  # pixels are pooled in blocks this wide, so a patch is placed to the nearest block
CELL = 16 // BLOCK  # in blocks; a patch is 2 × 2 cells
PATCH_VALUES = 4 * BINS
EMPTY_BIN = 0.05


@njit(cache=True, fastmath=True, error_model="numpy")
def kinematics(flow: np.ndarray, elapsed: float) -> np.ndarray:
    """Divergence, curl and shear, from central differences of 100 × the flow in one step."""
    _, rows, columns = flow.shape
    out, scale = np.empty((3, rows, columns), np.float32), float32(100 / elapsed)
    for y in range(rows):
        up, row, down = uint64(max(y - 1, 0)), uint64(y), uint64(min(y + 1, rows - 1))
        for x in range(columns):
            left, at, right = uint64(max(x - 1, 0)), uint64(x), uint64(min(x + 1, columns - 1))
            ux, uy = flow[0, row, right] - flow[0, row, left], flow[0, down, at] - flow[0, up, at]
            vx, vy = flow[1, row, right] - flow[1, row, left], flow[1, down, at] - flow[1, up, at]
            out[0, row, at], out[1, row, at] = scale * (ux + vy), scale * (vx - uy)
            out[2, row, at] = scale * np.sqrt((ux - vy) * (ux - vy) + (uy + vx) * (uy + vx))
    return out


def cell_histograms(flow: np.ndarray, elapsed: float = 1.0) -> np.ndarray:
    """For the cell whose top left is at each block: (rows, columns, PAIRS × BINS)."""
    div, curl, shear = kinematics(flow, elapsed)
    rows, columns = ((side + BLOCK - 1) // BLOCK for side in div.shape)
    blocks = np.zeros((rows, columns, PAIRS * BINS), np.float32)
    pairs = (div, curl, 2 * np.pi), (curl, shear, np.pi), (div, shear, np.pi)
    for pair, (x, y, span) in enumerate(pairs):
        lengths, angles = cv2.cartToPolar(x, y)
        vote(lengths, angles, np.float32(BINS / span), pair * BINS, blocks)
    # Plain sums: unlike an integral image, they leave an empty cell exactly empty.
    tall = _sums_of_eight(blocks.ravel(), blocks[0].size)
    cells = _sums_of_eight(tall, PAIRS * BINS).reshape(blocks.shape)
    return cells[: 1 - CELL, : 1 - CELL]


@njit(cache=True)
def _sums_of_eight(values: np.ndarray, stride: int) -> np.ndarray:
    out, v, s = np.zeros_like(values), values, uint64(stride)
    for i in range(uint64(len(values) - 7 * stride)):
        j, k, m = i + uint64(2) * s, i + uint64(4) * s, i + uint64(6) * s
        out[i] = ((v[i] + v[i + s]) + (v[j] + v[j + s])) + ((v[k] + v[k + s]) + (v[m] + v[m + s]))
    return out


@njit(cache=True, fastmath=True, error_model="numpy")
def vote(
    lengths: np.ndarray,
    angles: np.ndarray,
    bins_per_radian: float32,
    first: int,
    blocks: np.ndarray,
) -> None:
    """Share each vector's length between the two bins nearest to its direction."""
    block, last, offset = uint64(BLOCK), uint64(BINS - 1), uint64(first)
    for y in range(uint64(lengths.shape[0])):
        for x in range(uint64(lengths.shape[1])):
            position = angles[y, x] * bins_per_radian
            whole = np.int32(position)
            upper = lengths[y, x] * (position - float32(whole))
            low, high = uint64(whole) & last, uint64(whole + 1) & last
            blocks[y // block, x // block, offset + low] += lengths[y, x] - upper
            blocks[y // block, x // block, offset + high] += upper


@njit(cache=True, fastmath=True, error_model="numpy")
def add_patches(
    cells: np.ndarray,
    places: np.ndarray,
    ages: np.ndarray,
    elapsed: float,
    run_length: int,
    sums: np.ndarray,
) -> None:
    """Add the normalised patch about places[slot] to sums[slot, pair, run], unless age < 0.

    It counts in each run for the time that they share, from `age` to `age + elapsed`.
    A patch is ordered by the cell's column, then its row, then the bin.
    """
    patches, floor = np.zeros(PAIRS * PATCH_VALUES, np.float32), float32(EMPTY_BIN)
    last_top, last_left = cells.shape[0] - CELL - 1, cells.shape[1] - CELL - 1
    for slot in range(uint64(len(ages))):
        age = ages[slot]
        if age < 0:
            continue
        left = min(max(int((places[slot, 0] + 0.5) / BLOCK + 0.5) - CELL, 0), last_left)
        top = min(max(int((places[slot, 1] + 0.5) / BLOCK + 0.5) - CELL, 0), last_top)
        last_run = min(int((age + elapsed) / run_length), sums.shape[2] - 1)
        for cell in range(4):
            row, column = uint64(top + cell % 2 * CELL), uint64(left + cell // 2 * CELL)
            for pair in range(PAIRS):
                for b in range(BINS):
                    value = cells[row, column, uint64(pair * BINS + b)]
                    patches[pair * PATCH_VALUES + cell * BINS + b] = value
        for pair in range(PAIRS):
            patch = patches[pair * PATCH_VALUES : (pair + 1) * PATCH_VALUES]
            total = float32(PATCH_VALUES * EMPTY_BIN)
            for k in range(len(patch)):
                total += patch[k]
            inverse = float32(1) / total
            for run in range(int(age / run_length), last_run + 1):
                end = min(age + elapsed, (run + 1) * run_length)
                share = float32(end - max(age, run * run_length))
                for k in range(len(patch) if share > 0 else 0):
                    root = np.sqrt((patch[k] + floor) * inverse)
                    sums[slot, pair, uint64(run), k] += share * root
