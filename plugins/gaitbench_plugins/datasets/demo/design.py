"""Who walks, how, and in what: the numbers from which the data set is made.

The generator is frozen. Any change to what it produces, here or in another module of this package,
needs a new VERSION, which keeps results on different versions apart.
"""

import zlib
from dataclasses import dataclass

import numpy as np

VERSION = "0.1"
FPS = 25.0
SUBJECTS = tuple(f"{number:02}" for number in range(1, 13))
WALKS = ("nm-01", "nm-02", "nm-03", "nm-04", "bg-01", "cl-01", "diagonal-01")
CAMERAS = ("c1", "c2", "c3", "c4")
PATH_LENGTH = 3800.0  # mm
DIAGONAL = 25.0  # degrees off the straight path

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
    "cadence": (0.84, 1.0),  # cycles a second
    "stride": (0.69, 0.80),
    "stance": (0.59, 0.64),  # of the cycle
    "lead": (0.17, 0.21),  # of the stride: how far ahead of the pelvis the heel lands
    "step_width": (0.025, 0.05),
    "foot_lift": (0.011, 0.028),
    "heel_strike": (12.0, 26.0),
    "push_off": (48.0, 66.0),
    "toe_out": (0.0, 14.0),
    "crouch": (0.0, 0.003),
    "knee_give": (0.001, 0.009),
    "sway": (0.007, 0.016),
    "hip_turn": (3.0, 8.0),
    "shoulder_turn": (2.0, 8.0),
    "lean": (-1.0, 7.0),
    "head_tilt": (0.0, 14.0),
    "arm_swing": (8.0, 24.0),
    "arm_bias": (-9.0, 1.0),
    "arm_lag": (-0.03, 0.06),  # of the cycle
    "arm_spread": (6.0, 11.0),
    "elbow": (12.0, 32.0),
    "elbow_swing": (4.0, 17.0),
}
WALK_TO_WALK = 0.08  # the standard deviation of a person's style, as a fraction of its range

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
        rng = self.draws("style")
        return {
            trait: self._own(trait, low, high)
            + WALK_TO_WALK * (high - low) * float(np.clip(rng.normal(), -2, 2))
            for trait, (low, high) in STYLE.items()
        }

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
