import json
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

import gaitbench

app = typer.Typer()

_RUN = "A run's id, the start of it, or a method's name for its latest run."
RunName = Annotated[str, Argument(help=_RUN)]
Filter = Annotated[str | None, Option(help="Only these, with commas between.")]
Top = Annotated[int, Option(min=0, help="Entries in each table; 0 for all.")]
Json = Annotated[bool, Option("--json", help="Print JSON.")]


@app.command()
def leaderboard(
    dataset: Filter = None,
    protocol: Filter = None,
    modality: Filter = None,
    method: Filter = None,
    top: Top = 20,
    format: Annotated[str, Option(help="text, markdown, csv, latex or json.")] = "text",
    as_json: Json = False,
    folder: Annotated[
        Path | None, Option(help="Instead, write README.md for this folder of exported runs.")
    ] = None,
) -> None:
    """Rank the logged runs: one table for each protocol, modality and copy of the data."""
    if folder:
        print(f"Wrote {gaitbench.write_leaderboard(folder)}")
    else:
        form = "json" if as_json else format
        print(gaitbench.leaderboard(dataset, protocol, modality, method, top, form))


@app.command()
def show(
    run: RunName,
    probes: Annotated[bool, Option("--probes", help="List who each probe matched.")] = False,
    rank: Annotated[list[int] | None, Option(min=1, help="A further rank; repeatable.")] = None,
    as_json: Json = False,
) -> None:
    """Show one run: its rates by set, view and cell, its failures, and how to redo it."""
    from gaitbench.report.details import run_tables
    from gaitbench.report.tables import as_text

    shown = gaitbench.show(run, rank or (5,), probes)
    print(json.dumps(shown) if as_json else as_text(run_tables(shown)))


@app.command()
def compare(
    first: RunName,
    second: RunName,
    rank: Annotated[int, Option(min=1, help="The rank to compare at.")] = 1,
    as_json: Json = False,
) -> None:
    """Test whether one run beats another on the same probes."""
    from gaitbench.report.details import comparison_tables
    from gaitbench.report.tables import as_text

    comparison = gaitbench.compare(first, second, rank)
    print(json.dumps(comparison) if as_json else as_text(comparison_tables(comparison)))


@app.command()
def report(
    out: Annotated[Path, Option(help="The page to write.")] = Path("report.html"),
    plots: Annotated[Path | None, Option(help="Also save each plot in this folder.")] = None,
    plot_format: Annotated[str, Option(help="pdf or png.")] = "pdf",
    dataset: Filter = None,
    protocol: Filter = None,
    modality: Filter = None,
    method: Filter = None,
    top: Top = 10,
) -> None:
    """Write the leaderboard, with plots, as one page that works offline."""
    filters = {"dataset": dataset, "protocol": protocol, "modality": modality, "method": method}
    print(f"Wrote {gaitbench.write_report(out, plots, plot_format, top, **filters)}")


@app.command()
def export(
    runs: Annotated[list[str], Argument(help=_RUN)],
    out: Annotated[Path, Option(help="A folder or, for one run, a .json file.")] = Path(),
) -> None:
    """Write each run as one JSON file, without local paths."""
    if len(runs) > 1 and out.suffix.lower() == ".json":
        raise typer.BadParameter(f"several runs need a folder, not {out}", param_hint="--out")
    for run in runs:
        print(f"Wrote {gaitbench.export_run(run, out)}")


@app.command("import")
def import_runs(
    paths: Annotated[list[Path], Argument(help="Exported files, or folders of them.")],
) -> None:
    """Check exported runs against their own probes, and log them."""
    for run, new in gaitbench.import_runs(*paths).items():
        print(f"{run}: {'imported' if new else 'already logged'}")
