"""The data set's index, and its three modalities."""

import hashlib
from dataclasses import dataclass
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np

from gaitbench.api import JOINTS, Dataset, Poses, Sample, Silhouettes, Video
from gaitbench_plugins.datasets.demo.cameras import camera
from gaitbench_plugins.datasets.demo.design import CAMERAS, FPS, SUBJECTS, VERSION, WALKS, Walk
from gaitbench_plugins.datasets.demo.motion import move


@dataclass(frozen=True)
class Generated:
    """A source whose content follows from its name and the generator's version."""

    name: str

    def stamp(self) -> str:
        return f"{self.name} {VERSION}"

    def digest(self) -> str:
        return hashlib.sha256(self.stamp().encode()).hexdigest()[:32]


class Demo(Dataset):
    """Synthetic: 12 generated people, 7 walks each, four calibrated cameras. Needs no download."""

    modalities = ("video", "silhouettes", "mocap")
    default_protocol = "side-view"
    calibrated = True
    embedded = True
    synthetic = True

    def index(self, root: Path) -> list[Sample]:
        return self.catalogue()

    def catalogue(self) -> list[Sample]:
        samples = []
        for subject, walk in product(SUBJECTS, WALKS):
            attributes = {"walk": walk, "condition": Walk(subject, walk).condition}
            samples.append(_sample(subject, attributes, "mocap"))
            for view in CAMERAS:
                samples.append(
                    _sample(subject, attributes | {"camera": view}, "video", "silhouettes")
                )
        return samples

    def load(self, sample: Sample, modality: str) -> Video | Silhouettes | Poses:
        walk = Walk(sample.subject, sample.attributes["walk"])
        if modality == "mocap":
            points = move(walk)
            return Poses(np.stack([points[joint] for joint in JOINTS], axis=1), FPS)

        from gaitbench_plugins.datasets.demo import clips

        view = sample.attributes["camera"]
        if modality == "silhouettes":
            return Silhouettes(partial(clips.masks, walk, view), FPS)
        empty = Video(partial(clips.empty_frames, walk, view), FPS, camera=camera(view))
        return Video(partial(clips.frames, walk, view), FPS, background=empty, camera=camera(view))


def _sample(subject: str, attributes: dict[str, str], *modalities: str) -> Sample:
    key = "-".join(filter(None, [subject, attributes["walk"], attributes.get("camera")]))
    sources = {modality: Generated(f"demo/{modality}/{key}") for modality in modalities}
    return Sample(key, subject, attributes, sources)
