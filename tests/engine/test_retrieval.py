"""Parts, mAP, mINP and open sets, against plain versions."""

import json
from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from sklearn.metrics import average_precision_score, det_curve

import gaitbench
from gaitbench.api import UserError
from gaitbench.engine.stages import matching
from gaitbench.results import exchange
from gaitbench.results.summary import summary
from gaitbench.scoring import verification
from gaitbench.scoring.cells import score_blocks, score_cell
from gaitbench.scoring.retrieval import retrieve
from gaitbench_plugins.classifiers.knn import Knn
from support.runs import made_up_run, noisy_cell

PEOPLE = [str(subject) for subject in range(100, 112)]
NAMES = np.array(list(product(PEOPLE, ["U0_D0", "U0_D0_BG"], ["01_0", "02_0", "03_0"])))
GALLERY, PROBES = NAMES[:, 1] == "U0_D0", NAMES[:, 1] == "U0_D0_BG"


def by_parts(probes, gallery):
    return np.linalg.norm(probes[:, None] - gallery, axis=2).mean(axis=2)


@pytest.fixture
def features():
    rng = np.random.default_rng(0)
    cameras = np.tile(rng.normal(size=(3, 4, 3)), (24, 1, 1))
    return rng.normal(size=(12, 4, 3)).repeat(6, 0) + cameras + rng.normal(size=(72, 4, 3))


@pytest.fixture
def run(tmp_path, features):
    def scored(kept=slice(None), **settings):
        names = dict(zip(["labels", "types", "views"], NAMES[kept].T, strict=True))
        np.savez(tmp_path / "model.npz", embeddings=features[kept], **names)
        settings = {name.replace("__", "."): value for name, value in settings.items()}
        file = tmp_path / "model.npz"
        return gaitbench.run("external", "ccpg", embeddings=file, settings=settings, jobs=1)

    return scored


@pytest.mark.parametrize("block", [100, 2**26])
def test_a_run_agrees_with_a_full_sort(run, features, monkeypatch, tmp_path, block):
    monkeypatch.setattr(matching, "BLOCK_SCORES", block)
    ranks, precisions, penalties = [], [], []
    distances = by_parts(features[PROBES], features[GALLERY])
    for (who, _, camera), row in zip(NAMES[PROBES], distances, strict=True):
        own = NAMES[GALLERY, 0] == who
        met = ~(own & (NAMES[GALLERY, 2] == camera))
        places = np.flatnonzero(own[met][row[met].argsort()]) + 1
        ranks.append(places[0])
        precisions.append(average_precision_score(own[met], -row[met]))
        penalties.append(len(places) / places[-1])
    done = run()
    assert done.cells[0].ranks.tolist() == ranks and min(ranks) == 1 and max(ranks) > 5
    figures = summary(done)
    for each in (figures, figures["sets"]["bg"]):
        assert each["map"] == pytest.approx(100 * np.mean(precisions), abs=1e-3)
        assert each["minp"] == pytest.approx(100 * np.mean(penalties), abs=1e-3)
        assert each["rank5"] == pytest.approx(100 * np.mean(np.array(ranks) <= 5), abs=1e-3)
    again = summary(exchange.read(gaitbench.export_run(done.id, tmp_path)))
    assert (again["sets"], again["board"]) == (figures["sets"], figures["board"])


def test_a_classifier_of_subjects_has_no_map_and_a_table_of_its_own(run, features):
    nearest, voting = summary(run()), run(classifier__k=2)
    assert summary(voting)["board"] != nearest["board"] and summary(voting)["map"] is None
    assert gaitbench.leaderboard().count("gallery without the probe's camera") == 1
    assert gaitbench.compare(voting, nearest["id"])
    plain = [summary(run(classifier__k=k, protocol__exclude_own=""))["board"] for k in (1, 2)]
    assert plain[0] == plain[1]
    features[PROBES] = features[GALLERY] = np.random.default_rng(1).normal(size=(36, 4, 3))
    assert summary(run(classifier__name="naive-bayes"))["rank1"] < 30  # its twin is never met


def test_failed_recordings_come_last_and_a_lone_camera_is_left_out(run, features):
    features[[0, 9]] = np.nan  # a gallery recording of 100, and a probe of 101
    done = run(np.setdiff1d(range(72), [67, 68]))  # 111 is enrolled by one camera
    cell = done.cells[0]
    assert cell.keys[cell.failed].tolist() == ["101/u0_d0_bg/01_0"]
    assert cell.penalties[1:3].tolist() == pytest.approx([2 / 33] * 2)
    assert ["111/u0_d0_bg/01_0"] in done.left_out.values() and len(cell.keys) == 35


def test_the_open_set_rates_follow_their_definition(run, features, tmp_path):
    open_set = {"protocol__unenrolled": "reject", "protocol__exclude_own": ""}
    done = run(protocol__gallery__subject="100..105", **open_set)
    distances = by_parts(features[PROBES], features[GALLERY][:18])
    right, nearest = distances.argmin(axis=1) // 3 == np.arange(36) // 3, distances.min(axis=1)
    figures = summary(done)
    assert (figures["probes"], figures["open_set"]["unenrolled"]) == (18, 18)
    curve = figures["open_set"]["curve"]
    for far, rate in zip(curve["far"], curve["dir"], strict=True):
        allowed = [t for t in [0, *nearest] if 100 * (nearest[18:] <= t).sum() <= 18 * far]
        assert rate == pytest.approx(100 * (right & (nearest <= max(allowed))).sum() / 18, abs=1e-3)
    assert figures["open_set"]["dir_at_far10"] == curve["dir"][curve["far"].index(10)]
    assert curve["dir"][0] < curve["dir"][-1] == figures["rank1"]
    exported = exchange.read(gaitbench.export_run(done.id, tmp_path))
    assert summary(exported)["open_set"] == figures["open_set"]
    with pytest.raises(UserError, match="who are not"):
        run(**open_set)


@pytest.mark.parametrize("size", [40, 9000])
def test_a_tie_goes_against_the_true_recording(size):
    scores = np.zeros((1, size), np.float32)
    scores[0, :6] = [3, 2, 9, 3, 2, 1]  # two true, one hidden, and three of other people
    found = retrieve(scores, np.array([[0, 1, 2, -1]]), np.array([[True, True, False, False]]))
    assert [values[0] for values in found] == pytest.approx([2, (1 / 2 + 2 / 4) / 2, 2 / 4])


def test_blocks_give_the_cell_of_the_whole():
    scores = np.random.default_rng(0).standard_normal((1500, 1500), np.float32)
    given = ("all", "", "", True), *[list(map(str, range(1500)))] * 3
    blocks = [(block, None) for block in np.split(scores, [7, 1001])]
    whole, joined = score_cell(*given, scores, False), score_blocks(*given, blocks, False)
    np.testing.assert_equal(vars(joined), vars(whole))


def test_the_det_curve_is_scikit_learns():
    cell = noisy_cell(subjects=30)
    far, frr, _ = det_curve((cell.truth[:, None] == cell.subjects).ravel(), cell.scores.ravel())
    rates, rejects = verification.det([cell])
    expected = [100 * frr[100 * far <= rate].min(initial=1) for rate in rates]
    assert rejects == pytest.approx(expected)


@pytest.mark.parametrize("k", [1, 3])
@pytest.mark.parametrize("factor", [1e6, 1e25])
def test_knn_is_exact_beside_a_huge_row(k, factor):
    rng = np.random.default_rng(0)
    gallery, probes = np.split(rng.standard_normal((100, 8, 2), np.float32), 2)
    gallery[7] *= factor
    knn = Knn(k=k, standardise=False)
    scores = knn.scores(knn.fit(gallery, np.arange(50), rng), probes)
    expected = by_parts(probes.astype(float), gallery).argsort(axis=1)
    assert (-scores).argsort(axis=1)[:, :3].tolist() == expected[:, :3].tolist()


@pytest.mark.parametrize("version", [1, 2])
def test_an_export_without_its_misses_is_refused(tmp_path, version):
    real = made_up_run(cells=[cell := noisy_cell(skill=1)])
    hits = cell.ranks == 1
    labels = "nm", "", "", True
    kept = score_cell(
        labels, cell.subjects, cell.keys[hits], cell.truth[hits], cell.scores[hits], True
    )
    forged = replace(real, id="forged", cells=[kept])
    assert summary(forged)["rank1"] == 100 and summary(forged)["board"] != summary(real)["board"]
    stated = {"version": version, "board": summary(real)["board"]}
    files = [tmp_path / "forged.json", gaitbench.export_run(real, tmp_path)]
    files[0].write_text(json.dumps(json.loads(exchange.as_json(forged)) | stated))
    gaitbench.import_runs(files[1])
    for arguments in ([files], [files[:1], True]):
        with pytest.raises(UserError, match=r"forged\.json.*probes"):
            exchange.read_all(*arguments)
