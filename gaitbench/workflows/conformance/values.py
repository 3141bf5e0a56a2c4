"""Compares and inspects whatever passes between stages."""

import dataclasses
from collections.abc import Callable, Iterator, Mapping
from functools import cache
from itertools import islice
from typing import Any

import numpy as np
import xxhash

from gaitbench.api import MultiView, Silhouettes, Video

FRAMES = 50  # two seconds: enough for a gait cycle, and quick to track


def replayable(payload: Any, frames: int = FRAMES) -> Any:
    """A recording whose first frames stay in memory, so that writing to them leaves a trace."""
    if isinstance(payload, MultiView):
        return MultiView(tuple(replayable(view, frames) for view in payload.views))
    if not isinstance(payload, Video | Silhouettes):
        return payload
    decode: Callable[..., Iterator[np.ndarray]] = payload.decode
    held = cache(lambda *colour: [frame.copy() for frame in islice(decode(*colour), frames)])
    changes: dict[str, Any] = {"decode": lambda *colour: iter(held(*colour))}
    if isinstance(payload, Video):
        changes["background"] = replayable(payload.background, frames)
    return dataclasses.replace(payload, **changes)


def arrays_in(value: Any) -> Iterator[np.ndarray]:
    """Every number and text in a value, with a recording's frames. Other objects are skipped."""
    if isinstance(value, Video):
        yield from (*value.frames(), *value.frames(colour=True))
    elif isinstance(value, Silhouettes):
        yield from value.frames()
    if dataclasses.is_dataclass(value):
        value = [getattr(value, field.name) for field in dataclasses.fields(value)]
    elif isinstance(value, Mapping):
        value = list(value.items())
    if isinstance(value, list | tuple):
        for item in value:
            yield from arrays_in(item)
    elif (array := np.asarray(value)).dtype != object:
        yield array


def digest(value: Any) -> str:
    total = xxhash.xxh3_128()
    for array in arrays_in(value):
        total.update(f"{array.dtype}{array.shape}".encode())
        total.update(array.tobytes())
    return total.hexdigest()


def alike(first: Any, second: Any) -> bool:
    """Equal but for rounding, which differs with the number of rows in a matrix product."""
    ours, theirs = list(arrays_in(first)), list(arrays_in(second))
    return len(ours) == len(theirs) and all(map(_close, ours, theirs))


def _close(first: np.ndarray, second: np.ndarray) -> bool:
    if first.dtype.kind != "f" or first.shape != second.shape:
        return np.array_equal(first, second)
    size = np.abs(first[np.isfinite(first)]).max(initial=0)
    return np.allclose(first, second, rtol=0, atol=1e-5 * size, equal_nan=True)
