"""The finder and the descriptor in docs/plugins.md, run as the page says."""

import re
import shlex
from pathlib import Path

import cv2
import numpy as np
import pytest

import gaitbench
from gaitbench.api import UserError
from gaitbench.media.video import open_video, write_video
from support.walkers import Walk

PAGE = (Path(__file__).parents[2] / "docs/plugins.md").read_text(encoding="utf-8")
COUNTING = """

class Counted(Mixture):
    costly = True

    def find(self, video, colour):
        with open(__file__ + ".calls", "a") as calls:
            calls.write(".")
        return super().find(video, colour)
"""


@pytest.fixture
def walks(tmp_path):
    """Three synthetic people, each filmed three times. Not H.264, whose bytes vary between runs."""
    for person in range(3):
        (folder := tmp_path / "walks" / f"p{person}").mkdir(parents=True)
        for take in range(3):
            write_video(folder / f"{take}.avi", Walk(person, take, 50, height=0.6).pictures(), 25)
    return tmp_path / "walks"


def example(name, folder, more=""):
    """The file, its length, and the settings of the command after it."""
    pattern = rf"`{name}`:\n\n```python\n(.*?)```\n\n +(gaitbench run .*?)\n"
    code, command = re.search(pattern, PAGE, re.DOTALL).groups()
    (folder / name).write_text(code + more, encoding="utf-8")
    settings = dict(word.split("=") for word in shlex.split(command) if "=" in word)
    return folder / name, len(code.splitlines()), settings


def hits(run):
    assert not run.failures
    return np.mean([rank == 1 for cell in run.cells for rank in cell.ranks])


def test_the_finder_serves_gei_and_pfm(walks, tmp_path):
    file, lines, settings = example("mixture.py", tmp_path)
    assert lines <= 20
    for method in ("gei", "pfm"):
        run = gaitbench.run(method, "folder", walks, settings=settings, plugins=[file], jobs=1)
        assert hits(run) > 0.6


def test_the_descriptor_encodes_the_crops(walks, tmp_path):
    file, lines, settings = example("patches.py", tmp_path)
    assert lines <= 25
    assert (
        hits(gaitbench.run("gei", "folder", walks, settings=settings, plugins=[file], jobs=1)) > 0.6
    )


def test_a_costly_finder_runs_once_for_each_clip(walks, tmp_path):
    file, *_ = example("mixture.py", tmp_path, COUNTING)
    settings = {"tracker.finder": "counted"}
    runs = gaitbench.run_all(
        ["pfm-plus", "gei"], "folder", walks, settings=settings, plugins=[file], jobs=1
    )
    assert not any(run.failures for run in runs)
    assert Path(f"{file}.calls").read_text() == "." * 9


@pytest.mark.parametrize("tracker", ["dense", "outline", "crops"])
def test_track_draws_what_the_finder_saw_in_one_search(tmp_path, tracker):
    file, *_ = example("mixture.py", tmp_path, COUNTING)
    walk, clip, out = Walk(frames=36), tmp_path / "walk.mp4", tmp_path / "seen"
    write_video(clip, walk.pictures(), 25)
    _, lines = gaitbench.track(tracker, clip, out, settings={"finder": "counted"}, plugins=[file])
    assert Path(f"{file}.calls").read_text() == "."
    assert str(out / "finder.mp4") in lines[-1]
    drawn = list(open_video(out / "finder.mp4").frames(colour=True))[18]
    blue, _, red = cv2.split(
        cv2.resize(drawn, walk.size, interpolation=cv2.INTER_AREA).astype("i2")
    )
    tinted, true = blue - red > 60, list(walk.masks())[18] > 0
    assert (tinted & true).sum() > 0.7 * (tinted | true).sum()
    assert np.count_nonzero(drawn[..., 2].astype(int) - drawn[..., 0] > 60) > 300  # the box


def test_track_replaces_only_its_own_files(tmp_path):
    clip, out = tmp_path / "walk.mp4", tmp_path / "seen"
    for person in range(2):
        write_video(clip, Walk(person, frames=20).pictures(), 25)
        gaitbench.track("outline", clip, out)
    (out / "energy.png").write_text("mine")
    with pytest.raises(UserError, match=r"energy\.png exists"):
        gaitbench.track("outline", clip, out)
    assert (out / "energy.png").read_text() == "mine"
