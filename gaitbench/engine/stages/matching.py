"""From feature rows to each cell's ranked probes."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

import numpy as np

from gaitbench.api import UserError, note
from gaitbench.engine.keys import key_of, rng_for
from gaitbench.engine.runtime import store
from gaitbench.engine.runtime.tasks import Product
from gaitbench.engine.spec.branch import Branch
from gaitbench.engine.splits.trials import Labels
from gaitbench.engine.stages.matcher import Matcher
from gaitbench.engine.stages.ranker import Ranker
from gaitbench.engine.stages.rows import Rows
from gaitbench.scoring import fusion
from gaitbench.scoring.cells import Cell, score_blocks, score_cell
from gaitbench.scoring.retrieval import Retrieval

BLOCK_SCORES = 2**26  # of probe rows against gallery rows, held at a time

Blocks = Iterator[tuple[np.ndarray, Retrieval | None]]


@dataclass(frozen=True)
class Group:
    """Some walks, with each branch's rows for them."""

    keys: np.ndarray
    subjects: np.ndarray
    rows: tuple[Rows, ...]
    view_walks: np.ndarray  # for each sample, its walk
    view_keys: np.ndarray | None = None  # where cameras vote: for each sample, its key and camera
    view_cameras: np.ndarray | None = None
    cameras: np.ndarray | None = None  # for each walk, its value of the protocol's `exclude_own`

    @cached_property
    def key(self) -> str:
        columns = self.keys, self.subjects, self.view_walks, self.view_keys, self.view_cameras
        values = [None if c is None else c.tolist() for c in (*columns, self.cameras)]
        return key_of(values, [rows.key for rows in self.rows])


@dataclass(frozen=True)
class Enrolment:
    """What transforms and classifiers are fitted on."""

    background: tuple[Rows | None, ...]  # by branch; None where the gallery serves
    gallery: Group


@dataclass(frozen=True)
class TrialRows:
    """What scoring one trial needs."""

    branches: dict[str, Branch]
    weights: Any
    enrolment: Enrolment
    cells: list[tuple[Labels, Group]]
    validation: list[tuple[Enrolment, Group]]  # for each fold: the rest, and the walks held out
    keep_scores: bool
    seed: int
    by_recording: bool = False  # ranks count the gallery's recordings
    open_set: bool = False


def match(trial: TrialRows) -> Product:
    gallery = trial.enrolment.gallery
    weights = _weights(trial, np.unique(gallery.subjects))
    used = [b for b, weight in zip(trial.branches.values(), weights, strict=True) if weight]
    ranks_recordings = (
        len(used) == 1
        and used[0].classifier.component.ranks_recordings
        and gallery.view_keys is None
    )
    if trial.by_recording and not ranks_recordings:
        note("Ranks above 1 count subjects, as this method does not rank recordings.")
    cameras = [None]
    if gallery.cameras is not None and not ranks_recordings:
        note(
            "This method does not rank recordings, so each probe met a gallery without its camera "
            "for any subject. That is easier than the protocol's rule, so it is ranked apart."
        )
        cameras = sorted({c for _, p in trial.cells if p.cameras is not None for c in p.cameras})
    cells, single_views = [], []
    for camera in cameras:
        scorer = _Scorer(trial, weights, ranks_recordings, camera)
        for labels, probes in trial.cells:
            wanted = np.full(len(probes.keys), True if camera is None else probes.cameras == camera)
            if wanted.any():
                cell, by_camera = scorer.cells(labels, probes, wanted)
                cells.append(cell)
                single_views += by_camera
    return _product(cells, single_views)


class _Scorer:
    """A trial's branches, fitted on its gallery or on all of it but one camera."""

    def __init__(
        self, trial: TrialRows, weights: np.ndarray, ranks_recordings: bool, without: str | None
    ) -> None:
        gallery, self.trial, self.weights = trial.enrolment.gallery, trial, weights[weights > 0]
        self.subjects = np.unique(gallery.subjects)
        kept = None if without is None else np.asarray(gallery.cameras != without)
        self.matchers = {
            branch: _matcher(trial, trial.enrolment, branch, kept)
            for branch in np.flatnonzero(weights).tolist()
        }
        self.ranker = None
        if ranks_recordings:
            ((branch, matcher),) = self.matchers.items()
            self.ranker = Ranker(matcher, gallery.rows[branch], gallery.cameras, trial.by_recording)

    def cells(self, labels: Labels, probes: Group, wanted: np.ndarray) -> tuple[Cell, list[Cell]]:
        """The cell of the wanted probes and, where cameras vote, a cell for each camera."""
        trial = self.trial
        unenrolled = wanted & trial.open_set & ~np.isin(probes.subjects, self.subjects)
        wanted = wanted & ~unenrolled
        blocks, single_views = self._decided(labels, probes, wanted)
        keys, truth = probes.keys[wanted].tolist(), probes.subjects[wanted].tolist()
        recordings = trial.by_recording * len(trial.enrolment.gallery.keys)
        cell = score_blocks(
            labels, self.subjects.tolist(), keys, truth, blocks, trial.keep_scores, recordings
        )
        if unenrolled.any():
            blocks, _ = self._decided(labels, probes, unenrolled)
            best = np.concatenate([scores.max(axis=1) for scores, _ in blocks])
            best[np.isnan(best)] = -np.inf
            cell = replace(cell, unenrolled_keys=probes.keys[unenrolled], unenrolled_scores=best)
        return cell, single_views

    def _decided(
        self, labels: Labels, probes: Group, wanted: np.ndarray
    ) -> tuple[Blocks, list[Cell]]:
        """Scores for each wanted walk and, where cameras vote, their own cells."""
        if probes.view_keys is None or not wanted.any():
            return self._blocks(probes, wanted), []
        scores = np.concatenate([scores for scores, _ in self._blocks(probes, wanted)])
        walks = np.repeat(np.arange(wanted.sum()), np.bincount(probes.view_walks)[wanted])
        single_views = list(self._single_views(labels, probes, wanted, scores))
        return iter([(fusion.vote(scores, walks), None)]), single_views

    def _blocks(self, probes: Group, wanted: np.ndarray) -> Blocks:
        """Scores for each sample of the wanted walks, some walks at a time."""
        if not wanted.any():
            yield np.empty((0, len(self.subjects)), np.float32), None
            return
        sizes = np.zeros(len(wanted))
        for branch, matcher in self.matchers.items():
            rows = probes.rows[branch]
            counts = np.bincount(
                rows.walks[rows.layout(matcher.branch.descriptor)[0]], None, len(wanted)
            )
            sizes += np.maximum(counts, 1) * max(matcher.size, len(self.subjects))
        numbers = np.cumsum(sizes * wanted) // BLOCK_SCORES
        for number in np.unique(numbers[wanted]):
            block = wanted & (numbers == number)
            if self.ranker:
                yield self.ranker.scores(probes.rows[branch], block, probes.cameras)
                continue
            scores = [
                _view_scores(matcher, probes, branch, self.subjects, block)
                for branch, matcher in self.matchers.items()
            ]
            yield fusion.fuse(scores, self.weights), None

    def _single_views(
        self, labels: Labels, probes: Group, wanted: np.ndarray, scores: np.ndarray
    ) -> Iterator[Cell]:
        assert probes.view_keys is not None and probes.view_cameras is not None
        samples = wanted[probes.view_walks]
        keys, cameras = probes.view_keys[samples], probes.view_cameras[samples]
        truth = probes.subjects[probes.view_walks[samples]]
        for camera in np.unique(cameras):
            own, views = (labels[0], labels[1], str(camera), labels[3]), cameras == camera
            yield score_cell(
                own,
                list(self.subjects),
                list(keys[views]),
                list(truth[views]),
                scores[views],
                False,
            )


def match_rows(trial: TrialRows, folds: int) -> Product:
    """Cross-validation in which the row is the unit, so one walk's cycles lie on both sides."""
    (branch,), walks = trial.branches.values(), trial.enrolment.gallery
    rows, subjects = walks.rows[0], np.unique(walks.subjects)
    owners, _ = rows.layout(branch.descriptor)
    truth = rows.subjects[owners]
    numbers = np.arange(len(owners)) - np.searchsorted(owners, owners) + 1
    keys = np.array([f"{key}#{n}" for key, n in zip(walks.keys[owners], numbers, strict=True)], str)
    shuffled = rng_for(trial.seed, "folds").permutation(len(owners))
    fold_of = np.empty(len(owners), int)
    fold_of[shuffled[np.argsort(truth[shuffled], kind="stable")]] = np.arange(len(owners)) % folds
    scores = np.empty((len(owners), len(subjects)), np.float32)
    for fold in np.unique(fold_of):
        matcher = Matcher(branch, trial.enrolment.background[0], rows, fold_of != fold, trial.seed)
        scores[fold_of == fold] = matcher.row_scores(rows, fold_of == fold, subjects)
    failed = np.setdiff1d(np.arange(len(walks.keys)), owners)  # each is one failed probe
    cell = score_cell(
        trial.cells[0][0],
        subjects.tolist(),
        [*keys.tolist(), *walks.keys[failed].tolist()],
        [*truth.tolist(), *walks.subjects[failed].tolist()],
        np.vstack([scores, np.full((len(failed), len(subjects)), np.nan, np.float32)]),
        trial.keep_scores,
    )
    return _product([cell], [])


def _matcher(
    trial: TrialRows, enrolment: Enrolment, branch: int, walks: np.ndarray | None = None
) -> Matcher:
    background, gallery = enrolment.background[branch], enrolment.gallery.rows[branch]
    parts = list(trial.branches.values())[branch]
    chosen = None if walks is None else walks[gallery.walks[gallery.layout(parts.descriptor)[0]]]
    return Matcher(parts, background, gallery, chosen, trial.seed)


def _view_scores(
    matcher: Matcher,
    group: Group,
    branch: int,
    subjects: np.ndarray,
    wanted: np.ndarray | None = None,
) -> np.ndarray:
    """Scores for each sample of the walks. A branch that saw the whole walk gives every camera its
    answer."""
    rows = group.rows[branch]
    wanted = np.ones(len(group.keys), bool) if wanted is None else wanted
    scores = matcher.recording_scores(rows, subjects, wanted[rows.walks])
    if len(rows.walks) == len(group.view_walks):
        return scores
    return np.repeat(scores, np.bincount(group.view_walks)[wanted], axis=0)


def _weights(trial: TrialRows, subjects: np.ndarray) -> np.ndarray:
    names = list(trial.branches)
    if isinstance(trial.weights, dict):
        return np.array([trial.weights[name] for name in names])
    if len(names) == 1 or trial.weights == "equal":
        return np.ones(len(names))
    if not trial.validation:
        if trial.weights == "best":
            raise UserError(
                "Choosing within the gallery needs subjects with two gallery walks or more."
            )
        note("The branches have equal weights, as no gallery walk can be held out.")
        return np.ones(len(names))
    folds = [
        [_view_scores(_matcher(trial, rest, b), held_out, b, subjects) for b in range(len(names))]
        for rest, held_out in trial.validation
    ]
    scores = np.concatenate(folds, axis=1)
    people = [held_out.subjects[held_out.view_walks] for _, held_out in trial.validation]
    truth = np.searchsorted(subjects, np.concatenate(people))
    sets = ", ".join(dict.fromkeys(labels[0] for labels, _ in trial.cells))
    if trial.weights == "best":
        best = fusion.best_branch(scores, truth)
        note(f"Chosen within the gallery, for {sets}: {names[best]}")
        return np.eye(len(names))[best]
    weights = fusion.learn_weights(scores, truth)
    shares = ", ".join(f"{name} {weight:.2f}" for name, weight in zip(names, weights, strict=True))
    note(f"Weights chosen within the gallery, for {sets}: {shares}")
    return weights


def _product(cells: list[Cell], single_views: list[Cell]) -> Product:
    arrays: dict[str, Any] = {}
    plain: list[dict[str, Any]] = []
    for index, cell in enumerate(cells + single_views):
        values = {field.name: getattr(cell, field.name) for field in fields(cell)}
        plain.append({k: v for k, v in values.items() if not isinstance(v, np.ndarray)})
        arrays |= {f"{index}.{k}": v for k, v in values.items() if isinstance(v, np.ndarray)}
    return Product(arrays | {"plain": json.dumps(plain), "voted": len(cells)})


def read_cells(key: str) -> tuple[list[Cell], list[Cell]]:
    """A trial's cells, and its single-view cells."""
    arrays = store.read(key)
    values, voted = json.loads(arrays.pop("plain").item()), int(arrays.pop("voted"))
    for name, array in arrays.items():
        index, _, field = name.partition(".")
        values[int(index)][field] = array
    cells = [Cell(**cell) for cell in values]
    return cells[:voted], cells[voted:]
