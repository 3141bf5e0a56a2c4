"""From a decoded frame to the picture that a player shows."""

from __future__ import annotations

import struct
from collections.abc import Iterable, Iterator
from itertools import chain, groupby, tee
from typing import TYPE_CHECKING, Any

import numpy as np

from gaitbench.media.scaling import shrunk

if TYPE_CHECKING:
    from av import VideoFrame

    Timed = tuple[float | None, VideoFrame]

_LUMA_FIRST = {f"yuv{j}{n}p" for j in ("", "j") for n in (410, 411, 420, 422, 440, 444)} | {"nv12"}
_FULL_RANGE = 2


class Display:
    """Turns and mirrors frames as the first one says, and keeps them at its size.

    With a `pixel_aspect`, pixels are made square and large frames are reduced.
    """

    def __init__(self, first: VideoFrame, colour: bool, pixel_aspect: float | None) -> None:
        from av.video.reformatter import VideoReformatter

        self.colour, self.pixel_aspect = colour, pixel_aspect
        self.size = first.width, first.height
        self.reformatter = VideoReformatter()
        matrix: Any = first.side_data.get("DISPLAYMATRIX")
        # A point (x, y) is shown at (a x + c y, b x + d y).
        a, b, c, d = struct.unpack_from("2i4x2i", matrix) if matrix else (1, 0, 0, 1)
        self.transposed = abs(b) > abs(a)
        across, down = (c, b) if self.transposed else (a, d)
        self.flip = {(True, False): 1, (False, True): 0, (True, True): -1}.get(
            (across < 0, down < 0)
        )

    def picture(self, frame: VideoFrame) -> np.ndarray:
        import cv2

        size, layout = self.size, frame.format.name
        is_luma = not self.colour and layout in _LUMA_FIRST and (frame.width, frame.height) == size
        if is_luma:
            plane: Any = frame.planes[0]
            pixels = np.ndarray(size[::-1], np.uint8, plane, strides=(plane.line_size, 1))
        else:
            wanted = "bgr24" if self.colour else "gray"
            pixels = self.reformatter.reformat(frame, *size, wanted, threads=1).to_ndarray()
        if self.pixel_aspect:
            pixels = shrunk(pixels, self.pixel_aspect)
        if is_luma and frame.color_range != _FULL_RANGE and "j" not in layout:
            # From 16..235, so that it matches a picture of the same scene.
            pixels = cv2.addWeighted(pixels, 255 / 219, pixels, 0, -16 * 255 / 219)
        if self.transposed:
            pixels = cv2.transpose(pixels)
        if self.flip is not None:
            pixels = cv2.flip(pixels, self.flip)
        return np.ascontiguousarray(pixels)


def deinterlaced(frames: Iterable[Timed]) -> Iterator[Timed]:
    """One whole picture for each frame, at the time of its first field."""

    def interlaced_shape(timed: Timed) -> tuple[int, int, str] | None:
        frame = timed[1]
        return (frame.width, frame.height, frame.format.name) if frame.interlaced_frame else None

    for shape, run in groupby(frames, interlaced_shape):
        if shape is None:
            yield from run
        else:
            times, woven = tee(run)
            whole = _yadif((frame for _, frame in woven), *shape)
            yield from zip((time for time, _ in times), whole, strict=True)


def _yadif(frames: Iterable[VideoFrame], width: int, height: int, layout: str) -> Iterator[Any]:
    from av.filter import Graph

    graph = Graph()
    graph.threads = 1
    source = graph.add("buffer", f"video_size={width}x{height}:pix_fmt={layout}:time_base=1/25")
    graph.link_nodes(source, graph.add("yadif"), graph.add("buffersink")).configure()
    for frame in chain(frames, [None]):
        graph.vpush(frame)
        try:
            while True:
                yield graph.vpull()
        except (BlockingIOError, EOFError):  # it needs the next frame, or there is none
            continue
