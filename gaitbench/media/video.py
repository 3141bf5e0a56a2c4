"""Video files, through PyAV."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from functools import lru_cache, partial
from itertools import chain, islice, pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from gaitbench.api import BadFile, Camera, Video
from gaitbench.media.containers import declared_length
from gaitbench.media.display import Display, deinterlaced
from gaitbench.media.files import File, as_file
from gaitbench.media.scaling import frame_step
from gaitbench.media.sources import Span
from gaitbench.media.timing import DEFAULT_RATE, SHORTEST, at_even_rate, usual_rate

if TYPE_CHECKING:
    import av

    from gaitbench.media.display import Timed

# Playlists are left out, as they make FFmpeg open other files and addresses.
_FORMATS = (
    "avi,mov,matroska,mpeg,mpegts,mpegvideo,asf,flv,ogg,dv,m4v,h264,hevc,yuv4mpegpipe,gif,mxf"
)
_INDEXED = ("avi", "mov")  # these list every frame's time in the header
_TIMED = ("matroska", "mov")  # these have one packet for each frame, with the time to show it
_RUNS, _RUN = 4, 25  # the rate is measured on so many runs of so many frames


def open_video(
    file: File | Path,
    span: Span | None = None,
    background: Video | None = None,
    camera: Camera | None = None,
    treadmill: bool = False,
) -> Video:
    """What a player shows. `span` counts the file's frames from 0 and excludes its end.

    Frames are placed by their times, pixels are made square, and large or fast video is reduced,
    unless it has a `camera`: then pixels and frame numbers must keep their meaning.
    """
    file = as_file(file)
    rate, unit = _timing_of(file, file.stamp())
    step = 1 if camera else frame_step(rate)
    held: set[int] = set()
    decode = partial(_decode, file, span, None if camera else (rate, step), unit, held)
    return Video(decode, rate / step, background, camera, treadmill, held=held)


def duration(file: File, span: Span | None = None) -> float:
    """In seconds, from the times of the frames, which are not decoded."""
    start, stop = span or (0, None)
    with _opened(file) as stream:
        stamps = list(islice(_stamps(stream), stop))
        times = _in_order(stamps)[start:]
        if len(times) < 2:
            return len(stamps[start:]) / float(stream.guessed_rate or DEFAULT_RATE)
        interval = (times[-1] - times[0]) * float(stream.time_base or 0) / (len(times) - 1)
        return interval * len(times)


def write_video(
    path: Path,
    frames: Iterable[np.ndarray],
    fps: float,
    codec: str | None = None,
    options: dict[str, str] | None = None,
) -> None:
    """Write grey or BGR frames: MPEG-4 (as XviD) in an .avi, otherwise H.264."""
    import av

    codec = codec or ("mpeg4" if path.suffix.lower() == ".avi" else "libx264")
    quality = {"mpeg4": {"qmin": "3", "qmax": "3"}, "libx264": {"crf": "20", "preset": "veryfast"}}
    with path.open("wb") as out, av.open(out, "w") as container:
        rate = Fraction(fps).limit_denominator(1001)
        stream: Any = container.add_stream(codec, rate, quality.get(codec, {}) | (options or {}))
        encoder = stream.codec_context
        encoder.pix_fmt, encoder.thread_count = "yuv420p", 1
        for number, pixels in enumerate(frames):
            height, width = pixels.shape[0] & ~1, pixels.shape[1] & ~1  # the codecs need even sizes
            if number == 0:
                encoder.height, encoder.width = height, width
            container.mux(stream.encode(as_yuv(pixels[:height, :width])))
        container.mux(stream.encode())


def as_yuv(pixels: np.ndarray) -> av.VideoFrame:
    import av
    import cv2

    colour = cv2.cvtColor(pixels, cv2.COLOR_GRAY2BGR) if pixels.ndim == 2 else pixels
    planes: Any = cv2.cvtColor(colour, cv2.COLOR_BGR2YUV_I420)
    return av.VideoFrame.from_ndarray(planes, "yuv420p")


@contextmanager
def _opened(file: File) -> Iterator[av.VideoStream]:
    import av

    length = file.length()
    with file.seekable() as content:
        declared = declared_length(content)
        if not length:
            raise BadFile(file, "the file is empty")
        if declared > length + 8:
            raise BadFile(file, f"cut off: it has {length:,} of its {declared:,} bytes")
        content.seek(0)
        # PyAV 19 reads any tag and has no such argument; PyAV 18 fails on tags that are not UTF-8.
        lenient: Any = {"metadata_errors": "ignore"} if av.__version__.startswith("18.") else {}
        try:
            with av.open(
                content if file.archive else file.path,
                "r",
                container_options={"format_whitelist": _FORMATS},
                **lenient,
            ) as container:
                stream: Any = container.streams.best("video")
                if stream is None or stream.codec_context is None:
                    raise BadFile(file, "it holds no video that can be decoded")
                stream.codec_context.thread_count = 1
                # The times that PyAV would make up are out of order where there are B-frames.
                container.flags &= ~av.container.Flags.gen_pts.value
                yield stream
        except av.FFmpegError as error:
            raise BadFile(file, f"not a video, or a damaged one ({error.strerror})") from error


@lru_cache(256)
def _timing_of(file: File, stamp: str) -> tuple[float, float]:
    """Remembered, as an empty scene or a file of many passes is opened again and again."""
    with _opened(file) as stream:
        return _timing(stream)


def _timing(stream: Any) -> tuple[float, float]:
    """The frame rate, and the seconds in a unit of the frames' times, or 0 if those are no use.

    The rate is measured, as headers miscount: a remux may double it, and dropped frames lower it.
    """
    if stream.container.format.name.startswith(_INDEXED) and len(index := stream.index_entries) > 1:
        firsts = range(0, len(index), max(_RUN, len(index) // _RUNS + 1))
        runs = [[entry.timestamp for entry in index[first : first + _RUN]] for first in firsts]
    else:
        runs = [_in_order(islice(_stamps(stream), _RUNS * _RUN))]
    unit = float(stream.time_base or 0)
    intervals = [(later - earlier) * unit for run in runs for earlier, later in pairwise(run)]
    declared = [float(rate) for rate in (stream.guessed_rate, stream.average_rate) if rate]
    return usual_rate(intervals, declared), unit if max(intervals, default=0) > SHORTEST else 0


def _stamps(stream: Any) -> Iterator[tuple[int | None, int | None]]:
    """When each frame is shown and decoded, but for those that an edit list hides."""
    return ((p.pts, p.dts) for p in stream.container.demux(stream) if p.size and not p.is_discard)


def _in_order(stamps: Iterable[tuple[int | None, int | None]]) -> list[int]:
    """The frames' times, of the first kind that all of them have."""
    return next((sorted(times) for times in zip(*stamps, strict=True) if None not in times), [])


def _decode(
    file: File,
    span: Span | None,
    pace: tuple[float, int] | None,
    unit: float,
    held: set[int],
    colour: bool,
) -> Iterator[np.ndarray]:
    """`pace` is the file's rate and the step. Without it, frames and pixels stay as stored."""
    start, stop = span or (0, None)
    display = shown = None
    with _opened(file) as stream:
        skipped, packets = _from_keyframe(stream, start)
        decoded = _frames_of(packets, unit, file)
        timed = deinterlaced(islice(decoded, start - skipped, stop and stop - skipped))
        frames = at_even_rate(timed, *pace) if pace else (frame for _, frame in timed)
        for number, frame in enumerate(frames):
            display = display or Display(frame, colour, _pixel_aspect(stream) if pace else None)
            if frame is shown:
                held.add(number)
            else:
                shown, picture = frame, display.picture(frame)
            yield picture
    if display is None:
        raise BadFile(file, f"it ends before frame {start + 1}" if start else "it holds no frames")


def _pixel_aspect(stream: Any) -> float:
    aspect = float(stream.sample_aspect_ratio or 1)
    return aspect if 1 / 8 <= aspect <= 8 else 1.0


def _frames_of(packets: Iterable[Any], unit: float, file: File) -> Iterator[Timed]:
    for packet in packets:
        if packet.is_corrupt:
            raise BadFile(file, "damaged or cut off: part of a frame is missing")
        for frame in packet.decode():
            time = frame.dts if frame.pts is None else frame.pts
            yield None if time is None else time * unit, frame


def _from_keyframe(stream: Any, start: int) -> tuple[int, Iterator[Any]]:
    """The packets from the last keyframe up to frame `start`, and how many frames precede them.

    Counting packets is exact, whereas seeking trusts the header's times.
    """
    packets = stream.container.demux(stream)
    reordered = stream.codec_context.has_b_frames
    if not start or (reordered and not stream.container.format.name.startswith(_TIMED)):
        return 0, packets
    pending = list(islice(packets, 1))
    skipped = shown = 0  # the frames before the first pending packet, and before the last
    while shown <= start and pending and pending[0].is_keyframe:  # or a decoder may drop frames
        if (packet := next(packets, None)) is None:
            break
        last = pending[-1]
        # B-frames that are shown before their keyframe need the frames before it.
        if last.is_keyframe and not (reordered and (packet.pts or 0) <= (last.pts or 0)):
            skipped, pending = shown, [last]
        shown += not last.is_discard
        pending.append(packet)
    return skipped, chain(pending, packets)
