"""Reads an AMC file, with its ASF skeleton, as poses."""

import math
import re
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise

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
    # Lines are only sorted here. NumPy then reads and checks all of a bone's lines at once.
    by_word: dict[str, list[int]] = defaultdict(list)
    for row, text in enumerate(lines):
        if words := text.split(None, 1):
            by_word[words[0]].append(row)
    degrees_per_unit = skeleton.degrees_per_unit
    frames: dict[int, int] = {}
    by_bone: dict[str, list[int]] = {"root": []}
    for word, rows in by_word.items():
        name = word.lower()
        if name in skeleton.bones:
            by_bone[name] = sorted(by_bone.get(name, []) + rows)
        elif name.isdecimal() and len(name) < 10:
            frames |= dict.fromkeys(rows, int(name))
        elif name in (":degrees", ":radians"):
            degrees_per_unit = 1.0 if name == ":degrees" else math.degrees(1)
        elif name[0] not in "#:":
            cause = f"the skeleton has no bone {name[:40]!r}. {suggest(name[:40], skeleton.bones)}"
            raise bad_line(file, rows[0] + 1, cause)
    if not frames:
        raise bad_line(file, len(lines), "the file ends before its first frame")
    starts = sorted(frames)
    for before, row in pairwise(starts):
        if frames[row] <= frames[before]:
            raise bad_line(file, row + 1, f"frame {frames[row]} comes after frame {frames[before]}")

    channels = {}
    for name, rows in by_bone.items():
        owners = np.searchsorted(starts, rows) - 1
        for at in np.flatnonzero(np.diff(owners, prepend=-1) == 0):
            raise bad_line(file, rows[at] + 1, f"a frame number is missing before this {name!r}")
        if len(rows) < len(starts):
            row = starts[np.setdiff1d(np.arange(len(starts)), owners)[0]]
            raise bad_line(file, row + 1, f"frame {frames[row]} has no line for {name!r}")
        freedoms = skeleton.bones[name].freedoms
        units = [degrees_per_unit if f in ROTATIONS else skeleton.mm_per_unit for f in freedoms]
        values = _values(lines, rows, len(freedoms), file) * units
        channels[name] = dict(zip(freedoms, values.T, strict=True))
    return [frames[row] for row in starts], channels


def _values(lines: list[str], rows: list[int], count: int, file: Readable) -> np.ndarray:
    """The `count` numbers after the name on each of these lines."""
    with suppress(ValueError):
        layout = [("name", "U1"), ("values", float, (count,))]
        values = np.loadtxt([lines[row] for row in rows], layout, ndmin=1)["values"]
        return np.asarray_chkfinite(values)
    words = {row + 1: lines[row].partition("#")[0].split()[1:] for row in rows}
    return np.array([parse_numbers(found, count, file, line) for line, found in words.items()])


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
