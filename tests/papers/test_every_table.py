"""Every table, end to end on a generated tree in its data set's layout."""

import json
from functools import cache

import pytest

from gaitbench.workflows.reproduce import tables
from support.mocap_trees import gpjatk_tree
from support.trees import write_tree

TABLES = tables()
VIEWS = [f"{view:03}" for view in range(0, 181, 18)]
TREES = {
    "avamvg": {},
    "mobo": {"camera": ["vr03_7", "vr05_7", "vr13_7", "vr16_7"]},
    "casia-b": {"view": VIEWS, "walk": ["nm-01", "nm-05", "bg-01", "cl-01"]},
    "casia-c": {"walk": ["fn00", "fn02", "fs00", "fq00", "fb00"]},
    "tum-gaid": {"subjects": [1, 3, 5], "walk": ["n01", "n05", "b01", "s01", "n11", "b03", "s03"]},
}
SMALL = ["--set=fisher.gaussians=2", "--set=descriptor.samples=300"]
SHRUNK = {
    "pfm-1": [*SMALL, "--set=bow.words=8"],
    "gait3d-1": ["--seeds=2", "--set=apso.particles=60", "--set=apso.iterations=8"],
    "gait3d-2": ["--set=mlp.hidden=4", "--set=apso.particles=60", "--set=apso.iterations=8"],
    "gait3d-3": ["--set=mlp.hidden=4"],
}


@pytest.fixture(scope="module")
def copy_of(tmp_path_factory):
    """A tree and a home for each data set, so that its tables share their tracks."""

    @cache
    def make(dataset):
        root = tmp_path_factory.mktemp(dataset)
        if dataset == "gpjatk":
            gpjatk_tree(root, people=3, sequences=2)
        else:
            shape = {"subjects": 2, "frames": 22, "size": (96, 72)} | TREES[dataset]
            write_tree(root, dataset, **shape)
        return root, tmp_path_factory.mktemp("home")

    return make


def test_both_papers_have_all_their_tables():
    assert list(TABLES) == [f"gait3d-{n}" for n in (1, 2, 3)] + [f"pfm-{n}" for n in range(1, 21)]


@pytest.mark.parametrize("name", TABLES)
def test_a_table_is_measured_wherever_it_was_published(name, copy_of, cli, monkeypatch):
    table = TABLES[name]
    root, home = copy_of(table.dataset)
    monkeypatch.setenv("GAITBENCH_HOME", str(home))
    done = cli("reproduce", name, "--root", root, "--jobs", 1, "--json", *SHRUNK.get(name, SMALL))
    assert done.returncode == 0, done.stderr
    result = json.loads(done.stdout)

    assert result["synthetic"]
    assert list(result["measured"]) == list(table.rows)
    for row, entries in result["measured"].items():
        published = result["published"][row]
        assert entries.keys() >= {column for column in published if published[column] is not None}
        assert entries
        for entry in entries.values():
            assert 0 <= entry["value"] <= (100 if table.measure == "rate" else 250)  # mm
            assert entry["tried"] > entry["failed"] == 0
            assert entry["bracketed"] is not None or not result["published_bracketed"][row]
