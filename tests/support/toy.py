"""A plugin of tiny parts for testing the engine. A recording is a text file of numbers."""

import os
import signal
import time
from pathlib import Path
from typing import ClassVar

import numpy as np

from gaitbench import api
from gaitbench.media.sources import Files


def write_toys(root, subjects=6, takes=5, cameras=1, noise=0.3, seed=0):
    """Gives the arguments of a run. The last value of each recording is its take."""
    rng = np.random.default_rng(seed)
    (root / "data").mkdir(parents=True, exist_ok=True)
    for subject in range(subjects):
        build = rng.normal(size=8)
        for take in range(1, takes + 1):
            for camera in range(cameras):
                values = [*(build + noise * rng.normal(size=8)), take / 1000]
                file = root / "data" / f"s{subject:02}-{take}-c{camera}.txt"
                file.write_text(" ".join(map(str, values)))
    (root / "split.toml").write_text('[gallery]\ntake = "1..3"\n[probes]\ntake = "4..9"\n')
    (root / "toy.toml").write_text(
        'tracker = "copy"\ndescriptor = "centred"\nclassifier = "nearest"\n'
    )
    return {
        "method": root / "toy.toml",
        "dataset": "toy",
        "root": root / "data",
        "protocol": root / "split.toml",
        "plugins": [__file__],
        "jobs": 1,
        "progress": False,
    }


def command_line(toys, *more):
    words = ["run", toys["method"], "toy", "--root", toys["root"], "--protocol", toys["protocol"]]
    return [*map(str, [*words, "--plugin", __file__, *more])]


def record(event):
    if log := os.environ.get("TOY_LOG"):
        with open(log, "a") as file:
            print(event, file=file)


class Toy(api.Dataset):
    """Numbers in text files."""

    modalities: ClassVar = ("features",)
    synthetic: ClassVar = True

    def index(self, root):
        samples = []
        for file in sorted(root.glob("s*.txt")):
            subject, take, camera = file.stem.split("-")
            attributes = {"take": take, "camera": camera}
            samples.append(api.Sample(file.stem, subject, attributes, {"features": Files([file])}))
        return samples

    def load(self, sample, modality):
        file = sample.sources[modality].name
        text = Path(file).read_text()
        if text.startswith("crash"):  # "crash" kills every worker; "crash PATH 1 2" only the first
            _, *rest = text.split()
            if not rest or not Path(rest[0]).exists():
                if rest:
                    Path(rest[0]).touch()
                os.kill(os.getpid(), signal.SIGKILL)
            text = " ".join(rest[1:])
        try:
            return api.Features(np.array([text.split()], float))
        except ValueError as error:
            raise api.BadFile(file, "it is not numbers") from error


class Copy(api.Tracker):
    """Takes its time."""

    accepts: ClassVar = (api.Features,)
    produces: ClassVar = api.Features
    jitter: float = 0.0

    def track(self, recording, rng):
        record("track")
        time.sleep(float(os.environ.get("TOY_SECONDS", 0)))
        if not recording.rows.size:
            raise api.Unusable("nobody is there")
        return api.Features(recording.rows + self.jitter * rng.normal(size=recording.rows.shape))


class Centred(api.Descriptor):
    """Subtracts the background's mean from all values but the take."""

    accepts: ClassVar = (api.Features,)
    keep: tuple[int, int] = (0, 8)
    spoil: float = 1.0

    def fit(self, tracks, labels, rng):
        rows = np.concatenate([track.rows for track in tracks])
        record(f"descriptor {takes(rows)}")
        return {"mean": np.append(rows.mean(axis=0)[:-1], 0)}

    def describe(self, track, model):
        rows = (track.rows - model["mean"]) * self.spoil
        return np.hstack([rows[:, slice(*self.keep)], rows[:, -1:]])


class Cycles(api.Descriptor):
    """Three rows for each recording."""

    accepts: ClassVar = (api.Features,)

    def describe(self, track, model):
        record("cycles")
        return track.rows + np.array([[-0.01], [0], [0.01]])


class Watched(api.Transform):
    """Changes nothing."""

    def fit(self, x, y, rng):
        record(f"transform {takes(x)}")
        return self

    def transform(self, x):
        return x


class Doubled(api.Augmentation):
    """Adds a slightly larger copy."""

    accepts: ClassVar = (api.Features,)

    def variants(self, payload, rng):
        record(f"augmentation {takes(payload.rows)}")
        return [payload, api.Features(payload.rows * 1.001)]


class Nearest(api.Classifier):
    """The nearest mean."""

    power: float = 1.0

    def fit(self, x, y, rng):
        record(f"classifier {takes(x)}")
        return np.stack([x[y == subject].mean(axis=0) for subject in range(y.max() + 1)])

    def scores(self, model, x):
        return -(np.linalg.norm(x[:, None] - model, axis=2) ** self.power)


def takes(rows):
    return "".join(sorted({f"{take * 1000:.0f}" for take in rows[:, -1]}))
