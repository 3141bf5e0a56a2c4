"""Reads an AMC file, with its ASF skeleton, as poses."""

import math
import re
from array import array
from dataclasses import replace

import numpy as np

from gaitbench.api import BadFile, Poses, suggest
from gaitbench.media.mocap.asf import read_asf
from gaitbench.media.mocap.lines import Readable, bad_line, parse_numbers, read_lines
from gaitbench.media.mocap.markers import poses_from_markers
from gaitbench.media.mocap.skeleton import ROTATIONS, Bone, Skeleton, bone_ends

USUAL_FPS = 120.0
_FPS_COMMENT = re.compile(r"#\s*fps\s+([1-9]\d*(?:\.\d*)?)\s*")
_THIGHS = ("femur", "thigh", "upleg", "upperleg")
_UPPER_ARMS = ("humerus", "upperarm", "uparm", "arm")


def read_acclaim(asf: Readable, amc: Readable, fps: float | None = None) -> Poses:
    """AMC has no field for the rate: without `fps` it is a "# fps 25" comment's, or else 120."""
    skeleton = read_asf(asf)
    joint_bones = _joint_bones(skeleton, asf)
    lines = read_lines(amc)
    numbers, channels = _read_channels(lines, skeleton, amc)
    ends = bone_ends(skeleton, channels, len(numbers))
    stated = next(filter(None, map(_FPS_COMMENT.fullmatch, lines[:20])), None)
    poses = poses_from_markers(
        {joint: ends[bone] for joint, bone in joint_bones.items()},
        fps or (float(stated[1]) if stated else USUAL_FPS),
        amc,
        np.array(numbers) - 1,
    )
    # The root's angles hold the walking direction, so they are no part of the posture.
    angles = {
        f"{name}_{freedom}": values
        for name, freedoms in sorted(channels.items())
        for freedom, values in freedoms.items()
        if name != "root" and freedom in ROTATIONS
    }
    table = np.array(list(angles.values())).reshape(len(angles), len(numbers)).T
    return replace(poses, angles=table, angle_names=np.array(list(angles), dtype=str))


def _read_channels(
    lines: list[str], skeleton: Skeleton, file: Readable
) -> tuple[list[int], dict[str, dict[str, np.ndarray]]]:
    """The frame numbers, and each bone's values by freedom, in mm and degrees."""
    counts = {name: len(bone.freedoms) for name, bone in skeleton.bones.items()}
    degrees_per_unit = skeleton.degrees_per_unit
    numbers: list[int] = []
    values: dict[str, array[float]] = {}
    seen: set[str] = set()
    began = 0

    def check_frame() -> None:
        if numbers and (lacking := sorted({"root", *values} - seen)):
            raise bad_line(file, began, f"frame {numbers[-1]} has no line for {lacking[0]!r}")

    for line, text in enumerate(lines, 1):
        name, *words = text.partition("#")[0].lower().split() or [""]
        if name in counts:
            if not numbers or name in seen:
                raise bad_line(file, line, f"a frame number is missing before this {name!r}")
            if name not in values:
                if len(numbers) > 1:
                    raise bad_line(file, line, f"{name!r} is missing from the earlier frames")
                values[name] = array("d")
            seen.add(name)
            values[name].extend(parse_numbers(words, counts[name], file, line))
        elif name.isdecimal() and len(name) < 10 and not words:
            check_frame()
            if numbers and int(name) <= numbers[-1]:
                raise bad_line(file, line, f"frame {name} comes after frame {numbers[-1]}")
            numbers.append(int(name))
            seen, began = set(), line
        elif name in (":degrees", ":radians"):
            degrees_per_unit = 1.0 if name == ":degrees" else math.degrees(1)
        elif name and not name.startswith(":"):
            cause = f"the skeleton has no bone {name[:40]!r}. {suggest(name[:40], counts)}"
            raise bad_line(file, line, cause)
    check_frame()
    if not numbers:
        raise bad_line(file, len(lines), "the file ends before its first frame")
    return numbers, {
        name: {
            freedom: column * (degrees_per_unit if freedom in ROTATIONS else skeleton.mm_per_unit)
            for freedom, column in zip(
                skeleton.bones[name].freedoms, np.reshape(flat, (len(numbers), -1)).T, strict=True
            )
        }
        for name, flat in values.items()
    }


def _joint_bones(skeleton: Skeleton, file: Readable) -> dict[str, str]:
    """For each joint, the bone that ends there."""
    plain = {name.replace("_", ""): bone for name, bone in skeleton.bones.items()}

    def named(names: list[str]) -> Bone:
        for name in names:
            if name in plain:
                return plain[name]
        raise BadFile(file, f"has no bone named {', '.join(names[:-1])} or {names[-1]}")

    def child(parent: Bone) -> Bone:
        children = [bone for bone in plain.values() if bone.parent == parent.name]
        if not children:
            raise BadFile(file, f"no bone follows {parent.name!r}")
        return max(children, key=lambda bone: bone.length)

    head = named(["headend", "head", "skull"])
    neck = plain["lowerneck"].name if "lowerneck" in plain else head.parent
    joints = {"pelvis": "root", "neck": neck, "head_top": head.name}
    for side in ("left", "right"):
        thigh, arm = (
            named([prefix + name for name in names for prefix in (side[0], side)])
            for names in (_THIGHS, _UPPER_ARMS)
        )
        # Skeletons converted from BVH name each bone after the one that begins at its far end.
        if thigh.length < 0.6 * child(thigh).length:
            thigh, arm = child(thigh), child(arm)
        for bone, names in ((thigh, "hip knee ankle"), (arm, "shoulder elbow wrist")):
            ends = (bone.parent, bone.name, child(bone).name)
            joints |= {f"{side}_{name}": end for name, end in zip(names.split(), ends, strict=True)}
    return joints
