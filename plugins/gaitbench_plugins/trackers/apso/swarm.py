"""Annealed particle swarm optimisation."""

from collections.abc import Callable

import numpy as np
from numba import njit

from gaitbench.api import Rng

PULL = 2.05  # towards a particle's own best place, and towards the swarm's
FIRST_CONSTRICTION, LAST_CONSTRICTION = 0.7, 0.3


def minimise(
    cost: Callable[[np.ndarray], np.ndarray],
    places: np.ndarray,
    limits: tuple[np.ndarray, np.ndarray],
    iterations: int,
    rng: Rng,
) -> tuple[np.ndarray, float]:
    """The best place and its cost. `places` has a column for each particle, as `cost` takes it."""
    low, high = (np.asarray(limit, np.float32) for limit in limits)
    places = np.clip(places, low[:, None], high[:, None], dtype=np.float32, order="C")
    speeds, bests, least = np.zeros_like(places), places.copy(), cost(places)
    cooling = (FIRST_CONSTRICTION - LAST_CONSTRICTION) / max(iterations - 2, 1)
    for step in range(iterations - 1):
        # One 64-bit draw is four random shares.
        shares = rng.bit_generator.random_raw(-(-places.size // 2)).view(np.uint16)
        constriction = FIRST_CONSTRICTION - step * cooling
        _move(places, speeds, bests, int(least.argmin()), shares, constriction, low, high)
        costs = cost(places)
        np.copyto(bests, places, where=costs < least)
        least = np.minimum(costs, least)
    return bests[:, least.argmin()], float(least.min())


@njit("void(f4[:, ::1], f4[:, ::1], f4[:, ::1], i8, u2[::1], f4, f4[::1], f4[::1])", cache=True)
def _move(
    places: np.ndarray,
    speeds: np.ndarray,
    bests: np.ndarray,
    leader: int,
    shares: np.ndarray,
    constriction: float,
    low: np.ndarray,
    high: np.ndarray,
) -> None:
    count, pull = places.shape[1], np.float32(PULL / 65535)
    for i in range(len(places)):
        own, social = shares[2 * i * count :], shares[(2 * i + 1) * count :]
        lead, lowest, highest = bests[i, leader], low[i], high[i]
        for p in range(count):
            urge = np.float32(own[p]) * (bests[i, p] - places[i, p])
            urge += np.float32(social[p]) * (lead - places[i, p])
            speeds[i, p] = constriction * (speeds[i, p] + pull * urge)
        for p in range(count):
            places[i, p] = min(max(places[i, p] + speeds[i, p], lowest), highest)
