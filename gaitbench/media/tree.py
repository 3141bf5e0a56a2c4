"""The walker of folders and of the archives in them."""

import errno
import os
from collections.abc import Iterator
from contextlib import ExitStack
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple

from gaitbench.api import BadFile, UserError, note
from gaitbench.api.datasets import SYNTHETIC
from gaitbench.media import archives
from gaitbench.media.files import File
from gaitbench.media.names import ARCHIVE, is_image, is_junk

_NAME = attrgetter("name")
_SIZE_AND_TIMES = attrgetter("st_size", "st_mtime_ns", "st_ctime_ns")
MAX_NESTING = 4  # archives within archives


class Folder(NamedTuple):
    """A folder on disk, or in `archive`."""

    path: str
    archive: File | None = None

    def __str__(self) -> str:
        return f"{self.archive}/{self.path}".rstrip("/") if self.archive else self.path

    def images(self) -> list[File]:
        if self.archive:
            return archives.images_in(self.archive, self.path)
        entries = _entries(self.path)
        named = (item for item in entries if is_image(item.name) and not is_junk(item.name))
        return [File(item.path) for item in named if not item.is_dir()]

    def stamp(self) -> str:
        if self.archive:
            return f"{self.archive.stamp()}/{self.path}"
        # A data set may have a million frames, so the loops over them stay in C.
        with ExitStack() as stack:
            folder: Any = self.path
            if os.scandir in os.supports_fd:  # saves looking up the whole path for each file
                stack.callback(os.close, folder := os.open(self.path, os.O_RDONLY))
            entries = [entry for entry in os.scandir(folder) if entry.name[0] != "."]
            times = hash(tuple(map(_SIZE_AND_TIMES, map(os.DirEntry.stat, entries))))
        return "/".join([self.path, str(times), *map(_NAME, entries)])


class Listing(NamedTuple):
    """One folder. Its images may be millions in all, so they are listed only on demand."""

    folder: Folder
    parts: tuple[str, ...]  # from the top of the disk; an archive counts as a folder of its name
    image: str  # the name of one of its images, or ""
    files: list[File]  # all but images and archives
    synthetic: bool = False  # a file named SYNTHETIC is in it or in a folder walked on the way


def parts_of(root: Path) -> tuple[str, ...]:
    """What the `parts` of every listing under `root` start with."""
    path = Path(os.path.abspath(root))
    return (*path.parent.parts[1:], ARCHIVE.sub("", path.name) if path.is_file() else path.name)


def walk(root: Path, damaged: list[BadFile] | None = None) -> Iterator[Listing]:
    """Every folder under a folder or archive, without junk, in the same order each time.

    A folder or archive that cannot be read raises BadFile, or is added to `damaged` if given.
    """
    path, walker = os.path.abspath(root), _Walker(damaged)
    if os.path.isdir(path):
        yield from walker.folders(path, parts_of(root))
    elif ARCHIVE.search(path):
        yield from walker.archive(File(path), parts_of(root)[:-1])
    elif os.path.isfile(path):
        yield Listing(Folder(os.path.dirname(path)), parts_of(root)[:-1], "", [File(path)])


def report_damage(damaged: list[BadFile], found_any: bool) -> None:
    """What a walk passed over is noted or, if nothing else was found, is the error."""
    if damaged and not found_any:
        raise damaged[0]
    for error in damaged:
        note(f"Skipped {Path(error.file).name}: {error.cause}")


def _entries(path: str) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(path) as entries:
            return list(entries)
    except OSError as error:
        raise BadFile(path, error.strerror or str(error)) from error


def _only_frames(entries: list[os.DirEntry[str]]) -> list[str]:
    """Their names, if all are images of one type. Most folders are, so no Python loop is needed."""
    names = list(map(_NAME, entries))
    text = f"/{'/'.join(names)}/"
    ending = text[text.rfind(".") :]
    alike = "/." not in text and text.count(ending) == len(names) and is_image(ending[:-1])
    return names if alike and all(map(os.DirEntry.is_file, entries)) else []


class _Walker:
    def __init__(self, damaged: list[BadFile] | None) -> None:
        self.damaged = damaged
        self.marked: list[tuple[str, ...]] = []

    def folders(self, root: str, root_parts: tuple[str, ...]) -> Iterator[Listing]:
        linked = {os.path.realpath(root)}
        waiting = [(root, root_parts)]
        while waiting:
            path, parts = waiting.pop()
            try:
                entries = _entries(path)
            except BadFile as error:
                self.skip(error)
                continue
            images, files, below = _only_frames(entries), [], []
            for entry in () if images else entries:
                if is_junk(entry.name):
                    continue
                if entry.is_symlink() and os.path.isdir(entry.path):
                    if _is_new_folder(entry, linked):
                        below.append((entry.path, (*parts, entry.name)))
                elif entry.is_dir(follow_symlinks=False):
                    below.append((entry.path, (*parts, entry.name)))
                elif is_image(entry.name):
                    images.append(entry.name)
                else:
                    files.append(File(entry.path))
            waiting += sorted(below, reverse=True)
            listing = Listing(Folder(path), parts, min(images, default=""), sorted(files))
            yield from self.opened(listing)

    def opened(
        self, listing: Listing, allowance: archives.Allowance | None = None, depth: int = 0
    ) -> Iterator[Listing]:
        packed = {file: None for file in listing.files if ARCHIVE.search(file.path)}
        if packed:
            listing = listing._replace(files=[file for file in listing.files if file not in packed])
        if any(file.path.endswith(SYNTHETIC) for file in listing.files):
            self.marked.append(listing.parts)
        if any(listing.parts[: len(parts)] == parts for parts in self.marked):
            listing = listing._replace(synthetic=True)
        yield listing
        if self.damaged is not None:
            others = [file for file in listing.files if file.path.endswith((".rar", ".7z"))]
            self.damaged += [BadFile(file, "unpack this kind of archive first") for file in others]
        for file in packed:
            yield from self.archive(file, listing.parts, allowance, depth)

    def archive(
        self,
        file: File,
        above: tuple[str, ...],
        allowance: archives.Allowance | None = None,
        depth: int = 0,
    ) -> Iterator[Listing]:
        if depth == MAX_NESTING:
            raise UserError(f"{file}: refused, as archives are nested over {MAX_NESTING} deep.")
        stem = ARCHIVE.sub("", file.name)
        top = above if above[-1:] == (stem,) else (*above, stem)
        try:
            allowance = allowance or archives.Allowance(file)
            for path, image, files in archives.folders_in(file, allowance):
                inner = [part for part in path.split("/") if part not in ("", ".")]
                parts = (*top, *inner[inner[:1] == [stem] :])
                listing = Listing(Folder(path, file), parts, image, files)
                yield from self.opened(listing, allowance, depth + 1)
        except BadFile as error:
            self.skip(error)

    def skip(self, error: BadFile) -> None:
        # A disk that has gone away would make the copy look partial.
        number = getattr(error.__cause__, "errno", None)
        if self.damaged is None or number not in (None, errno.EACCES, errno.EINVAL):
            raise error
        self.damaged.append(error)


def _is_new_folder(link: os.DirEntry[str], linked: set[str]) -> bool:
    """Links are followed, as data is often kept on another disk, but never round a loop."""
    target = os.path.realpath(link.path)
    if target in linked or Path(os.path.realpath(os.path.dirname(link.path))).is_relative_to(
        target
    ):
        return False
    linked.add(target)
    return True
