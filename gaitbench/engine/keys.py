"""Hashes of values and of source code, from which cache keys and seeds are made."""

import ast
import inspect
import json
import sys
from collections.abc import Iterator
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import cloudpickle
import numpy as np
import xxhash
from pydantic import BaseModel

from gaitbench.api import Rng

NUMERICAL_LIBRARIES = (
    "av",
    "numba",
    "numpy",
    "opencv-contrib-python-headless",
    "scikit-learn",
    "scipy",
)


_source_hashes: dict[Any, str] = {}


def key_of(*values: Any) -> str:
    return xxhash.xxh3_128_hexdigest(json.dumps(values, sort_keys=True).encode())


def rng_for(*inputs: Any) -> Rng:
    """Seeded by a task's inputs alone, so that order and workers make no difference."""
    return np.random.default_rng(int(key_of(*inputs), 16))


@cache
def library_versions() -> dict[str, str]:
    return {name: version(name) for name in NUMERICAL_LIBRARIES}


def source_hash(code: Any) -> str:
    """Of the file that defines a class or function, and of all that it imports from its own
    package and from gaitbench, so that an edit to a helper counts too."""
    if code not in _source_hashes:
        _source_hashes[code] = _hash_source(code)
    return _source_hashes[code]


def _hash_source(code: Any) -> str:
    owners = (
        [code]
        if inspect.isfunction(code)
        else [c for c in code.__mro__ if c not in BaseModel.__mro__]
    )
    packages = {"gaitbench", *(owner.__module__.partition(".")[0] for owner in owners)} - {"abc"}
    texts: dict[Path, str] = {}
    for owner in owners:
        file = getattr(sys.modules.get(owner.__module__), "__file__", None)
        if file is None:  # defined in a notebook or at the prompt
            return key_of(cloudpickle.dumps(_instructions(code)).hex())
        if owner.__module__ != "abc":
            _gather(Path(file), packages, texts)
    return key_of(code.__qualname__, sorted(texts.values()))


def _instructions(code: type) -> list[Any]:
    return [
        value
        for base in code.__mro__
        for value in vars(base).values()
        if inspect.isfunction(value) and value.__module__ == code.__module__
    ]


def _gather(file: Path, packages: set[str], texts: dict[Path, str]) -> None:
    if file in texts:
        return
    text = file.read_bytes().replace(b"\r\n", b"\n")
    texts[file] = xxhash.xxh3_128_hexdigest(text)
    for level, name in _imports(text):
        top, *rest = name.split(".")
        if level:
            place = file.parents[level - 1].joinpath(top, *rest)
        elif top in packages and hasattr(sys.modules.get(top), "__path__"):
            place = Path(next(iter(sys.modules[top].__path__)), *rest)
        elif not (file.parent / "__init__.py").exists():  # a lone file, with a helper beside it
            place = file.parent.joinpath(top, *rest)
        else:
            continue
        for candidate in (place.with_suffix(".py"), place / "__init__.py"):
            if candidate.is_file():
                _gather(candidate, packages, texts)


@cache
def _imports(text: bytes) -> list[tuple[int, str]]:
    def walk() -> Iterator[tuple[int, str]]:
        for node in ast.walk(ast.parse(text)):
            if isinstance(node, ast.Import):
                yield from ((0, alias.name) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield node.level, node.module or ""
                prefix = f"{node.module}." if node.module else ""
                yield from ((node.level, prefix + alias.name) for alias in node.names)

    return list(walk())
