"""Writes poses as an ASF skeleton and its AMC motion."""

import warnings
from pathlib import Path

import numpy as np

from gaitbench.api import JOINTS, Poses
from gaitbench.media.mocap.markers import FILE_AXES, frame_numbers
from gaitbench.media.mocap.skeleton import MM_PER_INCH

_UNITS_PER_INCH = 0.45  # CMU's, which many viewers assume
_RIGID_MM = 0.2  # a bone whose length strays further from its median gets the freedom to stretch
_DOWN = np.array([0.0, -1.0, 0.0])
# Each bone's parent and the joint at its far end. At rest the body faces +Z, with Y up.
_BONES = {
    "thorax": ("root", "neck"),
    "head": ("thorax", "head_top"),
    **{
        side[0] + bone: (parent.format(side[0]), f"{side}_{joint}")
        for side in ("left", "right")
        for bone, parent, joint in (
            ("hipjoint", "root", "hip"),
            ("femur", "{}hipjoint", "knee"),
            ("tibia", "{}femur", "ankle"),
            ("clavicle", "thorax", "shoulder"),
            ("humerus", "{}clavicle", "elbow"),
            ("radius", "{}humerus", "wrist"),
        )
    },
}
_LIMBS = ("femur", "tibia", "humerus", "radius")


def write_acclaim(poses: Poses, asf: Path, amc: Path) -> None:
    from scipy.spatial.transform import Rotation

    points = np.moveaxis(poses.joints[..., FILE_AXES].astype(float), 1, 0)
    at = dict(zip(JOINTS, points, strict=True))
    units = _UNITS_PER_INCH / MM_PER_INCH
    leftward = at["left_hip"] - at["right_hip"]
    yaw = np.arctan2(-leftward[:, 2], leftward[:, 0])
    turns = {"root": Rotation.from_rotvec(yaw[:, None] * -_DOWN)}
    ends = {"root": at["pelvis"]}
    level = np.zeros_like(yaw)
    channels = {"root": np.column_stack([at["pelvis"] * units, level, np.degrees(yaw), level])}
    blocks: list[str] = []
    for name, (parent, joint) in _BONES.items():
        ends[name] = at[joint]
        local = turns[parent].inv().apply(ends[name] - ends[parent])
        lengths = np.linalg.norm(local, axis=1)
        length = float(np.median(lengths))
        usual = local.mean(axis=0)
        rest = _DOWN if name[1:] in _LIMBS or not usual.any() else usual / np.linalg.norm(usual)
        swing = Rotation.from_rotvec(_shortest_turn(rest, local))
        turns[name] = turns[parent] * swing
        with warnings.catch_warnings(action="ignore"):  # in gimbal lock, any solution serves
            channels[name], freedoms = swing.as_euler("xyz", degrees=True), ["rx", "ry", "rz"]
        limits = ["(-180 180)"] * 3
        if np.abs(lengths - length).max() > _RIGID_MM:
            channels[name] = np.column_stack([channels[name], (lengths - length) * units])
            freedoms, limits = [*freedoms, "l"], [*limits, "(-inf inf)"]
        fields = [
            f"id {len(blocks) + 1}",
            f"name {name}",
            f"direction {_text(rest)}",
            f"length {length * units:.6f}",
            "axis 0 0 0 XYZ",
            f"dof {' '.join(freedoms)}",
            f"limits {limits[0]}",
            *(f"       {limit}" for limit in limits[1:]),
        ]
        blocks.append("\n    ".join(["  begin", *fields]) + "\n  end")
    _write_skeleton(asf, blocks)
    with amc.open("w", encoding="utf-8") as out:
        out.write(f"# fps {poses.fps:g}\n:FULLY-SPECIFIED\n:DEGREES\n")
        for row, number in enumerate(frame_numbers(poses)):
            out.write(f"{number + 1}\n")
            out.writelines(f"{name} {_text(values[row])}\n" for name, values in channels.items())


def _write_skeleton(file: Path, blocks: list[str]) -> None:
    children: dict[str, list[str]] = {}
    for name, (parent, _) in _BONES.items():
        children.setdefault(parent, []).append(name)
    lines = [
        ":version 1.10\n:name gaitbench",
        f":units\n  mass 1.0\n  length {_UNITS_PER_INCH}\n  angle deg",
        ":documentation\n  15 joints, with Y up",
        ":root\n  order TX TY TZ RX RY RZ\n  axis XYZ\n  position 0 0 0\n  orientation 0 0 0",
        ":bonedata",
        *blocks,
        ":hierarchy\n  begin",
        *(f"    {parent} {' '.join(names)}" for parent, names in children.items()),
        "  end\n",
    ]
    file.write_text("\n".join(lines), encoding="utf-8")


def _shortest_turn(rest: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Rotation vectors that take the unit vector `rest` to the direction of each target."""
    axes = np.cross(rest, targets)
    sines = np.linalg.norm(axes, axis=1, keepdims=True)
    angles = np.arctan2(sines, targets @ rest[:, None])
    # Along `rest` or against it, any axis across it serves.
    axes = np.where(sines > 1e-9, axes, np.cross(rest, np.eye(3)[np.argmin(np.abs(rest))]))
    return angles * axes / np.linalg.norm(axes, axis=1, keepdims=True)


def _text(values: np.ndarray) -> str:
    return " ".join(f"{value:.6f}" for value in values.tolist())
