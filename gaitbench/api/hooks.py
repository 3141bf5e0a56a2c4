"""The one hook through which plugins register."""

from collections.abc import Callable
from pathlib import Path

import pluggy

hookimpl = pluggy.HookimplMarker("gaitbench")

# add(kind, name, target). The target is a class, "module:Class" to import on demand, or a TOML.
Add = Callable[[str, str, type | str | Path], None]
