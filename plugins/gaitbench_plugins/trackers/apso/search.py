"""The swarm's search for the pose in one frame."""

from dataclasses import dataclass

import numpy as np

from gaitbench.api import Rng
from gaitbench_plugins.trackers.apso import body
from gaitbench_plugins.trackers.apso.fitness import Fitness
from gaitbench_plugins.trackers.apso.kinematics import place
from gaitbench_plugins.trackers.apso.refine import away, posture_prior
from gaitbench_plugins.trackers.apso.swarm import minimise
from gaitbench_plugins.trackers.apso.windows import Windows

WHOLE = np.arange(len(body.FREEDOMS))
TRUNK = body.freedoms_of("pelvis", "torso", "head")
LEGS = body.freedoms_of("thigh", "shin", "foot")
ARMS = body.freedoms_of("arm")
PARTS = ((TRUNK, 0.2), (LEGS, 0.45), (ARMS, 0.35))  # each with its share of the iterations
POSTURE_COST = 0.0004  # of an angle one spread from rest
FRESH_SHARE = 0.15  # of the particles take their limbs from any moment of a walk
LANES = 16  # swarms are scored in multiples of this, which the processor does fastest

# How far the swarm is scattered at 25 frames a second: about a predicted pose, and the last one.
PREDICTED_SCATTER = 2 * body.JOLT
PLAIN_SCATTER = np.r_[30, 30, 10, 2.5 * body.JOLT[3:]]
START_SCATTER = np.r_[50, 50, 40, 8, body.SPREAD[4:] / 4]


@dataclass
class Search:
    shape: np.ndarray
    particles: int
    iterations: int
    rng: Rng

    def __post_init__(self) -> None:
        self._layout = body.layout(
            np.tile(self.shape[:, None], -(-self.particles // LANES) * LANES)
        )

    def plain(self, last: np.ndarray, windows: Windows, pace: float) -> np.ndarray:
        """The paper's step: one swarm over the whole body, scattered about the last pose."""
        swarm = self._scatter(last, PLAIN_SCATTER * pace)
        return self._fly(swarm, WHOLE, windows, None, self.iterations)[0]

    def by_part(
        self, pose: np.ndarray, windows: Windows, course: float, scatter: np.ndarray
    ) -> tuple[np.ndarray, float]:
        """The trunk, the legs, then the arms. Fresh particles free swapped or lost limbs."""
        ends = np.cumsum([0, *(share for _, share in PARTS)]) * self.iterations
        fresh = round(FRESH_SHARE * self.particles)
        cost = np.inf
        for (part, _), iterations in zip(PARTS, np.diff(ends.round().astype(int)), strict=True):
            swarm = self._scatter(pose, scatter)
            if part is not TRUNK:
                swarm[:, 1 : 1 + fresh] = body.walking_poses(fresh, self.rng)
            if iterations:
                pose, cost = self._fly(swarm, part, windows, course, iterations)
        return pose, cost

    def start(self, windows: Windows, course: float) -> np.ndarray:
        """A pose from nothing but where the walker is, and where they go if they go anywhere."""
        found = []
        for heading in [course] if np.isfinite(course) else range(0, 360, 60):
            pose = body.REST.copy()
            pose[body.POSITION] = windows.centre + np.array([0, 0, 120])
            pose[body.HEADING] = heading
            swarm = self._scatter(pose, START_SCATTER)
            swarm += body.walking_poses(self.particles, self.rng) - body.REST[:, None]
            pose = self._fly(swarm, WHOLE, windows, course, self.iterations // 2)[0]
            found.append(self.by_part(pose, windows, course, START_SCATTER / 2 + 2 * body.JOLT))
        return min(found, key=lambda pair: pair[1])[0]

    def _scatter(self, pose: np.ndarray, scatter: np.ndarray) -> np.ndarray:
        noise = self.rng.standard_normal((len(pose), self.particles), np.float32)
        noise[:, 0] = 0
        return (pose[:, None] + scatter[:, None] * noise).astype(np.float32)

    def _fly(
        self,
        swarm: np.ndarray,
        part: np.ndarray,
        windows: Windows,
        course: float | None,
        iterations: int,
    ) -> tuple[np.ndarray, float]:
        """Only `part` moves; the rest is as in the first particle. No course, no posture cost."""
        poses = np.tile(swarm[:, :1], self._layout.shape[-1])
        used = poses[:, : self.particles]
        rest, weights = posture_prior(np.nan if course is None else course)
        weights *= 0 if course is None else POSTURE_COST
        moving = body.moved_by(part)
        still = place(swarm[:, :1], self._layout[..., :1].copy())[1][~moving]
        fitness = Fitness(windows, still)

        def cost(places: np.ndarray) -> np.ndarray:
            used[part] = places
            misfit = fitness(place(poses, self._layout)[1][moving])[: self.particles]
            return misfit + weights @ away(used, rest[:, None]) ** 2

        limits = body.LOW[part], body.HIGH[part]
        pose = swarm[:, 0].astype(float)
        pose[part], least = minimise(cost, swarm[part], limits, max(iterations, 1), self.rng)
        return pose, least
