"""Makes the record of a run from its finished tasks."""

import uuid
from collections import defaultdict
from datetime import UTC, datetime
from pathlib import Path

from gaitbench.engine import provenance, store
from gaitbench.engine.experiment import Experiment
from gaitbench.engine.keys import key_of, source_hash
from gaitbench.engine.plan import Plan
from gaitbench.engine.record import Run
from gaitbench.engine.scheduler import in_order
from gaitbench.engine.screening import Screened
from gaitbench.registry import Registry
from gaitbench.scoring.cells import Cell


def make_record(
    registry: Registry,
    experiment: Experiment,
    screened: Screened,
    plan: Plan,
    results: list[tuple[list[Cell], list[Cell]]],
    receipts: dict[str, store.Receipt],
    index_notes: list[str],
    wall_seconds: float,
) -> Run:
    request, recipe, data = experiment.request, experiment.recipe, experiment.data
    seconds: dict[str, float] = defaultdict(float)
    causes: dict[str, str] = {}
    notes = [f"A partial copy: {data.coverage.summary}."] * data.coverage.partial + index_notes
    for task in in_order(plan.goals):
        seconds[task.stage] += receipts[task.key].seconds
        notes += receipts[task.key].notes
        if task.stage == "describe":
            causes |= receipts[task.key].failures
    failures = {}
    for recording in plan.recordings():
        if cause := causes.get(recording.digest):
            first = recording.samples[0]
            named = len(recording.samples) == 1 and first.sources and not request.embeddings
            text = f"{first.sources[data.modality].name}: {cause}" if named else cause
            failures[first.key] = provenance.without_folders(text, data.root, data.root.parent)

    sets = list(data.protocol.sets)
    cells, single_views = (
        sorted(
            (cell for result in results for cell in result[side]),
            key=lambda cell: sets.index(cell.set),
        )
        for side in (0, 1)
    )
    if empty := [name for name in sets if all(cell.set != name for cell in cells)]:
        notes.append(
            f"This copy has no probes for {', '.join(empty)}, so the mean is of the other sets."
        )
    settings = recipe.settings | {
        k: v for k, v in request.settings.items() if k.startswith(("dataset.", "protocol."))
    }
    parts = [data.dataset, *(part for chain in recipe.branches.values() for part in chain.parts)]
    code = {f"{part.kind} {part.name}": source_hash(type(part.component)) for part in parts}
    made_up = request.embeddings and (request.embeddings.parent / "SYNTHETIC").is_file()
    return Run(
        id=uuid.uuid4().hex[:12],
        created=datetime.now(UTC).isoformat(),
        method=recipe.name,
        settings=provenance.without_paths(
            settings if request.typed_settings is None else dict(request.typed_settings)
        ),
        recipe=provenance.without_paths(recipe.resolved()),
        role="external" if request.embeddings else recipe.role,
        dataset=request.dataset,
        protocol=data.protocol_name,
        protocol_definition=data.protocol.model_dump(mode="json"),
        protocol_hash=key_of(data.protocol.essence()),
        modality=data.modality,
        fingerprint=key_of(
            [(s.key, s.subject, dict(s.attributes), screened.digests[s.key]) for s in data.samples]
        ),
        partial=data.coverage.partial or bool(empty),
        synthetic=data.synthetic or bool(made_up),
        seed=request.seed,
        command=request.command or _command(registry, experiment, settings),
        code=code | ({"embeddings": plan.feed.key} if request.embeddings else {}),
        versions=provenance.versions(),
        machine=provenance.machine(),
        stage_seconds=dict(seconds),
        wall_seconds=wall_seconds,
        failures=failures,
        left_out=data.coverage.missing | screened.left_out,
        notes=[provenance.without_folders(text, data.root) for text in dict.fromkeys(notes)],
        cells=cells,
        single_view_cells=single_views,
    )


def _command(registry: Registry, experiment: Experiment, settings: dict[str, object]) -> str:
    request, method, data = experiment.request, experiment.method, experiment.data
    options = [
        ("protocol", Path(request.protocol or data.protocol_name)),
        ("modality", data.modality),
        ("seed", request.seed or None),
        ("embeddings", request.embeddings),
        *(("plugin", file) for file in registry.files),
    ]
    name = str(method) if isinstance(method, str | Path) else f"{experiment.recipe.name}.toml"
    return provenance.command(["run", name, request.dataset], options, settings)
