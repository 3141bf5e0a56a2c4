"""What the tables of a board say, in whichever form they are shown."""

from collections.abc import Iterator

from gaitbench.report.tables import Table
from gaitbench.results.boards import Board, Entry, Summary

RATE_HEADER = ["rank-1 [95%]", "rank-3 [95%]", "hits", "probes", "failed"]


def with_interval(figures: Summary, name: str = "rank1") -> str:
    low, high = figures[f"{name}_interval"]
    return f"{figures[name]:.1f} [{low:.1f}, {high:.1f}]"


def rate_columns(figures: Summary) -> list[str]:
    counts = (_count(figures[name]) for name in ("hits", "probes", "failed"))
    return [with_interval(figures), with_interval(figures, "rank3"), *counts]


def title(run: Summary) -> str:
    marks = [f"from {run['modality']}", f"data {run['fingerprint'][:8]}"]
    marks += ["PARTIAL copy"] * run["partial"] + ["SYNTHETIC data"] * run["synthetic"]
    return f"{run['dataset']} / {run['protocol']} ({', '.join(marks)})"


def label(entry: Entry) -> str:
    role = entry.mean["role"]
    return entry.name if role == "method" else f"{entry.name} ({role})"


def board_tables(board: Board) -> list[Table]:
    return [ranking(board), *published(board)]


def ranking(board: Board) -> Table:
    latest, shortcuts = board.latest, board.shortcuts()
    sets = latest["sets"] if len(latest["sets"]) > 1 or shortcuts else {}
    entries = board.entries
    means = [entry.mean for entry in entries]
    # Each column has a text for every entry, and a last one for chance.
    columns = [
        ("method", [*map(label, entries), "chance"]),
        ("rank-1 [95%]", [*map(with_interval, means), f"{latest['chance']:.1f}"]),
        ("over seeds", [*map(_spread, entries), ""]),
        ("single view", [*(_single_view(mean) for mean in means), ""]),
        ("rank-3 [95%]", [*(with_interval(mean, "rank3") for mean in means), ""]),
        *(
            (
                name + "*" * (name in shortcuts),
                [*(_rank1(mean["sets"].get(name)) for mean in means), f"{rates['chance']:.1f}"],
            )
            for name, rates in sets.items()
        ),
        ("failed", [*(_count(mean["failed"]) for mean in means), ""]),
        ("CPU s", [*(f"{mean['seconds']:.1f}" for mean in means), ""]),
        ("run", [*(mean["id"] for mean in means), ""]),
    ]
    shown = [(name, texts) for name, texts in columns if any(texts)]
    rows = [list(row) for row in zip(*(texts for _, texts in shown), strict=True)]
    header = [name for name, _ in shown]
    return Table(title(latest), header, rows, list(_notes(board)), left=(0, len(header) - 1))


def published(board: Board) -> Iterator[Table]:
    latest = board.latest
    papers = latest["published"]
    if not papers:
        return
    sets = list(dict.fromkeys(name for paper in papers for name in paper.get("sets", {})))
    caveats = list(dict.fromkeys(paper["caveat"] for paper in papers if paper.get("caveat")))
    rows = [
        [
            paper["method"],
            *(_rate(r) for r in (paper.get("rank1"), *map(paper.get("sets", {}).get, sets))),
            paper["source"] + (f" ({caveats.index(c) + 1})" if (c := paper.get("caveat")) else ""),
        ]
        for paper in papers
    ]
    notes = [f"({number}) {caveat}" for number, caveat in enumerate(caveats, 1)]
    if latest["partial"] or latest["synthetic"]:
        notes.append("These are for the whole, real data set: not comparable with the runs above.")
    heading = f"Published for {latest['dataset']} / {latest['protocol']}, not measured here"
    yield Table(heading, ["method", "rank-1", *sets, "source"], rows, notes, (0, len(sets) + 2))


def by_set(board: Board) -> Iterator[Table]:
    if len(board.latest["sets"]) > 1:
        rows = [
            [name, label(entry), *rate_columns(entry.mean["sets"][name])]
            for name in board.latest["sets"]
            for entry in board.entries
            if name in entry.mean["sets"]
        ]
        yield Table("By set", ["set", "method", *RATE_HEADER], rows, left=(0, 1))


def view_grids(run: Summary) -> Iterator[tuple[str, list[str], list[str], list[list[Summary]]]]:
    """For each set that is split by view: its gallery views, probe views and cells ({} if none)."""
    for name in dict.fromkeys(cell["set"] for cell in run["cells"]):
        cells = {(c["gallery"], c["probe"]): c for c in run["cells"] if c["set"] == name}
        if any(map(any, cells)):
            galleries, probes = (list(dict.fromkeys(views)) for views in zip(*cells, strict=True))
            if set(galleries) == set(probes):
                probes = galleries
            grid = [[cells.get((gallery, probe), {}) for probe in probes] for gallery in galleries]
            yield name, galleries, probes, grid


def view_matrices(entry: Entry) -> Iterator[Table]:
    for name, galleries, probes, grid in view_grids(entry.mean):
        rows = [
            [gallery or "all", *map(cell_rate, row), _mean_rate(row)]
            for gallery, row in zip(galleries, grid, strict=True)
        ]
        cells = [cell for row in grid for cell in row if cell]
        if len(rows) > 1:
            rows.append(["mean", *map(_mean_rate, map(list, zip(*grid, strict=True)))])
            rows[-1].append(_mean_rate(cells))
        notes = ["Rates in brackets enter no mean."] * any(not cell["counted"] for cell in cells)
        heading = f"{label(entry)}, {name}: rank-1 by gallery (rows) and probes (columns)"
        yield Table(heading, ["gallery", *probes, "mean"], rows, notes)


def cell_rate(cell: Summary) -> str:
    return _rank1(cell) if not cell or cell["counted"] else f"({_rank1(cell)})"


def _notes(board: Board) -> Iterator[str]:
    latest = board.latest
    mean = "Rank-1 pools all probes." if latest["average"] == "probes" else "Rank-1 is their mean."
    sets = f", in {len(latest['sets'])} sets. {mean}" if len(latest["sets"]) > 1 else "."
    size = f"{latest['probes']:,} probes of {latest['subjects']:,} subjects"
    yield f"Rates in percent, of {size}{sets}"
    by_controls: dict[str, list[str]] = {}
    for name, controls in board.shortcuts().items():
        by_controls.setdefault(" and ".join(controls), []).append(name)
    for controls_text, names in by_controls.items():
        yield f"* Can be answered without gait ({controls_text} beats chance): {', '.join(names)}."
    if any(entry.mean["role"] == "external" for entry in board.entries):
        yield "External: embeddings made elsewhere. What they were trained on is not checked."
    for reason, count in latest["left_out"].items():
        yield f"Left out, {reason}: {count:,}."
    if latest["caveat"]:
        yield f"Caveat: {latest['caveat']}"
    if board.hidden:
        yield f"{board.hidden:,} lower entries are not shown. For all, add: --top 0"


def _spread(entry: Entry) -> str:
    return "" if entry.spread is None else f"± {entry.spread:.1f} (n={len(entry.runs)})"


def _single_view(run: Summary) -> str:
    return with_interval(run["single_view"]) if run["single_view"] else ""


def _rate(rate: float | None) -> str:
    return "" if rate is None else f"{rate:.1f}"


def _rank1(figures: Summary | None) -> str:
    return _rate(figures["rank1"] if figures else None)


def _mean_rate(cells: list[Summary]) -> str:
    rates = [cell["rank1"] for cell in cells if cell and cell["counted"]]
    return _rate(sum(rates) / len(rates) if rates else None)


def _count(count: float) -> str:
    """A mean over seeds need not be whole."""
    return f"{count:.1f}".removesuffix(".0")
