"""The fitted body drawn over all the videos."""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from gaitbench.api import Video
from gaitbench.media.cameras import resized
from gaitbench_plugins.trackers.apso.capture import working_cameras
from gaitbench_plugins.trackers.apso.drawing import draw, surfaces
from gaitbench_plugins.trackers.apso.fitted import FittedPoses
from gaitbench_plugins.trackers.apso.scene import working_frames
from gaitbench_plugins.trackers.apso.survey import Mending


def overlay_frames(videos: Sequence[Video], poses: FittedPoses) -> Iterator[np.ndarray]:
    cameras = Mending(poses.order, poses.to_calibration).apply(working_cameras(videos)[0])
    width, height = cameras[0].size
    cameras = [resized(camera, (width, height)) for camera in cameras]
    columns = len(videos) if height > width else int(np.ceil(np.sqrt(len(videos))))
    rows = poses.rows(int(poses.skipped.argmax()))
    streams = (working_frames(v, n) for v, n in zip(videos, poses.skipped, strict=True))
    for number, frames in enumerate(zip(*streams, strict=False), poses.skipped.max()):
        sheet = np.zeros((-(-len(videos) // columns) * height, columns * width, 3), np.uint8)
        row = rows.get(number)
        points = None if row is None else surfaces(poses.states[row], poses.shapes[row])
        for index, (frame, camera) in enumerate(zip(frames, cameras, strict=True)):
            tile = cv2.resize(frame, (width, height))
            if points is not None:
                draw(tile, camera, points)
            for colour, thickness in (((0, 0, 0), 4), ((255, 255, 255), 1)):
                label = f"{camera.name}  {number}"
                cv2.putText(tile, label, (8, 22), cv2.FONT_HERSHEY_SIMPLEX, 0.6, colour, thickness)
            top, left = index // columns * height, index % columns * width
            sheet[top : top + height, left : left + width] = tile
        yield sheet
