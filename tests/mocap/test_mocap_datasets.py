import shutil

import numpy as np
import pytest

from gaitbench.api import BadFile
from gaitbench_plugins.datasets.cmu_mocap import CmuMocap
from gaitbench_plugins.datasets.gpjatk import Gpjatk
from support.mocap_trees import SIZE, cmu_tree, gpjatk_tree


@pytest.fixture(scope="module")
def filmed(tmp_path_factory):
    root = tmp_path_factory.mktemp("gpjatk") / "步态 data"
    return gpjatk_tree(root, people=2, sequences=1, true_joints=True, seconds=0.4, cameras=2)


@pytest.fixture
def copy(filmed, tmp_path):
    return shutil.copytree(filmed, tmp_path / "copy")


def by_key(dataset, root):
    return {sample.key: sample for sample in dataset.index(root)}


def digests(dataset, root):
    return {
        sample.key: (sample.subject, [source.digest() for source in sample.sources.values()])
        for sample in dataset.index(root)
    }


def test_gpjatk_gives_calibrated_video_and_motion_capture_apart(filmed):
    samples = by_key(Gpjatk(), filmed)
    assert list(samples) == [f"p{n}/s1/{part}" for n in (1, 2) for part in ("mocap", "c1", "c2")]
    assert samples["p2/s1/c1"].attributes == {
        "sequence": "s1",
        "condition": "normal",
        "camera": "c1",
    }
    assert Gpjatk().load(samples["p1/s1/mocap"], "mocap").fps == 100
    video = Gpjatk().load(samples["p1/s1/c2"], "video")
    frame, scene = next(video.frames()), next(video.background.frames())
    assert video.camera.size == SIZE
    x, y = video.camera.project(Gpjatk().true_poses(samples["p1/s1/c2"]).joints[0, 0]).astype(int)
    assert int(scene[y, x]) - int(frame[y, x]) > 50  # the pelvis is on the dark figure


def test_motion_capture_lines_up_with_the_video(copy):
    rendered = Gpjatk().true_poses(by_key(Gpjatk(), copy)["p1/s1/c1"])
    (copy / "Sequences/p1s1/joints_mm.csv").unlink()
    captured = Gpjatk().true_poses(by_key(Gpjatk(), copy)["p1/s1/c1"])
    np.testing.assert_allclose(captured.joints, rendered.joints, atol=0.3)
    assert captured.numbers.tolist() == list(range(10))
    shutil.rmtree(copy / "Sequences/p1s1/MoCap")
    assert Gpjatk().true_poses(by_key(Gpjatk(), copy)["p1/s1/c1"]) is None


def test_gpjatk_is_found_as_it_was_downloaded(filmed, copy, tmp_path):
    clean = digests(Gpjatk(), filmed)
    sequence = copy / "Sequences/p1s1"
    (sequence / "Images/._c1_0003.avi").write_text("junk")
    (sequence / "Images/c1_0003.avi").rename(sequence / "Images/C1_0003.AVI")
    (sequence / "joints_mm.csv").write_text("never part of a recording")
    (sequence / "a.amc").write_text("a tracker's output")
    assert digests(Gpjatk(), tmp_path) == digests(Gpjatk(), copy / "Sequences") == clean
    archive = tmp_path / "packed.zip"
    shutil.make_archive(tmp_path / "packed", "zip", copy)
    assert digests(Gpjatk(), archive) == clean
    assert Gpjatk().load(by_key(Gpjatk(), archive)["p1/s1/c1"], "video").camera.name == "c1"


@pytest.mark.parametrize(
    ("file", "key", "modality"),
    [("Calibration/c2.xml", "p1/s1/c2", "video"), ("MoCap/p1s1.asf", "p1/s1/mocap", "mocap")],
)
def test_a_missing_companion_file_is_named(copy, file, key, modality):
    (copy / "Sequences/p1s1" / file).unlink()
    with pytest.raises(BadFile, match=rf"{file[-4:]}.* is missing"):
        Gpjatk().load(by_key(Gpjatk(), copy)[key], modality)


def test_true_joints_without_motion_capture_mean_rendered_video(copy):
    assert Gpjatk().is_synthetic(copy.parent)
    (copy / "SYNTHETIC").unlink()
    assert not Gpjatk().is_synthetic(copy)
    shutil.rmtree(copy / "Sequences/p1s1/MoCap")
    assert Gpjatk().is_synthetic(copy)


def test_each_modality_lacks_only_its_own_recordings(filmed):
    for modality, lacking in (("video", 32 * 4 * 4 - 4), ("mocap", 32 * 4 - 2)):
        found = [sample for sample in Gpjatk().index(filmed) if modality in sample.sources]
        assert len(Gpjatk().absent(found)[1]) == lacking


@pytest.mark.parametrize(
    "text",
    [
        "trial,person,fps\n01_01,01,60\n02_02,01,60\n03_01,03,\n",
        "\ufeffWalks;;\n\nPerson;FPS;Trial\r\n1;60,0;1_1\r\n;;\r\n1;60;02\\02_02.AMC\r\n3;;03_01",
    ],
)
def test_the_list_picks_trials_and_merges_people(tmp_path, text):
    (cmu_tree(tmp_path, trials=2) / "walks.csv").write_bytes(text.encode())
    samples = CmuMocap().index(tmp_path)
    read = [(s.key, s.subject, CmuMocap().load(s, "mocap").fps) for s in samples]
    assert read == [("01_01", "01", 60), ("02_02", "01", 60), ("03_01", "03", 120)]
    assert CmuMocap().absent(samples) == ([], [])
    (tmp_path / "03/03_01.amc").unlink()
    assert [sample.key for sample in CmuMocap().absent(CmuMocap().index(tmp_path))[1]] == ["03_01"]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("first,01,60", "line 3: expected a trial"),
        ("01_02,,60", "line 3: .* no person"),
        ("01_02,01,0", "line 3: fps"),
        ("01_01,02,60", "line 3: .* listed before"),
    ],
)
def test_a_wrong_list_names_the_line(tmp_path, row, message):
    (cmu_tree(tmp_path, 1, 1) / "walks.csv").write_text(f"trial,person,fps\n01_01,01,60\n{row}")
    with pytest.raises(BadFile, match=rf"walks\.csv: {message}"):
        CmuMocap().index(tmp_path)


def test_without_a_list_every_trial_counts(tmp_path):
    samples = CmuMocap().index(cmu_tree(tmp_path, 2, 2, listed=False))
    assert [sample.subject for sample in samples] == ["01", "01", "02", "02"]
    assert all(sample.synthetic for sample in samples)
    assert Gpjatk().index(tmp_path) == []
