"""The colours and patterns of a walk's clothes and room. None of them depends on who walks."""

import cv2
import numpy as np

from gaitbench_plugins.datasets.demo.design import Walk

MATERIALS = ("head", "skin", "top", "trousers", "shoes", "coat", "bag")
TILE = 128
FLOOR_SIZE, WALL_SIZE = (768, 768), (160, 2048)  # rows, columns

Draws = np.random.RandomState


def materials(walk: Walk) -> np.ndarray:
    """A tile for each of MATERIALS, one below the other, in BGR."""
    rng = walk.draws("clothes")
    skin = np.array([0.6, 0.74, 1.0]) * rng.uniform(100, 190)
    tiles = {
        "head": _head(rng, skin),
        "skin": skin * (1 + 0.04 * _mottle(rng, (TILE, TILE), 8)),
        "top": _cloth(rng, _colour(rng, 60, 120, 0.5), 0.26),
        "trousers": _cloth(rng, _colour(rng, 50, 95, 0.25), 0.1),
        "shoes": _cloth(rng, _colour(rng, 30, 70, 0.2), 0.2),
        "coat": _cloth(rng, _colour(rng, 50, 120, 0.35), 0.15),
        "bag": _cloth(rng, _colour(rng, 45, 130, 0.5), 0.2),
    }
    return np.concatenate([tiles[name] for name in MATERIALS]).astype(np.float32)


def floor(walk: Walk) -> np.ndarray:
    rng = walk.draws("floor")
    slab = rng.choice([16, 24, 32, 48], 2)
    slabs = rng.normal(size=(FLOOR_SIZE[0] // slab[0], FLOOR_SIZE[1] // slab[1], 1))
    tone = 1 + 0.04 * slabs.repeat(slab[0], 0).repeat(slab[1], 1)
    tone += 0.03 * _mottle(rng, FLOOR_SIZE, 6)
    tone[:: slab[0]] *= 0.88
    tone[:, :: slab[1]] *= 0.88
    return tone.astype(np.float32) * _colour(rng, 140, 185, 0.12).astype(np.float32)


def wall(walk: Walk) -> np.ndarray:
    """The round wall, unrolled, with the floor at row 0: doors, boards and a skirting."""
    rng = walk.draws("wall")
    picture = np.full((*WALL_SIZE, 3), _colour(rng, 160, 205, 0.12), np.float32)
    picture[: rng.randint(20, 45)] *= rng.uniform(0.85, 1.0)
    picture[:4] *= 0.7
    for left in range(0, WALL_SIZE[1], 64):
        left, width = left + rng.randint(20), rng.randint(22, 44)
        bottom = rng.choice([0, rng.randint(30, 60)])
        panel = picture[bottom : rng.randint(72, 100), left : left + width]
        panel *= 0.75
        panel[1:-1, 1:-1] = _colour(rng, 125, 215, 0.2)
    return picture * (1 + 0.025 * _mottle(rng, WALL_SIZE, 4))


def _colour(rng: Draws, darkest: float, lightest: float, vividness: float) -> np.ndarray:
    tint = 1 + vividness * rng.uniform(-1, 1, 3)
    return rng.uniform(darkest, lightest) * tint / (tint @ [0.114, 0.587, 0.299])


def _mottle(rng: Draws, size: tuple[int, int], grain: int) -> np.ndarray:
    coarse = rng.normal(size=(size[0] // grain, size[1] // grain)).astype(np.float32)
    return cv2.resize(coarse, size[::-1], interpolation=cv2.INTER_CUBIC)[..., None]


def _cloth(rng: Draws, colour: np.ndarray, boldness: float) -> np.ndarray:
    """Creases under stripes, checks or neither."""
    stripes = np.sin(2 * np.pi * np.arange(TILE) / rng.uniform(14, 30))
    across, down = boldness * rng.uniform(size=2) * (rng.uniform(size=2) < 0.6)
    pattern = across * stripes[:, None, None] + down * stripes[:, None]
    creases = 0.13 * _mottle(rng, (TILE, TILE), 8) + 0.08 * _mottle(rng, (TILE, TILE), 16)
    return colour * np.clip(1 + pattern + creases, 0.3, None)


def _head(rng: Draws, skin: np.ndarray) -> np.ndarray:
    up, around = np.mgrid[0 : 1 : TILE * 1j, -1 : 1 : TILE * 1j]
    hairline = np.interp(abs(around), [0.25, 0.5, 0.7], [0.76, 0.55, rng.uniform(0.15, 0.35)])
    eyes = np.hypot((abs(around) - 0.13) / 0.08, (up - 0.53) / 0.04) < 1
    mouth = np.hypot(around / 0.13, (up - 0.22) / 0.025) < 1
    hair = np.array([0.65, 0.8, 1.0]) * rng.uniform(25, 95)
    face = skin * np.where(eyes | mouth, 0.55, 1.0)[..., None]
    tile = np.where((up > hairline)[..., None], hair, face)
    return tile * (1 + 0.06 * _mottle(rng, (TILE, TILE), 8))
