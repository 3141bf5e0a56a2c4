"""An Acclaim skeleton, and where its bones are in each frame."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

ROTATIONS = ("rx", "ry", "rz")
SHIFTS = ("tx", "ty", "tz")
STRETCH = "l"
MM_PER_INCH = 25.4


@dataclass
class Bone:
    """Lengths are in mm and angles in degrees. The root is a bone of no length."""

    name: str
    parent: str = ""
    direction: np.ndarray = field(default_factory=lambda: np.zeros(3))
    length: float = 0.0
    axes: np.ndarray = field(default_factory=lambda: np.eye(3))  # the frame of its angles
    freedoms: tuple[str, ...] = ()


@dataclass(frozen=True)
class Skeleton:
    bones: dict[str, Bone]  # each parent comes before its children
    mm_per_unit: float
    degrees_per_unit: float


def rotation(order: Sequence[str], degrees: np.ndarray) -> np.ndarray:
    """Matrices (..., 3, 3) that turn about fixed axes, such as "xyz", in that order."""
    total = np.broadcast_to(np.eye(3), (*degrees.shape[:-1], 3, 3))
    for axis, angle in zip(order, np.moveaxis(np.radians(degrees), -1, 0), strict=True):
        about = "xyz".index(axis)
        first, second = (about + 1) % 3, (about + 2) % 3
        turn = np.zeros(total.shape)
        turn[..., about, about] = 1
        turn[..., first, first] = turn[..., second, second] = np.cos(angle)
        turn[..., second, first] = np.sin(angle)
        turn[..., first, second] = -turn[..., second, first]
        total = turn @ total
    return total


def bone_ends(
    skeleton: Skeleton, channels: Mapping[str, Mapping[str, np.ndarray]], frames: int
) -> dict[str, np.ndarray]:
    """The far end (frames, 3) of every bone, from each bone's values by freedom."""
    still = np.zeros(frames)
    ends = {"": np.zeros((frames, 3))}
    turns = {"": np.broadcast_to(np.eye(3), (frames, 3, 3))}
    for name, bone in skeleton.bones.items():
        values = channels.get(name, {})
        turn = turns[bone.parent]
        start = ends[bone.parent]
        if values.keys() & SHIFTS:
            shift = np.stack([values.get(axis, still) for axis in SHIFTS], axis=-1)
            start = start + (
                (turn @ bone.axes @ shift[..., None])[..., 0] if bone.parent else shift
            )
        if turning := [freedom for freedom in values if freedom in ROTATIONS]:
            angles = np.stack([values[freedom] for freedom in turning], axis=-1)
            own = rotation([freedom[1] for freedom in turning], angles)
            turn = turn @ (bone.axes @ own @ bone.axes.T)
        length = bone.length + values.get(STRETCH, still)
        turns[name], ends[name] = turn, start + length[:, None] * (turn @ bone.direction)
    return ends
