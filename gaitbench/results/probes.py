"""Which probes a run answered. Only runs on the same probes share a table."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from gaitbench.engine.record.run import Run
from gaitbench.scoring.cells import Cell
from gaitbench.scoring.figures import ranks_recordings

Probes = dict[tuple[str, str, str, bool], set[tuple[str, str]]]  # keys and subjects, by cell


def board_of(record: Mapping[str, Any], cells: Iterable[Cell]) -> str:
    """Equal for runs that rank together. `record` has the fields of a Run."""
    cells = list(cells)
    digest = hashlib.sha256(json.dumps(same_data(record)).encode())
    if degraded := record.get("degraded"):
        digest.update(json.dumps(degraded, sort_keys=True).encode())
    digest.update(gallery_without(record, cells).encode())
    for labels, probes in sorted(_probes(record, cells).items()):
        digest.update(json.dumps([labels, sorted(probes)]).encode())
    galleries = {
        json.dumps([cell.set, cell.gallery_label, cell.subjects.tolist()]) for cell in cells
    }
    digest.update("".join(sorted(galleries)).encode())
    return digest.hexdigest()[:16]


def gallery_without(record: Mapping[str, Any], cells: Sequence[Cell]) -> str:
    """The attribute of `exclude_own`, if the method could follow that rule only by hiding the
    probe's value for every subject, which is easier."""
    attribute = record["protocol_definition"].get("exclude_own", "")
    return "" if ranks_recordings(cells) else attribute


def same_data(record: Mapping[str, Any]) -> list[str]:
    return [record[name] for name in ("dataset", "protocol_hash", "modality", "fingerprint")]


def unanswered(run: Run, other: Run) -> list[str]:
    """The probes of another run on the same data that `run` neither answers nor has left out."""
    if same_data(vars(run)) != same_data(vars(other)):
        return []
    ours, theirs = (_probes(vars(each), each.cells) for each in (run, other))
    lacking = {key for labels, probes in theirs.items() for key, _ in probes - ours[labels]}
    return sorted(lacking.difference(*run.left_out.values()))


def _probes(record: Mapping[str, Any], cells: Iterable[Cell]) -> Probes:
    # Under row-folds, the method decides how many rows a walk has: WALK#1, WALK#2 and so on.
    by_row = (record["protocol_definition"].get("repeat") or {}).get("kind") == "row-folds"
    probes: Probes = defaultdict(set)
    for cell in cells:
        keys = cell.keys.tolist()
        keys = [key.partition("#")[0] for key in keys] if by_row else keys
        asked = probes[cell.set, cell.gallery_label, cell.probe_label, bool(cell.counted)]
        asked.update(zip(keys, cell.truth.tolist(), strict=True))
        if cell.unenrolled_keys is not None:
            asked.update((key, "") for key in cell.unenrolled_keys.tolist())
    return probes
