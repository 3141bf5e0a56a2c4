"""The field's silhouette normalisation, written plainly: the reference for `outline` and `gei`."""

import cv2
import numpy as np


def plain_outline(mask):
    if (mask > 0).sum() < 40:
        return None
    rows = np.flatnonzero(mask.sum(axis=1))
    body = mask[rows[0] : rows[-1] + 1]
    size = int(64 * body.shape[1] / body.shape[0]), 64
    scaled = np.pad(cv2.resize(body, size, interpolation=cv2.INTER_CUBIC), ((0, 0), (22, 22)))
    centre = np.argmax(scaled.sum(axis=0).cumsum() > scaled.sum() / 2)
    return scaled[:, centre - 22 : centre + 22]


def plain_energy(masks):
    outlines = [outline for outline in map(plain_outline, masks) if outline is not None]
    return np.mean(outlines, axis=0) / 255
