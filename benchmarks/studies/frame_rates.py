"""Rank-1 on KTH with d1 as the gallery and d3, at fewer frames a second, as the probes.

python benchmarks/studies/frame_rates.py KTH      # needs the program ffmpeg
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

import gaitbench
from gaitbench.results.summary import summary
from gaitbench_plugins.datasets.kth import Kth

METHODS, RATES, SEEDS = ("pfm", "pfm-plus"), (25, 15, 10), 5
SPLITS = {"d1": "gallery", "d3": "probe"}


def write_passes(kth: Path, folder: Path, probe_rate: int) -> None:
    """Each pass as a file of its own, without loss, and their manifest."""
    lines = ["subject,path,split"]
    for sample in Kth().index(kth):
        if split := SPLITS.get(sample.attributes["scenario"]):
            source, name = sample.sources["video"], sample.key.replace("/", "-") + ".mkv"
            rate = probe_rate if split == "probe" else 25
            cut = "trim=start_frame={}:end_frame={},setpts=PTS-STARTPTS".format(*source.span)
            options = ["-vf", f"{cut},fps={rate}", "-c:v", "ffv1", "-loglevel", "error"]
            subprocess.run(["ffmpeg", "-i", source.name, *options, folder / name], check=True)
            lines.append(f"{sample.subject},{name},{split}")
    (folder / "manifest.csv").write_text("\n".join(lines))


def main(kth: Path) -> None:
    for rate in RATES:
        with tempfile.TemporaryDirectory() as folder:
            write_passes(kth, Path(folder), rate)
            runs = gaitbench.run_all(
                METHODS, "folder", folder, seeds=SEEDS, log=False, progress=False
            )
        for method in METHODS:
            rates = [summary(run)["rank1"] for run in runs if run.method == method]
            spread = f"{min(rates):.1f} to {max(rates):.1f}"
            print(f"{method}, {rate} fps: {np.mean(rates):.1f} ({spread})", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]).absolute())
