"""Motion-capture files of any format as the recordings of a data set."""

from collections.abc import Iterable, Sequence
from pathlib import PurePath

from gaitbench.api import BadFile, Poses
from gaitbench.media.files import File
from gaitbench.media.mocap.amc import read_acclaim
from gaitbench.media.mocap.joints_csv import read_joints_csv
from gaitbench.media.mocap.trc import read_trc


def holds_poses(file: File) -> bool:
    """A CSV file counts only if it names an ankle, as notes and lists lie beside walks too."""
    if file.suffix != ".csv":
        return file.suffix in (".amc", ".trc")
    with file.stream() as content:
        return b"ankle" in content.read(8192).lower()


def with_skeleton(file: File, beside: Iterable[File]) -> tuple[File, ...]:
    """The file and, for an AMC, the ASF of its name, of its name's start, or else the only one."""
    if file.suffix != ".amc":
        return (file,)
    skeletons = {PurePath(it.name).stem.lower(): it for it in beside if it.suffix == ".asf"}
    stem = PurePath(file.name).stem.lower()
    names = (stem, stem.rpartition("_")[0], *(skeletons if len(skeletons) == 1 else ()))
    return (file, *[skeletons[name] for name in names if name in skeletons][:1])


def load_poses(files: Sequence[File], fps: float | None = None) -> Poses:
    """`files` as `with_skeleton` gives them. `fps` is for AMC and CSV; TRC has its own."""
    file = files[0]
    if file.suffix == ".trc":
        return read_trc(file)
    if file.suffix == ".csv":
        return read_joints_csv(file, fps) if fps else read_joints_csv(file)
    if len(files) < 2:
        raise BadFile(file, "its skeleton, an .asf file of the same name beside it, is missing")
    return read_acclaim(files[1], file, fps)
