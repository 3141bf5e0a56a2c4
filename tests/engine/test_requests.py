import json
import shlex
import subprocess
import sys
from importlib.metadata import EntryPoint

import numpy as np
import pytest

import gaitbench
from gaitbench import registry
from gaitbench.results.summary import summary
from support.toy import command_line


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("run pfm casia-b", "gaitbench data add casia-b PATH"),
        ("run pmf demo", "Did you mean 'pfm'?"),
        ("run pfm casiab", "Did you mean 'casia-b'?"),
        ("run pfm demo --protocol sideview", "Did you mean 'side-view'?"),
        ("run pfm demo --modality silhouette", "Did you mean 'silhouettes'?"),
        ("run pfm casia-b --set descriptor.gausians=5", "Did you mean 'gaussians'?"),
        ("run pfm casia-b --set fischer.gaussians=5", "Did you mean 'fisher'?"),
        ("run pfm casia-b --set fisher.gaussians=-1", "gaussians = -1"),
        ("run pfm casia-b --set gaussians", "PART.PARAM=VALUE"),
        ("run pfm demo --set protocol.galery.walk=a", "Did you mean 'gallery'?"),
        ("run pfm demo --set protocol.gallery.wlak=a", "Did you mean 'walk'?"),
        ("run pfm demo --set protocol.gallery.walk=nm01", "Did you mean 'nm-01'?"),
        ("run pfm demo --set descriptor.name=gei", "takes Outlines"),
        ("run pfm demo --set classifier.name=os.system", "not a scikit-learn estimator"),
        ("run pfm demo --set classifier.name=sklearn.svm.SVC --set classifier.C=-1", "'C'"),
        ("run pfm demo --jobs 0", "must be 1 or more"),
        ("run sig3d casia-b", "calibrated cameras or 3D poses"),
        ("run sig3d demo --protocol side-view", "needs several cameras"),
        ("run external demo", "--embeddings FILE"),
        ("run pfm kth --root nowhere", "does not exist"),
        ("run nowhere.toml demo", "nowhere.toml"),
        ("info fishre", "Did you mean 'fisher'?"),
    ],
)
def test_a_mistake_exits_2_and_says_what_to_do(cli, arguments, expected):
    result = cli(*arguments.split())
    assert (result.returncode, result.stdout) == (2, "")
    assert expected in result.stderr


def test_mocap_runs_on_the_protocol_that_takes_whole_walks(cli):
    result = json.loads(
        cli("run", "sig3d", "demo", "--modality", "mocap", "--jobs", 1, "--json").stdout
    )
    assert (result["protocol"], result["modality"], result["probes"]) == (
        "four-cameras",
        "mocap",
        48,
    )


def test_the_stored_command_redoes_the_run(toys, cli, monkeypatch):
    settings = {"descriptor.keep": [0, 2], "copy.jitter": 0.5, "protocol.probes.take": "4"}
    run = gaitbench.run(**toys, settings=settings, seed=3)
    monkeypatch.chdir(toys["root"].parent)
    words = [toys["plugins"][0] if word == "toy.py" else word for word in shlex.split(run.command)]
    again = json.loads(cli(*words[1:], "--root", "data", "--jobs", 1, "--json").stdout)
    assert again["sets"] == summary(run)["sets"]
    assert again.keys() >= {"id", "method", "dataset", "protocol", "modality", "partial", "failed"}


def test_a_recipe_saved_on_windows_reads_the_same(toys):
    clean = gaitbench.run(**toys)
    for file in (toys["method"], toys["protocol"]):
        file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n"))
    saved = gaitbench.run(**toys)
    assert (saved.recipe, saved.protocol_hash) == (clean.recipe, clean.protocol_hash)


def test_a_protocol_is_the_same_however_its_values_are_spelt(toys):
    spellings = [
        {"subject": ["s00", "s01"], "take": [4, 5]},
        {"subject": ["S01", "s00"], "take": ["05", "4"]},
        {"subject": ["s00", "s01"], "take": 4},
    ]
    first, same, other = (
        gaitbench.run(**toys, settings={"protocol.probes": each}).protocol_hash
        for each in spellings
    )
    assert first == same != other


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('extends = "toy.toml"', "in a circle"),
        ("[Descriptor]", "Did you mean 'descriptor'?"),
        ("descriptor = centred", "line 1"),
        ('descriptor = "centred"', "'classifier' is missing"),
        ("a = " + "[" * 5000, "nested too deeply"),
        ("#" * 1_000_001, "over the limit"),
    ],
    ids=range(6),
)
def test_a_bad_recipe_is_named(toys, cli, text, expected):
    toys["method"].write_text(text)
    result = cli(*command_line(toys))
    assert result.returncode == 2
    assert expected in result.stderr
    assert "toy.toml" in result.stderr


@pytest.mark.parametrize("name", ["svm.LinearSVC", "tree.DecisionTreeClassifier"])
def test_any_scikit_learn_classifier_ranks_every_subject(toys, name):
    settings = {
        "classifier.name": f"sklearn.{name}",
        "transforms.scale.name": "sklearn.preprocessing.StandardScaler",
    }
    run = gaitbench.run(**toys, settings=settings)
    assert summary(run)["rank1"] > 60
    assert all(len(set(row)) == 6 for row in run.cells[0].scores)


def test_a_broken_plugin_is_listed_and_harms_no_other(cli, monkeypatch):
    points = [
        EntryPoint("a-broken", "no_such_module", "gaitbench"),
        *registry.entry_points(group="gaitbench"),
    ]
    monkeypatch.setattr(registry, "entry_points", lambda group: points)
    listing = cli("list", "methods").stdout
    assert "no_such_module" in listing
    assert "pfm" in listing


def test_every_built_in_loads_and_explains_itself():
    found = gaitbench.installed()
    assert "broken" not in found
    for name in [*found["method"], *found["dataset"], *found["descriptor"]]:
        assert len(gaitbench.info(name).splitlines()) > 2


def test_help_imports_nothing_heavy():
    code = "import sys, gaitbench.cli as c; c.build_app(); print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    )
    assert not {"numpy", "pydantic", "sqlalchemy"} & set(loaded.stdout.split())


def test_sweep_warns_and_logs_every_row(toys, cli):
    words = command_line(toys, "--grid", "centred.keep=[0,2],[0,8]", "--grid", "nearest.power=1,2")
    result = cli("sweep", *words[1:], "--jobs", 1, "--json")
    assert "tuning on the probes" in result.stderr
    ids = [json.loads(line)["id"] for line in result.stdout.splitlines()]
    assert len(ids) == 4
    assert all(cli("show", each).returncode == 0 for each in ids)


@pytest.mark.parametrize("form", ["table", "by key", "csv"])
def test_embeddings_are_scored_as_external(toys, tmp_path, form):
    files = sorted(toys["root"].iterdir())[:-1]
    rows = {file.stem.upper().replace("-", "/"): np.loadtxt(file) for file in files}
    file = tmp_path / ("model.csv" if form == "csv" else "model.npz")
    if form == "csv":
        lines = [";".join([key, *map(str, row)]).replace(".", ",") for key, row in rows.items()]
        file.write_text("\n".join(["Key;a;b;c;d;e;f;g;h;i", *lines]), encoding="utf-8-sig")
    else:
        np.savez(
            file,
            **{"keys": list(rows), "features": list(rows.values())} if form == "table" else rows,
        )
    run = gaitbench.run(**toys | {"method": "external"}, embeddings=file)
    assert (run.role, run.method) == ("external", "external:model")
    assert (summary(run)["sets"]["all"]["hits"], list(run.failures)) == (11, ["s05-5-c0"])
    assert run.fingerprint == gaitbench.run(**toys).fingerprint
