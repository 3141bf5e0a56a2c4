"""Writes synthetic stand-ins with the names and size of the large data sets.

    python benchmarks/standins.py FOLDER [video masks embeddings] [--share 0.1]

Every clip has its own content, so the cache cannot help. Scores on them mean nothing.
"""

import argparse
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np

from gaitbench_plugins.datasets.ou_mvlp import OuMvlp

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))
from support.trees import write_tree

SIZE = (320, 240)
OTHER_VIEWS = [f"{view:03}" for view in range(0, 181, 18) if view != 90]


def subjects(share: float) -> list[int]:
    """Spread over CASIA-B's 124, so that any share has both background and test subjects."""
    return np.linspace(1, 124, round(124 * share)).round().astype(int).tolist()


def video(root: Path, subject: int) -> None:
    write_tree(root, "casia-b", "video", [subject], frames=100, size=SIZE)


def masks(root: Path, subject: int) -> None:
    """100 frames from the side and 80 in the other views: 1,116,000 files in all."""
    write_tree(root, "casia-b", "masks", [subject], frames=100, size=SIZE)
    write_tree(root, "casia-b", "masks", [subject], frames=80, size=SIZE, view=OTHER_VIEWS)


def embeddings(root: Path, share: float = 1.0) -> Path:
    """256 values for each recording of OU-MVLP's test subjects."""
    rng = np.random.default_rng(0)
    tested = [s for s in OuMvlp().catalogue() if int(s.subject) % 2 == 0 or s.subject == "10307"]
    people, person = np.unique([sample.subject for sample in tested], return_inverse=True)
    kept = person < share * len(people)
    rows = rng.standard_normal((len(people), 256), np.float32)[person[kept]]
    rows += 1.5 * rng.standard_normal(rows.shape, np.float32)
    root.mkdir(parents=True, exist_ok=True)
    (root / "SYNTHETIC").write_text("Random numbers, not embeddings of people.\n")
    keys = np.array([sample.key for sample in tested])[kept]
    np.savez(root / "synthetic.npz", keys=keys, features=rows)
    return root / "synthetic.npz"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("kinds", nargs="*", default=["video", "masks", "embeddings"])
    parser.add_argument("--share", type=float, default=1.0, help="of the subjects")
    parser.add_argument("--jobs", type=int)
    arguments = parser.parse_args()
    for kind in arguments.kinds:
        root = arguments.folder / kind
        if kind == "embeddings":
            embeddings(root, arguments.share)
        else:
            write = partial({"video": video, "masks": masks}[kind], root)
            with ProcessPoolExecutor(arguments.jobs) as pool:
                list(pool.map(write, subjects(arguments.share)))


if __name__ == "__main__":
    main()
