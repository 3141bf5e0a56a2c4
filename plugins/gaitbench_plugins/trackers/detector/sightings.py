"""Sightings of the main walker from detections in a few frames, tracked in between."""

from collections.abc import Iterator
from functools import partial
from itertools import pairwise

import cv2
import numpy as np

from gaitbench.api import Video
from gaitbench_plugins.trackers.detector import motion, tracks
from gaitbench_plugins.trackers.detector.boxes import boxes_along
from gaitbench_plugins.trackers.detector.detection import detect_people, overlaps
from gaitbench_plugins.trackers.detector.silhouette import mask_at
from gaitbench_plugins.trackers.detector.tracks import Detection, Track
from gaitbench_plugins.trackers.walker.frames import chunks
from gaitbench_plugins.trackers.walker.sighting import Box, Sighting

# Rows at which frames are searched, and frames between searches. The second, for a distant walker,
# is tried only if the first finds nobody.
SEARCHES = ((240, 6), (480, 12))
REACH = 12  # frames for which flow carries a detection
LONGEST_GAP = 40  # frames without a detection that one pass may have


def by_detection(video: Video, start: int = 0) -> Iterator[Sighting]:
    """From the run of frames that holds frame `start`."""
    last_box = None
    for first, frames in chunks(video, colour=True):
        if first + len(frames) <= start:
            continue
        greys = [cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY) for frame in frames]
        moving = motion.camera_moves(greys)
        motions = (
            motion.scene_motions(greys) if moving else np.tile(np.eye(2, 3), (len(greys), 1, 1))
        )
        walker = _main_walker(_people(frames, greys, motions, video.treadmill), last_box)
        last_box = None
        for one_pass in _passes(walker):
            for index, box, heading in boxes_along(one_pass, greys, motions):
                if index == len(frames) - 1:
                    last_box = box
                if first + index >= start:
                    yield Sighting(
                        first + index,
                        greys[index],
                        box,
                        0 if video.treadmill else heading,
                        partial(mask_at, greys, motions, index, box),
                        motions[index] if moving else None,
                    )


def _people(
    frames: list[np.ndarray], greys: list[np.ndarray], motions: np.ndarray, treadmill: bool
) -> list[Track]:
    for rows, interval in SEARCHES:
        detections = []
        for index in range(0, len(frames), interval):
            found = detect_people(greys[index], rows)
            if len(found):
                paths = motion.carry(found[:, :4], greys[index : index + REACH + 1])
                detections += [
                    Detection(index, score, path, tracks.colours_in(frames[index], path[0]))
                    for score, path in zip(found[:, 4], paths.swapaxes(0, 1), strict=True)
                ]
        real = [
            track
            for track in tracks.group(detections)
            if not tracks.is_weak(track) and (treadmill or not tracks.is_static(track, motions))
        ]
        if real:
            return tracks.link(real)
    return []


def _main_walker(people: list[Track], last_box: Box | None) -> Track:
    """Whoever was being followed, or else the one seen longest, largest and most surely."""

    def claim(person: Track) -> tuple[bool, float]:
        continues = (
            last_box is not None
            and person[0].frame <= REACH
            and overlaps(np.array([last_box]), person[0].path[:1]).item() > 0.1
        )
        return continues, sum(d.score * (d.path[0, 3] - d.path[0, 1]) for d in person)

    return max(people, key=claim, default=[])


def _passes(walker: Track) -> list[Track]:
    passes = [walker[:1]] if walker else []
    for before, after in pairwise(walker):
        if after.frame - before.frame > LONGEST_GAP:
            passes.append([])
        passes[-1].append(after)
    return passes
