"""How a run was made, in words that hold no path of this machine."""

import json
import os
import platform
import re
import shlex
from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path, PurePath
from typing import Any

import psutil

from gaitbench.engine.documents import parse_value
from gaitbench.engine.keys import library_versions


def versions() -> dict[str, str]:
    return {
        "gaitbench": version("gaitbench"),
        "python": platform.python_version(),
        **library_versions(),
    }


def machine() -> dict[str, Any]:
    info = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    return {
        "system": platform.system(),
        "processor": model[1] if model else platform.processor() or platform.machine(),
        "cores": os.cpu_count(),
        "memory_gb": round(psutil.virtual_memory().total / 2**30),
    }


def without_paths(value: Any) -> Any:
    """Plain JSON, with each absolute path cut to its last name."""
    if isinstance(value, dict):
        return {key: without_paths(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [without_paths(item) for item in value]
    if isinstance(value, PurePath) or (isinstance(value, str) and PurePath(value).is_absolute()):
        return PurePath(value).name
    return value


def without_folders(text: str, *folders: Path) -> str:
    for folder in (*folders, Path.home()):
        if len(folder.parts) > 1:
            text = text.replace(f"{folder}{os.sep}", "").replace(str(folder), folder.name)
    return text


def command(words: list[str], options: list[tuple[str, Any]], settings: Mapping[str, Any]) -> str:
    """A command line. Files go by their names alone, and options that are None are left out."""
    words = ["gaitbench", *(PurePath(word).name for word in words)]
    for option, value in options:
        words += [] if value is None else [f"--{option}", str(without_paths(value))]
    for path, value in without_paths(dict(settings)).items():
        bare = isinstance(value, str) and parse_value(value) == value
        words += ["--set", f"{path}={value if bare else as_toml(value)}"]
    return shlex.join(words)


def as_toml(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ",".join(f"{json.dumps(k)}={as_toml(v)}" for k, v in value.items()) + "}"
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=str)
