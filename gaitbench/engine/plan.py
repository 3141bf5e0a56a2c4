"""Turns a method and its trials into tasks. Keys chain, so equal work is one task."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from gaitbench.api import UserError
from gaitbench.engine import matching
from gaitbench.engine.branch import Branch, Feed, Graph, part_keys
from gaitbench.engine.keys import key_of, source_hash
from gaitbench.engine.protocol import Protocol, value_of
from gaitbench.engine.recipe import Recipe
from gaitbench.engine.route import Route
from gaitbench.engine.tasks import Task
from gaitbench.engine.tracking import Recording
from gaitbench.engine.trials import Trial, Walks, deal

MAX_KEPT_SCORES = 5_000_000
VALIDATION_FOLDS = 3


def _pool(groups: list[Walks], trials: Sequence[Trial] = ()) -> Walks:
    """All the groups' walks, if they overlap each other or, as in folds, the trials' galleries."""
    distinct = list(dict.fromkeys(groups))
    walks = dict.fromkeys(walk for group in distinct for walk in group)
    overlap = sum(map(len, distinct)) > 2 * len(walks)
    overlap |= any(walk in walks for trial in trials for walk in trial.gallery)
    return tuple(sorted(walks, key=lambda walk: walk.key)) if overlap else ()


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
        self.feed = feed
        self.branches = [
            Branch(graph, feed, chain, route, seed)
            for chain, route in zip(recipe.branches.values(), routes, strict=True)
        ]
        self.votes = bool(protocol.vote) and not all(route.whole_walk for route in routes)
        scores = sum(
            len({walk.subject for walk in trial.gallery})
            * sum(len(probes) for _, probes in trial.cells)
            for trial in trials
        )
        self.keep_scores = scores <= MAX_KEPT_SCORES
        self._pools = {
            True: _pool([trial.gallery for trial in trials]),
            False: _pool([probes for trial in trials for _, probes in trial.cells], trials),
        }
        self._groups: dict[Any, tuple[matching.Group, str]] = {}
        self.goals = [self._goal(trial) for trial in trials]

    def recordings(self) -> list[Recording]:
        return [r for branch in self.branches for each in branch.recordings.values() for r in each]

    def _group(self, walks: Walks, background: Walks, training: bool) -> tuple[matching.Group, str]:
        rows = tuple(
            branch.rows(walks, background, training, self._pools[training])
            for branch in self.branches
        )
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
                key_of(keys, subjects, views, [each.key for each in rows]),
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
                (name, part_keys((*chain.transforms, chain.classifier)))
                for name, chain in chains.items()
            ],
            [rows and rows.key for rows in background],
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
