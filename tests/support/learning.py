"""Synthetic inputs for descriptors, transforms and classifiers."""

import numpy as np

from gaitbench.api import Trajectories


def people(subjects=6, each=8, values=20, apart=2.0, seed=0):
    """Gallery rows, their subjects, and as many probe rows of the same subjects."""
    rng = np.random.default_rng(seed)
    y = np.tile(np.arange(subjects), each)
    centres = apart * rng.normal(size=(subjects, values))
    gallery, probes = (centres[y] + rng.normal(size=(2, len(y), values))).astype(np.float32)
    return gallery, y, probes


def trajectories(count=200, seed=0):
    rng = np.random.default_rng(seed)
    return Trajectories(
        codes=rng.integers(0, 256, (count, 318), dtype=np.uint8),
        positions=rng.uniform(-0.1, 1.1, (count, 2)),
        starts=np.arange(count),
        headings=np.ones(count, np.int8),
    )
