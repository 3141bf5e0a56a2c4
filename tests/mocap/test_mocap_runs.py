import json
import shutil

import pytest

from support.mocap_trees import cmu_tree, gpjatk_tree


@pytest.fixture(scope="module")
def cmu(tmp_path_factory):
    return cmu_tree(tmp_path_factory.mktemp("cmu"))


@pytest.fixture(scope="module")
def gpjatk(tmp_path_factory):
    return gpjatk_tree(tmp_path_factory.mktemp("gpjatk"), people=2, sequences=9, video=False)


@pytest.fixture
def run(cli):
    def call(methods, dataset, root, *options):
        result = cli("run", methods, dataset, "--root", root, "--jobs", 1, "--json", *options)
        assert result.returncode == 0, result.stderr
        return [json.loads(line) for line in result.stdout.splitlines()]

    return call


def test_every_recipe_names_the_stick_figures(run, cmu):
    results = run("sig3d,sig3d-angles,sig3d-paper,sig3d-mpca,height", "cmu-mocap", cmu)
    assert [(each["rank1"], each["probes"]) for each in results] == [(100, 9)] * 5


@pytest.mark.parametrize("classifier", ["svm", "knn", "naive-bayes", "mlp"])
def test_every_classifier_applies_to_folds_of_cycles(run, cmu, classifier):
    settings = ["--set", f"classifier.name={classifier}", "--set", "descriptor.signature=cum10"]
    (result,) = run("sig3d", "cmu-mocap", cmu, "--protocol", "by-cycle", *settings)
    assert result["probes"] >= 18  # two or three cycles a walk
    assert result["rank1"] > 90


@pytest.mark.parametrize(
    ("protocol", "probes"), [("by-walk", 8), ("straight-to-diagonal", 4), ("covariates", 10)]
)
def test_gpjatk_runs_from_motion_capture(run, gpjatk, protocol, probes):
    (result,) = run("sig3d", "gpjatk", gpjatk, "--protocol", protocol)
    assert (result["modality"], result["partial"]) == ("mocap", True)
    assert (result["rank1"], result["probes"]) == (100, probes)


def test_a_cut_off_file_is_a_counted_failure_that_names_the_line(cli, cmu, tmp_path):
    file = shutil.copytree(cmu, tmp_path / "copy") / "02/02_01.amc"
    file.write_text("".join(file.read_text().splitlines(keepends=True)[:40]))
    result = cli("run", "sig3d", "cmu-mocap", "--root", tmp_path, "--jobs", 1)
    assert result.returncode == 0
    assert "02_01.amc: line 33: frame 3 has no line for" in result.stdout
    assert "88.9" in result.stdout


def test_real_walks_are_named(run, real_data):
    full, angles = run("sig3d,sig3d-angles", "cmu-mocap", real_data / "cmu")
    assert full["rank1"] >= 98
    assert angles["rank1"] >= 95
