"""From file to grey frames or masks, beside OpenCV doing the same."""

import os
import sys
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path
from unittest import mock

import cv2
import numpy as np
from harness import Row, real_data, seconds

from gaitbench.media.recordings import load_silhouettes
from gaitbench.media.sources import Frames
from gaitbench.media.tree import walk
from gaitbench.media.video import open_video, write_video

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support.trees import pack, write_tree
from support.walkers import Walk


def video_row(case: str, file: Path) -> Row:
    count = sum(1 for _ in open_video(file).frames())
    size = next(open_video(file).frames()).shape[::-1]

    def with_opencv() -> None:
        capture = cv2.VideoCapture(str(file), cv2.CAP_FFMPEG, [cv2.CAP_PROP_N_THREADS, 1])
        while (frame := capture.read()[1]) is not None:
            grey = cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY)
            if grey.shape[::-1] != size:
                cv2.resize(grey, size, interpolation=cv2.INTER_AREA)

    ours, peer = seconds(lambda: sum(1 for _ in open_video(file).frames())), seconds(with_opencv)
    return Row("decode", case, 1e3 * ours / count, 1e3 * peer / count, "OpenCV", "ms/frame", 2)


def mask_row(case: str, packed: Path) -> Row:
    sources = [Frames((listing.folder,)) for listing in walk(packed) if listing.image][:30]
    names = [file.path for source in sources for file in source.images()]
    archive = zipfile.ZipFile(packed)

    def with_opencv() -> None:
        for name in names:
            grey = cv2.imdecode(np.frombuffer(archive.read(name), np.uint8), cv2.IMREAD_GRAYSCALE)
            cv2.threshold(grey, 127, 255, cv2.THRESH_BINARY)

    ours = seconds(lambda: sum(1 for it in sources for _ in load_silhouettes(it).frames()))
    with archive:
        ours, peer = (1e3 * time / len(names) for time in (ours, seconds(with_opencv)))
    return Row("decode", case, ours, peer, "zipfile and OpenCV", "ms/frame", 2)


def rows() -> Iterator[Row]:
    cv2.setNumThreads(1)
    with (
        tempfile.TemporaryDirectory() as scratch,
        mock.patch.dict(os.environ, GAITBENCH_HOME=f"{scratch}/home"),
    ):
        for case, name, size, frames in [
            ("MPEG-4, 320×240", "a.avi", (320, 240), 100),
            ("H.264, 1920×1080", "a.mp4", (1920, 1080), 30),
        ]:
            write_video(Path(scratch, name), Walk(frames=frames, size=size).pictures(), 25)
            yield video_row(case, Path(scratch, name))
        tree = write_tree(Path(scratch, "masks"), "casia-c", size=(320, 240))
        yield mask_row("PNG masks in a zip, 320×240", pack(tree))
        if data := real_data():
            yield video_row("KTH, 160×120", min((data / "kth").rglob("*.avi")))
            yield mask_row("CASIA-C masks in their zip", next((data / "casia-c").glob("*.zip")))
