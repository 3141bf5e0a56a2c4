"""What each camera shows with nobody there."""

from collections.abc import Iterator, Sequence
from itertools import islice

import cv2
import numpy as np

from gaitbench.api import Video, note
from gaitbench.media.scaling import shrunk
from gaitbench_plugins.trackers.apso.foreground import changed, largest_blob, thumbnail

SAMPLES = 24
SAMPLED_SECONDS = 60
MOST_CHANGED = 0.3  # the share of a frame that may differ from its own empty scene


def working_frames(video: Video) -> Iterator[np.ndarray]:
    """Colour frames, shrunk where they hold more detail than the tracker uses."""
    for frame in video.frames(colour=True):
        yield np.require(shrunk(frame), requirements="CW")


def empty_scenes(
    videos: Sequence[Video], firsts: Sequence[np.ndarray], use_given: bool
) -> list[np.ndarray]:
    """Each video's scene: the given picture that looks like its first frame, or else its own."""
    given = [
        _median(list(islice(working_frames(video.background), 9)))
        for video in videos
        if use_given and video.background
    ]
    scenes = []
    for video, first in zip(videos, firsts, strict=True):
        # Any camera's picture may be the one, as the videos may be in the wrong order.
        fitted = [cv2.resize(scene, first.shape[1::-1]) for scene in given]
        shares = [_changed_share(first, scene) for scene in fitted]
        if shares and min(shares) < MOST_CHANGED:
            scenes.append(fitted[int(np.argmin(shares))])
            continue
        if use_given and video.background:
            note("An empty-scene picture does not match its video, whose own scene is used.")
        scenes.append(own_scene(video))
    return scenes


def own_scene(video: Video) -> np.ndarray:
    """The median of the video without its walker.

    Someone who walks towards a camera hides the same pixels in most frames, or in all. So pixels
    in the walker's box that have the walker's colours do not vote, and the rest are painted in.
    """
    samples = _spread_frames(video)
    scene = _median(samples)
    smalls, small_scene = [thumbnail(frame) for frame in samples], thumbnail(scene)
    masks = [changed(small, small_scene) for small in smalls]
    blobs = [largest_blob(mask, scene.shape) for mask in masks]
    boxes = np.array([blob.box for blob in blobs if blob])
    if not boxes.size:
        return scene
    on_walker = np.concatenate([small[mask > 0] for small, mask in zip(smalls, masks, strict=True)])
    walker_colours = _colour_shares(on_walker) > 2.5 * _colour_shares(small_scene)

    # Only where the median itself looks like the walker is there anything to mend.
    swept = np.zeros(scene.shape[:2], np.uint8)
    for left, top, right, bottom in boxes:
        swept[top:bottom, left:right] += 1
    suspect = (walker_colours[_colour_bins(scene)] & (swept > len(samples) / 3)).view(np.uint8)
    rows, columns = np.nonzero(cv2.dilate(suspect, np.ones((7, 7), np.uint8)))
    if not rows.size:
        return scene
    votes = np.array([frame[rows, columns] for frame in samples])
    hidden = np.zeros(votes.shape[:2], bool)
    for index, (frame, blob) in enumerate(zip(samples, blobs, strict=True)):
        left, top, right, bottom = blob.box if blob else boxes[np.argmin(boxes[:, 3] - boxes[:, 1])]
        area = np.s_[max(top - 8, 0) : bottom + 8, max(left - 8, 0) : right + 8]
        covered = np.zeros_like(swept)
        covered[area] = cv2.morphologyEx(
            walker_colours[_colour_bins(frame[area])].view(np.uint8),
            cv2.MORPH_CLOSE,
            np.ones((5, 5), np.uint8),
        )
        covered[area] = cv2.dilate(covered[area], np.ones((3, 3), np.uint8))
        hidden[index] = covered[rows, columns]
    voters = (~hidden).sum(0)
    votes[hidden] = 255
    scene[rows, columns] = np.sort(votes, axis=0)[voters // 2, np.arange(rows.size)]
    never_seen = np.zeros_like(swept)
    never_seen[rows, columns] = voters == 0
    return cv2.inpaint(scene, never_seen, 3, cv2.INPAINT_TELEA)


def _changed_share(frame: np.ndarray, scene: np.ndarray) -> float:
    return float(changed(thumbnail(frame), thumbnail(scene)).mean())


def _spread_frames(video: Video) -> list[np.ndarray]:
    """Evenly spaced frames of a video whose length is not known in advance."""
    kept: list[np.ndarray] = []
    stride = 1
    for number, frame in enumerate(islice(working_frames(video), int(SAMPLED_SECONDS * video.fps))):
        if number % stride == 0:
            kept.append(frame)
        if len(kept) > SAMPLES:
            kept, stride = kept[::2], stride * 2
    return kept


def _median(frames: list[np.ndarray]) -> np.ndarray:
    """By swapping whole frames, which for so few is many times faster than np.median."""
    rest = list(frames)
    for _ in range(len(frames) // 2 + 1):
        least = rest.pop()
        for index, frame in enumerate(rest):
            least, rest[index] = np.minimum(least, frame), np.maximum(least, frame)
    return least.copy()


def _colour_bins(pixels: np.ndarray) -> np.ndarray:
    coarse = (pixels >> 4).astype(np.uint16)
    return coarse[..., 0] << 8 | coarse[..., 1] << 4 | coarse[..., 2]


def _colour_shares(pixels: np.ndarray) -> np.ndarray:
    bins = _colour_bins(pixels).ravel()
    return np.bincount(bins, minlength=1 << 12) / bins.size + 1e-5
