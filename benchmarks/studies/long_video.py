"""Peak memory and processor time of `track dense` on a synthetic 1080p video, overlay included.

python benchmarks/studies/long_video.py [MINUTES]
"""

import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import av

from gaitbench.media.video import write_video

sys.path.append(str(Path(__file__).parents[2] / "tests"))
from support.walkers import Walk

FPS, PASS_FRAMES = 30, 90


def write_long_video(path: Path, minutes: float) -> int:
    """There and back is encoded once; its packets are then repeated. Returns the frame count."""
    short = path.with_name("short.mp4")
    passes = (Walk(size=(1920, 1080), frames=PASS_FRAMES, heading=way) for way in (1, -1))
    write_video(short, (picture for walk in passes for picture in walk.pictures()), FPS)
    repeats = round(minutes * 60 * FPS / (2 * PASS_FRAMES))
    with av.open(path, "w") as long:
        stream = None
        for repeat in range(repeats):
            with av.open(short) as source:
                stream = stream or long.add_stream_from_template(source.streams.video[0])
                for packet in source.demux():
                    if packet.size:
                        offset = round(repeat * 2 * PASS_FRAMES / FPS / packet.time_base)
                        packet.pts, packet.dts = packet.pts + offset, packet.dts + offset
                        packet.stream = stream
                        long.mux(packet)
    return repeats * 2 * PASS_FRAMES


def main(minutes: float) -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "long.mp4"
        frames = write_long_video(path, minutes)
        out = path.with_name("out")
        command = [sys.executable, "-m", "gaitbench", "track", "dense", path, "--out", out]
        subprocess.run(command, check=True)
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    megabytes = used.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
    print(f"{frames:,} frames: {used.ru_utime + used.ru_stime:.0f} s, at most {megabytes:.0f} MB")


if __name__ == "__main__":
    main(float(sys.argv[1]) if len(sys.argv) > 1 else 10)
