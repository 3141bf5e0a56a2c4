"""The tables of docs/pfm-plus.md: what each idea adds, and KTH with the scene masked out.

python benchmarks/studies/pfm_plus.py KTH CASIA_C CASIA_A [--rows WORD ...] [--jobs N]
"""

import argparse
from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Literal

import cv2
import numpy as np

import gaitbench
from gaitbench.registry import Registry
from gaitbench.toolkit.walker import follow
from gaitbench_plugins.datasets.casia_a import CasiaA
from gaitbench_plugins.datasets.kth import Kth

GREY = 128


def only(**weights: int) -> dict:
    branches = "trajectories", "shape", "motion", "bands", "folded"
    return {"weights": dict.fromkeys(branches, 0) | weights}


ABLATIONS = {
    "All five branches": {},
    "Trajectories alone": only(trajectories=1),
    "Shape alone": only(shape=1),
    "Motion alone": only(motion=1),
    "Bands alone": only(bands=1),
    "Folded bands alone": only(folded=1),
    "No bands of either kind": only(trajectories=1, shape=2, motion=2),
    "No whitening": {"transforms.whiten.strength": 0},
    "SVM with an intercept": {"classifier.intercept": True},
}


class MaskedKth(Kth):
    """One flat tone outside the walker's widened box, or outside their dilated silhouette.

    A hard mask in mid-grey draws a new contour that moves with the walker. A soft one fades to the
    scene's mean tone along the walk, so it takes the scene away and adds little.
    """

    outside: Literal["box", "silhouette"] = "box"
    soft: bool = False

    def load(self, sample, modality):
        video = super().load(sample, modality)
        frames = np.array(list(video.frames()))
        kept = np.zeros_like(frames)
        for sighting in follow(video):
            if self.outside == "silhouette":
                kept[sighting.number] = cv2.dilate(sighting.mask(), np.ones((7, 7), np.uint8))
            else:
                margins = (sighting.box[3] - sighting.box[1]) * np.array([-0.12, -0.06, 0.12, 0.06])
                left, top, right, bottom = (sighting.box + margins).clip(0).round().astype(int)
                kept[sighting.number, top:bottom, left:right] = 255
        if self.soft:
            tone = np.median(frames, axis=0)[kept.any(axis=0)].mean()
            for frame, mask in zip(frames, kept, strict=True):
                frame[:] = tone + cv2.blur(mask, (5, 5)) / 255 * (frame - tone)
        else:
            frames[kept == 0] = GREY

        def decode(colour):
            return (cv2.cvtColor(f, cv2.COLOR_GRAY2BGR) if colour else f for f in frames)

        return replace(video, decode=decode)


def halvings(root: str, count: int) -> Iterator[dict]:
    """Settings of CASIA-A's `cross-view` that split the people at random."""
    people = sorted({sample.subject for sample in CasiaA().index(Path(root))})
    rng = np.random.default_rng(0)
    for _ in range(count):
        halves = [half.tolist() for half in np.array_split(rng.permutation(people), 2)]
        settings = {}
        for name, (tested, learnt) in {"fold1": halves, "fold2": halves[::-1]}.items():
            for role, who in {"background": learnt, "gallery": tested, "probes": tested}.items():
                settings[f"protocol.sets.{name}.{role}"] = {"fold": ["1", "2"], "subject": who}
        yield settings


def rate(runs, its_set: str = "") -> float:
    """Rank-1, averaged over the seeds and the cells that count."""
    cells = [
        cell for run in runs for cell in run.cells if cell.counted and its_set in ("", cell.set)
    ]
    return 100 * np.mean([np.mean(cell.ranks == 1) for cell in cells])


def print_row(*cells) -> None:
    texts = (cell if isinstance(cell, str) else f"{cell:.1f}" for cell in cells)
    print(f"| {' | '.join(texts)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("kth", "casia_c", "casia_a"):
        parser.add_argument(name, help="the data set's folder")
    parser.add_argument("--rows", nargs="+", default=[""], help="only rows with one of these words")
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--jobs", type=int)
    options = parser.parse_args()

    def runs(dataset, root, settings, **more):
        settings = settings | {"need_background": []}
        quietly = {"seeds": options.seeds, "jobs": options.jobs, "log": False, "progress": False}
        return gaitbench.run_all(["pfm-plus"], dataset, root, settings=settings, **quietly, **more)

    def wanted(name: str) -> bool:
        return any(word.lower() in name.lower() for word in options.rows)

    print_row("", "KTH", "KTH `d4`", "CASIA-C", "CASIA-A across views")
    for name, settings in ABLATIONS.items():
        if wanted(name):
            kth = runs("kth", options.kth, settings)
            casia_c = runs("casia-c", options.casia_c, settings)
            casia_a = runs("casia-a", options.casia_a, settings, protocol="cross-view")
            print_row(name, rate(kth), rate(kth, "d4"), rate(casia_c), rate(casia_a))

    if wanted("Other halves"):
        rates = [
            rate(runs("casia-a", options.casia_a, settings, protocol="cross-view"))
            for settings in halvings(options.casia_a, 12)
        ]
        print_row(
            "Other halves of CASIA-A: mean, least, most", np.mean(rates), min(rates), max(rates)
        )

    masked = {"plugins": [MaskedKth], "protocol": Registry().load("protocol", "kth/scenarios")}
    for outside, soft in product(("box", "silhouette"), (True, False)):
        if wanted(name := f"{'Soft' if soft else 'Hard'} mask about the {outside}"):
            settings = {"dataset.outside": outside, "dataset.soft": soft}
            found = runs("masked-kth", options.kth, settings, **masked)
            print_row(name, rate(found), rate(found, "d4"))


if __name__ == "__main__":
    main()
