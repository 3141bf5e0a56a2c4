"""From videos to checked poses, a stretch of frames at a time."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice, zip_longest

import numpy as np

from gaitbench.api import Camera, Unusable, Video, note
from gaitbench.media.cameras import for_picture, resized
from gaitbench.media.scaling import shrunk
from gaitbench_plugins.trackers.apso import body
from gaitbench_plugins.trackers.apso.drawing import covered
from gaitbench_plugins.trackers.apso.fitted import FittedPoses
from gaitbench_plugins.trackers.apso.follow import Follower, Stretch
from gaitbench_plugins.trackers.apso.scene import (
    given_scenes,
    own_scene,
    spread,
    uncovered,
    working_frames,
)
from gaitbench_plugins.trackers.apso.survey import Mending, survey
from gaitbench_plugins.trackers.apso.verdict import checked
from gaitbench_plugins.trackers.apso.windows import Glimpse, Windows, glimpses

SURVEYED_GLIMPSES = 40
STRETCH = 200  # frames that are refined together; at most half as many again are held
SHORTEST_STRETCH = 0.4  # seconds
LONGEST_JUMP = 1000  # mm in a frame; any more is a cut in the video, or someone else
CLEAN_OVERLAP = 0.88  # below this, part of the walker is probably in the scene
MOST_UNCOVERINGS = 2


class UnequalLengths(Exception):
    def __init__(self, lengths: list[int]) -> None:
        self.lengths = np.array(lengths)


class Capture:
    def __init__(
        self, videos: Sequence[Video], use_given_scenes: bool, follower: Callable[[float], Follower]
    ) -> None:
        self.videos, self.follower = videos, follower
        self.cameras, firsts = working_cameras(videos)
        given = given_scenes(videos, firsts) if use_given_scenes else [None] * len(videos)
        self.without_picture = [index for index, scene in enumerate(given) if scene is None]
        self.scenes = [own_scene(v) if s is None else s for v, s in zip(videos, given, strict=True)]

    def poses(self) -> FittedPoses:
        try:
            return self._best_fit(np.zeros(len(self.videos), int), None)
        except UnequalLengths as unequal:
            return self._fit_unequal(unequal.lengths)

    def _fit_unequal(self, lengths: np.ndarray) -> FittedPoses:
        """The videos began together or ended together: the body fits better in the true case."""
        counts = ", ".join(f"{c.name} {n}" for c, n in zip(self.cameras, lengths, strict=True))
        fits, failure = {}, None
        for way, skipped in (("start", 0 * lengths), ("end", lengths - lengths.min())):
            try:
                fits[way] = self._best_fit(skipped, lengths.min())
            except Unusable as error:
                failure = failure or error
        if not fits:
            raise Unusable(f"the videos differ in length ({counts} frames), and {failure}")
        way = max(fits, key=lambda way: np.nanmean(fits[way].overlaps))
        note(
            f"The videos differ in length ({counts} frames); they fit best if they {way} together."
        )
        return fits[way]

    def _best_fit(self, skipped: np.ndarray, length: int | None) -> FittedPoses:
        poses = self._fit(skipped, length)
        for _ in range(MOST_UNCOVERINGS if self.without_picture else 0):
            if np.nanmean(poses.overlaps) < CLEAN_OVERLAP:
                self._uncover(poses)
                poses = self._fit(skipped, length)
        return checked(poses, self.cameras)

    def _fit(self, skipped: np.ndarray, length: int | None) -> FittedPoses:
        def look(cameras: list[Camera]) -> Iterator[Glimpse]:
            moments = islice(in_step(self.videos, skipped), length)
            return glimpses(moments, self.scenes, cameras, self.videos[0].fps)

        later = look(self.cameras)
        first = list(islice(later, SURVEYED_GLIMPSES))
        if not first:
            raise Unusable("nobody is seen whole by two cameras at once")
        mending, height = survey(self.cameras, np.array([g.landmarks for g in first]))
        seen = look(mending.apply(self.cameras)) if mending.needed else chain(iter(first), later)
        del first  # so that its frames are freed as they are used

        follower = self.follower(height)
        stretches = _stretches(chain.from_iterable(g.frames for g in seen), follower.fps)
        parts = [follower.follow(frames, len(self.videos)) for frames in stretches]
        if not parts:
            raise Unusable(f"the cameras never agree on a walker for {SHORTEST_STRETCH} s on end")
        whole = Stretch(*map(np.concatenate, zip(*parts, strict=True)))
        angles = slice(body.HEADING + 1, None)
        return FittedPoses(
            **whole._asdict() | {"numbers": whole.numbers + skipped.max()},
            fps=follower.fps,
            angles=whole.states[:, angles],
            angle_names=np.array(list(body.INDEX)[angles]),
            skipped=skipped,
            order=mending.order,
            to_calibration=mending.to_calibration,
        )

    def _uncover(self, poses: FittedPoses) -> None:
        """Work out the videos' own scenes again, now that it is known where the walker was."""
        cameras = Mending(poses.order, poses.to_calibration).apply(self.cameras)
        for index in self.without_picture:
            rows, frames = poses.rows(index), enumerate(working_frames(self.videos[index]))
            samples = dict(spread((rows[n], frame) for n, frame in frames if n in rows))
            hidden = [covered(cameras[index], poses.states[r], poses.shapes[r]) for r in samples]
            doubt = (np.sum(hidden, axis=0) >= len(hidden) / 4).view(np.uint8)
            self.scenes[index] = uncovered(self.scenes[index], [*samples.values()], hidden, doubt)


def working_cameras(videos: Sequence[Video]) -> tuple[list[Camera], list[np.ndarray]]:
    """The cameras for frames as `working_frames` gives them, and the first such frames."""
    if len(videos) < 2:
        raise Unusable(f"it takes two or more calibrated cameras, but there is {len(videos)}")
    cameras, firsts = [], []
    for video in videos:
        if video.camera is None:
            raise Unusable("a video has no calibration")
        if abs(video.fps / videos[0].fps - 1) > 0.02:
            raise Unusable(
                f"camera {video.camera.name} has {video.fps:g} frames a second and the first has "
                f"{videos[0].fps:g}: the videos must be synchronised"
            )
        frame = next(video.frames(colour=True))
        firsts.append(shrunk(frame))
        camera = for_picture(video.camera, (frame.shape[1], frame.shape[0]))
        cameras.append(resized(camera, (firsts[-1].shape[1], firsts[-1].shape[0])))
    return cameras, firsts


def in_step(videos: Sequence[Video], skipped: np.ndarray) -> Iterator[Sequence[np.ndarray]]:
    streams = [working_frames(v, n) for v, n in zip(videos, skipped, strict=True)]
    for count, frames in enumerate(zip_longest(*streams)):
        if any(frame is None for frame in frames):
            pairs = zip(frames, streams, strict=True)
            raise UnequalLengths([count + (f is not None) + sum(1 for _ in s) for f, s in pairs])
        yield frames


def _stretches(frames: Iterable[Windows], fps: float) -> Iterator[list[Windows]]:
    """Runs of consecutive frames, neither too short to follow nor too long to hold."""
    run: list[Windows] = []
    for windows in chain(frames, [None]):
        if run and not (windows and _continues(run[-1], windows)):
            if len(run) >= SHORTEST_STRETCH * fps:
                yield run
            run = []
        run += [windows] if windows else []
        if len(run) > 1.5 * STRETCH:
            yield run[:STRETCH]
            run = run[STRETCH:]


def _continues(last: Windows, this: Windows) -> bool:
    near = np.linalg.norm(this.centre - last.centre) < LONGEST_JUMP
    return bool(near) and this.number == last.number + 1
