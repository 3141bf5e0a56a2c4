"""From ASF/AMC files to joints and signatures, beside the usual frame-by-frame NumPy reader."""

import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from harness import Row, real_data, seconds

from gaitbench.media.mocap import read_acclaim, read_joints_csv, write_acclaim, write_joints_csv
from gaitbench.media.mocap.asf import read_asf
from gaitbench_plugins.descriptors.sig3d.descriptor import Sig3d

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support.walks import walk


def euler(rx: float = 0, ry: float = 0, rz: float = 0) -> np.ndarray:
    (cx, cy, cz), (sx, sy, sz) = np.cos(angles := np.radians([rx, ry, rz])), np.sin(angles)
    return np.array(
        [
            [cy * cz, sx * sy * cz - cx * sz, cx * sy * cz + sx * sz],
            [cy * sz, sx * sy * sz + cx * cz, cx * sy * sz - sx * cz],
            [-sy, sx * cy, cx * cy],
        ]
    )


def plain_ends(asf: Path, amc: Path) -> list[dict[str, np.ndarray]]:
    skeleton = read_asf(asf)
    frames: list[dict[str, list[float]]] = []
    for name, *values in map(str.split, amc.read_text().splitlines()):
        if name.isdigit():
            frames.append({})
        elif frames:
            frames[-1][name] = [float(value) for value in values]
    posed = []
    for frame in frames:
        ends = {"root": np.array(frame["root"][:3]) * skeleton.mm_per_unit}
        turns = {"root": euler(*frame["root"][3:])}
        for name, bone in list(skeleton.bones.items())[1:]:
            own = euler(**dict(zip(bone.freedoms, frame.get(name, []), strict=True)))
            turns[name] = turns[bone.parent] @ bone.axes @ own @ bone.axes.T
            ends[name] = ends[bone.parent] + bone.length * turns[name] @ bone.direction
        posed.append(ends)
    return posed


def row(case: str, asf: Path, amc: Path) -> Row:
    poses, ends = read_acclaim(asf, amc), plain_ends(asf, amc)
    np.testing.assert_allclose(poses.joints[-1, 5], ends[-1]["ltibia"][[2, 0, 1]], atol=0.01)
    ours = seconds(lambda: Sig3d(signature="all").describe(read_acclaim(asf, amc), {}))
    peer = seconds(lambda: plain_ends(asf, amc))
    each, name = 1000 / len(ends), "NumPy frame by frame, joints only"
    return Row("ASF/AMC to signatures", case, ours * each, peer * each, name, "ms a frame", 2)


def csv_row(file: Path, frames: int) -> Row:
    write_joints_csv(walk(seconds=frames / 25, fps=25, noise=3), file)
    ours = seconds(lambda: read_joints_csv(file))
    peer = seconds(lambda: np.loadtxt(file, delimiter=",", skiprows=1))
    case = f"a synthetic walk of {frames:,} frames"
    return Row("Joints CSV to poses", case, 1000 * ours, 1000 * peer, "numpy.loadtxt", "ms", 0.5)


def rows() -> Iterable[Row]:
    with tempfile.TemporaryDirectory() as folder:
        files = Path(folder, "walk.asf"), Path(folder, "walk.amc")
        for length in (4, 60):
            write_acclaim(walk(seconds=length, fps=120), *files)
            yield row(f"a synthetic walk of {length} s", *files)
        for frames in (100, 1000, 20_000):
            yield csv_row(Path(folder, "walk.csv"), frames)
    if data := real_data():
        yield row("a CMU walk", data / "cmu/35/35.asf", data / "cmu/35/35_01.amc")
