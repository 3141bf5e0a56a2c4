"""The cache of finished tasks: arrays by key, each with a receipt of how the task went."""

import json
import os
import time
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from io import BufferedReader
from pathlib import Path
from typing import Any

import numpy as np
from xxhash import xxh3_64_intdigest

from gaitbench.api import UserError, cache_folder
from gaitbench.media.files import UNFINISHED, written_whole

ARRAYS = ".arrays"


class Lost(Exception):
    """A cache file was pruned or damaged while it was needed. Its task is done again."""


@dataclass(frozen=True)
class Receipt:
    seconds: float
    size: int
    notes: list[str] = field(default_factory=list)
    failures: dict[str, str] = field(default_factory=dict)  # cause by recording digest


def _path(key: str, suffix: str) -> Path:
    return cache_folder() / f"tasks/{key[:2]}/{key}{suffix}"


def write(key: str, arrays: Mapping[str, Any], compress: bool) -> int:
    """A line of JSON and then the arrays' bytes, whose size it gives. Tracks are read many times
    over, and an .npz is slower, for its headers and its checksum."""
    entries, contents = {}, []
    for name, value in arrays.items():
        array = np.asarray(value)
        if array.dtype.hasobject:
            raise UserError(f"'{name.rpartition('.')[2]}' must be an array, a number or text.")
        content: Any = np.ascontiguousarray(array).reshape(-1).view(np.uint8)
        contents.append(zlib.compress(content, 1) if compress else content)
        kind = np.lib.format.dtype_to_descr(array.dtype)
        entries[name] = kind, array.shape, len(contents[-1]), xxh3_64_intdigest(contents[-1])
    header = json.dumps([compress, entries]).encode()
    with written_whole(_path(key, ARRAYS)) as file:
        file.writelines([b"%d %b\n" % (xxh3_64_intdigest(header), header), *contents])
        return file.tell()


def _arrays(file: BufferedReader, wanted: set[str]) -> Iterator[tuple[str, np.ndarray]]:
    checksum, _, header = file.readline()[:-1].partition(b" ")
    if int(checksum) != xxh3_64_intdigest(header):
        raise ValueError("damaged")
    compressed, entries = json.loads(header)
    for name, (kind, shape, size, expected) in entries.items():
        if wanted and name not in wanted:
            file.seek(size, os.SEEK_CUR)
            continue
        content: Any = np.empty(size, np.uint8)
        if file.readinto(content) < size or xxh3_64_intdigest(content) != expected:
            raise ValueError("damaged")
        content = bytearray(zlib.decompress(content)) if compressed else content
        yield name, np.ndarray(shape, np.lib.format.descr_to_dtype(kind), content)


def read(key: str, names: Sequence[str] = ()) -> dict[str, np.ndarray]:
    try:
        with _path(key, ARRAYS).open("rb") as file:
            arrays = dict(_arrays(file, set(names)))
        return {name: arrays[name] for name in names or arrays}
    except (OSError, KeyError, ValueError) as error:
        # A network disk may fail for a moment, or not yet show what another machine wrote.
        if not isinstance(error, OSError):
            drop(key)
        raise Lost(key) from error


def write_receipt(key: str, receipt: Receipt) -> None:
    with written_whole(_path(key, ".json")) as file:
        file.write(json.dumps(asdict(receipt)).encode())


def read_receipt(key: str) -> Receipt | None:
    try:
        return Receipt(**json.loads(_path(key, ".json").read_bytes()))
    except (OSError, TypeError, ValueError):
        return None


def holds(key: str, receipt: Receipt) -> bool:
    try:
        return _path(key, ARRAYS).stat().st_size == receipt.size
    except OSError:
        return False


def drop(key: str) -> None:
    with suppress(FileNotFoundError, PermissionError):  # in use, on Windows
        _path(key, ARRAYS).unlink()


def files() -> Iterator[tuple[Path, os.stat_result]]:
    """Every file in the cache, plugins' too."""
    for folder, _, names in os.walk(cache_folder()):
        for name in names:
            with suppress(FileNotFoundError):
                yield Path(folder, name), Path(folder, name).lstat()


def prune(days: float) -> tuple[int, int]:
    """Delete what has not been used for that many days. Gives the files and bytes freed."""
    count = size = 0
    for path, status in files():
        idle = time.time() - max(status.st_atime, status.st_mtime)
        if idle >= (3600 if path.suffix == UNFINISHED else days * 86400):
            with suppress(FileNotFoundError, PermissionError):  # in use, on Windows
                path.unlink()
                count, size = count + 1, size + status.st_size
    return count, size
