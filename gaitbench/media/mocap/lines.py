"""What the line-based formats share."""

import math
from collections.abc import Sequence
from pathlib import Path

from gaitbench.api import BadFile
from gaitbench.media.files import File, as_file

Readable = File | Path


def read_lines(file: Readable) -> list[str]:
    content = as_file(file).read()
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
