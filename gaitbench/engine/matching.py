"""The last stage: from feature rows to each cell's ranked probes."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from gaitbench.api import UserError, note
from gaitbench.engine import store
from gaitbench.engine.chain import Chain
from gaitbench.engine.keys import rng_for
from gaitbench.engine.rows import Matcher, Rows
from gaitbench.engine.tasks import Product
from gaitbench.engine.trials import Labels
from gaitbench.scoring import fusion
from gaitbench.scoring.cells import Cell, score_cell


@dataclass(frozen=True)
class Group:
    """Some walks, with each branch's rows for them."""

    keys: np.ndarray
    subjects: np.ndarray
    rows: tuple[Rows, ...]
    view_walks: np.ndarray  # for each sample, its walk
    view_keys: np.ndarray | None = None  # where cameras vote: for each sample, its key and camera
    view_cameras: np.ndarray | None = None


@dataclass(frozen=True)
class Contest:
    """What scoring one trial needs."""

    chains: dict[str, Chain]
    weights: Any
    background: tuple[Rows | None, ...]  # by branch; None where the gallery serves
    gallery: Group
    cells: list[tuple[Labels, Group]]
    held_out: Group | None  # the gallery described as probes, for validation
    folds: np.ndarray  # for validation: each gallery walk's fold
    keep_scores: bool
    seed: int


def match(contest: Contest) -> Product:
    subjects = np.unique(contest.gallery.subjects)
    weights = _weights(contest, subjects)
    matchers = {
        branch: _matcher(contest, branch, None) for branch in np.flatnonzero(weights).tolist()
    }
    cells, single_views = [], []
    for labels, probes in contest.cells:
        everyone = np.ones(len(probes.keys), bool)
        by_branch = [
            _view_scores(m, probes, branch, everyone, subjects) for branch, m in matchers.items()
        ]
        scores = fusion.fuse(by_branch, weights[weights > 0])
        if probes.view_keys is not None and probes.view_cameras is not None:
            for camera in np.unique(probes.view_cameras):
                views = probes.view_cameras == camera
                truth = probes.subjects[probes.view_walks[views]]
                own = (labels[0], labels[1], str(camera), labels[3])
                single_views.append(
                    score_cell(
                        own,
                        list(subjects),
                        list(probes.view_keys[views]),
                        list(truth),
                        scores[views],
                        False,
                    )
                )
            scores = fusion.vote(scores, probes.view_walks)
        cells.append(
            score_cell(
                labels,
                subjects.tolist(),
                probes.keys.tolist(),
                probes.subjects.tolist(),
                scores,
                contest.keep_scores,
            )
        )
    return _product(cells, single_views)


def match_rows(contest: Contest, folds: int) -> Product:
    """Cross-validation in which the row is the unit, so one walk's cycles lie on both sides."""
    (chain,), walks = contest.chains.values(), contest.gallery
    rows, subjects = walks.rows[0], np.unique(walks.subjects)
    owners, _ = rows.layout(chain.descriptor)
    truth = rows.subjects[owners]
    numbers = np.arange(len(owners)) - np.searchsorted(owners, owners) + 1
    keys = np.array([f"{key}#{n}" for key, n in zip(walks.keys[owners], numbers, strict=True)], str)
    shuffled = rng_for(contest.seed, "folds").permutation(len(owners))
    fold_of = np.empty(len(owners), int)
    fold_of[shuffled[np.argsort(truth[shuffled], kind="stable")]] = np.arange(len(owners)) % folds
    scores = np.empty((len(owners), len(subjects)), np.float32)
    for fold in np.unique(fold_of):
        matcher = Matcher(chain, contest.background[0], rows, fold_of != fold, contest.seed)
        scores[fold_of == fold] = matcher.row_scores(rows, fold_of == fold, subjects)
    failed = np.setdiff1d(np.arange(len(walks.keys)), owners)  # each is one failed probe
    cell = score_cell(
        contest.cells[0][0],
        subjects.tolist(),
        [*keys.tolist(), *walks.keys[failed].tolist()],
        [*truth.tolist(), *walks.subjects[failed].tolist()],
        np.vstack([scores, np.full((len(failed), len(subjects)), np.nan, np.float32)]),
        contest.keep_scores,
    )
    return _product([cell], [])


def _matcher(contest: Contest, branch: int, walks: np.ndarray | None) -> Matcher:
    chain, rows = list(contest.chains.values())[branch], contest.gallery.rows[branch]
    chosen = None if walks is None else walks[rows.walks[rows.layout(chain.descriptor)[0]]]
    return Matcher(chain, contest.background[branch], rows, chosen, contest.seed)


def _view_scores(
    matcher: Matcher, group: Group, branch: int, walks: np.ndarray, subjects: np.ndarray
) -> np.ndarray:
    """Scores for each sample. A branch that saw the whole walk gives every camera its answer."""
    rows = group.rows[branch]
    scores = matcher.recording_scores(rows, walks[rows.walks], subjects)
    if len(rows.walks) == len(group.view_walks):
        return scores
    return np.repeat(scores, np.bincount(group.view_walks)[walks], axis=0)


def _weights(contest: Contest, subjects: np.ndarray) -> np.ndarray:
    names = list(contest.chains)
    if isinstance(contest.weights, dict):
        return np.array([contest.weights[name] for name in names])
    if contest.held_out is None:
        return np.ones(len(names))
    answers = list(_validate(contest, contest.held_out, subjects))
    if not answers:
        if contest.weights == "best":
            raise UserError(
                "Choosing within the gallery needs subjects with two gallery walks or more."
            )
        note("The branches have equal weights, as no gallery walk can be held out.")
        return np.ones(len(names))
    scores, truth = (
        np.concatenate([a[0] for a in answers], axis=1),
        np.concatenate([a[1] for a in answers]),
    )
    sets = ", ".join(dict.fromkeys(labels[0] for labels, _ in contest.cells))
    if contest.weights == "best":
        best = fusion.best_branch(scores, truth)
        note(f"Chosen within the gallery, for {sets}: {names[best]}")
        return np.eye(len(names))[best]
    weights = fusion.learn_weights(scores, truth)
    shares = ", ".join(f"{name} {weight:.2f}" for name, weight in zip(names, weights, strict=True))
    note(f"Weights chosen within the gallery, for {sets}: {shares}")
    return weights


def _validate(
    contest: Contest, gallery: Group, subjects: np.ndarray
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """For each fold: scores (branch, sample, subject) against the rest, and the true columns."""
    for fold in np.unique(contest.folds):
        kept = contest.folds != fold
        asked = ~kept & np.isin(gallery.subjects, gallery.subjects[kept])
        if asked.any():
            scores = [
                _view_scores(_matcher(contest, branch, kept), gallery, branch, asked, subjects)
                for branch in range(len(contest.chains))
            ]
            truth = gallery.subjects[gallery.view_walks[asked[gallery.view_walks]]]
            yield np.stack(scores), np.searchsorted(subjects, truth)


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
