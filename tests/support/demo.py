"""Recordings of the demo data set, by key."""

from pathlib import Path

import cv2
import numpy as np

from gaitbench_plugins.datasets.demo.dataset import Demo

SAMPLES = {sample.key: sample for sample in Demo().index(Path())}


def load(key, modality="video"):
    return Demo().load(SAMPLES[key], modality)


def true_boxes(key):
    """Left, top, right and bottom of each frame's mask."""
    boxes = np.array([cv2.boundingRect(mask) for mask in load(key, "silhouettes").frames()], float)
    boxes[:, 2:] += boxes[:, :2]
    return boxes
