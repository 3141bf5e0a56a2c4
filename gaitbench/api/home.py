"""Where gaitbench keeps its files."""

import os
from pathlib import Path

import platformdirs


def home() -> Path:
    """The folder of the database, the cache and the remembered roots."""
    folder = os.environ.get("GAITBENCH_HOME") or platformdirs.user_data_dir("gaitbench")
    return Path(folder).expanduser().absolute()


def cache_folder() -> Path:
    """Holds only what can be rebuilt: any file in it may vanish at any moment."""
    return home() / "cache"
