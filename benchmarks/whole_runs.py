"""Whole runs from an empty cache, through the command line and through Python."""

import tempfile
import time
from collections.abc import Iterable
from functools import partial
from itertools import islice
from pathlib import Path
from unittest.mock import patch

import standins
from harness import Row, command, seconds

import gaitbench
from dense import flow_alone
from gaitbench.media.video import open_video


def rows() -> Iterable[Row]:
    """The peer only computes flow; ours goes from the files to a logged result."""
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        for subjects in (range(1, 3), range(3, 11)):
            for subject in subjects:
                standins.video(folder / "data", subject)
            clips = sorted((folder / "data").rglob("*-090.avi"))
            clips = [clip for clip in clips if "bkgrd" not in clip.name]
            frames = list(islice(open_video(clips[0]).frames(), 21))
            peer = seconds(partial(flow_alone, frames)) / 20 * 99 * len(clips)
            row = partial(
                Row,
                "whole pfm run",
                f"{len(clips)} synthetic clips, 320×240",
                peer=peer,
                peer_name="flow alone",
            )
            run = partial(gaitbench.run, "pfm", "casia-b", folder / "data", jobs=1, progress=False)
            if subjects[0] == 1:
                run()  # compiles
            with patch.dict("os.environ", GAITBENCH_HOME=str(folder / f"python{len(clips)}")):
                start = time.perf_counter()
                run()
                yield row(ours=time.perf_counter() - start)
            arguments = ("run", "pfm", "casia-b", "--root", folder / "data", "--jobs", 1)
            usage = command(*arguments, home=folder / f"command{len(clips)}")
            yield row(ours=usage.wall_seconds, interface="command")
