import csv
import re
from pathlib import Path

import numpy as np

from gaitbench.api import BadFile, Dataset, Poses, Sample
from gaitbench.media.mocap import poses_from_markers
from gaitbench.media.sources import Files
from gaitbench.media.tree import walk

NAME = re.compile(r"subject(\d+)_seq_(\d+)_.*positions.*\.csv", re.IGNORECASE)


class Kinect(Dataset):
    """Kinect joints of people who walk towards the sensor, normally and then with a limp."""

    citation = "Kozlow, Abid and Yanushkevich, University of Calgary, SSCI 2017"
    modalities = ("mocap",)
    obtain = "Ask its authors at the University of Calgary. It is for research only."
    layout = "sub1/Run1/subject1_Seq_1_Gen_F_GeometricPositions_N.csv"

    def index(self, root: Path) -> list[Sample]:
        samples = {}
        for listing in walk(root):
            for file in listing.files:
                if named := NAME.fullmatch(file.name):
                    subject, run = named.groups()
                    key = f"{subject}/{run}"
                    samples[key] = Sample(key, subject, {"run": run}, {"mocap": Files([file])})
        return list(samples.values())

    def load(self, sample: Sample, modality: str) -> Poses:
        (file,) = sample.sources[modality].files
        lines = file.read().decode("utf-8-sig", "replace").splitlines()
        rows = [row for row in csv.reader(lines) if any(row)]
        if len(rows) < 2:
            raise BadFile(file, "it is empty")
        # Only a point's first column has its name: "Hip Left X, Y, Z" or "ShouldL X,Y,Z".
        header = [cell.strip().lower().replace("should", "shoulder") for cell in rows[0]]
        firsts = {header[at - 1][:-1]: at - 1 for at, cell in enumerate(header) if cell == "y"}
        if not firsts:
            raise BadFile(file, "its first row must name the points, with commas: Head X, Y, Z")
        try:
            table = np.array(rows[1:], float)
        except ValueError as error:
            raise BadFile(file, f"it is not a table of numbers ({error})") from error
        markers = {name: table[:, at : at + 3] for name, at in firsts.items()}
        return poses_from_markers(markers, fps=30, file=file)
