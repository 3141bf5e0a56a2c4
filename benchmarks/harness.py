"""What the benchmarks share: a row of the table, and one way to time."""

import os
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Row:
    """Our cost beside a peer's, both measured in this run and in the same unit."""

    stage: str
    case: str
    ours: float
    peer: float
    peer_name: str
    unit: str = "s"
    target: float | None = None  # the least that peer / ours should be
    interface: str = "Python"


def seconds(work: Callable[[], object], repeats: int = 3, warm_up: bool = True) -> float:
    """The least processor time of a few calls, after one that compiles and fills caches."""
    if warm_up:
        work()
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def real_data() -> Path | None:
    """The folder of real recordings that the tests use, if there is one."""
    beside = Path(__file__).resolve().parents[2] / "shared" / "data"
    folder = Path(os.environ.get("GAITBENCH_TEST_DATA", beside))
    return folder if folder.is_dir() else None
