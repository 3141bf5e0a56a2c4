"""The first stage: from a recording to its tracks."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, fields
from pathlib import PurePath
from typing import Any

from gaitbench.api import (
    Augmentation,
    BadFile,
    Dataset,
    MultiView,
    Sample,
    Track,
    Tracker,
    Unusable,
    UserError,
)
from gaitbench.engine import store
from gaitbench.engine.chain import Part
from gaitbench.engine.keys import rng_for
from gaitbench.engine.tasks import Product, blaming

Augmentations = tuple[Part[Augmentation], ...]


class Failed(Exception):
    """The method cannot describe this recording. The message is the cause."""


@dataclass(frozen=True, slots=True)
class Recording:
    """What a method starts from: one sample, or all the cameras of a walk."""

    digest: str
    samples: tuple[Sample, ...]
    load: Callable[[tuple[Sample, ...]], Any]


@dataclass(frozen=True)
class DatasetLoader:
    dataset: Part[Dataset]
    modality: str
    multi_view: bool

    def __call__(self, samples: tuple[Sample, ...]) -> Any:
        with blaming(self.dataset):
            if self.multi_view:
                return MultiView(
                    tuple(self.dataset.component.load(s, self.modality) for s in samples)
                )
            return self.dataset.component.load(samples[0], self.modality)


def cause_of(error: BadFile | Unusable, part: object, samples: tuple[Sample, ...]) -> str:
    """Files of equal content share a cache entry, so the cause omits the recording's own name."""
    if isinstance(error, Unusable):
        return f"{part}: {error}"
    own = len(samples) == 1 and any(s.name == error.file for s in samples[0].sources.values())
    return error.cause if own else f"{PurePath(error.file).name}: {error.cause}"


def vary(payloads: list[Any], augmentations: Augmentations, seed: int, digest: str) -> list[Any]:
    for place, part in enumerate(augmentations):
        rng = rng_for(seed, digest, "vary", place)
        with blaming(part):
            payloads = [new for old in payloads for new in part.component.variants(old, rng)]
    return payloads


def track(
    recording: Recording, tracker: Part[Tracker], augmentations: Augmentations, seed: int
) -> Product:
    """Track the recording or, given augmentations, only its variants."""
    arrays: dict[str, Any] = {}
    try:
        original = recording.load(recording.samples)
        for index, payload in enumerate(vary([original], augmentations, seed, recording.digest)):
            if augmentations and payload is original:
                continue
            try:
                with blaming(tracker):
                    result = tracker.component.track(
                        payload, rng_for(seed, recording.digest, index)
                    )
            except Unusable:
                if augmentations:  # a variant that fails is only a variant less
                    continue
                raise
            if not isinstance(result, tracker.component.produces):
                raise UserError(
                    f"The {tracker} returned {type(result).__name__}, not what it `produces`."
                )
            values = {field.name: getattr(result, field.name) for field in fields(result)}
            arrays |= {
                f"{index}.{name}": value for name, value in values.items() if value is not None
            }
    except (BadFile, Unusable) as error:
        cause = cause_of(error, tracker, recording.samples)
        return Product({"failure": cause}, {recording.digest: cause})
    return Product(arrays, compress=tracker.component.produces.compressible)


def read_tracks(key: str, kind: type[Track]) -> Iterator[Track]:
    arrays = store.read(key)
    if "failure" in arrays:
        raise Failed(arrays["failure"].item())
    tracks: dict[str, dict[str, Any]] = {}
    for name, value in arrays.items():
        index, _, field = name.partition(".")
        tracks.setdefault(index, {})[field] = value.item() if value.ndim == 0 else value
    for values in tracks.values():
        absent = {field.name: None for field in fields(kind) if field.name not in values}
        yield kind(**values, **absent)
