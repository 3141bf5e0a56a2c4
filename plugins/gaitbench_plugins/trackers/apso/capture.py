"""From videos to checked poses, a stretch of frames at a time."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice, zip_longest

import numpy as np

from gaitbench.api import Camera, Unusable, Video, note
from gaitbench.media.cameras import for_picture, resized
from gaitbench.media.scaling import shrunk
from gaitbench_plugins.trackers.apso import body
from gaitbench_plugins.trackers.apso.fitted import FittedPoses
from gaitbench_plugins.trackers.apso.follow import Follower, Stretch
from gaitbench_plugins.trackers.apso.scene import empty_scenes, working_frames
from gaitbench_plugins.trackers.apso.survey import survey
from gaitbench_plugins.trackers.apso.windows import Glimpse, Windows, glimpses

SURVEYED_FRAMES = 150
STRETCH = 200  # frames that are refined together; at most half as many again are held
SHORTEST_STRETCH = 0.4  # seconds
LEAST_OVERLAP = 0.7  # in a frame, over all cameras
MOST_DROPPED = 1 / 3
MOST_APART = 0.12  # one camera's overlap below the others'


class UnequalLengths(Exception):
    def __init__(self, lengths: list[int]) -> None:
        self.lengths = np.array(lengths)


class Capture:
    def __init__(
        self, videos: Sequence[Video], use_given_scenes: bool, follower: Callable[[float], Follower]
    ) -> None:
        self.videos, self.follower = videos, follower
        self.cameras, firsts = working_cameras(videos)
        self.scenes = empty_scenes(videos, firsts, use_given_scenes)

    def poses(self) -> FittedPoses:
        try:
            return self._checked(self._fit(np.zeros(len(self.videos), int), None))
        except UnequalLengths as unequal:
            return self._fit_unequal(unequal.lengths)

    def _fit_unequal(self, lengths: np.ndarray) -> FittedPoses:
        """The videos began together or ended together: the body fits better in the true case."""
        counts = ", ".join(f"{c.name} {n}" for c, n in zip(self.cameras, lengths, strict=True))
        fits, failure = {}, None
        for way, skipped in (("start", 0 * lengths), ("end", lengths - lengths.min())):
            try:
                fits[way] = self._checked(self._fit(skipped, lengths.min()))
            except Unusable as error:
                failure = failure or error
        if not fits:
            raise Unusable(f"the videos differ in length ({counts} frames), and {failure}")
        way = max(fits, key=lambda way: np.nanmean(fits[way].overlaps))
        note(
            f"The videos differ in length ({counts} frames); they fit best if they {way} together."
        )
        return fits[way]

    def _fit(self, skipped: np.ndarray, length: int | None) -> FittedPoses:
        def look(cameras: list[Camera]) -> Iterator[Glimpse]:
            moments = islice(in_step(self.videos, skipped), length)
            seen = glimpses(moments, self.scenes, cameras)
            return (g for g in seen if np.isfinite(g.landmarks[:, 0, 0]).sum() >= 2)

        later = look(self.cameras)
        first = list(islice(later, SURVEYED_FRAMES))
        if not first:
            raise Unusable("nobody is seen whole by two cameras at once")
        mending, height = survey(self.cameras, np.array([g.landmarks for g in first]))
        seen = look(mending.apply(self.cameras)) if mending.needed else chain(first, later)
        del first

        follower = self.follower(height)
        stretches = _stretches((g.windows for g in seen if g.windows), follower.fps)
        parts = [follower.follow(frames, len(self.videos)) for frames in stretches]
        if not parts:
            raise Unusable(f"the cameras never agree on a walker for {SHORTEST_STRETCH} s on end")
        whole = Stretch(*map(np.concatenate, zip(*parts, strict=True)))
        kept = np.nanmean(whole.overlaps, axis=1) >= LEAST_OVERLAP
        if 1 - kept.mean() > MOST_DROPPED:
            raise Unusable(
                f"the fit has failed: in {(~kept).sum()} of {len(kept)} frames the body overlaps "
                f"less than {LEAST_OVERLAP:.0%} of the silhouettes"
            )
        angles = slice(body.HEADING + 1, None)
        return FittedPoses(
            whole.joints[kept],
            follower.fps,
            whole.numbers[kept],
            whole.states[kept, angles],
            np.array(list(body.INDEX)[angles]),
            states=whole.states[kept],
            shapes=whole.shapes[kept],
            overlaps=whole.overlaps[kept],
            skipped=skipped,
            order=mending.order,
            to_calibration=mending.to_calibration,
        )

    def _checked(self, poses: FittedPoses) -> FittedPoses:
        usual = {
            camera.name: np.nanmedian(overlaps)
            for camera, overlaps in zip(self.cameras, poses.overlaps.T, strict=True)
            if np.isfinite(overlaps).any()
        }
        worst = min(usual, key=usual.__getitem__)
        least, others = usual.pop(worst), np.median(list(usual.values()))
        if least < others - MOST_APART:
            raise Unusable(
                f"camera {worst} disagrees with the others: the body overlaps {least:.0%} of its "
                f"silhouettes and {others:.0%} of theirs. Check its calibration, and that its "
                "video is in step"
            )
        return poses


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
    streams = [islice(working_frames(v), n, None) for v, n in zip(videos, skipped, strict=True)]
    for count, frames in enumerate(zip_longest(*streams)):
        if any(frame is None for frame in frames):
            pairs = zip(frames, streams, strict=True)
            raise UnequalLengths([count + (f is not None) + sum(1 for _ in s) for f, s in pairs])
        yield frames


def _stretches(frames: Iterable[Windows], fps: float) -> Iterator[list[Windows]]:
    """Runs of consecutive frames, neither too short to follow nor too long to hold."""
    run: list[Windows] = []
    for windows in chain(frames, [None]):
        if run and (windows is None or windows.number > run[-1].number + 1):
            if len(run) >= SHORTEST_STRETCH * fps:
                yield run
            run = []
        run += [windows] if windows else []
        if len(run) > 1.5 * STRETCH:
            yield run[:STRETCH]
            run = run[STRETCH:]
