"""The surface of a dressed walker: a mesh of rounded parts that ride on the skeleton."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from gaitbench_plugins.datasets.demo.design import Walk
from gaitbench_plugins.datasets.demo.motion import SIDES, Points, unit
from gaitbench_plugins.datasets.demo.paint import MATERIALS, TILE

AROUND = 10  # facets of a ring

# Rings from a part's first joint (0) to its second (1): place, half width, half depth and shift
# ahead. The last three are in mm for a person of 1750 mm.
# fmt: off
SHAPES = {
    "head": [(.14, 0, 0, 45), (.2, 42, 52, 35), (.38, 66, 84, 18), (.66, 77, 98, 10),
             (.86, 64, 82, 5), (.97, 34, 44, 3), (1, 0, 0, 3)],
    "neck": [(-.1, 62, 56, -8), (.1, 50, 52, -4), (.45, 48, 52, 0)],
    "chest": [(-.04, 0, 0, 0), (-.03, 168, 116, 0), (.22, 150, 108, 8), (.55, 160, 120, 12),
              (.78, 176, 112, 2), (.92, 178, 80, -10), (1, 95, 60, -10), (1.04, 0, 0, -10)],
    "seat": [(-1.3, 0, 0, -5), (-.9, 130, 88, -14), (0, 172, 116, -16), (1.3, 150, 102, -4),
             (2, 0, 0, 0)],
    "thigh": [(-.18, 0, 0, 0), (-.05, 76, 88, -6), (.25, 82, 90, 6), (.7, 64, 70, 6),
              (1, 55, 58, 0), (1.09, 38, 40, 0), (1.13, 0, 0, 0)],
    "shank": [(-.1, 0, 0, 0), (0, 53, 56, 0), (.3, 56, 63, -10), (.7, 44, 48, -4),
              (.97, 42, 47, 0), (1.05, 0, 0, 0)],
    "shoe": [(-.06, 0, 0, 30), (.03, 34, 38, 38), (.35, 42, 48, 48), (.8, 48, 30, 30),
             (1.12, 40, 19, 25), (1.22, 0, 0, 26)],
    "upper_arm": [(-.17, 0, 0, 0), (-.1, 38, 44, 0), (.1, 52, 58, 0), (.55, 45, 51, 0),
                  (1, 39, 41, 0), (1.12, 0, 0, 0)],
    "forearm": [(-.14, 0, 0, 0), (0, 38, 40, 0), (.28, 41, 44, 0), (.98, 27, 31, 0),
                (1.02, 0, 0, 0)],
    "hand": [(.95, 19, 26, 0), (1.25, 22, 43, 4), (1.52, 18, 34, 4), (1.64, 0, 0, 0)],
    "skirt": [(-.3, 160, 105, 0), (.1, 200, 135, -10), (.55, 205, 150, 0), (.9, 205, 165, 0),
              (.91, 0, 0, 0)],
    "rucksack": [(.12, 0, 0, -190), (.16, 140, 85, -195), (.5, 160, 105, -205),
                 (.84, 130, 80, -175), (.93, 0, 0, -150)],
    "case": [(1.5, 0, 0, 0), (1.56, 45, 200, 0), (2.1, 62, 220, 0), (2.7, 55, 220, 0),
             (2.74, 0, 0, 0)],
}
# fmt: on


@dataclass(frozen=True, eq=False)
class Mesh:
    vertices: np.ndarray  # (frames, n, 3)
    normals: np.ndarray  # (frames, n, 3)
    texels: np.ndarray  # (n, 2) column and row in the picture of the materials
    triangles: np.ndarray  # (m, 3)


@dataclass(frozen=True, eq=False)
class _Part:
    shape: str
    material: str
    start: np.ndarray
    end: np.ndarray
    left: np.ndarray
    girth: float = 1.0
    depth: np.ndarray | float = 1.0  # stretches the part from back to front, frame by frame


def dress(walk: Walk, points: Points) -> Mesh:
    pieces = [_surface(part, walk.build()["height"] / 1750) for part in _parts(walk, points)]
    firsts = np.cumsum([0] + [len(piece.texels) for piece in pieces[:-1]])
    return Mesh(
        np.concatenate([piece.vertices for piece in pieces], axis=1),
        np.concatenate([piece.normals for piece in pieces], axis=1),
        np.concatenate([piece.texels for piece in pieces]),
        np.concatenate([p.triangles + first for p, first in zip(pieces, firsts, strict=True)]),
    )


def _parts(walk: Walk, at: Points) -> Iterator[_Part]:
    girth, coat = walk.build()["girth"], walk.condition == "cl"
    top_fit, trouser_fit = girth * walk.draws("fit").uniform(0.98, 1.06, 2)
    top, top_fit = ("coat", top_fit * 1.17) if coat else ("top", top_fit)
    hips, knees = ((at[f"left_{joint}"] + at[f"right_{joint}"]) / 2 for joint in ("hip", "knee"))
    waist, chest = (at[f"left_{joint}"] - at[f"right_{joint}"] for joint in ("hip", "shoulder"))
    left = unit(np.cross([0, 0, 1], hips[-1] - hips[0]))

    yield _Part("head", "head", at["neck"], at["head_top"], left)
    yield _Part("neck", "skin", at["neck"], at["head_top"], left)
    yield _Part("chest", top, (hips + at["pelvis"]) / 2, at["neck"], chest, top_fit)
    yield _Part("seat", "trousers", hips, at["pelvis"], waist, trouser_fit)
    for side in SIDES:
        hip, knee, ankle, heel, ball, shoulder, elbow, wrist = (
            at[f"{side}_{joint}"]
            for joint in ("hip", "knee", "ankle", "heel", "ball", "shoulder", "elbow", "wrist")
        )
        yield _Part("thigh", "trousers", hip, knee, left, trouser_fit)
        yield _Part("shank", "trousers", knee, ankle, left, trouser_fit)
        yield _Part("shoe", "shoes", heel, ball, -left)
        yield _Part("upper_arm", top, shoulder, elbow, left, top_fit)
        yield _Part("forearm", top, elbow, wrist, left, top_fit)
        yield _Part("hand", "skin", elbow, wrist, left)
    if coat:
        apart = np.linalg.norm(at["left_knee"] - at["right_knee"], axis=1)
        yield _Part("skirt", "coat", hips, knees, left, girth, 0.65 + apart / 480)
    if walk.carries_in_hand():
        yield _Part("case", "bag", at["right_elbow"], at["right_wrist"], left)
    elif walk.condition == "bg":
        yield _Part("rucksack", "bag", hips, at["neck"], chest)


def _surface(part: _Part, size: float) -> Mesh:
    bone = part.end - part.start
    along = unit(bone)
    ahead = unit(np.cross(part.left, along))
    # "Ahead" is the walker's front for a part that points up or down, and the top of a shoe.
    if along[:, 2].mean() < 0 and part.shape != "shoe":
        ahead = -ahead
    axes = np.stack([np.cross(along, ahead), ahead, along], axis=1)

    place, width, depth, shift = np.array(SHAPES[part.shape]).T[:, :, None]
    angle = np.linspace(0, 2 * np.pi, AROUND + 1)  # from the back, so that the face is mid-tile
    scale, length = size * part.girth, np.linalg.norm(bone, axis=1).mean()
    grid = np.stack(
        np.broadcast_arrays(
            scale * width * np.sin(angle), scale * (shift - depth * np.cos(angle)), place * length
        ),
        axis=-1,
    )
    round_ring = np.stack(
        np.broadcast_arrays((width + 1) * np.cos(angle), (depth + 1) * np.sin(angle), 0), axis=-1
    )
    normals = unit(np.cross(np.gradient(grid, axis=0), round_ring))
    stretched = axes.copy()
    stretched[:, 1] *= np.reshape(part.depth, (-1, 1))

    # A tile holds one head, or 800 mm of cloth.
    extent = (1.0, 1.0)
    if part.material != "head":
        extent = (min(np.pi * np.max(width + depth) / 800, 1), np.ptp(place) * length / 800)
    columns = angle / (2 * np.pi) * extent[0]
    rows = (place - place[0]) / np.ptp(place) * extent[1]
    texels = (TILE - 1) * np.stack(np.broadcast_arrays(columns, rows), axis=-1).reshape(-1, 2)
    texels[:, 1] += TILE * MATERIALS.index(part.material)

    corners = np.arange(len(texels)).reshape(len(place), -1)[:-1, :-1].reshape(-1, 1, 1)
    halves = np.array([[0, 1, AROUND + 2], [0, AROUND + 2, AROUND + 1]])
    return Mesh(
        (part.start[:, None] + grid.reshape(-1, 3) @ stretched).astype(np.float32),
        (-normals.reshape(-1, 3) @ axes).astype(np.float32),
        texels.astype(np.float32),
        (corners + halves).reshape(-1, 3),
    )
