"""The points that are being followed at one scale."""

from typing import NamedTuple

import cv2
import numpy as np

from gaitbench_plugins.trackers.dense import dcs

LENGTH = 15  # steps in a trajectory
RUNS = 3
QUALITY = 0.001  # of the best corner in the picture


class Finished(NamedTuple):
    """Points that were followed for LENGTH steps."""

    paths: np.ndarray  # (n, LENGTH + 1, 2) in the region's pixels
    steps: np.ndarray  # (n, LENGTH, 2) against the still scene, in the scale's own pixels
    histograms: np.ndarray  # (n, 288), from 0 to 1


class Points:
    """Each point has a slot in the arrays, which is used again once the point is done."""

    def __init__(self, shape: tuple[int, ...], region_shape: tuple[int, ...], step: int) -> None:
        self.size = np.array(shape[::-1])
        self.zoom = np.array(region_shape[::-1]) / self.size
        self.step = step
        # A grid that is symmetric about the middle treats a mirrored clip alike.
        self.counts = self.size // step
        self.counts -= (self.size - self.counts) % 2 * (step % 2)
        self.margin = (self.size - self.counts * step) / 2
        xs, ys = (self.margin[a] + (np.arange(self.counts[a]) + 0.5) * step - 0.5 for a in (0, 1))
        self.grid = np.stack(np.meshgrid(xs, ys), axis=-1).reshape(-1, 2).astype(np.float32)
        self.grid_pixels = self._pixels(self.grid)
        self.grid_in_region = self.in_region(self.grid).T
        self.live = np.zeros(0, np.intp)
        self.ages = np.zeros(0, np.intp)
        self.paths = np.zeros((0, LENGTH + 1, 2), np.float32)
        self.steps = np.zeros((0, LENGTH, 2), np.float32)
        self.sums = np.zeros((0, dcs.PAIRS, RUNS, dcs.PATCH_VALUES), np.float32)

    def in_region(self, points: np.ndarray) -> np.ndarray:
        return (points + 0.5) * self.zoom - 0.5

    def seed(self, image: np.ndarray, box: np.ndarray | None) -> None:
        """Start a point in each cell of the grid that has texture and no point yet."""
        quality = cv2.cornerMinEigenVal(cv2.resize(image, self.size.tolist()), 3).ravel()
        wanted = quality[self.grid_pixels] > QUALITY * quality.max()
        if box is not None:
            x, y = self.grid_in_region
            wanted &= (x > box[0]) & (y > box[1]) & (x < box[2]) & (y < box[3])
        cells = (self.paths[self.live, self.ages] + (0.5 - self.margin)) / self.step
        cells = np.clip(cells.astype(np.intp), 0, self.counts - 1)
        wanted[cells[:, 1] * self.counts[0] + cells[:, 0]] = False
        starts = self.grid[wanted]
        slots = self._free_slots(len(starts))
        self.paths[slots, 0] = starts
        self.sums[slots] = 0
        self.live = np.concatenate([self.live, slots])
        self.ages = np.concatenate([self.ages, np.zeros_like(slots)])

    def advance(self, flow: np.ndarray, scene_motion: np.ndarray) -> Finished:
        """Describe each point's surroundings, then move it along the flow."""
        own_flow = flow - self._flow_of(scene_motion)
        points = self.paths[self.live, self.ages]
        runs = self.ages // (LENGTH // RUNS)
        dcs.add_patches(dcs.cell_histograms(own_flow), points, self.live, runs, self.sums)

        pixels = self._pixels(points)
        moves = np.column_stack([cv2.medianBlur(plane, 3).ravel()[pixels] for plane in flow])
        self.steps[self.live, self.ages] = moves + (own_flow - flow).reshape(2, -1)[:, pixels].T
        points += moves
        self.ages += 1
        self.paths[self.live, self.ages] = points

        within = (points > -0.5) & (points < self.size - 0.5)
        inside, complete = within[:, 0] & within[:, 1], self.ages == LENGTH
        done = self.live[inside & complete]
        self.live, self.ages = self.live[inside & ~complete], self.ages[inside & ~complete]
        histograms = self.sums[done].reshape(len(done), dcs.PAIRS * RUNS * dcs.PATCH_VALUES)
        histograms *= RUNS / LENGTH
        return Finished(self.in_region(self.paths[done]), self.steps[done], histograms)

    def _pixels(self, points: np.ndarray) -> np.ndarray:
        nearest = np.minimum(np.rint(points).astype(np.intp), self.size - 1)
        return nearest[:, 1] * self.size[0] + nearest[:, 0]

    def _flow_of(self, motion: np.ndarray) -> np.ndarray:
        x, y = ((np.arange(self.size[a]) + 0.5) * self.zoom[a] - 0.5 for a in (0, 1))
        moved = (motion - np.eye(3))[:2] / self.zoom[:, None]
        across = (moved[:, :1] * x + moved[:, 2:]).astype(np.float32)
        return across[:, None, :] + (moved[:, 1:2] * y).astype(np.float32)[:, :, None]

    def _free_slots(self, count: int) -> np.ndarray:
        if len(self.live) + count > len(self.paths):
            self.paths, self.steps, self.sums = (
                np.concatenate(
                    [kept, np.zeros((count + len(kept) // 2, *kept.shape[1:]), kept.dtype)]
                )
                for kept in (self.paths, self.steps, self.sums)
            )
        free = np.ones(len(self.paths), bool)
        free[self.live] = False
        return np.flatnonzero(free)[:count]
