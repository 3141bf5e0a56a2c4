"""Annealed particle swarm optimisation."""

from collections.abc import Callable

import numpy as np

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
    low, high = (limit[:, None] for limit in limits)
    places = np.clip(places, low, high).astype(np.float32)
    speeds = np.zeros_like(places)
    bests, least = places.copy(), cost(places)
    for constriction in np.linspace(FIRST_CONSTRICTION, LAST_CONSTRICTION, iterations - 1).tolist():
        own, social = rng.random((2, *places.shape), np.float32)
        speeds += PULL * (own * (bests - places) + social * (bests[:, [least.argmin()]] - places))
        speeds *= constriction
        places = np.minimum(np.maximum(places + speeds, low), high)
        costs = cost(places)
        bests = np.where(costs < least, places, bests)
        least = np.minimum(costs, least)
    return bests[:, least.argmin()], float(least.min())
