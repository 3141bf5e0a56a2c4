"""The base of data sets whose file and folder names say what each recording is."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import product
from pathlib import Path
from typing import ClassVar, Literal, NamedTuple

from gaitbench.api import BadFile, Dataset, Sample, Silhouettes, Source, Video, note
from gaitbench.media.files import File
from gaitbench.media.names import VIDEOS, undoubled
from gaitbench.media.recordings import load_silhouettes, load_video
from gaitbench.media.sources import Files, Frames, WithBackground
from gaitbench.media.tree import Folder, Listing, parts_of, walk

VIDEO = "(?:" + "|".join(map(re.escape, VIDEOS)) + ")"
FRAME = r"/[^/]+"

Names = tuple[str, ...]  # the subject, then the value of each of the data set's `fields`


class Rule(NamedTuple):
    """`pattern` matches the end of a lower-case path; its groups are `subject` and the fields.

    For a folder of frames it is the path of one frame. A background may leave out fields.
    """

    role: Literal["video", "silhouettes", "background"]
    pattern: str
    frames: bool = False


Found = dict[Rule, dict[Names, list[File | Folder]]]


class NamedDataset(Dataset):
    fields: ClassVar[tuple[str, ...]]
    rules: ClassVar[tuple[Rule, ...]]  # of two forms of one recording, the earlier is used
    fps: ClassVar[float] = 25.0
    treadmill: ClassVar[bool] = False

    def attributes(self, values: Names) -> dict[str, str]:
        return dict(zip(self.fields, values, strict=True))

    def scene(self, names: Names) -> Names:
        """The names of the empty scene that goes with a walk."""
        return names

    def index(self, root: Path) -> list[Sample]:
        sources: dict[Names, dict[str, Source]] = {}
        scenes: dict[Names, Files | Frames] = {}
        found, synthetic = self._find(root)
        for rule, places in found.items():
            for names, copies in places.items():
                if rule.role == "background":
                    scenes.setdefault(names, _source(rule, copies))
                else:
                    sources.setdefault(names, {}).setdefault(rule.role, _source(rule, copies))
        for names, by_modality in sources.items() if scenes else ():
            video, scene = by_modality.get("video"), scenes.get(self.scene(names))
            if scene and isinstance(video, Files | Frames):
                by_modality["video"] = WithBackground(video, scene)
        return self._samples(((names, sources[names]) for names in sorted(sources)), synthetic)

    def load(self, sample: Sample, modality: str) -> Video | Silhouettes:
        loader = load_video if modality == "video" else load_silhouettes
        return loader(sample.sources[modality], self.fps, self.treadmill)

    def every(self, *values: Iterable[str]) -> list[Sample]:
        """For a catalogue: each combination of subjects and of the fields' values."""
        return self._samples((names, {}) for names in product(*values))

    def _samples(
        self, named: Iterable[tuple[Names, Mapping[str, Source]]], synthetic: bool = False
    ) -> list[Sample]:
        attributes = cache(self.attributes)  # shared, to keep large indexes small
        return [
            Sample("/".join(names), names[0], attributes(names[1:]), sources, synthetic)
            for names, sources in named
        ]

    def _find(self, root: Path) -> tuple[Found, bool]:
        """What each rule matches, and whether any of it is marked as synthetic."""
        synthetic = False
        found: Found = {rule: {} for rule in self.rules}
        patterns = {rule: re.compile(f"/(?:{rule.pattern})$") for rule in self.rules}
        groups = ("subject", *self.fields)
        root_length = len(_path(parts_of(root)))
        damaged: list[BadFile] = []
        for listing in walk(root, damaged):
            for path, place in _candidates(listing):
                for rule, pattern in patterns.items():
                    if rule.frames != isinstance(place, Folder):
                        continue
                    if match := pattern.search(path):
                        if _names_start(match) < root_length:
                            return self._find(_parent(root))  # the root is one subject's folder
                        values = match.groupdict("")
                        names = tuple(values.get(group, "") for group in groups)
                        found[rule].setdefault(names, []).append(place)
                        synthetic |= listing.synthetic
                        break
        if damaged and not any(found.values()):
            raise damaged[0]
        for error in damaged:
            note(f"Skipped {Path(error.file).name}: {error.cause}")
        return found, synthetic


def numbered(first: int, last: int, form: str) -> list[str]:
    return [form.format(number) for number in range(first, last + 1)]


def subjects_up_to(count: int, found: Sequence[Sample]) -> list[str]:
    """For a data set whose subjects' names are not published: those found, and stand-ins."""
    names = sorted({sample.subject for sample in found})
    return names + numbered(len(names) + 1, count, "unknown-{}")


def _path(parts: Iterable[str]) -> str:
    return "/" + "/".join(undoubled(parts)).lower()


def _candidates(listing: Listing) -> Iterator[tuple[str, File | Folder]]:
    if listing.image or listing.files:
        folder = _path(listing.parts)
        if listing.image:
            yield f"{folder}/{listing.image.lower()}", listing.folder
        for file in listing.files:
            yield f"{folder}/{file.name.lower()}", file


def _names_start(match: re.Match[str]) -> int:
    return min(start for name in match.re.groupindex if (start := match.start(name)) >= 0)


def _parent(root: Path) -> Path:
    return Path(os.path.abspath(root)).parent


def _source(rule: Rule, places: list[File | Folder]) -> Files | Frames:
    """An archive is often kept beside its unpacked copy, which is the quicker to read."""
    if len(places) > 1:
        places.sort(key=lambda place: place.archive is not None)
    if rule.frames:
        return Frames(tuple(place for place in places if isinstance(place, Folder)))
    files = [place for place in places if isinstance(place, File)]
    # Of two copies, the shorter may be what a broken download left.
    return Files([max(files, key=File.length)] if len(files) > 1 else files)
