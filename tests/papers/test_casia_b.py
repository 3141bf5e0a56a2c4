"""`gaitbench run pfm casia-b` on generated trees with the real names."""

import json

import pytest

from support.trees import pack, write_tree

SMALL = {"subjects": 3, "frames": 30, "size": (128, 96)}


def run_pfm(cli, root):
    done = cli("run", "pfm", "casia-b", "--root", root, "--jobs", 1, "--json")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@pytest.mark.parametrize("modality", ["video", "silhouettes"])
def test_pfm_runs_on_the_data_as_downloaded(tmp_path, cli, modality):
    if modality == "video":
        write_tree(tmp_path, "casia-b", "video", **SMALL)
        assert len(list(tmp_path.rglob("*-bkgrd-090.avi"))) == 3
    else:
        write_tree(tmp_path, "casia-b", "masks", **SMALL)
        pack(tmp_path / "GaitDatasetB-silh", nested="tar.gz")
        assert not list(tmp_path.rglob("*.png"))
    result = run_pfm(cli, tmp_path)

    assert (result["protocol"], result["modality"]) == ("side-view", modality)
    assert {name: its["probes"] for name, its in result["sets"].items()} == {
        "nm": 6,
        "bg": 6,
        "cl": 6,
    }
    assert result["failures"] == {}
    assert result["partial"] and result["synthetic"]
    assert result["sets"]["nm"]["hits"] >= 5
    assert result["rank1"] > 70  # chance is 33
    assert result["published"][0]["sets"] == {"nm": 100, "bg": 100, "cl": 85.5}
