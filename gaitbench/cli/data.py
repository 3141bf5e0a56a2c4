"""gaitbench data add and data check."""

import json
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from gaitbench.cli import options

if TYPE_CHECKING:
    from gaitbench.workflows.data import Audit

app = typer.Typer(name="data", no_args_is_help=True, help="Add a data set, or audit your copy.")

DatasetName = Annotated[str, typer.Argument(help="A data set, such as casia-b.")]
EXAMPLES = 5


@app.command()
def add(
    dataset: DatasetName,
    path: Annotated[Path, typer.Argument(help="A folder, archive or manifest.")],
    plugins: options.Plugins = None,
) -> None:
    """Remember where a data set is, so that runs need no --root."""
    from gaitbench.workflows.data import add_data

    audit = add_data(dataset, path, plugins or ())
    print(*_lines(audit), sep="\n")
    method = "pfm" if {"video", "silhouettes"} & set(audit.modalities) else "METHOD"
    print(f"\nRemembered. Next: gaitbench run {method} {dataset}")


@app.command()
def check(
    dataset: DatasetName,
    root: options.Root = None,
    quick: Annotated[bool, typer.Option("--quick", help="Check names, and read no file.")] = False,
    settings: options.Settings = None,
    jobs: options.Jobs = None,
    plugins: options.Plugins = None,
    as_json: options.Json = False,
) -> None:
    """Audit a copy: gaps, damage, duplicates, and which protocols can run."""
    from gaitbench.workflows.data import check_data

    changes = options.parse_settings(settings)
    audit = check_data(
        dataset, root, quick=quick, settings=changes, jobs=jobs, plugins=plugins or ()
    )
    print(json.dumps(asdict(audit)) if as_json else "\n".join(_lines(audit)))


def _lines(audit: "Audit") -> Iterator[str]:
    from gaitbench.workflows.data import SHORT

    where = f" in {audit.root}" if audit.root else ""
    yield f"{audit.dataset}{where}{' (synthetic)' * audit.synthetic}"
    yield from audit.notes
    for modality, part in audit.modalities.items():
        of_all = f" of the {part.subjects + len(part.missing_subjects):,}"
        subjects = f"{part.subjects:,}{of_all * bool(part.missing_subjects)} subjects"
        partial = ", a partial copy" * bool(part.missing or part.missing_subjects)
        yield f"\n{modality}: {part.recordings:,} recordings of {subjects}{partial}"
        yield _listed("Known gaps (no damage)", part.known_gaps)
        yield _listed("Missing subjects", part.missing_subjects)
        yield _listed("Missing recordings", part.missing)
        if audit.files_read:
            yield _listed("Damaged", list(part.damaged))
            yield from (f"    {cause}" for cause in [*dict.fromkeys(part.damaged.values())][:20])
            yield _listed("Duplicates", [" = ".join(keys) for keys in part.duplicates])
            yield _listed(f"Under {SHORT} frames", part.short)
        for name, outlook in part.protocols.items():
            yield f"  Protocol {name}: {outlook}"
    if audit.root and not audit.files_read:
        yield f"\nNo file was read. To find damage: gaitbench data check {audit.dataset}"


def _listed(title: str, items: list[str]) -> str:
    more = ", ..." * (len(items) > EXAMPLES)
    found = f"{len(items):,} ({', '.join(items[:EXAMPLES])}{more})" if items else "none"
    return f"  {title + ':':<24}{found}"
