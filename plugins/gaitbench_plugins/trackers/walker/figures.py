"""Upright figures in one frame's foreground."""

from typing import NamedTuple

import cv2
import numpy as np

LEAST_HEIGHT = 0.08  # of the frame's
MOST_FIGURES = 4


class Figure(NamedTuple):
    x: float  # of the trunk
    top: float
    bottom: float
    area: int
    stirred: int  # pixels that changed since the frame before: furniture has none

    @property
    def height(self) -> float:
        return self.bottom - self.top


def find_figures(strength: np.ndarray, change: np.ndarray) -> list[Figure]:
    """The largest figures. `strength` is 0 on the background, `change` 0 where nothing moved."""
    rows = len(strength)
    solid = cv2.morphologyEx(strength, cv2.MORPH_OPEN, np.ones((3, 1), np.uint8))
    # Clothes that match the scene cut a body into pieces, one above the other.
    joined = cv2.dilate(solid, np.ones((rows // 12 | 1, 3), np.uint8))
    outlines, _ = cv2.findContours(joined, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    figures = []
    for outline in sorted(outlines, key=cv2.contourArea, reverse=True)[:MOST_FIGURES]:
        left, top, width, height = cv2.boundingRect(outline)
        if height < LEAST_HEIGHT * rows + rows // 12:
            continue
        part = slice(top, top + height), slice(left, left + width)
        x, head, feet, area, stirred = _upright_part(solid[part], change[part])
        if feet - head >= LEAST_HEIGHT * rows and area >= 0.04 * (feet - head) ** 2:
            figures.append(Figure(left + x, top + head, top + feet, area, stirred))
    return [figure for figure in figures if figure.area * 8 > figures[0].area]


def _upright_part(blob: np.ndarray, change: np.ndarray) -> Figure:
    """Shadows lie flat or are faint, so the body is around the blob's heaviest columns."""
    weights = cv2.reduce(blob, 0, cv2.REDUCE_SUM, dtype=cv2.CV_32F)[0].astype(np.float64) ** 3
    x = float(weights @ np.arange(len(weights)) / weights.sum()) + 0.5
    reach = 0.22 * len(blob)
    strip = slice(max(0, round(x - reach)), round(x + reach) + 1)
    filled = np.flatnonzero(blob[:, strip].any(axis=1))
    if not len(filled):
        return Figure(x, 0, 0, 0, 0)
    area, stirred = cv2.countNonZero(blob[:, strip]), cv2.countNonZero(change[:, strip])
    return Figure(x, int(filled[0]), int(filled[-1]) + 1, area, stirred)
