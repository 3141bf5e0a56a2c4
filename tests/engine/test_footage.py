"""The same footage is never on both sides."""

import cv2
import pytest

import gaitbench
from gaitbench.engine.splits.screening import DUPLICATE
from gaitbench.engine.stages import footage
from gaitbench.media.video import write_video
from gaitbench.workflows.data import check_data
from support.walkers import Walk, scene

HEADER = "subject,path,split,first_frame,last_frame,background"


def manifest(root, *rows):
    (root / "manifest.csv").write_text("\n".join([HEADER, *rows]))
    return root


def duplicates(root, modality="video"):
    return check_data("folder", root, jobs=1, progress=False).modalities[modality].duplicates


def write_frames(folder, frames):
    folder.mkdir()
    for number, frame in enumerate(frames):
        cv2.imwrite(str(folder / f"{number}.png"), frame)


def test_copies_and_overlaps_are_left_out_and_found_only_once(tmp_path, monkeypatch):
    walk = list(Walk("a", frames=50).pictures())
    write_video(tmp_path / "a.mp4", walk, 25)
    write_video(tmp_path / "codec.avi", walk, 25)
    write_video(tmp_path / "small.mp4", (cv2.resize(p, (120, 90)) for p in walk), 25)
    write_video(tmp_path / "slow.mp4", walk[::2], 12.5)
    write_video(tmp_path / "again.mp4", Walk("a", 1, frames=50).pictures(), 25)
    write_video(tmp_path / "b.mp4", Walk("b", frames=60).pictures(), 25)
    cv2.imwrite(str(tmp_path / "empty.png"), scene())
    (tmp_path / "scene.mp4").write_bytes((tmp_path / "a.mp4").read_bytes())
    manifest(
        tmp_path,
        "a,a.mp4,gallery,,,",
        "b,b.mp4,gallery,1,30,",
        *(f"a,{name},probe,,," for name in ("codec.avi", "small.mp4", "again.mp4")),
        "a,scene.mp4,probe,,,empty.png",
        "b,slow.mp4,probe,,,",
        "b,b.mp4,probe,30,59,",
        "b,b.mp4,probe,31,60,",
    )

    def left_out():
        return gaitbench.run("gei", "folder", tmp_path, jobs=1, progress=False).left_out[DUPLICATE]

    first = left_out()
    assert first == ["b.mp4:30-59", "codec.avi", "scene.mp4", "slow.mp4", "small.mp4"]
    assert sorted(map(len, duplicates(tmp_path))) == [3, 5]
    monkeypatch.setattr(footage, "load_video", None)
    assert left_out() == first


@pytest.mark.parametrize("kept", [slice(2, None), slice(None, -2), slice(1, -1)])
def test_a_copy_that_lacks_two_frames_is_found(tmp_path, kept):
    masks = Walk("a", frames=60, size=(320, 240)).masks()
    walk = [cv2.subtract(scene((320, 240))[..., 0], mask) for mask in masks]
    write_video(tmp_path / "whole.mp4", walk, 25)
    write_video(tmp_path / "trimmed.mp4", walk[kept], 25)
    manifest(tmp_path, "a,whole.mp4,gallery,,,", "a,trimmed.mp4,probe,,,")
    assert duplicates(tmp_path) == [["trimmed.mp4", "whole.mp4"]]


@pytest.mark.parametrize("treadmill", [False, True])
def test_other_walks_in_one_scene_and_the_same_clothes_are_no_copies(tmp_path, treadmill):
    for take in range(8):
        masks = Walk("a", take, frames=30, treadmill=treadmill).masks()
        write_video(
            tmp_path / f"{take}.mp4", (cv2.subtract(scene()[..., 0], m // 2) for m in masks), 25
        )
    assert duplicates(manifest(tmp_path, *(f"a,{n}.mp4,gallery,,," for n in range(8)))) == []


def test_spans_of_a_folder_of_masks(tmp_path):
    masks = list(Walk(frames=30).masks())
    write_frames(tmp_path / "all", masks)
    write_frames(tmp_path / "end", masks[20:])
    spans = [
        f"a,all,gallery,{first},{last}," for first, last in [(1, 9), (2, 10), (11, 20), (21, 30)]
    ]
    found = duplicates(manifest(tmp_path, *spans, "a,end,probe,,,"), "silhouettes")
    assert found == [["all:1-9", "all:2-10"], ["all:21-30", "end"]]
