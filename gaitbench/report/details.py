"""What `show` and `compare` print."""

from collections.abc import Iterator

from gaitbench.report import board_tables as parts
from gaitbench.report.tables import Table
from gaitbench.report.terminal import remarks
from gaitbench.results.boards import Entry, Summary, boards_of

_DISAGREEMENTS_SHOWN = 50


def run_tables(run: Summary) -> Iterator[Table]:
    """`run` is what `gaitbench.show` gives."""
    (board,) = boards_of([run])
    yield parts.ranking(board)
    names = {f"rank{k}": f"rank-{k}" for k in run["ranks"]}
    names |= {"mrr": "mean reciprocal rank", "eer": "equal error rate"}
    rows = [[text, parts.with_interval(run, name)] for name, text in names.items()]
    yield Table("Overall", ["figure", "percent [95%]"], rows)
    cameras = run["single_view"]["cameras"] if run["single_view"] else {}
    for what, groups in (("set", run["sets"]), ("probe view", run["views"]), ("camera", cameras)):
        if groups:
            rows = [[name, *parts.rate_columns(rates)] for name, rates in groups.items()]
            yield Table(f"By {what}", [what, *parts.RATE_HEADER], rows)
    if run["views"]:
        yield from parts.view_matrices(board.entries[0])
        header = ["set", "gallery", "view", "counted", *parts.RATE_HEADER]
        rows = [
            [
                c["set"],
                c["gallery"],
                c["probe"],
                ("no", "yes")[c["counted"]],
                *parts.rate_columns(c),
            ]
            for c in run["cells"]
        ]
        yield Table("By cell", header, rows, left=(0, 1, 2, 3))
    if run["confusion"]:
        worst = [c for c in run["confusion"] if c["subject"] != c["answer"]][:10]
        rows = [[c["subject"], c["answer"] or "nobody", str(c["probes"])] for c in worst]
        if rows:
            yield Table("Most confused", ["subject", "taken for", "probes"], rows, left=(0, 1))
    if "matches" in run:
        rows = [
            [*_probe(match), _rank(match["rank"]), _candidates(match)] for match in run["matches"]
        ]
        header = ["set", "probe", "subject", "rank", "best candidates (score)"]
        yield Table("Probes", header, rows, left=(0, 1, 2, 4))
        lines = [f"  {why}: {', '.join(keys)}" for why, keys in run["left_out_keys"].items()]
        if lines:
            yield Table("Left out", [], [], lines)
    yield from remarks(board.entries[0])
    yield from parts.published(board)
    stages = ", ".join(f"{stage} {time:.1f}" for stage, time in run["stage_seconds"].items())
    lines = [f"CPU seconds: {stages}", f"To redo it: {run['command']}"]
    yield Table(f"Run {run['id']} of {run['created']}, seed {run['seed']}", [], [], lines)


def comparison_tables(comparison: Summary) -> Iterator[Table]:
    runs, rank = comparison["runs"], comparison["rank"]
    rows = [
        [letter, parts.label(Entry([run])), parts.with_interval(run), f"{run['seconds']:.1f}"]
        for letter, run in zip("AB", runs, strict=True)
    ]
    rows = [[*row, run["id"]] for row, run in zip(rows, runs, strict=True)]
    header = ["", "method", "rank-1 [95%]", "CPU s", "run"]
    yield Table(parts.title(runs[0]), header, rows, left=(0, 1, 4))
    rows = [
        [
            name,
            *(f"{rate:.1f}" for rate in paired["rates"]),
            parts.with_interval(paired, "difference"),
            f"{paired['p_value']:.2g}",
        ]
        for name, paired in [("overall", comparison), *comparison["sets"].items()]
    ]
    verdict = f"{'A' if comparison['difference'] > 0 else 'B'} is better overall (p < 0.05)."
    if comparison["p_value"] >= 0.05:
        verdict = "These subjects do not show that either is better overall."
    notes = [verdict, "The sets' p-values are not corrected for their number."]
    heading = f"Rank-{rank}, paired over {runs[0]['subjects']} subjects"
    yield Table(heading, ["set", "A", "B", "A - B [95%]", "p"], rows, notes)
    probes = comparison["disagreements"]
    only_a = sum(0 < probe["ranks"][0] <= rank for probe in probes)
    rows = [
        [*_probe(probe), *map(_rank, probe["ranks"]), *(who or "-" for who in probe["answers"])]
        for probe in probes[:_DISAGREEMENTS_SHOWN]
    ]
    notes = ["For all of them, add: --json"] * (len(probes) > len(rows))
    heading = f"Probes that only A gets right: {only_a}. Only B: {len(probes) - only_a}."
    header = ["set", "probe", "subject", "A's rank", "B's rank", "A's answer", "B's answer"]
    yield Table(heading, header, rows, notes, left=(0, 1, 2, 5, 6))


def _probe(probe: Summary) -> list[str]:
    gallery = f" (gallery {probe['gallery']})" if probe["gallery"] else ""
    return [probe["set"] + gallery, probe["key"], probe["subject"]]


def _rank(rank: int) -> str:
    return str(rank or "-")


def _candidates(match: Summary) -> str:
    listed = ", ".join(f"{who} ({score:.3g})" for who, score in match["candidates"])
    return "failed" if match["failed"] else listed
