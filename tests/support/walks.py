"""Synthetic walks of a stick figure, with known cycles and a style for each person."""

from dataclasses import replace

import numpy as np

from gaitbench.api import JOINTS, Poses


def period_of(person):
    return 1.0 + 0.04 * (person % 5)


def walk(person=1, take=0, seconds=3.6, fps=25.0, noise=0.0, phase=None):
    """Along +X, through the origin. The left ankle passes the right near phase 0."""
    style = np.random.default_rng(person)
    chance = np.random.default_rng([person, take])
    size = style.uniform(0.9, 1.1)
    hip, knee, arm, elbow, lean, spread = style.uniform(0.7, 1.3, 6) * chance.normal(1, 0.01, 6)
    times = np.arange(round(seconds * fps)) / fps
    turn = 2 * np.pi * (times / period_of(person) + (chance.random() if phase is None else phase))

    def limb(length, forward, outward=0.0):
        forward, outward = np.broadcast_arrays(np.radians(forward), np.radians(outward), times)[:2]
        level = np.cos(outward)
        directions = [level * np.sin(forward), np.sin(outward), -level * np.cos(forward)]
        return size * length * np.stack(directions, axis=1)

    along = 1200 * size * (times - seconds / 2)
    at = {"pelvis": np.stack([along, 0 * times, size * (930 + 15 * np.cos(2 * turn))], axis=1)}
    at["neck"] = at["pelvis"] - limb(500, -5 * lean)
    at["head_top"] = at["neck"] - limb(250, -8)
    for side, sign, swing in (("left", 1, turn), ("right", -1, turn + np.pi)):
        thigh = 22 * hip * np.sin(swing + 0.5) + 8
        bend = 22 * knee * (1 + np.cos(swing + 0.3)) + 3
        upper = -18 * arm * np.sin(swing)
        at[f"{side}_hip"] = at["pelvis"] + size * np.array([0, sign * 90, -40])
        at[f"{side}_knee"] = at[f"{side}_hip"] + limb(420, thigh, sign * 2 * spread)
        at[f"{side}_ankle"] = at[f"{side}_knee"] + limb(410, thigh - bend)
        at[f"{side}_shoulder"] = at["neck"] + size * np.array([0, sign * 180, -40])
        at[f"{side}_elbow"] = at[f"{side}_shoulder"] + limb(290, upper, sign * 10 * spread)
        at[f"{side}_wrist"] = at[f"{side}_elbow"] + limb(250, upper + 25 * elbow)
    joints = np.stack([at[name] for name in JOINTS], axis=1)
    return Poses(joints + chance.normal(0, noise, joints.shape), fps)


def turned(poses, degrees, shift=(0, 0, 0)):
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    matrix = np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]])
    return replace(poses, joints=poses.joints @ matrix.T + shift)
