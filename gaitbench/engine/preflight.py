"""Checks that a worker sees what the driver sees, before it is given any work."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from gaitbench.api.home import home
from gaitbench.engine.chain import Part
from gaitbench.engine.executors import Check
from gaitbench.engine.keys import library_versions, source_hash
from gaitbench.engine.matching import match


@contextmanager
def worker_check(parts: list[Part[Any]], paths: list[Path]) -> Iterator[Check]:
    # Beside the cache and not in it, where `cache prune` would take it.
    token = home() / f".run-{uuid.uuid4().hex}"
    token.parent.mkdir(parents=True, exist_ok=True)
    token.touch()
    try:
        code = {str(part): type(part.component) for part in parts}
        # A class from a script or notebook travels whole with each task, so it cannot differ.
        code = {name: found for name, found in code.items() if found.__module__ != "__main__"}
        hashes = {
            name: (found, source_hash(found)) for name, found in (code | {"engine": match}).items()
        }
        yield partial(_problem, token, paths, hashes, library_versions())
    finally:
        token.unlink(missing_ok=True)


def _problem(
    token: Path, paths: list[Path], hashes: dict[str, tuple[Any, str]], versions: dict[str, str]
) -> str:
    if not token.exists():
        return f"does not share the cache in {token.parent}"
    for path in paths:
        if not path.exists() or (path.is_dir() and not any(path.iterdir())):
            return f"does not see the data in {path}"
    for name, (code, expected) in hashes.items():
        if source_hash(code) != expected:
            return f"has other code for the {name}"
    for name, version in library_versions().items():
        if version != versions[name]:
            return f"has {name} {version}, not {versions[name]}"
    return ""
