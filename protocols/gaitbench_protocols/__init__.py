"""The built-in protocols: one folder for each data set."""

from pathlib import Path

from gaitbench.api import Add, hookimpl


@hookimpl
def gaitbench_register(add: Add) -> None:
    for file in Path(__file__).parent.glob("*/*.toml"):
        add("protocol", f"{file.parent.name}/{file.stem}", file)
