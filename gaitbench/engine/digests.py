"""Content hashes of recordings, remembered until their files change."""

import json
from concurrent.futures import as_completed
from contextlib import suppress
from functools import partial

from gaitbench.api import BadFile, Source, UserError, cache_folder
from gaitbench.engine.executors import Workers
from gaitbench.engine.keys import key_of
from gaitbench.engine.progress import Progress
from gaitbench.media.files import written_whole

BATCH = 64
TRIES = 3  # where workers die


def content_digests(
    sources: dict[str, Source], memo_key: str, workers: Workers, progress: Progress
) -> dict[str, str]:
    """A digest for each sample key."""
    file = cache_folder() / "digests" / f"{memo_key}.json"
    memo: dict[str, str] = {}
    with suppress(OSError, ValueError):
        memo = json.loads(file.read_bytes())
    stamps = {key: _stamp(source) for key, source in sources.items()}
    if new := {stamp: sources[key] for key, stamp in stamps.items() if stamp not in memo}:
        progress.expect({"hash": len(new)})
        progress.start("hash")
        try:
            for _ in range(TRIES):
                _hash(new, memo, workers, progress)
                new = {stamp: source for stamp, source in new.items() if stamp not in memo}
                if not new:
                    break
        finally:
            with suppress(FileNotFoundError), written_whole(file) as out:
                out.write(json.dumps({stamp: d for stamp, d in memo.items() if d}).encode())
        if new:
            raise UserError("Workers keep dying while they read the data. Try again with --jobs 1.")
    # An unreadable file fails when it is loaded, and is hashed afresh once it can be read.
    return {key: memo[stamp] or key_of("unreadable", key) for key, stamp in stamps.items()}


def _hash(
    sources: dict[str, Source], memo: dict[str, str], workers: Workers, progress: Progress
) -> None:
    items = list(sources.items())
    batches = (items[start : start + BATCH] for start in range(0, len(items), BATCH))
    died = False
    for future in as_completed([workers.submit(partial(_digests, batch)) for batch in batches]):
        if isinstance(future.exception(), workers.deaths):
            died = True
            continue
        memo |= future.result()
        progress.advance("hash", len(future.result()))
    if died:
        workers.recover()


def _stamp(source: Source) -> str:
    try:
        return key_of(source.stamp())
    except (BadFile, OSError):
        return key_of("unreadable", source.name)


def _digests(batch: list[tuple[str, Source]]) -> dict[str, str]:
    digests = dict.fromkeys((stamp for stamp, _ in batch), "")
    for stamp, source in batch:
        with suppress(BadFile, OSError):
            digests[stamp] = source.digest()
    return digests
