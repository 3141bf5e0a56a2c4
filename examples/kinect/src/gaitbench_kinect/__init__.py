"""Tells gaitbench what this package offers. A class is imported only when it is used."""

from pathlib import Path

from gaitbench.api import Add, hookimpl


@hookimpl
def gaitbench_register(add: Add) -> None:
    here = Path(__file__).parent
    add("dataset", "kinect", f"{__name__}.dataset:Kinect")
    add("protocol", "kinect/standard", here / "protocol.toml")
    add("descriptor", "limb-lengths", f"{__name__}.descriptor:LimbLengths")
    add("method", "limb-lengths", here / "method.toml")
