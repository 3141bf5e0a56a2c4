"""Who walks, how, and in what: the numbers from which the data set is made.

The generator is frozen. Any change to what it produces, here or in another module of this package,
needs a new VERSION, which keeps results on different versions apart.
"""

import zlib
from dataclasses import dataclass

import numpy as np

VERSION = "1"
FPS = 25.0
SUBJECTS = tuple(f"{number:02}" for number in range(1, 13))
WALKS = ("nm-01", "nm-02", "nm-03", "nm-04", "bg-01", "cl-01", "diagonal-01")
CAMERAS = ("c1", "c2", "c3", "c4")
PATH_LENGTH = 3800.0  # mm
DIAGONAL = 50.0  # degrees off the straight path

# Lowest and highest among the people. Height is in mm, and the rest are factors on a common shape.
BUILD = {
    "height": (1590.0, 1870.0),
    "legs": (0.96, 1.04),
    "thighs": (0.96, 1.04),
    "arms": (0.95, 1.05),
    "shoulders": (0.92, 1.08),
    "hips": (0.92, 1.08),
    "girth": (0.9, 1.18),
}
# Lengths are fractions of the height, and angles are in degrees.
STYLE = {
    "cadence": (0.8, 1.06),  # cycles a second
    "stride": (0.65, 0.81),
    "stance": (0.58, 0.65),  # of the cycle
    "lead": (0.17, 0.21),  # of the stride: how far ahead of the pelvis the heel lands
    "step_width": (0.025, 0.05),
    "foot_lift": (0.012, 0.042),
    "heel_strike": (12.0, 26.0),
    "push_off": (48.0, 66.0),
    "toe_out": (0.0, 14.0),
    "crouch": (0.0, 0.005),
    "knee_give": (0.001, 0.009),
    "sway": (0.007, 0.016),
    "hip_turn": (3.0, 8.0),
    "shoulder_turn": (2.0, 8.0),
    "lean": (-2.0, 10.0),
    "head_tilt": (0.0, 14.0),
    "arm_swing": (5.0, 27.0),
    "arm_bias": (-12.0, 1.0),
    "arm_lag": (-0.03, 0.06),  # of the cycle
    "arm_spread": (6.0, 11.0),
    "elbow": (12.0, 44.0),
    "elbow_swing": (2.0, 18.0),
}
# Both as fractions of a trait's range: its standard deviation from walk to walk, and what a load
# or a heavy coat does to it.
WALK_TO_WALK = 0.04
EFFECTS = {
    "bg": {"lean": 0.5, "stride": -0.55, "cadence": 0.45, "knee_give": 0.5, "arm_swing": -0.15},
    "cl": {"stride": -0.5, "cadence": -0.45, "arm_swing": -0.2, "elbow": 0.5, "arm_spread": 0.6},
}

Traits = dict[str, float]


def draws(*purpose: str) -> np.random.RandomState:
    """NumPy promises that this generator's numbers, unlike its successor's, never change."""
    return np.random.RandomState(zlib.crc32("/".join(purpose).encode()))


@dataclass(frozen=True)
class Walk:
    subject: str
    name: str

    @property
    def condition(self) -> str:
        return self.name.partition("-")[0]

    def draws(self, purpose: str) -> np.random.RandomState:
        return draws(self.subject, self.name, purpose)

    def build(self) -> Traits:
        return {trait: self._own(trait, *span) for trait, span in BUILD.items()}

    def style(self) -> Traits:
        rng, effects = self.draws("style"), EFFECTS.get(self.condition, {})
        style = {}
        for trait, (low, high) in STYLE.items():
            change = effects.get(trait, 0) + WALK_TO_WALK * float(np.clip(rng.normal(), -2, 2))
            style[trait] = self._own(trait, low, high) + change * (high - low)
        return style

    def heading(self) -> float:
        """In radians from the X axis. Everyone goes there and back in turn."""
        degrees = 180.0 * (WALKS.index(self.name) + int(self.subject))
        degrees += self.draws("heading").uniform(-2, 2)
        return float(np.radians(degrees + DIAGONAL * (self.condition == "diagonal")))

    def carries_in_hand(self) -> bool:
        """A bag is either a case in the right hand or a rucksack."""
        return self.condition == "bg" and self.draws("bag").uniform() < 0.5

    def _own(self, trait: str, low: float, high: float) -> float:
        """The people are spread evenly over each range, in an order of the trait's own."""
        values = draws(trait).permutation(np.linspace(low, high, len(SUBJECTS)))
        return float(values[SUBJECTS.index(self.subject)])
