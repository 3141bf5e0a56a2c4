"""Stamps, which change when a recording's files do, and are quicker to get than its hash."""

from collections.abc import Mapping
from concurrent.futures import Future
from contextlib import closing
from functools import partial

from gaitbench.api import BadFile, Source
from gaitbench.engine.keys import key_of
from gaitbench.engine.runtime.executors import Processes
from gaitbench.engine.runtime.faults import raise_if_fault
from gaitbench.media.sources import Frames

MANY_FOLDERS = 3000  # of frames; fewer are stamped before another process has started
BATCH = 64

Batch = list[tuple[str, Source]]


def stamp_of(source: Source) -> str:
    try:
        return key_of(source.stamp())
    except (BadFile, OSError) as error:
        raise_if_fault(error)
        return key_of("damaged", source.name)


def stamps_of(sources: Mapping[str, Source], cores: int) -> dict[str, str]:
    """A data set may have a million frames, and asking for their times is most of a cached run."""
    folders: Batch = [
        (key, source)
        for key, source in sources.items()
        if isinstance(source, Frames) and not source.folders[0].archive
    ]
    known = _on_all_cores(folders, cores) if cores > 1 and len(folders) >= MANY_FOLDERS else {}
    return {key: known.get(key) or stamp_of(source) for key, source in sources.items()}


def _on_all_cores(folders: Batch, cores: int) -> dict[str, str]:
    """Leaves out the batches that fail in another process. The run's own workers would first load
    the method, which takes as long as they would save."""
    stamps: dict[str, str] = {}
    sent: list[Future[dict[str, str]]] = []
    with closing(Processes([], cores - 1)) as others:
        for start in range(0, len(folders), BATCH):
            batch = folders[start : start + BATCH]
            if len(sent) < 2 * others.count or sent[-2 * others.count].done():
                sent.append(others.submit(partial(_stamped, batch)))
            else:
                stamps |= _stamped(batch)
        for future in sent:
            stamps |= {} if future.exception() else future.result()
    return stamps


def _stamped(batch: Batch) -> dict[str, str]:
    return {key: stamp_of(source) for key, source in batch}
