"""apso's mean joint error on `demo`, and on a copy in GPJATK's layout that has true joints.

python benchmarks/studies/joint_error.py [ROOT]
"""

import sys
from collections import defaultdict
from pathlib import Path

import numpy as np

from gaitbench.api import MultiView
from gaitbench.media.joint_errors import joint_errors
from gaitbench_plugins.datasets.demo.dataset import Demo
from gaitbench_plugins.datasets.gpjatk import Gpjatk
from gaitbench_plugins.trackers.apso.tracker import Apso


def walks(dataset, root: Path, attribute: str) -> dict[tuple[str, str], list]:
    grouped = defaultdict(list)
    for sample in dataset.index(root):
        grouped[sample.subject, sample.attributes[attribute]].append(sample)
    return grouped


def report(title: str, tracker: Apso, dataset, truths: list[tuple[list, object]]) -> None:
    errors = []
    for samples, truth in truths:
        videos = (dataset.load(sample, "video") for sample in samples if "video" in sample.sources)
        poses = tracker.track(MultiView(tuple(videos)), np.random.default_rng(0))
        errors.append(np.nanmean(joint_errors(poses, truth)))
    print(f"{title}: mean {np.mean(errors):.1f} mm, worst walk {max(errors):.1f}", flush=True)


def main() -> None:
    if sys.argv[1:]:
        rig = Gpjatk()
        every = walks(rig, Path(sys.argv[1]), "sequence").values()
        truths = [(samples, rig.true_poses(samples[0])) for samples in every]
        for settings in ({}, {"empty_scene": False}, {"form": "plain"}):
            report(str(settings or "default"), Apso(**settings), rig, truths)
    demo = Demo()
    for wanted in ("nm-01", "cl-01", "bg-01"):
        truths = [
            (samples, demo.load(next(s for s in samples if "mocap" in s.sources), "mocap"))
            for (_, walk), samples in walks(demo, Path(), "walk").items()
            if walk == wanted
        ]
        report(f"demo {wanted}", Apso(), demo, truths)


if __name__ == "__main__":
    main()
