"""Draws the README's picture from one walk of `demo`: python docs/picture.py"""

import tempfile
from itertools import islice
from pathlib import Path

import cv2
import numpy as np

from gaitbench.api import MultiView
from gaitbench.media.video import open_video
from gaitbench_plugins.datasets.demo.dataset import Demo
from gaitbench_plugins.trackers.apso.tracker import Apso
from gaitbench_plugins.trackers.dense.tracker import Dense

SUBJECT, WALK, FRAME = "03", "nm-01", 40


def overlay(tracker, recording) -> np.ndarray:
    with tempfile.TemporaryDirectory() as source, tempfile.TemporaryDirectory() as folder:
        out = Path(folder)
        track = tracker.track(recording, np.random.default_rng(0))
        list(tracker.export(recording, track, Path(source), out))
        frames = open_video(out / "overlay.mp4").frames(colour=True)
        return next(islice(frames, FRAME, None)).copy()


demo = Demo()
videos = [
    demo.load(sample, "video")
    for sample in demo.index(Path())
    if (sample.subject, sample.attributes["walk"]) == (SUBJECT, WALK) and "video" in sample.sources
]
picture = np.hstack([overlay(Dense(), videos[0]), overlay(Apso(), MultiView(tuple(videos)))])
cv2.imwrite(str(Path(__file__).with_name("tracking.jpg")), picture, [cv2.IMWRITE_JPEG_QUALITY, 88])
