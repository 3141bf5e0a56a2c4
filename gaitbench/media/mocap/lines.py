"""What the line-based formats share."""

import math
from collections.abc import Sequence
from typing import Protocol

from gaitbench.api import BadFile

MAX_BYTES = 500_000_000  # over an hour of a full skeleton at 120 frames a second


class Readable(Protocol):
    """A path, or a member of an archive."""

    def read_bytes(self) -> bytes: ...


def read_lines(file: Readable) -> list[str]:
    try:
        content = file.read_bytes()
    except OSError as error:
        raise BadFile(file, error.strerror or str(error)) from error
    if len(content) > MAX_BYTES:
        raise BadFile(file, f"is larger than the limit of {MAX_BYTES // 10**6} MB")
    if not content.strip():
        raise BadFile(file, "is empty")
    return content.decode("utf-8-sig", errors="replace").splitlines()


def bad_line(file: object, line: int, cause: str) -> BadFile:
    return BadFile(file, f"line {line}: {cause}")


def parse_numbers(words: Sequence[str], count: int, file: object, line: int) -> list[float]:
    """Exactly `count` finite numbers."""
    try:
        values = list(map(float, words))
    except ValueError:
        values = [math.nan]
    if len(values) != count or not math.isfinite(sum(values)):
        wanted = "1 number" if count == 1 else f"{count} numbers"
        raise bad_line(file, line, f"expected {wanted}, found {' '.join(words)[:80]!r}")
    return values
