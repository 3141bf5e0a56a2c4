"""The 3D paper's gait signatures, and the control that uses height alone."""

import re
from typing import Any, Self

import numpy as np
from pydantic import Field, field_validator, model_validator

from gaitbench.api import Descriptor, Model, Poses, Unusable, UserError, suggest
from gaitbench.media.mocap import ankle_distance, find_cycles, frame_times, smooth
from gaitbench_plugins.descriptors.sig3d.attributes import (
    ANGLE_SETS,
    body_angles,
    heights,
    own_angles,
)

SKELETON = "skeleton"
_SIGNATURE = re.compile(r"all|avg|(cum|ti)[1-9]\d*")
_OWN_ANGLE = re.compile(r".+_r[xyz]")


class Sig3d(Descriptor):
    """A row for each gait cycle, from the joint angles, the ankle distance and the height."""

    accepts = (Poses,)
    citation = "The 3D paper: view-independent gait recognition from markerless motion capture"

    signature: str = Field(
        "all",
        description="'all' is every value and 'avg' each attribute's mean and variance. 'tiN' has "
        "those for each interval of N frames, and 'cumN' from the cycle's start to each one's end.",
    )
    frames: int = Field(30, ge=2, le=1000, description="How many a cycle is resampled to.")
    angles: tuple[str, ...] = Field(
        ("body",),
        description="Any of the sets body (all 20), legs, arms and trunk; skeleton, which is every "
        "angle in the AMC files; and single angles, such as left_knee_bend or lfemur_rx.",
    )
    ankle_distance: bool = Field(True, description="Whether it is an attribute.")
    height: bool = Field(True, description="Whether it is an attribute.")
    smoothing: float = Field(
        0.03,
        ge=0,
        le=0.5,
        description="The Gaussian's sigma in seconds, after one-frame jumps are removed. "
        "0 does neither.",
    )

    @field_validator("signature")
    @classmethod
    def _known_signature(cls, signature: str) -> str:
        if not _SIGNATURE.fullmatch(signature.lower()):
            raise ValueError("use all, avg, or cum or ti with an interval, such as cum5 or ti10")
        return signature.lower()

    @field_validator("angles", mode="before")
    @classmethod
    def _as_list(cls, angles: Any) -> Any:
        return re.findall(r"[^,\s]+", angles) if isinstance(angles, str) else angles

    @field_validator("angles")
    @classmethod
    def _known_angles(cls, angles: tuple[str, ...]) -> tuple[str, ...]:
        known = (*ANGLE_SETS, SKELETON, *ANGLE_SETS["body"])
        for name in angles:
            if name not in known and not _OWN_ANGLE.fullmatch(name):
                raise ValueError(f"there is no angle or set {name!r}. {suggest(name, known)}")
        return angles

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self._interval() > self.frames:
            raise ValueError(f"{self.signature} needs frames of at least {self._interval()}")
        if not (self.angles or self.ankle_distance or self.height):
            raise ValueError("without angles, ankle_distance or height there is no attribute")
        return self

    def describe(self, track: Poses, model: Model) -> np.ndarray:
        if not np.isfinite(track.joints).all():
            raise Unusable("some joint positions are not finite")
        cycles = find_cycles(track)
        if not cycles:
            seconds = len(track.joints) / track.fps
            raise Unusable(f"no whole gait cycle (two steps) in {seconds:.1f} s of poses")
        moments = np.array([cycle.moments(self.frames) for cycle in cycles])
        times = frame_times(track)
        attributes = self._attributes(track)
        if self.smoothing:
            attributes = smooth(_without_jumps(attributes), times, self.smoothing)
        tensor = np.stack([np.interp(moments, times, values) for values in attributes.T], axis=2)
        # Rounded, or else scaling would turn a still joint's rounding errors into a feature.
        return self._summarised(tensor).reshape(len(cycles), -1).round(6)

    def _attributes(self, track: Poses) -> np.ndarray:
        angles, sets = body_angles(track), ANGLE_SETS
        if own := [name for name in self.angles if name not in angles and name not in sets]:
            recorded = own_angles(track)
            if not recorded:
                raise UserError(
                    f"angles={own[0]!r} needs a skeleton's own angles, as AMC files have, but "
                    "these poses are positions only. Use --set descriptor.angles=body."
                )
            for name in set(own) - {SKELETON, *recorded}:
                raise UserError(f"The skeleton has no angle {name!r}. {suggest(name, recorded)}")
            angles, sets = recorded | angles, sets | {SKELETON: tuple(recorded)}
        names = dict.fromkeys(name for item in self.angles for name in sets.get(item, (item,)))
        columns = [angles[name] for name in names]
        # In cm, lengths vary about as much as the angles do in degrees.
        columns += [ankle_distance(track) / 10] if self.ankle_distance else []
        columns += [heights(track) / 10] if self.height else []
        return np.column_stack(columns)

    def _summarised(self, tensor: np.ndarray) -> np.ndarray:
        if self.signature == "all":
            return tensor
        step, from_start = self._interval(), self.signature.startswith("cum")
        parts = [
            tensor[:, 0 if from_start else at : at + step] for at in range(0, self.frames, step)
        ]
        return np.hstack([figure for part in parts for figure in (part.mean(1), part.var(1))])

    def _interval(self) -> int:
        return int(re.sub(r"\D", "", self.signature) or self.frames)


class Height(Descriptor):
    """The walker's height in cm and nothing else, to show what needs no gait."""

    accepts = (Poses,)

    def describe(self, track: Poses, model: Model) -> np.ndarray:
        return np.array([np.median(heights(track)) / 10])


def _without_jumps(values: np.ndarray) -> np.ndarray:
    """The median of each three frames. The first and last take their neighbour's."""
    before, own, after = values[:-2], values[1:-1], values[2:]
    medians = own.clip(np.minimum(before, after), np.maximum(before, after))
    return np.pad(medians, ((1, 1), (0, 0)), mode="edge")
