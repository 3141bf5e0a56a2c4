"""Whole runs, into the database and out of it."""

import json
import zlib
from collections.abc import Sequence
from functools import partial
from typing import Any

import deflate
import sqlalchemy as sql

from gaitbench.api import UserError, suggest
from gaitbench.engine.record.run import Run
from gaitbench.engine.spec.settings import Settings
from gaitbench.results.codec import CELL_LISTS, decode_cell, encode_cell, encode_record
from gaitbench.results.database import cells, details, runs, transaction
from gaitbench.results.summary import summary

_LONG_PARTS = ("cells", "views", "failures", "notes")


def save(run: Run) -> bool:
    """Log a run. False if one with its id is already there, which is left as it is."""
    figures = summary(run)
    row = {name: figures[name] for name in runs.c.keys() if name != "number"}  # noqa: SIM118
    brief = {name: value for name, value in figures.items() if name not in _LONG_PARTS}
    # Compressed before the lock is taken, so that other runs do not wait for it.
    packed = [
        {"list": name, "position": position, "data": _compressed(encode_cell(cell))}
        for name in CELL_LISTS
        for position, cell in enumerate(getattr(run, name))
    ]
    try:
        with transaction(write=True) as database:
            if _number(database, run.id) is not None:
                return False
            number = database.execute(runs.insert(), row | {"seed": str(run.seed)}).lastrowid
            detail = {"run": number, "brief": brief, "record": encode_record(run)}
            database.execute(details.insert(), detail)
            database.execute(cells.insert(), [cell | {"run": number} for cell in packed])
    except UserError as error:
        raise UserError(
            f"{error} The run of {run.method} (rank-1 {figures['rank1']:.1f}) is not logged: "
            "mend this, then give the same command again."
        ) from error
    return True


def load(name: str) -> Run:
    return load_together([name])[0]


def load_together(names: Sequence[str]) -> list[Run]:
    """Each by id, by the start of one, or by a method's name.

    A name picks a run that can be paired with the others if there is one, then a run of the method
    as it stands rather than a changed one, and then the latest.
    """
    with transaction() as database:
        choices = [_candidates(database, name) for name in names]
        best = max(
            ([max(own, key=partial(_fitness, anchor)) for own in choices] for anchor in choices[0]),
            key=lambda chosen: (
                *map(sum, zip(*(_fitness(chosen[0], row)[:-1] for row in chosen), strict=True)),
                max(row.created for row in chosen),
            ),
        )
        return [_read(database, row.number) for row in best]


def holds(run_id: str) -> bool:
    with transaction() as database:
        return _number(database, run_id) is not None


def delete(run_id: str) -> None:
    with transaction(write=True) as database:
        number = _number(database, run_id)
        for column in (cells.c.run, details.c.run, runs.c.number):
            database.execute(column.table.delete().where(column == number))


def _number(database: sql.Connection, run_id: str) -> int | None:
    return database.scalar(sql.select(runs.c.number).where(runs.c.id == run_id))


def _read(database: sql.Connection, number: int) -> Run:
    record = database.execute(sql.select(details.c.record).where(details.c.run == number))
    fields = record.scalar_one() | {name: [] for name in CELL_LISTS}
    query = sql.select(cells.c.list, cells.c.data).where(cells.c.run == number)
    for cell_list, data in database.execute(query.order_by(cells.c.position)):
        fields[cell_list].append(decode_cell(json.loads(zlib.decompress(data))))
    return Run(**fields)


def _is_plain(row: sql.Row[Any]) -> bool:
    return not Settings.of(row.brief["settings"]).method


def _fitness(anchor: sql.Row[Any], row: sql.Row[Any]) -> tuple[Any, ...]:
    protocol = all(row.brief[k] == anchor.brief[k] for k in ("dataset", "protocol_hash"))
    data = protocol and row.brief["fingerprint"] == anchor.brief["fingerprint"]
    return protocol and (data or row.modality != anchor.modality), _is_plain(row), data, row.created


def _candidates(database: sql.Connection, name: str) -> list[sql.Row[Any]]:
    """The run with this id or, of a method, its latest plain and changed runs in each table."""
    query = sql.select(runs, details.c.brief).join(details).order_by(runs.c.created, runs.c.number)
    for exact in (runs.c.id == name, runs.c.method == name):
        if found := database.execute(query.where(exact)).all():
            return list({(row.board, _is_plain(row)): row for row in found}.values())
    begins = runs.c.id.startswith(name, autoescape=True)
    matches = database.execute(query.where(begins).limit(5)).all() if name else []
    if len(matches) == 1:
        return list(matches)
    if matches:
        ids = ", ".join(match.id for match in matches)
        raise UserError(f"Several runs start with {name!r}, among them {ids}. Give more of the id.")
    methods = database.scalars(sql.select(runs.c.method).distinct()).all()
    if not methods:
        raise UserError(f"No run {name!r}: nothing is logged yet. Try: gaitbench run pfm demo")
    raise UserError(
        f"No run has the id or method {name!r}. {suggest(name, methods)} "
        "For the ids, type: gaitbench leaderboard"
    )


def _compressed(value: Any) -> bytes:
    return bytes(deflate.zlib_compress(json.dumps(value, separators=(",", ":")).encode(), 1))
