"""Joint positions as CSV: a frame column, then pelvis_x, pelvis_y, pelvis_z and so on."""

from pathlib import Path

import numpy as np

from gaitbench.api import JOINTS, BadFile, Poses
from gaitbench.media.mocap.lines import Readable, bad_line
from gaitbench.media.mocap.markers import frame_numbers, poses_from_markers
from gaitbench.media.tables import read_table


def read_joints_csv(file: Readable, fps: float = 25.0) -> Poses:
    """The file holds no rate. Without a frame column, the rows are frames 0, 1, 2 and so on."""
    table = read_table(file)
    if not table.rows:
        raise BadFile(file, "holds no frames")
    names = [column.removesuffix("_x") for column in table.columns if column.endswith("_x")]
    # One call, so that the whole table decides what a comma in a number means.
    points = table.numbers([f"{name}_{axis}" for name in names for axis in "xyz"])
    markers = {name: points[:, 3 * at : 3 * at + 3] for at, name in enumerate(names)}
    numbers = None
    if "frame" in table.columns:
        numbers = table.numbers(["frame"])[:, 0]
        for row in np.flatnonzero(~(np.abs(numbers) < 1e9) | (numbers != numbers.round())):
            cause = f"the frame must be a whole number, not {table.texts('frame')[row]!r}"
            raise bad_line(file, table.lines[row], cause)
        numbers = numbers.astype(np.int64)
    return poses_from_markers(markers, fps, file, numbers)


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
