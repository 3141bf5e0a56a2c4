"""View matrices on pickles whose one feature is their number of frames."""

import pickle
from collections import Counter
from itertools import product

import numpy as np
import pytest

import gaitbench
from gaitbench.api import Descriptor, Silhouettes
from gaitbench.results.summary import summary

VIEWS = [f"{view:03}" for view in range(0, 181, 18)]
FITS, ENCODINGS = [], []


class Length(Descriptor):
    accepts = (Silhouettes,)

    def fit(self, tracks, labels, rng):
        FITS.append(len(tracks))
        return {"dictionary": np.array(len(FITS))}

    def describe(self, track, model):
        frames = np.array(list(track.frames()))
        ENCODINGS.append((int(model["dictionary"]), frames.tobytes()))
        return np.array([len(frames)])


def run_on(root, protocol, lengths):
    FITS.clear()
    ENCODINGS.clear()
    rng = np.random.default_rng(0)
    for (subject, walk, view), length in lengths.items():
        folder = root / subject / walk / view
        folder.mkdir(parents=True)
        masks = rng.choice(np.uint8([0, 255]), (length, 64, 64))
        (folder / f"{view}.pkl").write_bytes(pickle.dumps(masks))
    recipe = {"descriptor": {"name": "length"}, "classifier": {"name": "knn"}}
    return gaitbench.run(recipe, "casia-b", root, protocol=protocol, plugins=[Length], jobs=1)


def test_cross_view_matches_a_case_worked_by_hand(tmp_path):
    by_subject = {
        ("nm-01", "000"): {"075": 10, "076": 20, "077": 30, "001": 21},  # 001 is not enrolled
        ("nm-01", "090"): {"075": 12, "076": 26},
        ("nm-01", "180"): {"075": 30, "076": 20, "077": 10},
        ("nm-05", "000"): {"075": 11, "076": 17, "077": 24, "001": 21},
        ("nm-05", "090"): {"075": 16, "076": 21, "077": 29},
        ("nm-05", "180"): {"075": 28, "076": 21},
        ("bg-01", "000"): {"075": 12},
    }
    lengths = {(s, *where): n for where, own in by_subject.items() for s, n in own.items()}
    result = summary(run_on(tmp_path, "cross-view", lengths))

    cells = [cell for cell in result["cells"] if cell["counted"]]
    assert {(c["set"], c["gallery"], c["probe"]): (c["hits"], c["probes"]) for c in cells} == {
        ("nm", "000", "090"): (2, 3),  # 16 is nearer 20 than 10
        ("nm", "000", "180"): (1, 2),
        ("nm", "090", "000"): (1, 3),  # 17 is nearer 12 than 26, and 077 has no gallery: a miss
        ("nm", "090", "180"): (1, 2),
        ("nm", "180", "000"): (1, 3),
        ("nm", "180", "090"): (1, 3),
        ("bg", "090", "000"): (1, 1),
        ("bg", "180", "000"): (0, 1),
    }
    # The mean of the cells; pooling the probes would give 7 of 16.
    assert result["sets"]["nm"]["rank1"] == pytest.approx(100 * 4 / 9, abs=1e-3)
    assert result["sets"]["bg"]["rank1"] == 50
    assert result["rank1"] == pytest.approx((100 * 4 / 9 + 50) / 2, abs=1e-3)
    assert FITS == [2]


@pytest.mark.parametrize(
    ("protocol", "subjects", "dictionaries", "clips_each"),
    [
        ("view-matrix", ["075", "076"], 11, 2 + 22),
        ("cross-view", ["001", "075", "076"], 1, 22 + 22),
    ],
)
def test_a_matrix_encodes_a_clip_once_for_each_dictionary(
    tmp_path, protocol, subjects, dictionaries, clips_each
):
    lengths = dict.fromkeys(product(subjects, ["nm-01", "nm-05"], VIEWS), 5)
    run = run_on(tmp_path, protocol, lengths)
    assert len(run.cells) == 121
    assert len(FITS) == dictionaries
    assert len(ENCODINGS) == dictionaries * clips_each
    assert set(Counter(ENCODINGS).values()) == {1}
