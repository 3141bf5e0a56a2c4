"""A unit of cached work, and what a worker does with it."""

import os
import pickle
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from gaitbench.api import UserError
from gaitbench.api.errors import collect_notes
from gaitbench.engine import store
from gaitbench.registry import import_file, module_name


@dataclass(frozen=True)
class Product:
    arrays: dict[str, Any]
    failures: dict[str, str] = field(default_factory=dict)  # cause by recording digest
    compress: bool = False


@dataclass(frozen=True, eq=False, slots=True)
class Task:
    key: str
    stage: str
    work: Callable[[], Product]
    needs: tuple["Task", ...] = ()
    recordings: tuple[str, ...] = ()  # digests of those to suspect if it kills its worker
    bulky: bool = False  # large, quick to redo, and worth keeping only while the cache is small


def perform(batch: list[tuple[str, Callable[[], Product]]]) -> list[store.Receipt]:
    receipts = []
    for key, work in batch:
        start = time.process_time()
        with collect_notes() as notes:
            product = work()
        try:
            size = store.write(key, product.arrays, product.compress)
            seconds = time.process_time() - start
            receipts.append(
                store.Receipt(seconds, size, list(dict.fromkeys(notes)), product.failures)
            )
            store.write_receipt(key, receipts[-1])
        except FileNotFoundError as error:  # the cache folder was deleted under us
            raise store.Lost(key) from error
    return receipts


@contextmanager
def blaming(part: object) -> Iterator[None]:
    """Names the plugin whose code raised."""
    try:
        yield
    except (UserError, store.Lost, OSError):
        raise
    except Exception as error:
        raise UserError(
            f"The {part} raised {type(error).__name__}: {error}\n"
            "Finished work is cached. Add --debug for the traceback."
        ) from error


@contextmanager
def one_thread() -> Iterator[None]:
    """More threads than cores slow every task, and their number changes a result's last bits."""
    import cv2
    import sklearn.base  # noqa: F401 (loads BLAS and OpenMP, so that they can be limited)
    from threadpoolctl import threadpool_limits

    threads = cv2.getNumThreads()
    cv2.setNumThreads(1)
    try:
        with threadpool_limits(1):
            yield
    finally:
        cv2.setNumThreads(threads)


_limits: list[Any] = []


def call_in_worker(home: Path, plugin_files: list[tuple[Path, int]], pickled_call: bytes) -> Any:
    """The call comes pickled because it cannot be read before the plugin files are loaded."""
    os.environ["GAITBENCH_HOME"] = str(home)
    if not _limits:  # for the worker's lifetime
        _limits.append(one_thread())
        _limits[0].__enter__()
    for file, edited in plugin_files:
        if getattr(sys.modules.get(module_name(file)), "_edited", None) != edited:
            vars(import_file(file))["_edited"] = edited
    return pickle.loads(pickled_call)()
