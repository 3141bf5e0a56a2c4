"""From sightings of the walker to described trajectories, a few seconds at a time."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import cv2
import numpy as np

from gaitbench.api import Trajectories
from gaitbench_plugins.trackers.dense import flow, region
from gaitbench_plugins.trackers.dense.points import LENGTH, Finished, Points
from gaitbench_plugins.trackers.walker import Sighting

if TYPE_CHECKING:
    from gaitbench_plugins.trackers.dense.tracker import Dense

FLOW_LEVELS = 5
BATCH_FRAMES = 100
BATCH_POINTS = 20_000
LEAST_SPREAD = 3**0.5  # pixels: less is a point that stands still
MOST_SPREAD = 50
JUMP = 20  # pixels: a step this long, if it is most of the trajectory, is a fault of the flow


class Batch(NamedTuple):
    trajectories: Trajectories
    paths: np.ndarray  # (n, LENGTH + 1, 2) in the pixels of the sightings' images


@dataclass(frozen=True, eq=False)
class _Frame:
    number: int
    heading: int
    to_frame: np.ndarray
    box: np.ndarray


def follow_points(sightings: Iterable[Sighting], settings: "Dense", masks: bool) -> Iterator[Batch]:
    frames: list[_Frame] = []
    finished: list[tuple[int, Finished]] = []  # with the index in `frames` at which they began
    scales: list[Points] = []
    before = None
    waiting = 0
    for sighting in sightings:
        now = _region_of(sighting, settings, masks)
        expansions = flow.expand(now.image, max(FLOW_LEVELS, settings.scales))
        if before is not None and sighting.number == frames[-1].number + 1:
            motion = region.scene_motion(before[0], now, sighting.camera_motion)
            for points, field in zip(
                scales, flow.optical_flow(before[1], expansions), strict=False
            ):
                finished.append((len(frames) - LENGTH, points.advance(field, motion)))
                waiting += len(finished[-1][1].paths)
        else:  # no trajectory spans a gap
            shapes = [np.subtract(level.shape[1:], 2 * flow.REACH) for level in expansions]
            scales = [Points(s, now.image.shape, settings.step) for s in shapes[: settings.scales]]
        for points in scales:
            points.seed(now.image, now.box if settings.region == "person" else None)
        before = now, expansions
        frames.append(_Frame(sighting.number, sighting.heading, now.to_frame, now.box))
        if finished and (len(frames) >= LENGTH + BATCH_FRAMES or waiting > BATCH_POINTS):
            yield _batch(frames, finished, settings.per_frame)
            frames, finished, waiting = frames[-LENGTH:], [], 0
    if finished:
        yield _batch(frames, finished, settings.per_frame)


def _region_of(sighting: Sighting, settings: "Dense", masks: bool) -> region.Region:
    if settings.region == "frame":
        found = region.whole_frame(sighting)
    else:
        found = region.about_walker(sighting, settings.height)
    if masks:  # a hard edge has no gradient for the flow to follow
        return region.Region(cv2.GaussianBlur(found.image, (5, 5), 1), found.to_frame, found.box)
    return found


def plausible(steps: np.ndarray) -> np.ndarray:
    """Which trajectories neither stand still, nor run wild, nor jump."""
    spread = np.cumsum(np.pad(steps, ((0, 0), (1, 0), (0, 0))), axis=1).std(axis=1).max(axis=1)
    lengths = np.linalg.norm(steps, axis=2)
    longest = lengths.max(axis=1)
    jumps = (longest > JUMP) & (longest > 0.7 * lengths.sum(axis=1))
    return (spread >= LEAST_SPREAD) & (spread <= MOST_SPREAD) & ~jumps


def _batch(frames: list[_Frame], finished: list[tuple[int, Finished]], per_frame: int) -> Batch:
    starts = np.concatenate([np.full(len(points.paths), start) for start, points in finished])
    paths, steps, histograms = map(np.concatenate, zip(*(p for _, p in finished), strict=True))
    visited = starts[:, None] + np.arange(LENGTH + 1)
    boxes = np.array([frame.box for frame in frames])[visited]
    in_box = (paths - boxes[..., :2]) / (boxes[..., 2:] - boxes[..., :2])
    on_walker = (np.abs(in_box - 0.5) <= 0.5).all(axis=2).any(axis=1)
    kept = np.flatnonzero(on_walker & plausible(steps))
    most = per_frame * max(1, len(frames) - LENGTH)
    if per_frame and len(kept) > most:
        kept = kept[np.linspace(0, len(kept) - 1, most).astype(int)]

    starts, steps = starts[kept], steps[kept]
    shape = steps / np.linalg.norm(steps, axis=2).sum(axis=1)[:, None, None]
    shape_codes = 128 + np.clip(255 * shape.reshape(len(kept), 2 * LENGTH), -127, 127)
    trajectories = Trajectories(
        codes=np.rint(np.hstack([shape_codes, 255 * histograms[kept]])).astype(np.uint8),
        positions=in_box[kept].mean(axis=1).astype(np.float32),
        starts=np.array([frame.number for frame in frames], np.int32)[starts],
        headings=np.array([frame.heading for frame in frames], np.int8)[starts + LENGTH // 2],
    )
    maps = np.array([frame.to_frame[:2] for frame in frames], np.float32)[visited[kept]]
    return Batch(trajectories, paths[kept] * maps[..., 0, :1] + maps[..., 2])
