"""The tasks that take one chain from recordings to feature rows."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from gaitbench.api import MultiView, Sample, UserError
from gaitbench.engine import describing, tracking
from gaitbench.engine.chain import Chain, Part
from gaitbench.engine.describing import Tracks
from gaitbench.engine.keys import key_of, source_hash
from gaitbench.engine.route import Route
from gaitbench.engine.rows import Rows
from gaitbench.engine.tasks import Task
from gaitbench.engine.tracking import Augmentations, Recording
from gaitbench.engine.trials import Walk, Walks


@dataclass(frozen=True)
class Feed:
    """Where a run's payloads come from."""

    key: str  # of the code and parameters that load them
    digests: dict[str, str]  # by sample key
    loader: Callable[[bool], Callable[[tuple[Sample, ...]], Any]]  # given: as a MultiView?


@dataclass
class Graph:
    """A method's tasks by key, and the recordings known to kill its workers."""

    tasks: dict[str, Task] = field(default_factory=dict)
    suspected: set[str] = field(default_factory=set)  # each gets a task of its own
    lethal: set[str] = field(default_factory=set)

    def add(self, key: str, stage: str, work: Any, **details: Any) -> Task:
        if key not in self.tasks:
            self.tasks[key] = Task(key, stage, work, **details)
        return self.tasks[key]


def part_keys(parts: tuple[Part[Any], ...]) -> list[str]:
    return [part.key for part in parts]


class Branch:
    def __init__(self, graph: Graph, feed: Feed, chain: Chain, route: Route, seed: int) -> None:
        self.graph, self.feed, self.chain, self.route, self.seed = graph, feed, chain, route, seed
        self.load = feed.loader(route.source is MultiView)
        self.recordings: dict[Walk, list[Recording]] = {}
        self._models: dict[Walks, Task] = {}
        self._chunks: dict[tuple[Walks, Task | None, bool], tuple[list[int], tuple[str, ...]]] = {}
        self._rows: dict[tuple[Walks, Task | None, bool], Rows] = {}

    def rows(self, walks: Walks, background: Walks, training: bool, pool: Walks = ()) -> Rows:
        """`pool` holds these walks and others, in the same order. Where nothing is learnt it is
        described as a whole, so that galleries which overlap, as folds do, share the work."""
        model = self._model(background) if self.chain.learns else None
        if (walks, model, training) not in self._rows:
            members = set(walks)
            pool = pool if model is None and members.issubset(pool) else walks
            places, chunks = self._chunked(pool, model, training)
            owners, _ = self._recordings(walks)
            self._rows[walks, model, training] = Rows(
                chunks,
                np.array([pool[place] in members for place in places], bool),
                np.array(owners, int),
                np.array([walks[owner].subject for owner in owners], str),
            )
        return self._rows[walks, model, training]

    def _chunked(
        self, walks: Walks, model: Task | None, training: bool
    ) -> tuple[list[int], tuple[str, ...]]:
        if (walks, model, training) not in self._chunks:
            owners, recordings = self._recordings(walks)
            size = min(max(len(recordings) // 16, 8), 64)
            if any(recording.digest in self.graph.suspected for recording in recordings):
                size = 1
            self._chunks[walks, model, training] = (
                owners,
                tuple(
                    self._describe(recordings[start : start + size], model, training).key
                    for start in range(0, len(recordings), size)
                ),
            )
        return self._chunks[walks, model, training]

    def _recordings(self, walks: Walks) -> tuple[list[int], list[Recording]]:
        for walk in walks:
            if walk not in self.recordings:
                groups = [walk.samples] if self.route.whole_walk else [(s,) for s in walk.samples]
                self.recordings[walk] = [Recording(self._digest(g), g, self.load) for g in groups]
        owners = [index for index, walk in enumerate(walks) for _ in self.recordings[walk]]
        return owners, [recording for walk in walks for recording in self.recordings[walk]]

    def _digest(self, samples: tuple[Sample, ...]) -> str:
        digests = [self.feed.digests[sample.key] for sample in samples]
        return digests[0] if len(digests) == 1 else key_of(digests)

    def _tracks(self, recording: Recording, training: bool) -> Tracks:
        tracker, digest = self.route.tracker, recording.digest
        if digest in self.graph.lethal:
            return Tracks(digest)
        if tracker is None:
            return Tracks(digest, recording=recording)
        keys = []
        for varied in (
            [(), self.route.of_recordings] if training and self.route.of_recordings else [()]
        ):
            code = source_hash(tracking.track)
            keys.append(
                key_of(code, self.feed.key, digest, tracker.key, part_keys(varied), self.seed)
            )
            work = partial(tracking.track, recording, tracker, varied, self.seed)
            self.graph.add(keys[-1], "track", work, recordings=(digest,))
        return Tracks(digest, tuple(keys), tracker.component.produces)

    def _over_tracks(
        self,
        stage: str,
        work: Callable[..., Any],
        sources: list[Tracks],
        varied: Augmentations,
        extra: Any,
        model: Task | None = None,
        **details: Any,
    ) -> Task:
        inputs = [
            source.keys or (source.digest, source.recording is not None) for source in sources
        ]
        code = source_hash(describing.describe)
        key = key_of(
            stage,
            code,
            self.feed.key,
            self.chain.descriptor.key,
            inputs,
            part_keys(varied),
            extra,
            self.seed,
        )
        needs = [self.graph.tasks[key] for source in sources for key in source.keys]
        work = partial(work, augmentations=varied, seed=self.seed)
        return self.graph.add(
            key, stage, work, needs=(*([model] if model else []), *needs), **details
        )

    def _model(self, background: Walks) -> Task:
        if background not in self._models:
            if not background:
                raise UserError(
                    f"The {self.chain.descriptor} learns from the protocol's background set, "
                    "of which this copy has nothing."
                )
            owners, recordings = self._recordings(background)
            sources = [self._tracks(recording, True) for recording in recordings]
            subjects = [background[owner].subject for owner in owners]
            work = partial(describing.fit, self.chain.descriptor, sources, subjects)
            self._models[background] = self._over_tracks(
                "fit", work, sources, self.route.of_tracks, subjects
            )
        return self._models[background]

    def _describe(self, recordings: list[Recording], model: Task | None, training: bool) -> Task:
        sources = [self._tracks(recording, training) for recording in recordings]
        model_key = model.key if model else None
        return self._over_tracks(
            "describe",
            partial(describing.describe, self.chain.descriptor, model_key, sources),
            sources,
            self.route.of_tracks if training else self.chain.views,
            model_key,
            model,
            recordings=tuple(recording.digest for recording in recordings),
            bulky=model is not None,
        )
