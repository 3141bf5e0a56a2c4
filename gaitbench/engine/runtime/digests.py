"""Content hashes of recordings, remembered until their files change."""

import json
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial

from gaitbench.api import BadFile, Source, UserError, cache_folder
from gaitbench.engine.keys import key_of
from gaitbench.engine.runtime.executors import Workers
from gaitbench.engine.runtime.faults import raise_if_fault
from gaitbench.engine.runtime.progress import Progress
from gaitbench.engine.runtime.stamps import stamps_of
from gaitbench.media.files import written_whole

Reading = Callable[[], str]
BATCH = 64
LEAST_BATCHES = 8
TRIES = 3  # where workers die


def content_digests(
    sources: dict[str, Source], memo_key: str, workers: Workers, progress: Progress
) -> tuple[dict[str, str], dict[str, str]]:
    """A digest and a stamp for each sample key."""
    stamps = stamps_of(sources, workers.count)
    calls = {stamp: sources[key].digest for key, stamp in stamps.items()}
    memo = remembered(calls, memo_key, workers, progress)
    # A damaged file fails when it is loaded.
    return {key: memo[stamp] or key_of("damaged", stamp) for key, stamp in stamps.items()}, stamps


def remembered(
    calls: Mapping[str, Reading], memo_key: str, workers: Workers, progress: Progress
) -> dict[str, str]:
    """The text that each call reads from the data, or "" for a damaged file, by the call's key."""
    file = cache_folder() / "digests" / f"{memo_key}.json"
    memo: dict[str, str] = {}
    with suppress(OSError, ValueError):
        memo = json.loads(file.read_bytes())
    if new := {key: call for key, call in calls.items() if key not in memo}:
        progress.expect({"hash": len(new)})
        progress.start("hash")
        try:
            for _ in range(TRIES):
                _read(new, memo, workers, progress)
                new = {key: call for key, call in new.items() if key not in memo}
                if not new:
                    break
        finally:
            with suppress(FileNotFoundError), written_whole(file) as out:
                out.write(json.dumps({key: text for key, text in memo.items() if text}).encode())
        if new:
            raise UserError("Workers keep dying while they read the data. Try again with --jobs 1.")
    return memo


def _read(
    calls: dict[str, Reading], memo: dict[str, str], workers: Workers, progress: Progress
) -> None:
    items = list(calls.items())
    size = min(BATCH, len(items) // LEAST_BATCHES + 1)
    batches = (items[start : start + size] for start in range(0, len(items), size))
    died = False
    for future in workers.each(partial(_texts, batch) for batch in batches):
        if isinstance(future.exception(), workers.deaths):
            died = True
            continue
        memo |= future.result()
        progress.advance("hash", len(future.result()))
    if died:
        workers.recover()


def _texts(batch: list[tuple[str, Reading]]) -> dict[str, str]:
    texts = dict.fromkeys((key for key, _ in batch), "")
    for key, call in batch:
        try:
            texts[key] = call()
        except (BadFile, OSError) as error:
            raise_if_fault(error)
    return texts
