"""What the tables of a board say, in whichever form they are shown."""

from collections.abc import Iterator

from gaitbench.report.tables import Table
from gaitbench.results.boards import Board, Entry, Summary

FURTHER = {"map": "mAP", "minp": "mINP"}  # figures that only some runs have
RATE_HEADER = ["rank-1 [95%]", "rank-3 [95%]", "hits", "probes", "failed"]


def with_interval(figures: Summary, name: str = "rank1") -> str:
    low, high = figures[f"{name}_interval"]
    return f"{figures[name]:.1f} [{low:.1f}, {high:.1f}]"


def rate_columns(figures: Summary) -> list[str]:
    counts = (_count(figures[name]) for name in ("hits", "probes", "failed"))
    return [with_interval(figures), with_interval(figures, "rank3"), *counts]


def further(figures: Summary, keys: list[str]) -> list[str]:
    return [_rate(figures.get(key)) for key in keys]


def title(run: Summary, details: bool = True) -> str:
    marks = [f"from {run['modality']}"] + [f"data {run['fingerprint'][:8]}"] * details
    marks += ["PARTIAL copy"] * run["partial"] + ["SYNTHETIC data"] * run["synthetic"]
    marks += [f"probes with {change}" for change in _degradations(run)] + _easier_gallery(run)
    return f"{run['dataset']} / {run['protocol']} ({', '.join(marks)})"


def short_name(run: Summary) -> str:
    """Of a board, for labels and file names."""
    return " ".join([run["dataset"], run["protocol"], *_degradations(run), *_easier_gallery(run)])


def _degradations(run: Summary) -> list[str]:
    return [f"{key}={value}".removesuffix(".0") for key, value in run.get("degraded", {}).items()]


def _easier_gallery(run: Summary) -> list[str]:
    return [f"gallery without the probe's {name}" for name in [run.get("gallery_without")] if name]


def label(entry: Entry) -> str:
    role = entry.mean["role"]
    return entry.name if role == "method" else f"{entry.name} ({role})"


def board_tables(board: Board, details: bool = True) -> list[Table]:
    return [ranking(board, details), *published(board)]


def ranking(board: Board, details: bool = True) -> Table:
    latest, explained = board.latest, board.explained()
    sets = latest["sets"] if len(latest["sets"]) > 1 or explained else {}
    entries = board.entries
    means = [entry.mean for entry in entries]
    # Each column has a text for every entry, and a last one for chance.
    rates = [
        ("rank-1 [95%]", [*map(with_interval, means), f"{latest['chance']:.1f}"]),
        ("over seeds", [*map(_spread, entries), ""]),
        ("single view", [*(_single_view(mean) for mean in means), ""]),
        ("rank-3 [95%]", [*(with_interval(mean, "rank3") for mean in means), ""]),
        *((text, [*(_rate(m.get(key)) for m in means), ""]) for key, text in FURTHER.items()),
        *((f"at {rate}% FA", [*(_open_set(mean, rate) for mean in means), ""]) for rate in (1, 10)),
        *(
            (
                name + _stars(explained.get(name, {})),
                [*(_rank1(mean["sets"].get(name)) for mean in means), f"{own['chance']:.1f}"],
            )
            for name, own in sets.items()
        ),
    ]
    rates = [(name, texts) for name, texts in rates if any(texts)]
    columns = [("method", [*map(label, entries), "chance"]), *rates]
    columns.append(("failed", [*(_count(mean["failed"]) for mean in means), ""]))
    if details:
        columns.append(("CPU s", [*(f"{mean['seconds']:.1f}" for mean in means), ""]))
        columns.append(("run", [*(mean["id"] for mean in means), ""]))
    return Table(
        title(latest, details),
        [name for name, _ in columns],
        [list(row) for row in zip(*(texts for _, texts in columns), strict=True)],
        list(_notes(board)),
        (0, len(columns) - 1) if details else (0,),
        frozenset((r, c) for c, (_, texts) in enumerate(rates, 1) for r in highest(texts[:-1])),
        short_name(latest),
    )


def highest(texts: list[str]) -> list[int]:
    """The places of the texts that start with the highest figure."""
    figures = {at: float(text.split()[0]) for at, text in enumerate(texts) if text[:1].isdigit()}
    return [at for at, figure in figures.items() if figure == max(figures.values())]


def _open_set(run: Summary, false_accepts: int) -> str:
    name = f"dir_at_far{false_accepts}"
    return with_interval(run["open_set"], name) if run.get("open_set") else ""


def _stars(explained: dict[str, float]) -> str:
    return "*" * min(3, 1 + int(max(explained.values()) * 3 / 100)) if explained else ""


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
    yield Table(
        heading,
        ["method", "rank-1", *sets, "source"],
        rows,
        notes,
        (0, len(sets) + 2),
        label=f"{short_name(latest)} published",
    )


def by_set(board: Board) -> Iterator[Table]:
    if len(board.latest["sets"]) > 1:
        shown = [k for k in FURTHER if any(e.mean.get(k) is not None for e in board.entries)]
        rows = [
            [
                name,
                label(entry),
                *rate_columns(entry.mean["sets"][name]),
                *further(entry.mean["sets"][name], shown),
            ]
            for name in board.latest["sets"]
            for entry in board.entries
            if name in entry.mean["sets"]
        ]
        yield Table(
            "By set",
            ["set", "method", *RATE_HEADER, *(FURTHER[key] for key in shown)],
            rows,
            left=(0, 1),
        )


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
    means = {"probes": "Rank-1 pools all probes.", "sets": "Rank-1 is their mean."}
    mean = means.get(latest["average"], f"Rank-1 is that of the set {latest['average']}.")
    sets = f", in {len(latest['sets'])} sets. {mean}" if len(latest["sets"]) > 1 else "."
    size = f"{latest['probes']:,} probes of {latest['subjects']:,} subjects"
    yield f"Rates in percent, of {size}{sets}"
    if latest.get("open_set"):
        yield (
            "FA: enrolled probes that are named rightly, at the threshold that accepts this share "
            f"of the {latest['open_set']['unenrolled']:,} probes of people who are not enrolled."
        )
    explained = board.explained()
    for control in dict.fromkeys(name for shares in explained.values() for name in shares):
        shares = (
            f"{own[control]:.0f}% in {name}" for name, own in explained.items() if control in own
        )
        yield (
            f"* Without gait, {control} reaches this share of the best lead over chance: "
            f"{', '.join(shares)}. Each star stands for up to a third."
        )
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
