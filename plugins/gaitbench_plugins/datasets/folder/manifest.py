"""Clips listed in a CSV file."""

import os
import unicodedata
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path

from gaitbench.api import BadFile, suggest
from gaitbench.api.datasets import marked_synthetic
from gaitbench.api.finding import WALKERS
from gaitbench.media.files import File, as_file
from gaitbench.media.mocap import companions, holds_poses, with_skeleton
from gaitbench.media.recordings import source_at
from gaitbench.media.rig import NoRig, View, views_of
from gaitbench.media.sources import Files, Frames, Span
from gaitbench.media.tables import read_table
from gaitbench_plugins.datasets.folder.clip import Clip

SPAN = ("first_frame", "last_frame")
RESERVED = ("subject", "path", "background", "walker", *SPAN)


def find_manifest(root: Path) -> Path | None:
    if root.is_file():
        return root if root.suffix.lower() in (".csv", ".tsv", ".txt") else None
    return next((file for file in root.iterdir() if file.name.lower() == "manifest.csv"), None)


def clips_in_manifest(manifest: Path) -> list[Clip]:
    locate = _Locator(manifest.absolute().parent)
    beside = cache(lambda folder: companions(map(as_file, folder.glob("*"))))
    rows = []
    spellings: dict[str, str] = {}
    for line, cells in read_table(manifest, ("subject", "path")).records():
        try:
            _check_subject(cells["subject"], spellings)
            path = locate(cells["path"])
            scene = source_at(locate(cells["background"])) if cells.get("background") else None
            views = _views(path, cells)
            source = views[0] if views else _source(path, cells, beside(path.parent))
            rows.append((line, cells, path, source, scene, views))
        except (ValueError, BadFile) as error:
            raise BadFile(manifest, f"line {line}: {error}") from error
    if not rows:
        raise BadFile(manifest, "it lists no clips")

    top = os.path.commonpath([path.parent for _, _, path, *_ in rows])
    is_marked = cache(marked_synthetic)
    clips = []
    lines: dict[str, int] = {}
    for line, cells, path, source, scene, views in rows:
        name = path.relative_to(top).as_posix()
        name += f":{source.span[0] + 1}-{source.span[1]}" if source.span else ""
        name += f":{source.walker}" if source.walker else ""
        if name in lines:
            raise BadFile(manifest, f"lines {lines[name]} and {line} both list {name}")
        lines[name] = line
        attributes = {key: _folded(cells[key]) for key in sorted(cells) if key not in RESERVED}
        synthetic = is_marked(path.parent)
        clips.append(Clip(name, cells["subject"], attributes, source, scene, synthetic, views))
    return _told_apart(clips)


def _told_apart(clips: list[Clip]) -> list[Clip]:
    """Clips with the same subject and attributes would be taken for one walk."""
    if len({(clip.subject, *clip.attributes.values()) for clip in clips}) == len(clips):
        return clips
    return [replace(clip, attributes=clip.attributes | {"path": clip.key}) for clip in clips]


def _check_subject(subject: str, spellings: dict[str, str]) -> None:
    if not subject:
        raise ValueError("the subject is empty")
    first = spellings.setdefault(_folded(subject).lstrip("0"), subject)
    if first != subject:
        raise ValueError(f"are subjects '{first}' and '{subject}' one person? Spell them alike")


def _folded(text: str) -> str:
    """macOS stores an accent apart from its letter."""
    return unicodedata.normalize("NFKC", text).casefold()


def _span(cells: dict[str, str]) -> Span | None:
    texts = [cells.get(column, "") for column in SPAN]
    if not any(texts):
        return None
    with suppress(ValueError):
        first, last = map(float, texts)
        if 1 <= first <= last < 1e9 and first.is_integer() and last.is_integer():
            return int(first) - 1, int(last)
    raise ValueError(f"frames '{texts[0]}' to '{texts[1]}': give both, as whole numbers from 1")


def _walker(cells: dict[str, str]) -> str:
    walker = _folded(cells.get("walker", ""))
    if walker and walker not in WALKERS:
        raise ValueError(f"the walker is '{walker}'. {suggest(walker, WALKERS)}")
    return walker


def _views(path: Path, cells: dict[str, str]) -> tuple[View, ...]:
    """If the path is the folder of a walk that calibrated cameras filmed."""
    try:
        views = views_of(path)
    except NoRig:
        return ()
    for column in ("background", "walker", "camera", *SPAN):
        if cells.get(column):
            raise ValueError(f"leave '{column}' empty for a folder of calibrated cameras")
    return views


def _source(path: Path, cells: dict[str, str], beside: dict[str, File]) -> Files | Frames:
    span, walker, source = _span(cells), _walker(cells), source_at(path)
    if isinstance(source, Frames):
        return Frames(source.folders, span, walker)
    file = source.files[0]
    if span and (file.suffix == ".pkl" or holds_poses(file)):
        raise ValueError("frames can be chosen only in a video or a folder of images")
    return Files(with_skeleton(file, beside), span, walker)


class _Locator:
    """Finds paths as Windows would: with backslashes, and in any letter case."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.names_in = cache(lambda path: {_folded(name): name for name in os.listdir(path)})

    def __call__(self, text: str) -> Path:
        if not text:
            raise ValueError("the path is empty")
        wanted = Path(os.path.normpath(self.folder / os.path.expanduser(text.replace("\\", "/"))))
        if wanted.exists():
            return wanted
        path = Path(wanted.anchor)
        for part in wanted.parts[1:]:
            if not (path / part).exists():
                names = self.names_in(path) if path.is_dir() else {}
                if _folded(part) not in names:
                    raise ValueError(f"'{text}' was not found: there is no '{part}' in {path}")
                part = names[_folded(part)]
            path /= part
        return path
