"""Scoring with mAP on a large gallery, beside a full sort of each probe's distances."""

import json
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from harness import Row, python

SUBJECTS, RECORDINGS, VALUES = 6000, 40, 256  # each subject has one probe more
PEER_PROBES = 600  # the peer's time is in proportion to its probes, so it scores only these
NOISE = 2.0


def write_embeddings(folder: Path) -> np.ndarray:
    """Synthetic features in OpenGait's form, as (subject, recording, value)."""
    rng = np.random.default_rng(0)
    rows = NOISE * rng.standard_normal((SUBJECTS, RECORDINGS + 1, VALUES), np.float32)
    rows += rng.standard_normal((SUBJECTS, 1, VALUES), np.float32)
    people = [f"{subject:05}" for subject in range(SUBJECTS)]
    walks = [f"walk{walk:02}" for walk in range(RECORDINGS + 1)]
    np.savez(
        folder / "synthetic.npz",
        embeddings=rows.reshape(-1, VALUES),
        labels=np.repeat(people, len(walks)),
        types=np.tile(walks, SUBJECTS),
        views=np.full(SUBJECTS * len(walks), "090"),
    )
    probes = [f"{person}-walk00-090" for person in people]
    partition = {"TRAIN_SET": [], "TEST_SET": people, "PROBE_SET": probes}
    (folder / "partition.json").write_text(json.dumps(partition))
    (folder / "SYNTHETIC").write_text("Random numbers, not embeddings of people.\n")
    return rows


def full_sort(probes: np.ndarray, gallery: np.ndarray) -> np.ndarray:
    """The average precision of each probe, whose subject is its own number."""
    labels, lengths = np.arange(len(gallery)) // RECORDINGS, (gallery**2).sum(axis=1)
    precisions = []
    for start in range(0, len(probes), 200):
        block = probes[start : start + 200]
        squares = (block**2).sum(axis=1)[:, None] + lengths - 2 * block @ gallery.T
        for subject, order in enumerate(np.argsort(squares, axis=1), start):
            places = np.flatnonzero(labels[order] == subject) + 1
            precisions.append(np.mean(np.arange(1, len(places) + 1) / places))
    return np.array(precisions)


def ours(folder: Path) -> tuple[dict[str, float], np.ndarray]:
    """A whole run from an empty cache, in a process of its own."""
    peak = python(__file__, folder, home=folder / "home").largest_bytes
    usage = json.loads((folder / "usage.json").read_text()) | {"gigabytes": peak / 1e9}
    return usage, np.load(folder / "precisions.npy")


def run_once(folder: Path) -> None:
    import gaitbench

    run = gaitbench.run(
        "external", "opengait", root=folder, embeddings=folder / "synthetic.npz", jobs=1
    )
    usage = {"whole": time.process_time(), "scoring": run.stage_seconds["classify"]}
    (folder / "usage.json").write_text(json.dumps(usage))
    np.save(folder / "precisions.npy", run.cells[0].precisions)


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as name:
        features = write_embeddings(Path(name))
        probes, gallery = features[:PEER_PROBES, 0].copy(), features[:, 1:].reshape(-1, VALUES)
        del features
        start = time.process_time()
        expected = full_sort(probes, gallery)
        peer = (time.process_time() - start) * SUBJECTS / PEER_PROBES
        del gallery
        usage, precisions = ours(Path(name))
    np.testing.assert_allclose(precisions[:PEER_PROBES].mean(), expected.mean(), atol=1e-4)
    case = f"{SUBJECTS:,} probes, {SUBJECTS * RECORDINGS:,} recordings of {VALUES} values"
    yield Row("Scoring with mAP", case, usage["scoring"], peer, "NumPy's full sort", target=2)
    case = f"The same as a whole run, within {usage['gigabytes']:.1f} GB"
    yield Row("Scoring with mAP", case, usage["whole"], peer, "NumPy's full sort", target=2)


if __name__ == "__main__":
    run_once(Path(sys.argv[1]))
