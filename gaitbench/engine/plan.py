"""Turns a method and its trials into tasks. Keys chain, so equal work is one task."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from gaitbench.api import MultiView, Sample, UserError
from gaitbench.engine import describing, matching, tracking
from gaitbench.engine.chain import Chain, Part
from gaitbench.engine.describing import Tracks
from gaitbench.engine.keys import key_of, source_hash
from gaitbench.engine.protocol import Protocol, value_of
from gaitbench.engine.recipe import Recipe
from gaitbench.engine.route import Route
from gaitbench.engine.rows import Rows
from gaitbench.engine.tasks import Task
from gaitbench.engine.tracking import Augmentations, Recording
from gaitbench.engine.trials import Trial, Walk, Walks, deal

MAX_KEPT_SCORES = 5_000_000
VALIDATION_FOLDS = 3


@dataclass(frozen=True)
class Feed:
    """Where a run's payloads come from."""

    key: str  # of the code and parameters that load them
    digests: dict[str, str]  # by sample key
    loader: Callable[[bool], Callable[[tuple[Sample, ...]], Any]]  # given: as a MultiView?


@dataclass
class Graph:
    """The tasks of all methods in one call, and the recordings known to kill workers."""

    tasks: dict[str, Task] = field(default_factory=dict)
    suspected: set[str] = field(default_factory=set)  # each gets a task of its own
    lethal: set[str] = field(default_factory=set)

    def add(self, key: str, stage: str, work: Any, **details: Any) -> Task:
        if key not in self.tasks:
            self.tasks[key] = Task(key, stage, work, **details)
        return self.tasks[key]


def _keys(parts: tuple[Part[Any], ...]) -> list[str]:
    return [part.key for part in parts]


class _Branch:
    """The tasks that give one chain's feature rows."""

    def __init__(self, graph: Graph, feed: Feed, chain: Chain, route: Route, seed: int) -> None:
        self.graph, self.feed, self.chain, self.route, self.seed = graph, feed, chain, route, seed
        self.load = feed.loader(route.source is MultiView)
        self.recordings: dict[Walk, list[Recording]] = {}
        self._models: dict[Walks, Task] = {}
        self._rows: dict[tuple[Walks, Task | None, bool], Rows] = {}

    def rows(self, walks: Walks, background: Walks, training: bool) -> Rows:
        model = self._model(background) if self.chain.learns else None
        if (walks, model, training) not in self._rows:
            owners, recordings = self._recordings(walks)
            size = min(max(len(recordings) // 16, 8), 64)
            if any(recording.digest in self.graph.suspected for recording in recordings):
                size = 1
            chunks = [
                self._describe(recordings[start : start + size], model, training).key
                for start in range(0, len(recordings), size)
            ]
            subjects = np.array([walks[owner].subject for owner in owners], str)
            self._rows[walks, model, training] = Rows(
                tuple(chunks), np.array(owners, int), subjects
            )
        return self._rows[walks, model, training]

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
            keys.append(key_of(code, self.feed.key, digest, tracker.key, _keys(varied), self.seed))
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
            _keys(varied),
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


class Plan:
    """One method's tasks. `goals` has a task for each trial, whose product is its cells."""

    def __init__(
        self,
        graph: Graph,
        feed: Feed,
        recipe: Recipe,
        routes: list[Route],
        protocol: Protocol,
        trials: list[Trial],
        seed: int,
    ) -> None:
        self.graph, self.recipe, self.protocol, self.seed = graph, recipe, protocol, seed
        self.branches = [
            _Branch(graph, feed, chain, route, seed)
            for chain, route in zip(recipe.branches.values(), routes, strict=True)
        ]
        self.votes = bool(protocol.vote) and not all(route.whole_walk for route in routes)
        scores = sum(
            len({walk.subject for walk in trial.gallery})
            * sum(len(probes) for _, probes in trial.cells)
            for trial in trials
        )
        self.keep_scores = scores <= MAX_KEPT_SCORES
        self._groups: dict[Any, tuple[matching.Group, str]] = {}
        self.goals = [self._goal(trial) for trial in trials]

    def recordings(self) -> list[Recording]:
        return [r for branch in self.branches for each in branch.recordings.values() for r in each]

    def _group(self, walks: Walks, background: Walks, training: bool) -> tuple[matching.Group, str]:
        rows = tuple(branch.rows(walks, background, training) for branch in self.branches)
        if (identity := tuple(map(id, rows))) not in self._groups:
            keys, subjects = [walk.key for walk in walks], [walk.subject for walk in walks]
            views: list[Any] = [list(range(len(walks)))]
            if self.votes:
                samples = [(index, s) for index, walk in enumerate(walks) for s in walk.samples]
                views = list(
                    zip(
                        *((i, s.key, value_of(s, self.protocol.vote)) for i, s in samples),
                        strict=True,
                    )
                )
            group = matching.Group(
                np.array(keys, str), np.array(subjects, str), rows, *map(np.array, views)
            )
            self._groups[identity] = (
                group,
                key_of(keys, subjects, views, [each.chunks for each in rows]),
            )
        return self._groups[identity]

    def _goal(self, trial: Trial) -> Task:
        chains, weights = self.recipe.branches, self.recipe.weights
        gallery, gallery_key = self._group(trial.gallery, trial.background, True)
        background = tuple(
            branch.rows(trial.background, trial.background, True)
            if branch.chain.transforms and trial.background != trial.gallery
            else None
            for branch in self.branches
        )
        cells = [
            (labels, *self._group(probes, trial.background, False))
            for labels, probes in trial.cells
        ]
        held_out, held_out_key, folds = None, "", []
        if len(chains) > 1 and weights in ("gallery", "best"):
            held_out, held_out_key = self._group(trial.gallery, trial.background, False)
            folds = self._validation_folds(trial.gallery)
        contest = matching.Contest(
            chains,
            weights,
            background,
            gallery,
            [(labels, group) for labels, group, _ in cells],
            held_out,
            np.array(folds),
            self.keep_scores,
            self.seed,
        )
        work, repeat = partial(matching.match, contest), self.protocol.repeat
        if repeat and repeat.kind == "row-folds":
            self._check_row_folds(trial)
            work = partial(matching.match_rows, contest, repeat.folds)
        key = key_of(
            source_hash(matching.match),
            [
                (name, _keys((*chain.transforms, chain.classifier)))
                for name, chain in chains.items()
            ],
            [rows and (rows.chunks, rows.subjects.tolist()) for rows in background],
            [(labels, group_key) for labels, _, group_key in cells],
            [gallery_key, held_out_key, weights, folds, work.args[1:], self.keep_scores, self.seed],
        )
        groups = [gallery, *([held_out] if held_out else []), *(group for _, group, _ in cells)]
        every = [*filter(None, background), *(rows for group in groups for rows in group.rows)]
        needs = tuple(self.graph.tasks[chunk] for rows in every for chunk in rows.chunks)
        return self.graph.add(key, "classify", work, needs=needs)

    def _validation_folds(self, gallery: Walks) -> list[Any]:
        if self.protocol.validate_by:
            return [value_of(walk.samples[0], self.protocol.validate_by) for walk in gallery]
        return deal(gallery, "", VALIDATION_FOLDS)

    def _check_row_folds(self, trial: Trial) -> None:
        chain = self.branches[0].chain
        if [probes for _, probes in trial.cells] != [trial.gallery]:
            raise UserError("A protocol with row-folds has one set, whose probes are its gallery.")
        if (
            len(self.branches) > 1
            or self.votes
            or chain.learns
            or chain.augmentations
            or chain.views
        ):
            raise UserError(
                f"This protocol deals a walk's rows into folds, which '{self.recipe.name}' cannot "
                "do fairly: it takes one chain that sees each walk once, with no augmentations "
                "and a descriptor that learns nothing. "
                "Choose a protocol whose unit is the walk."
            )
