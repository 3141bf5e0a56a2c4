"""Runs, their details and their cells."""

import sqlalchemy as sql
from alembic import op

revision = "1"
down_revision = None


def upgrade() -> None:
    texts = ("created", "method", "role", "dataset", "protocol", "modality", "board", "variant")
    op.create_table(
        "runs",
        sql.Column("number", sql.Integer, primary_key=True),
        sql.Column("id", sql.Text, nullable=False, unique=True),
        *(sql.Column(name, sql.Text, nullable=False) for name in (*texts, "seed")),
        sql.Column("rank1", sql.Float, nullable=False),
    )
    op.create_table(
        "details",
        sql.Column("run", sql.Integer, sql.ForeignKey("runs.number"), primary_key=True),
        *(sql.Column(name, sql.JSON, nullable=False) for name in ("brief", "record")),
    )
    op.create_table(
        "cells",
        sql.Column("run", sql.Integer, sql.ForeignKey("runs.number"), primary_key=True),
        sql.Column("list", sql.Text, primary_key=True),
        sql.Column("position", sql.Integer, primary_key=True),
        sql.Column("data", sql.LargeBinary, nullable=False),
    )
