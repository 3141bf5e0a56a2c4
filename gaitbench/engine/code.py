"""Hashes of the code that runs, so that an edit or an upgrade changes the cache's keys."""

import ast
import inspect
import sys
import uuid
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any, NamedTuple

import cloudpickle
import psutil
import xxhash
from pydantic import BaseModel

from gaitbench.engine.keys import key_of

NUMERICAL_LIBRARIES = {
    "av": "av",
    "numba": "numba",
    "numpy": "numpy",
    "cv2": "opencv-contrib-python-headless",
    "sklearn": "scikit-learn",
    "scipy": "scipy",
}


class Code(NamedTuple):
    source: str  # a hash
    libraries: dict[str, str]  # versions of the other installed libraries that it imports


_imported: dict[Path, tuple[object, bytes]] = {}  # each module's spec, and its text at the time


@cache
def library_versions() -> dict[str, str]:
    return {name: metadata.version(name) for name in NUMERICAL_LIBRARIES.values()}


def source_hash(code: Any) -> str:
    return code_of(code).source


def look_again() -> None:
    """Before each run, as files may have been edited since the last."""
    for remembered in (code_of, _files, _read, _package, _modules):
        remembered.cache_clear()


@cache
def code_of(code: Any) -> Code:
    """The file that defines a class or function, and all that it imports. A library from a package
    index counts by its version, and any other code by its text."""
    owners = [code] if inspect.isfunction(code) else set(code.__mro__) - set(BaseModel.__mro__)
    names = {o.__module__ for o in owners if _top(o.__module__) not in NUMERICAL_LIBRARIES}
    own = frozenset({"gaitbench", *map(_top, names)})
    files = [getattr(sys.modules.get(name), "__file__", None) for name in names - {"abc"}]
    waiting, typed = [Path(file) for file in files if file], ""
    if None in files:  # defined in a notebook or at the prompt
        functions = [f for o in owners for f in vars(o).values() if inspect.isfunction(f)]
        functions = [f for f in functions if f.__module__ == code.__module__]
        typed = cloudpickle.dumps(sorted(functions, key=lambda f: f.__qualname__)).hex()
        used = (f.__globals__.get(name) for f in functions for name in f.__code__.co_names)
        modules = (inspect.getmodule(value) for value in used if value is not None)
        waiting += [file for m in modules if m for file in _files(m.__name__, own)]
    hashes: dict[Path, str] = {}
    libraries: dict[str, str] = {}
    while waiting:
        if (file := waiting.pop()) not in hashes:
            hashes[file], imports = _read(file)
            for level, name in imports:
                if level or not (file.parent / "__init__.py").exists():  # or beside a lone file
                    waiting += _sources(file.parents[max(level - 1, 0)], name.split("."))
                if not level:
                    waiting += _files(name, own)
                    libraries |= _package(_top(name), own)[1]
    return Code(key_of(code.__qualname__, typed, sorted(hashes.values())), libraries)


def _top(module: str) -> str:
    return module.partition(".")[0]


@cache
def _files(module: str, own: frozenset[str]) -> list[Path]:
    top, *rest = module.split(".")
    return [file for place in _package(top, own)[0] for file in _sources(place, rest)]


def _sources(place: Path, names: list[str]) -> list[Path]:
    below = place.joinpath(*names)
    return [f for f in (place, Path(f"{below}.py"), below / "__init__.py") if f.is_file()]


@cache
def _package(top: str, own: frozenset[str]) -> tuple[list[Path], dict[str, str]]:
    """Where its source is, if that counts, and its version, if it is an installed library."""
    spec = None
    if top not in sys.stdlib_module_names and top not in (*NUMERICAL_LIBRARIES, "__main__"):
        with suppress(ImportError, ValueError):
            spec = find_spec(top)
    if spec is None:
        return [], {}
    places = [Path(place) for place in spec.submodule_search_locations or [spec.origin or ""]]
    if top == "gaitbench" or not places[0].parent.name.endswith("-packages"):
        return places, {}
    found = [*metadata.distributions(name=top)] or [
        metadata.distribution(name) for name in metadata.packages_distributions().get(top, ())
    ]
    # What was installed from a folder may change without a new version. A wheel may be PyTorch.
    origins = "".join(each.read_text("direct_url.json") or "" for each in found)
    released = found and '"dir_info"' not in origins
    versions = {top: " ".join(each.version for each in found) + origins * bool(released)}
    return [] if released and top not in own else places, versions


@cache
def _modules() -> dict[str, ModuleType]:
    modules = (module for module in list(sys.modules.values()) if type(module) is ModuleType)
    return {vars(module).get("__file__") or "": module for module in modules}


@cache
def _read(file: Path) -> tuple[str, list[tuple[int, str]]]:
    """A file's hash and imports. Python keeps running the text that it first imported."""
    text = file.read_bytes().replace(b"\r\n", b"\n")
    if file.suffix != ".py":
        return xxhash.xxh3_128_hexdigest(text), []
    if module := _modules().get(str(file)):
        if file not in _imported or _imported[file][0] is not module.__spec__:
            changed = file.stat().st_ctime, file.stat().st_mtime
            if max(changed) > psutil.Process().create_time() - 1 and not _defines(text, module):
                text += f"\n# {uuid.uuid4()}".encode()  # what runs is lost, so it equals no other
            _imported[file] = module.__spec__, text
        text = _imported[file][1]
    return xxhash.xxh3_128_hexdigest(text), _imports(text)


def _defines(text: bytes, module: ModuleType) -> bool:
    """Whether the module's functions and constants are those that the text would give."""

    def nested(code: CodeType) -> Iterator[CodeType]:
        yield code
        for constant in code.co_consts:
            yield from nested(constant) if isinstance(constant, CodeType) else ()

    tree, values = ast.parse(text), vars(module)
    compiled = list(nested(compile(tree, values["__file__"], "exec", dont_inherit=True)))
    classes = [value for value in values.values() if isinstance(value, type)]
    for value in (*values.values(), *(v for each in classes for v in vars(each).values())):
        code = value.__code__ if inspect.isfunction(value) else None
        if code and code.co_filename == values["__file__"] and code not in compiled:
            return False
    last = {
        ast.unparse(node.targets[0]): node.value for node in tree.body if type(node) is ast.Assign
    }
    for name, expression in last.items():
        with suppress(ValueError, TypeError, KeyError):  # not a plain constant
            if (stated := ast.literal_eval(expression)) and stated != values[name]:
                return False
    return True


@cache
def _imports(text: bytes) -> list[tuple[int, str]]:
    found: list[tuple[int, str]] = []
    nodes: list[Any] = [ast.parse(text)]
    for node in nodes:
        if isinstance(node, ast.Import):
            found += [(0, alias.name) for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            prefix = f"{node.module}." if node.module else ""
            found += [(node.level, node.module or "")]
            found += [(node.level, prefix + alias.name) for alias in node.names]
        for block in ("body", "orelse", "handlers", "finalbody", "cases"):
            nodes += getattr(node, block, ())
    return found
