"""Joint positions as CSV: a frame column, then pelvis_x, pelvis_y, pelvis_z and so on."""

from pathlib import Path

import numpy as np

from gaitbench.api import JOINTS, Poses
from gaitbench.media.mocap.markers import frame_numbers


def write_joints_csv(poses: Poses, file: Path) -> None:
    """In mm with Z up."""
    columns = [f"{joint}_{axis}" for joint in JOINTS for axis in "xyz"]
    np.savetxt(
        file,
        np.column_stack([frame_numbers(poses), poses.joints.reshape(-1, len(columns))]),
        fmt=["%d"] + ["%.1f"] * len(columns),
        delimiter=",",
        header=",".join(["frame", *columns]),
        comments="",
    )
