"""A run's figures as plain JSON: what `--json` prints, and what the leaderboard is built from."""

import copy
import hashlib
import json
from collections.abc import Callable
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from gaitbench.engine.record.run import Run
from gaitbench.results.probes import board_of, gallery_without
from gaitbench.scoring import figures, open_set
from gaitbench.scoring.cells import Cell
from gaitbench.scoring.figures import Sheet
from gaitbench.scoring.intervals import Estimate
from gaitbench.scoring.verification import equal_errors

_COPIED = (
    *("id", "method", "dataset", "protocol", "modality", "partial", "synthetic", "role"),
    *(
        "created",
        "seed",
        "settings",
        "protocol_hash",
        "fingerprint",
        "command",
        "degraded",
        "school",
    ),
)
_known: WeakKeyDictionary[Run, dict[str, Any]] = WeakKeyDictionary()


def summary(run: Run) -> dict[str, Any]:
    """Rates are in percent, and each NAME_interval is the 95% interval of NAME."""
    if run not in _known:
        _known[run] = _summarise(run)
    return copy.deepcopy(_known[run])


def average_of(run: Run) -> str:
    return str(run.protocol_definition.get("average", "sets"))


def with_interval(name: str, estimate: Estimate) -> dict[str, Any]:
    value, low, high = (round(number, 4) + 0.0 for number in estimate)
    return {name: value, f"{name}_interval": [low, high]}


class _Figures:
    """The figures that the headline, a set, a view and a cell all have."""

    def __init__(self, sheet: Sheet) -> None:
        self.sheet = sheet
        self.hits = sheet.tally(figures.hits_within(1))
        self.hits3 = sheet.tally(figures.hits_within(3))
        self.hits5 = sheet.tally(figures.hits_within(5))
        self.retrieval = {
            "map": sheet.tally(figures.precisions),
            "minp": sheet.tally(figures.penalties),
        }
        self.failed = sheet.tally(figures.failures)
        self.chances = sheet.tally(figures.chances)

    def of(self, rows: list[int] | None = None) -> dict[str, Any]:
        sheet = self.sheet
        summed = sheet.counted() if rows is None else rows
        return {
            **with_interval("rank1", sheet.estimate(self.hits, rows)),
            **with_interval("rank3", sheet.estimate(self.hits3, rows)),
            **with_interval("rank5", sheet.estimate(self.hits5, rows)),
            **self._where(figures.ranks_recordings, self.retrieval, rows),
            "hits": int(self.hits[summed].sum()),
            "probes": int(sheet.probes[summed].sum()),
            "failed": int(self.failed[summed].sum()),
            "subjects": int(np.count_nonzero(sheet.probes[summed].sum(axis=0))),
            "chance": round(100 * sheet.shares(self.chances, rows).rate, 4),
        }

    def open_set(self) -> dict[str, Any] | None:
        """The identification rate at fixed false accept rates, overall and in each set."""
        sheet = self.sheet
        if not any(map(open_set.has_unenrolled, sheet.pools)):
            return None
        curve = {rate: sheet.tally(open_set.identified_at(rate)) for rate in open_set.CURVE}
        stated = {f"dir_at_far{rate}": curve[rate] for rate in open_set.FALSE_ACCEPTS}

        def of(rows: list[int] | None) -> dict[str, Any]:
            pools = [sheet.pools[row] for row in rows or sheet.counted()]
            rates = [round(100 * sheet.shares(hits, rows).rate, 4) for hits in curve.values()]
            whole = all(map(open_set.has_unenrolled, pools))
            return self._where(open_set.has_unenrolled, stated, rows) | {
                "unenrolled": sum(len(open_set.unenrolled_scores(pool)) for pool in pools),
                "curve": {"far": list(curve), "dir": rates} if whole else None,
            }

        return of(None) | {"sets": {name: of(rows) for name, rows in sheet.grouped("set").items()}}

    def _where(
        self, known: Callable[[list[Cell]], bool], tallies: dict[str, Any], rows: list[int] | None
    ) -> dict[str, Any]:
        """Figures that are None unless all the rows have them."""
        sheet, measured = self.sheet, dict[str, Any]()
        has = all(known(sheet.pools[row]) for row in rows or sheet.counted())
        for name, tally in tallies.items():
            absent = dict.fromkeys([name, f"{name}_interval"])
            measured |= with_interval(name, sheet.estimate(tally, rows)) if has else absent
        return measured

    def by(self, label: str) -> dict[str, Any]:
        return {name: self.of(rows) for name, rows in self.sheet.grouped(label).items()}


def _summarise(run: Run) -> dict[str, Any]:
    sheet = Sheet(run.cells, average_of(run))
    measured = _Figures(sheet)
    return {
        **{name: getattr(run, name) for name in _COPIED},
        **measured.of(),
        **with_interval("mrr", sheet.estimate(sheet.tally(figures.reciprocal_ranks))),
        **with_interval("eer", sheet.estimate(sheet.tally(equal_errors))),
        "average": sheet.average,
        "sets": measured.by("set"),
        "views": {view: rates for view, rates in measured.by("probe").items() if view},
        "cells": [labels._asdict() | measured.of([row]) for row, labels in enumerate(sheet.labels)],
        "open_set": measured.open_set(),
        "single_view": _single_view(run),
        "seconds": round(sum(run.stage_seconds.values()), 3),
        "wall_seconds": run.wall_seconds,
        "failures": run.failures,
        "left_out": {reason: len(keys) for reason, keys in run.left_out.items() if keys},
        "notes": run.notes,
        "caveat": run.protocol_definition.get("caveat", ""),
        "published": [dict(row) for row in run.protocol_definition.get("published", ())],
        "gallery_without": gallery_without(vars(run), run.cells),
        "board": board_of(vars(run), run.cells),
        "variant": _digest(run.method, run.role, run.settings, run.recipe, run.code),
    }


def _single_view(run: Run) -> dict[str, Any] | None:
    if not any(labels.counted for labels in figures.pooled(run.single_view_cells)):
        return None
    measured = _Figures(Sheet(run.single_view_cells, average_of(run)))
    return measured.of() | {"sets": measured.by("set"), "cameras": measured.by("probe")}


def _digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:16]
