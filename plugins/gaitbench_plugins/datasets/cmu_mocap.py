"""Walks from the CMU Graphics Lab Motion Capture Database."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from gaitbench.api import BadFile, Dataset, Poses, Sample, note
from gaitbench.media.files import File
from gaitbench.media.mocap import read_acclaim
from gaitbench.media.sources import Files
from gaitbench.media.tables import read_table
from gaitbench.media.tree import report_damage, walk

WALKS = "walks.csv"
USUAL_FPS = 120.0
_TRIAL = re.compile(r"(?:.*[/\\])?(\d{1,9})_(\d{1,9})(?:\.amc)?", re.IGNORECASE)
_SKELETON = re.compile(r"(\d{1,9})\.asf", re.IGNORECASE)

_Trial = tuple[int, int]  # CMU's subject number and the trial's


@dataclass(frozen=True)
class Motion:
    amc: File
    asf: File | None
    fps: float
    lacking: tuple[Sample, ...]  # the trials that its list names but its copy does not have

    @property
    def name(self) -> str:
        return str(self.amc)

    def stamp(self) -> str:
        return f"{self._files().stamp()}@{self.fps:g}"

    def digest(self) -> str:
        return f"{self._files().digest()}@{self.fps:g}"

    def _files(self) -> Files:
        return Files(filter(None, (self.amc, self.asf)))


class CmuMocap(Dataset):
    """CMU's motion capture. A walks.csv (trial, person, fps) picks the trials that are walks."""

    citation = "CMU Graphics Lab Motion Capture Database"
    modalities = ("mocap",)
    default_protocol = "by-walk"
    obtain = "Download the ASF and AMC files of some walks from http://mocap.cs.cmu.edu (free)."
    layout = f"07/07.asf\n07/07_01.amc\n{WALKS} (optional: trial, person, fps)"

    def index(self, root: Path) -> list[Sample]:
        damaged: list[BadFile] = []
        marked = {file: found.synthetic for found in walk(root, damaged) for file in found.files}
        motions: dict[_Trial, File] = {}
        skeletons: dict[int, File] = {}
        for file in sorted(marked, key=lambda file: file.archive is not None):
            if file.suffix == ".amc" and (named := _TRIAL.fullmatch(file.name)):
                motions.setdefault((int(named[1]), int(named[2])), file)
            elif named := _SKELETON.fullmatch(file.name):
                skeletons.setdefault(int(named[1]), file)
        report_damage(damaged, bool(motions))
        if not motions:
            return []

        above = [File(str(up / WALKS)) for up in root.absolute().parents[:2]]
        lists = [file for file in marked if file.name.lower() == WALKS]
        if lists := lists or [file for file in above if Path(file.path).is_file()]:
            chosen = _read_walks(lists[0])
        else:
            note(f"There is no {WALKS}: every trial counts as a walk, each number as a person.")
            chosen = {trial: (f"{trial[0]:02}", USUAL_FPS) for trial in motions}
        listed = {
            trial: Sample(_name(trial), person, {"trial": _name(trial)})
            for trial, (person, _) in sorted(chosen.items())
        }
        lacking = tuple(sample for trial, sample in listed.items() if trial not in motions)
        if len(lacking) == len(listed):
            raise BadFile(lists[0], f"none of its trials is here, such as {lacking[0].key}")
        samples = []
        for trial in sorted(listed.keys() & motions.keys()):
            motion = Motion(motions[trial], skeletons.get(trial[0]), chosen[trial][1], lacking)
            samples.append(
                replace(listed[trial], sources={"mocap": motion}, synthetic=marked[motion.amc])
            )
        return samples

    def expected(self, found: Sequence[Sample]) -> list[Sample]:
        """The database has no list of its walks, so the copy's own list says what is whole."""
        motion = found[0].sources["mocap"] if found else None
        return [*found, *motion.lacking] if isinstance(motion, Motion) else []

    def load(self, sample: Sample, modality: str) -> Poses:
        motion = sample.sources[modality]
        assert isinstance(motion, Motion)
        if not motion.asf:
            raise BadFile(motion.amc, f"its skeleton, {sample.key.split('_')[0]}.asf, is missing")
        return read_acclaim(motion.asf, motion.amc, motion.fps)


def _name(trial: _Trial) -> str:
    return f"{trial[0]:02}_{trial[1]:02}"


def _read_walks(file: File) -> dict[_Trial, tuple[str, float]]:
    """Each trial's person and rate."""
    table = read_table(file, required=["trial", "person"])
    if not table.rows:
        raise BadFile(file, "it lists no trials")
    rates = table.numbers(["fps"])[:, 0] if "fps" in table.columns else [math.nan] * len(table.rows)
    chosen: dict[_Trial, tuple[str, float]] = {}
    for (line, row), rate in zip(table.records(), rates, strict=True):
        named = _TRIAL.fullmatch(row["trial"])
        if not named:
            raise BadFile(file, f"line {line}: expected a trial such as 07_01: {row['trial']!r}")
        if not row["person"]:
            raise BadFile(file, f"line {line}: {row['trial']} has no person")
        fps = USUAL_FPS if math.isnan(rate) else float(rate)
        if not 1 <= fps <= 10_000:
            raise BadFile(file, f"line {line}: fps must be from 1 to 10000, not {row['fps']}")
        # A spreadsheet turns 07 into 7.
        person = row["person"].lstrip("0").zfill(2) if row["person"].isdecimal() else row["person"]
        trial = int(named[1]), int(named[2])
        if chosen.setdefault(trial, (person, fps)) != (person, fps):
            raise BadFile(file, f"line {line}: {_name(trial)} is listed before, with other values")
    return chosen
