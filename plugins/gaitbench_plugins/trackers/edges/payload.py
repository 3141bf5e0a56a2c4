"""What the `dense-edges` tracker produces."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from gaitbench.api import Trajectories

# Five histograms of 2 cell rows × 2 cell columns × 8 directions: the picture's gradient, then the
# gradients of the x and y flow into the frame, then those of the flow out of it.
CUES = {"shape": slice(0, 32), "motion": slice(32, 160)}
BINS = 8
# Which side of an edge is darker depends on the clothes, so the shape's bins span half a turn.
SPANS = {"shape": np.pi, "motion": 2 * np.pi}


@dataclass(frozen=True, eq=False)
class EdgedTrajectories(Trajectories):
    """Trajectories, and beside them patches on the edges that move."""

    patch_codes: np.ndarray  # (m, 160) uint8, laid out as CUES: square roots of shares, × 255
    patch_positions: np.ndarray  # (m, 2) from the middle of the walker's box, in its heights
    patch_frames: np.ndarray  # (m,)
    patch_width: float = 1.0  # the codes are to be read as if the picture had been narrowed so

    def patches(self, cue: str, which: slice | np.ndarray = slice(None)) -> np.ndarray:
        """One cue's values as float32."""
        values = self.patch_codes[which, CUES[cue]].astype(np.float32)
        if self.patch_width == 1:
            return values
        shares = np.square(values, out=values)
        rebinning = _rebinning(self.patch_width, SPANS[cue])
        moved = (shares.reshape(-1, BINS) @ rebinning).reshape(shares.shape)
        moved *= (np.einsum("ij->i", shares) / (np.einsum("ij->i", moved) + 1e-6))[:, None]
        return np.sqrt(moved, out=moved)

    def during(self, first: int, last: int) -> Self:
        within = (self.patch_frames >= first) & (self.patch_frames <= last)
        return replace(
            super().during(first, last),
            patch_codes=self.patch_codes[within],
            patch_positions=self.patch_positions[within],
            patch_frames=self.patch_frames[within],
        )


def _rebinning(width: float, span: float) -> np.ndarray:
    """Where each bin's gradients go, and how much stronger, when x is scaled by `width`."""
    bins = np.arange(BINS)
    gradients = np.cos(bins * span / BINS) / width + 1j * np.sin(bins * span / BINS)
    offsets = (np.angle(gradients)[:, None] * BINS / span - bins + BINS / 2) % BINS - BINS / 2
    return (np.abs(gradients)[:, None] * np.maximum(1 - np.abs(offsets), 0)).astype(np.float32)
