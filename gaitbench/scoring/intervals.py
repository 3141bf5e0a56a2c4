"""Intervals and the paired test. Subjects are the independent units, never their probes."""

from typing import NamedTuple

import numpy as np
from scipy.special import stdtr, stdtrit

_UPPER_TAIL = 0.975
# This many imagined subjects, whose probes all hit or all miss, join the estimate of the spread.
_CAUTION = 0.5


class Shares(NamedTuple):
    """A rate split by subject. The weights sum to 1, and the credits to the rate."""

    weights: np.ndarray
    credits: np.ndarray
    probe_weight: float  # of the heaviest single probe

    @property
    def rate(self) -> float:
        return float(np.clip(self.credits.sum(), 0, 1))

    @property
    def residuals(self) -> np.ndarray:
        return self.credits - self.rate * self.weights


class Estimate(NamedTuple):
    """A figure and its 95% interval, in percent."""

    value: float
    low: float
    high: float


def rate_interval(shares: Shares) -> Estimate:
    """Wilson's interval, for as many independent probes as the spread between subjects is worth."""
    rate, subjects = shares.rate, _effective_subjects(shares.weights)
    if subjects < 1.01:
        return Estimate(100 * rate, 0.0, 100.0)
    # The variance of a subject's rate, as a share of the largest possible.
    spread = 1.0
    if 1e-9 < rate < 1 - 1e-9:
        squares = subjects**2 * float(np.square(shares.residuals).sum()) / (rate * (1 - rate))
        spread = (squares + _CAUTION) / (subjects - 1 + _CAUTION)
    width = float(stdtrit(subjects - 1, _UPPER_TAIL)) ** 2 * spread / subjects
    centre = (rate + width / 2) / (1 + width)
    reach = (width * rate * (1 - rate) + width**2 / 4) ** 0.5 / (1 + width)
    # Even a perfect run cannot rule out a few people whom the method never recognises (Clopper and
    # Pearson's bound), so no other run may claim more.
    surest = (1 - _UPPER_TAIL) ** (1 / subjects)
    low = surest if rate > 1 - 1e-9 else min(centre - reach, surest)
    high = 1 - surest if rate < 1e-9 else max(centre + reach, 1 - surest)
    return Estimate(100 * rate, 100 * max(low, 0.0), 100 * min(high, 1.0))


def paired_difference(first: Shares, second: Shares) -> tuple[Estimate, float]:
    """First minus second, and the two-sided p-value: a t-test on each subject's difference."""
    difference = first.rate - second.rate
    subjects = _effective_subjects((first.weights + second.weights) / 2)
    if subjects < 1.01:
        return Estimate(100 * difference, -100.0, 100.0), 1.0
    squares = float(np.square(first.residuals - second.residuals).sum())
    # One more disagreeing probe keeps the interval open when every subject gains the same.
    squares += max(first.probe_weight, second.probe_weight) ** 2
    error = (squares * subjects / (subjects - 1)) ** 0.5
    reach = float(stdtrit(subjects - 1, _UPPER_TAIL)) * error
    low, high = max(difference - reach, -1.0), min(difference + reach, 1.0)
    p_value = 2 * float(stdtr(subjects - 1, -abs(difference) / error))
    return Estimate(100 * difference, 100 * low, 100 * high), p_value


def _effective_subjects(weights: np.ndarray) -> float:
    """Kish's count: fewer than there are, if some subjects carry most of the weight."""
    return 1 / float(np.square(weights).sum())
