"""Motion-capture files of any format as the recordings of a data set."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from pathlib import Path, PurePath

from gaitbench.api import BadFile, Poses
from gaitbench.media.files import File
from gaitbench.media.mocap.amc import read_acclaim
from gaitbench.media.mocap.c3d_file import read_c3d
from gaitbench.media.mocap.joints_csv import read_joints_csv
from gaitbench.media.mocap.trc import read_trc

MARKER_SETS = "markers.toml"
_FOLDERS_ABOVE = 3  # as in ROOT/SUBJECT/CONDITION/WALK.c3d
_MARKER_READERS = {".trc": read_trc, ".c3d": read_c3d}


def holds_poses(file: File) -> bool:
    """A CSV file counts only if it names an ankle, as notes and lists lie beside walks too."""
    if file.suffix != ".csv":
        return file.suffix in (".amc", ".trc", ".c3d")
    with file.stream() as content:
        return b"ankle" in content.read(8192).lower()


def companions(folder: Iterable[File]) -> dict[str, File]:
    """The skeletons and marker sets among a folder's files, by their names in lower case."""
    return {it.name.lower(): it for it in folder if it.suffix in (".asf", ".toml")}


def with_skeleton(file: File, beside: Mapping[str, File]) -> tuple[File, ...]:
    """The file and, for an AMC, the ASF of its name, of its name's start, or else the only one.

    For a file that may hold skin markers, the nearest markers.toml beside or above it.
    """
    if file.suffix in _MARKER_READERS:
        on_disk = file
        while on_disk.archive:
            on_disk = on_disk.archive
        above = [folder / MARKER_SETS for folder in Path(on_disk.path).parents[:_FOLDERS_ABOVE]]
        sets = [beside[MARKER_SETS]] if MARKER_SETS in beside else []
        return (file, *[*sets, *(File(str(path)) for path in above if path.is_file())][:1])
    if file.suffix != ".amc":
        return (file,)
    stem = PurePath(file.name).stem.lower()
    any_two = list(islice((name for name in beside if name.endswith(".asf")), 2))
    names = (f"{stem}.asf", f"{stem.rpartition('_')[0]}.asf", *(() if any_two[1:] else any_two))
    return (file, *[beside[name] for name in names if name in beside][:1])


def load_poses(files: Sequence[File], fps: float | None = None) -> Poses:
    """`files` as `with_skeleton` gives them. `fps` is for AMC and CSV; TRC and C3D have theirs."""
    file = files[0]
    if file.suffix in _MARKER_READERS:
        return _MARKER_READERS[file.suffix](file, files[1] if files[1:] else None)
    if file.suffix == ".csv":
        return read_joints_csv(file, fps)
    if len(files) < 2:
        raise BadFile(file, "its skeleton, an .asf file of the same name beside it, is missing")
    return read_acclaim(files[1], file, fps)
