"""The built-in plugins, registered as a third party's would be."""

from pathlib import Path

from gaitbench.api import Add, hookimpl

COMPONENTS: dict[str, dict[str, str]] = {
    "dataset": {},
    "tracker": {},
    "descriptor": {},
    "classifier": {},
    "augmentation": {},
    "transform": {},
}


@hookimpl
def gaitbench_register(add: Add) -> None:
    for kind, targets in COMPONENTS.items():
        for name, target in targets.items():
            add(kind, name, f"{__name__}.{kind}s.{target}")
    for kind in ("method", "table"):
        for file in (Path(__file__).parent / f"{kind}s").glob("*.toml"):
            add(kind, file.stem, file)
