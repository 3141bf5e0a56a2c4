"""The swarm's search for the pose in one frame."""

import numpy as np

from gaitbench.api import Rng
from gaitbench_plugins.trackers.apso import body
from gaitbench_plugins.trackers.apso.fitness import Fitness
from gaitbench_plugins.trackers.apso.kinematics import place
from gaitbench_plugins.trackers.apso.refine import away, posture_prior
from gaitbench_plugins.trackers.apso.swarm import minimise
from gaitbench_plugins.trackers.apso.windows import Windows


class Part:
    """Some of the body's freedoms, and the segments that they move."""

    def __init__(self, *segments: str) -> None:
        self.freedoms = body.freedoms_of(*segments)
        self.moving = body.moved_by(self.freedoms)
        self.limits = body.LOW[self.freedoms], body.HIGH[self.freedoms]


WHOLE, TRUNK = Part(*body.SEGMENTS), Part("pelvis", "torso", "head")
LEGS, ARMS = Part("thigh", "shin", "foot"), Part("arm")
TURNS = (TRUNK, 0.1), (LEGS, 0.55), (ARMS, 1.0)  # each until this share of the iterations
POSTURE_COST = 0.001  # of an angle one spread from rest
MOST_STRAIN = 4
FEET = [body.SEGMENTS.index(f"{side}_foot") for side in body.SIDES]
HIGHEST_ANKLE = 200  # mm above the ground, of the lower foot
FLOATING_COST = 0.0003  # for each mm beyond that
FRESH_SHARE = 0.25
PELVIS_ABOVE_MIDDLE = 120  # mm
LANES = 16  # swarms are scored in multiples of this, which the processor does fastest
DRAWS = 16  # swarms' worth of random numbers are drawn once, and dealt from at random places

# How far the swarm is scattered at 25 frames a second: about a predicted pose, and the last one.
PREDICTED_SCATTER = 2 * body.JOLT
PLAIN_SCATTER = np.r_[30, 30, 10, 2.5 * body.JOLT[3:]]
START_SCATTER = np.r_[50, 50, 40, 8, body.SPREAD[4:] / 4]


class Search:
    def __init__(self, shape: np.ndarray, particles: int, iterations: int, rng: Rng) -> None:
        self.particles, self.iterations, self.rng = particles, iterations, rng
        self.one_layout = body.layout(shape[:, None])
        self.layout = np.repeat(self.one_layout, -(-particles // LANES) * LANES, axis=2)
        self.noise = rng.standard_normal((len(body.FREEDOMS), DRAWS * particles), np.float32)
        self.walking = body.walking_poses(DRAWS * particles, rng)
        # Every other one is any posture at all, in which NaN leaves a freedom as it is.
        self.fresh = body.any_poses(DRAWS * particles, rng)
        self.fresh[rng.random(self.fresh.shape) < 0.4] = np.nan
        self.fresh[:, ::2] = self.walking[:, ::2]
        self.half_height = body.stature(shape) / 2

    def plain(self, last: np.ndarray, windows: Windows, pace: float) -> np.ndarray:
        """The paper's step: one swarm over the whole body, scattered about the last pose."""
        swarm = self._scatter(last, PLAIN_SCATTER * pace)
        return self._fly(swarm, WHOLE, windows, posture_prior(np.nan, 0), self.iterations)[0]

    def by_part(
        self, pose: np.ndarray, windows: Windows, course: float, scatter: np.ndarray
    ) -> tuple[np.ndarray, float]:
        """The trunk, the legs, then the arms."""
        prior, done, cost = posture_prior(course, 1), 0, np.inf
        for part, until in TURNS:
            if iterations := round(until * self.iterations) - done:
                swarm = self._scatter(pose, scatter)
                if part is not TRUNK:
                    self._freshen(swarm, part)
                pose, cost = self._fly(swarm, part, windows, prior, iterations)
                done += iterations
        return pose, cost

    def start(self, windows: Windows, course: float) -> np.ndarray:
        """A pose from nothing but where the walker is, and where they go if they go anywhere."""
        prior, found = posture_prior(course, 1), []
        for heading in [course] if np.isfinite(course) else range(0, 360, 60):
            pose = body.REST.copy()
            pose[body.POSITION] = windows.centre + np.array([0, 0, PELVIS_ABOVE_MIDDLE])
            pose[body.HEADING] = heading
            swarm = (
                self._scatter(pose, START_SCATTER) + self._deal(self.walking) - body.REST[:, None]
            )
            pose = self._fly(swarm, WHOLE, windows, prior, self.iterations // 2)[0]
            found.append(self.by_part(pose, windows, course, START_SCATTER / 2 + 2 * body.JOLT))
        return min(found, key=lambda pair: pair[1])[0]

    def _freshen(self, swarm: np.ndarray, part: Part) -> None:
        """Give some particles a new left limb, right limb or both, to free swapped or lost ones."""
        third, fresh = int(FRESH_SHARE * self.particles / 3), self._deal(self.fresh)
        for first, limb in zip((1, 1 + third), part.freedoms.reshape(2, -1), strict=True):
            some = limb, slice(first, first + 2 * third)
            swarm[some] = np.where(np.isnan(fresh[some]), swarm[some], fresh[some])

    def _deal(self, drawn: np.ndarray) -> np.ndarray:
        first = self.rng.integers(drawn.shape[1] - self.particles)
        return drawn[:, first : first + self.particles]

    def _scatter(self, pose: np.ndarray, scatter: np.ndarray) -> np.ndarray:
        swarm = scatter.astype(np.float32)[:, None] * self._deal(self.noise)
        swarm[:, 0] = 0
        return swarm + pose.astype(np.float32)[:, None]

    def _fly(
        self,
        swarm: np.ndarray,
        part: Part,
        windows: Windows,
        prior: tuple[np.ndarray, np.ndarray],
        iterations: int,
    ) -> tuple[np.ndarray, float]:
        """Only `part` moves; the rest is as in the first particle."""
        pose = swarm[:, 0].astype(float)
        poses = np.repeat(swarm[:, :1], self.layout.shape[-1], axis=1)
        fitness = Fitness(windows, place(swarm[:, :1], self.one_layout, ~part.moving)[1])
        rest = (pose - away(pose, prior[0])).astype(np.float32)[part.freedoms, None]
        weights = prior[1][part.freedoms, None]
        highest_ankle = float(windows.centre[2]) - self.half_height + HIGHEST_ANKLE

        def cost(places: np.ndarray) -> np.ndarray:
            poses[part.freedoms, : self.particles] = places
            pivots, cones = place(poses, self.layout, part.moving)
            misfit = fitness(cones)
            if part is LEGS:  # a leg that stands still may be taken for scenery, but must be there
                floating = np.minimum(*pivots[FEET, body.Z]) - highest_ankle
                misfit += FLOATING_COST * np.maximum(floating, 0)
            return misfit[: self.particles] + _strain(places - rest, weights)

        places = swarm[part.freedoms]
        pose[part.freedoms], least = minimise(cost, places, part.limits, iterations, self.rng)
        others = (np.delete(values, part.freedoms) for values in (away(pose, prior[0]), prior[1]))
        return pose, least + float(_strain(*others))


def _strain(offsets: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The cost of a posture. It levels off, so that clear evidence wins over any habit."""
    squares = weights * np.square(offsets)
    return POSTURE_COST * (squares / (1 + squares / MOST_STRAIN)).sum(0)
