"""The gait energy image from mask files, beside the field's normalisation written plainly."""

import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

import cv2
import numpy as np
from harness import Row, real_data, seconds

from gaitbench.media import tree
from gaitbench.media.images import open_masks
from gaitbench_plugins.descriptors.gei import Gei
from gaitbench_plugins.trackers.outline import Outline

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support.energy import plain_energy
from support.walkers import Walk


def row(case: str, walks: list[list[Path]]) -> Row:
    def ours() -> None:
        for files in walks:
            Gei().describe(Outline().track(open_masks(files), np.random.default_rng(0)), {})

    def peer() -> None:
        for files in walks:
            plain_energy(cv2.imread(str(file), cv2.IMREAD_GRAYSCALE) for file in files)

    each = 1000 / sum(map(len, walks))
    timings = seconds(ours) * each, seconds(peer) * each
    return Row("GEI", case, *timings, "OpenCV and NumPy", "ms a frame", target=2)


def saved(folder: Path, walks: Iterable[Iterable[bytes]]) -> list[list[Path]]:
    files: list[list[Path]] = []
    for number, walk in enumerate(walks):
        files.append([])
        for frame, content in enumerate(walk):
            files[-1].append(folder / f"{number}-{frame}.png")
            files[-1][-1].write_bytes(content)
    return files


def rows() -> Iterable[Row]:
    with tempfile.TemporaryDirectory() as name:
        masks = (Walk(person, frames=100, size=(320, 240)).masks() for person in range(10))
        walks = ((cv2.imencode(".png", mask)[1].tobytes() for mask in walk) for walk in masks)
        yield row("synthetic masks, 320×240, with decoding", saved(Path(name), walks))
        if data := real_data():
            folders = [found.folder for found in tree.walk(data / "casia-c") if found.image][:20]
            walks = ((file.read() for file in folder.images()) for folder in folders)
            yield row("CASIA-C masks, with decoding", saved(Path(name), walks))
