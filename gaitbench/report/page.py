"""The report: one HTML page that needs no other file."""

import base64
import io
import re
from pathlib import Path
from typing import Any

import jinja2
import matplotlib
from matplotlib.figure import Figure

from gaitbench.report import board_tables as parts
from gaitbench.report import plots
from gaitbench.report.tables import printable
from gaitbench.report.terminal import remarks
from gaitbench.results import store
from gaitbench.results.boards import Board, Entry, boards_of
from gaitbench.results.summary import summary

_FAILURES_SHOWN = 100


def render(boards: list[Board], plot_folder: Path | None, plot_format: str) -> str:
    def picture(figure: Figure, name: str) -> dict[str, str]:
        # As an image, a plot can neither run a script nor clash with another's ids.
        svg = io.BytesIO()
        figure.savefig(svg, format="svg", metadata={"Date": None, "Creator": None})
        if plot_folder:
            plot_folder.mkdir(parents=True, exist_ok=True)
            stem = re.sub(r"[^\w-]+", "_", name)[-120:]
            figure.savefig(plot_folder / f"{stem}.{plot_format}", dpi=200)
        return {"data": base64.b64encode(svg.getvalue()).decode(), "alt": figure.get_suptitle()}

    def section(board: Board) -> dict[str, Any]:
        runs = [store.load(entry.mean["id"]) for entry in board.entries]
        methods = []
        for entry, run in zip(board.entries, runs, strict=True):
            whole: Entry = boards_of([summary(run)])[0].entries[0]
            drawn = {f"views-{n}": f for n, f in enumerate(plots.heat_maps(board, whole), 1)}
            for figure in plots.confusion_matrix(board, whole, run):
                drawn["confusion"] = figure
            methods.append(
                {
                    "name": parts.label(entry),
                    "run": whole.mean,
                    "commands": [each["command"] for each in entry.runs],
                    "remarks": [
                        n for table in remarks(whole, _FAILURES_SHOWN) for n in table.notes
                    ],
                    "plots": [picture(f, f"{run.method}-{run.id}-{n}") for n, f in drawn.items()],
                }
            )
        name = "{dataset}-{protocol}-{modality}-{board:.6}".format_map(board.latest)
        return {
            "ranking": parts.ranking(board),
            "published": list(parts.published(board)),
            "by_set": list(parts.by_set(board)),
            "plots": [
                picture(plots.cmc_curves(board, runs), f"{name}-cmc"),
                picture(plots.accuracy_against_time(board), f"{name}-time"),
            ],
            "methods": methods,
        }

    pages = jinja2.Environment(
        loader=jinja2.PackageLoader("gaitbench.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    with matplotlib.rc_context(plots.STYLE):
        sections = [section(board) for board in boards]
    return pages.get_template("page.jinja").render(sections=sections, rate=parts.with_interval)
