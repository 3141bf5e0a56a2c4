"""What a method starts from."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any, TypeVar

from gaitbench.api import BadFile, Dataset, MultiView, Sample, Source, Unusable
from gaitbench.engine.keys import rng_for
from gaitbench.engine.runtime.faults import ReadFault, raise_if_fault
from gaitbench.engine.runtime.stamps import stamp_of
from gaitbench.engine.runtime.tasks import blaming
from gaitbench.engine.spec.parts import Part
from gaitbench.engine.spec.route import Augmentations

T = TypeVar("T")


class Failed(Exception):
    """The method cannot describe this recording. The message is the cause."""


@dataclass(frozen=True, slots=True)
class Recording:
    """One sample, or all the cameras of a walk."""

    digest: str
    samples: tuple[Sample, ...]
    load: Callable[[tuple[Sample, ...]], Any]
    stamps: tuple[tuple[Source, str], ...] = ()  # as they were when it was hashed

    def read(self, work: Callable[[Any], T]) -> T:
        """`work` on the payload. What it gives or raises is due to the recording's content, so it
        may be cached. Any other trouble is a ReadFault, which stops the run."""
        try:
            try:
                return work(self.load(self.samples))
            except BadFile as error:
                raise_if_fault(error)
            return work(self.load(self.samples))  # damage shows again, and a passing fault does not
        except BadFile as error:
            raise_if_fault(error)
            raise
        finally:
            for source, stamp in self.stamps:
                if stamp_of(source) != stamp:
                    raise ReadFault(f"{source.name}: it changed during the run")

    def cause_of(self, error: BadFile | Unusable, part: object) -> str:
        """Files of equal content share a cache entry, so the cause omits the recording's name."""
        if isinstance(error, Unusable):
            return f"{part}: {error}"
        sources = self.samples[0].sources.values()
        own = len(self.samples) == 1 and any(source.name == error.file for source in sources)
        return error.cause if own else f"{PurePath(error.file).name}: {error.cause}"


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


def vary(payloads: list[Any], augmentations: Augmentations, seed: int, digest: str) -> list[Any]:
    for place, part in enumerate(augmentations):
        rng = rng_for(seed, digest, "vary", place)
        with blaming(part):
            payloads = [new for old in payloads for new in part.component.variants(old, rng)]
    return payloads
