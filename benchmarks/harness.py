"""What the benchmarks share: a row of the table, and one way to time."""

import os
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil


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


def untuned_environment() -> dict[str, str]:
    """Without OPENBLAS variables, with which some machines force a slower kernel."""
    return {name: value for name, value in os.environ.items() if not name.startswith("OPENBLAS_")}


@dataclass(frozen=True)
class Usage:
    wall_seconds: float
    all_bytes: int  # the peak of all its processes together
    largest_bytes: int  # the peak of any one
    output: str


def command(*arguments: object, home: Path) -> Usage:
    """Run `gaitbench` as a user would."""
    return python("-m", "gaitbench", *arguments, home=home)


def python(*arguments: object, home: Path) -> Usage:
    """Run a new Python process, and watch its memory."""
    total = largest = 0
    start = time.perf_counter()
    with tempfile.TemporaryFile("w+") as output:
        process = psutil.Popen(
            [sys.executable, *map(str, arguments)],
            env=untuned_environment() | {"GAITBENCH_HOME": str(home)},
            stdout=output,
            stderr=output,
        )
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess, psutil.TimeoutExpired):
                sizes = [p.memory_info().rss for p in (process, *process.children(recursive=True))]
                total, largest = max(total, sum(sizes)), max(largest, *sizes)
                process.wait(0.2)
        elapsed = time.perf_counter() - start
        output.seek(0)
        if process.returncode:
            raise RuntimeError(output.read())
        return Usage(elapsed, total, largest, output.read())
