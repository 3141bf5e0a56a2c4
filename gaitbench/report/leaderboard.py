"""The leaderboard in each of its forms."""

import csv
import io
import json

from gaitbench.api import UserError, suggest
from gaitbench.report.board_tables import board_tables
from gaitbench.report.tables import as_latex, as_markdown, as_text, printable
from gaitbench.results.boards import Board, Summary

_TABLE_FORMS = {"text": as_text, "markdown": as_markdown, "latex": as_latex}
FORMATS = (*_TABLE_FORMS, "csv", "json")
_NAMES = ("dataset", "protocol", "modality", "fingerprint", "partial", "synthetic")
_CSV_COLUMNS = (
    *("name", "role", "rank1", "rank1_low", "rank1_high", "spread", "seeds"),
    *("rank3", "rank3_low", "rank3_high", "chance", "probes", "failed", "seconds", "id"),
)


def formatted(boards: list[Board], form: str) -> str:
    if form not in FORMATS:
        raise UserError(f"There is no format {form!r}. {suggest(form, FORMATS)}")
    if form == "json":
        return json.dumps([_as_data(board) for board in boards])
    if form == "csv":
        return _as_csv(boards)
    tables = (table for board in boards for table in board_tables(board))
    return _TABLE_FORMS[form](tables) or "No runs to show. Try: gaitbench run pfm demo"


def _entries(board: Board) -> list[Summary]:
    return [
        {key: value for key, value in entry.mean.items() if key != "published"}
        | {"name": entry.name, "spread": entry.spread, "ids": [run["id"] for run in entry.runs]}
        for entry in board.entries
    ]


def _as_data(board: Board) -> Summary:
    shared = {name: board.latest[name] for name in (*_NAMES, "published")}
    return shared | {"shortcuts": board.shortcuts(), "entries": _entries(board)}


def _as_csv(boards: list[Board]) -> str:
    entries = [entry for board in boards for entry in _entries(board)]
    sets = list(dict.fromkeys(name for entry in entries for name in entry["sets"]))
    rows: list[list[object]] = [[*_NAMES, *_CSV_COLUMNS, *(f"rank1 {name}" for name in sets)]]
    for entry in entries:
        entry["seeds"] = len(entry["ids"])
        for rate in ("rank1", "rank3"):
            entry[f"{rate}_low"], entry[f"{rate}_high"] = entry[f"{rate}_interval"]
        by_set = (entry["sets"].get(name, {}).get("rank1") for name in sets)
        rows.append([*(entry[name] for name in (*_NAMES, *_CSV_COLUMNS)), *by_set])
    out = io.StringIO()
    csv.writer(out, lineterminator="\n").writerows(map(_never_formula, row) for row in rows)
    return out.getvalue().removesuffix("\n")


def _never_formula(value: object) -> object:
    if not isinstance(value, str):
        return value
    return "'" * value.lstrip().startswith(("=", "+", "-", "@")) + printable(value)
