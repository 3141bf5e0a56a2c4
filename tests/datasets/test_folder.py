import json
import shutil

import cv2
import numpy as np
import pytest

from gaitbench.api import UserError
from gaitbench.api.errors import collect_notes
from gaitbench.media import mocap
from gaitbench_plugins.datasets.folder.dataset import OwnData
from support import walks
from support.trees import write_tree
from support.walkers import scene

MANIFEST = (
    "subject,path,split\n"
    "001,001/walk1.mp4,gallery\n001,001/walk2.mp4,probe\n"
    "002,002/walk1.mp4,gallery\n002,002/walk2.mp4,probe\n"
)


@pytest.fixture
def tree(tmp_path):
    clips = ["walk1", "walk2"]
    return write_tree(tmp_path / "t", "folder", "video", ["001", "002"], 6, (64, 48), clip=clips)


def listed(root, **parameters):
    return [
        (s.key, s.subject, s.attributes, list(s.sources)) for s in OwnData(**parameters).index(root)
    ]


def with_manifest(tree, text):
    (tree / "Manifest.csv").write_bytes(text.encode())
    return tree / "Manifest.csv"


@pytest.mark.parametrize(
    "text",
    [
        MANIFEST,
        "\ufeff" + MANIFEST.replace(",", ";").replace("/", "\\").replace("\n", "\r\n"),
        MANIFEST.upper(),
        "My walks\n\n" + MANIFEST.replace("\n", "\n,,\n").replace(",0", ", ./0"),
    ],
)
def test_a_manifest_as_excel_saves_it(tree, text):
    assert (
        listed(with_manifest(tree, text))
        == listed(tree)
        == [
            (f"{subject}/{clip}.mp4", subject, {"split": split}, ["video"])
            for subject in ("001", "002")
            for clip, split in (("walk1", "gallery"), ("walk2", "probe"))
        ]
    )


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("003,003/walk1.mp4", "line 6: '003/walk1.mp4' was not found"),
        ("002,001/walk1.mp4", "lines 2 and 6 both list"),
        ("1,001/walk1.mp4", "subjects '001' and '1'"),
        (",001/walk1.mp4", "line 6: the subject is empty"),
        ("003,", "line 6: the path is empty"),
        ("003,001", "line 6: .*holds no frames"),
    ],
)
def test_a_faulty_manifest_names_the_line(tree, row, cause):
    with pytest.raises(UserError, match=cause):
        listed(with_manifest(tree, MANIFEST + row))


def test_a_manifest_with_spans_and_an_empty_scene(tree):
    cv2.imwrite(str(tree / "hall.jpg"), scene((64, 48)))
    rows = ["a,001/walk1.mp4,1,2,hall.jpg", f"a,{tree}/001/walk1.mp4,3,6,"]
    text = "\n".join(["Subject,Path,First frame,Last frame,Background", *rows])
    samples = OwnData().index(with_manifest(tree, text))
    assert [sample.key for sample in samples] == ["walk1.mp4:1-2", "walk1.mp4:3-6"]
    videos = [OwnData().load(sample, "video") for sample in samples]
    assert [len(list(video.frames())) for video in videos] == [2, 4]
    assert [video.background is None for video in videos] == [False, True]


def test_strays_and_an_empty_scene_are_no_clips(tree):
    clean = listed(tree)
    for picture in ("background.png", "001/portrait.jpg", "002/002/portrait.jpg"):
        (tree / picture).parent.mkdir(exist_ok=True)
        cv2.imwrite(str(tree / picture), scene((64, 48)))
    shutil.copy(tree / "001/walk1.mp4", tree / "intro.mp4")
    (tree / "002/walk1.mp4").rename(tree / "002/002/walk1.mp4")
    assert listed(tree) == clean
    assert OwnData().load(OwnData().index(tree)[0], "video").background is not None


def test_one_file_in_a_folder_for_each_clip(tree):
    clean = listed(tree)
    for clip in list(tree.glob("*/*.mp4")):
        clip.with_suffix("").mkdir()
        clip.rename(clip.with_suffix("") / "video.mp4")
    assert listed(tree) == clean


def test_a_deeper_tree_is_never_guessed(tree, tmp_path):
    shutil.copytree(tree, tmp_path / "probe")
    tree.rename(tmp_path / "gallery")
    with pytest.raises(UserError, match=r"dataset\.levels"):
        listed(tmp_path)
    first = listed(tmp_path, levels=["split", "subject", "clip"])[0]
    assert first[1:3] == ("001", {"split": "gallery", "clip": "walk1"})


def test_a_run_counts_bad_clips_as_failures_and_carries_on(tmp_path, cli):
    write_tree(tmp_path, "folder", "masks", frames=30, clip=["a", "b", "c", "d"])
    (tmp_path / "person1/a/29.png").write_bytes(b"junk")
    for frame in (tmp_path / "person2/b").iterdir():
        cv2.imwrite(str(frame), 0 * scene())
    command = ("run", "gei", "folder", "--root", tmp_path, "--jobs", 1)
    result = cli(*command, "--json")
    summary = json.loads(result.stdout)
    assert (summary["probes"], summary["failed"]) == (12, 2)
    assert summary["rank1"] == pytest.approx(100 * 10 / 12, abs=0.1)
    result = cli(*command)
    assert "29.png" in result.stdout + result.stderr


def test_levels_that_share_a_name_are_no_doubled_folder(tmp_path):
    for path in ("01/01/a.avi", "01/02/b.avi", "02/01/a.avi", "02/02/b.avi"):
        (tmp_path / path).parent.mkdir(parents=True)
        (tmp_path / path).touch()
    keys = [row[0] for row in listed(tmp_path, levels=["subject", "day", "clip"])]
    assert keys == ["01/01/a", "01/02/b", "02/01/a", "02/02/b"]


def test_a_manifest_elsewhere_finds_accented_names_and_the_synthetic_marker(tree, tmp_path):
    (tree / "001").rename(tree / "Jose\u0301")
    (tmp_path / "m.csv").write_text("subject,path\nJos\u00e9,t/jos\u00e9/walk1.mp4", "utf-8")
    [sample] = OwnData().index(tmp_path / "m.csv")
    assert (sample.subject, sample.synthetic) == ("Jos\u00e9", True)


def test_a_mix_of_video_and_masks_is_pointed_out(tree):
    write_tree(tree, "folder", "masks", ["001"], 3, clip=["walk2", "walk3"])
    with collect_notes() as notes:
        kinds = [row[3] for row in listed(tree)]
    assert kinds[:3] == [["video"], ["video", "silhouettes"], ["silhouettes"]]
    assert "Of 5 clips, 4 have video and 2 have silhouettes" in notes[0]


def test_motion_capture_in_a_tree_and_in_a_manifest(tmp_path):
    poses, folder = walks.walk(1, 1, seconds=1, fps=25), tmp_path / "ana"
    folder.mkdir()
    mocap.write_trc(poses, folder / "a.trc")
    mocap.write_joints_csv(poses, folder / "b.csv")
    mocap.write_acclaim(poses, folder / "c.asf", folder / "c.amc")
    (folder / "notes.csv").write_text("day,weather")
    (tmp_path / "m.csv").write_text("subject,path\nana,ana/a.trc\nana,ana/b.csv\nana,ana/c.amc")
    for root in (tmp_path, tmp_path / "m.csv"):
        loaded = [OwnData().load(sample, "mocap") for sample in OwnData().index(root)]
        assert [each.fps for each in loaded] == [25] * 3
        assert all(np.abs(each.joints - poses.joints).mean() < 10 for each in loaded)
    (tmp_path / "m.csv").write_text("subject,path,first_frame,last_frame\nana,ana/a.trc,1,5")
    with pytest.raises(UserError, match="line 2: frames can be chosen only"):
        listed(tmp_path / "m.csv")
