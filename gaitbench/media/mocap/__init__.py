"""Motion-capture files as poses and back, and the gait cycles in poses."""

from gaitbench.media.mocap.acclaim_writer import write_acclaim
from gaitbench.media.mocap.amc import read_acclaim
from gaitbench.media.mocap.c3d_file import read_c3d
from gaitbench.media.mocap.cycles import (
    Cycle,
    ankle_distance,
    ankle_lead,
    find_cycles,
    frame_times,
    smooth,
    stepping_direction,
    walking_direction,
)
from gaitbench.media.mocap.joints_csv import read_joints_csv, write_joints_csv
from gaitbench.media.mocap.markers import LEG_JOINTS, frame_numbers, poses_from_markers
from gaitbench.media.mocap.recordings import companions, holds_poses, load_poses, with_skeleton
from gaitbench.media.mocap.trc import read_trc, write_trc

__all__ = [
    "LEG_JOINTS",
    "Cycle",
    "ankle_distance",
    "ankle_lead",
    "companions",
    "find_cycles",
    "frame_numbers",
    "frame_times",
    "holds_poses",
    "load_poses",
    "poses_from_markers",
    "read_acclaim",
    "read_c3d",
    "read_joints_csv",
    "read_trc",
    "smooth",
    "stepping_direction",
    "walking_direction",
    "with_skeleton",
    "write_acclaim",
    "write_joints_csv",
    "write_trc",
]
