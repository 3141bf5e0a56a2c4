import json
import shutil

import cv2

from support.trees import write_tree
from support.walkers import scene


def test_check_tells_gaps_from_damage(tmp_path, cli):
    write_tree(tmp_path, "casia-b", subjects=[1, 26], frames=15, view=["090", "162"])
    masks = tmp_path / "GaitDatasetB-silh"
    for frame in (masks / "026/cl-02/162").iterdir():
        frame.unlink()
    shutil.rmtree(masks / "001/bg-02/090")
    (masks / "001/nm-01/162/001-nm-01-162-009.png").write_bytes(b"")
    shutil.rmtree(masks / "026/nm-05/090")
    shutil.copytree(masks / "026/nm-01/090", masks / "026/nm-05/090")
    cv2.imwrite(str(masks / "001/cl-01/090/001-cl-01-090-002.png"), 0 * scene())

    command = ("data", "check", "casia-b", "--root", tmp_path, "--jobs", 1)
    audit = json.loads(cli(*command, "--json").stdout)["modalities"]["silhouettes"]
    assert (audit["recordings"], len(audit["missing_subjects"])) == (38, 122)
    assert audit["known_gaps"] == ["026/cl-02/162"]
    assert "001/bg-02/090" in audit["missing"] and "026/cl-02/162" not in audit["missing"]
    assert list(audit["damaged"]) == ["001/nm-01/162"]
    assert audit["duplicates"] == [["026/nm-01/090", "026/nm-05/090"]]
    assert audit["short"] == ["001/cl-01/090"]
    assert audit["protocols"]["side-view"].startswith("can run, with 10 probes; 1 left out")
    assert audit["protocols"]["cross-view"].startswith("cannot run")
    text = cli(*command).stdout
    assert "(synthetic)" in text and "001-nm-01-162-009.png: the file is empty" in text
    assert len(text.splitlines()) < 20


def test_add_remembers_only_a_root_that_holds_the_data(tmp_path, cli):
    assert cli("data", "add", "casia-c", tmp_path).returncode == 2
    assert "does not know where" in cli("data", "check", "casia-c").stderr
    write_tree(tmp_path, "casia-c", subjects=2, frames=2)
    assert "20 recordings of 2 of the 153" in cli("data", "add", "casia-c", tmp_path).stdout
    assert str(tmp_path) in cli("data", "check", "casia-c", "--quick").stdout
    assert "needs no path" in cli("data", "add", "demo", tmp_path).stderr
