"""The gait energy image."""

import numpy as np
from pydantic import Field

from gaitbench.api import Descriptor, Model, Outlines


class Gei(Descriptor):
    """The mean of a walk's outlines."""

    accepts = (Outlines,)
    citation = "Han and Bhanu: Individual Recognition Using Gait Energy Image (TPAMI, 2006)"

    face_right: bool = Field(True, description="Mirror walks that go left.")

    def describe(self, track: Outlines, model: Model) -> np.ndarray:
        energy = track.masks.mean(axis=0, dtype=np.float32) / 255
        if self.face_right and track.heading < 0:
            energy = np.roll(energy[:, ::-1], 1, axis=1)  # about the body's middle, column 22
        return energy.ravel()
