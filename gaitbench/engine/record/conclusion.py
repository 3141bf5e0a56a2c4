"""Makes the record of a run from its finished tasks."""

import uuid
from collections import defaultdict
from datetime import UTC, datetime
from typing import Any

from gaitbench.api import Poses, Track
from gaitbench.api.datasets import marked_synthetic
from gaitbench.engine.keys import key_of
from gaitbench.engine.planning.plan import Plan
from gaitbench.engine.record import provenance
from gaitbench.engine.record.origin import Origin
from gaitbench.engine.record.run import Run
from gaitbench.engine.runtime import store
from gaitbench.engine.runtime.scheduler import in_order
from gaitbench.engine.splits.experiment import Data, Experiment
from gaitbench.engine.splits.screening import Screened
from gaitbench.media.embeddings import listed
from gaitbench.scoring.cells import Cell

NAMED_RECORDINGS = 10  # in one note


def make_record(
    origin: Origin,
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
    notes = [f"A partial copy: {data.coverage.summary}."] * data.coverage.partial + index_notes
    noted: dict[str, set[str]] = defaultdict(set)  # the recordings' digests, by note
    for task in in_order(plan.goals):
        seconds[task.stage] += receipts[task.key].seconds
        for text in receipts[task.key].notes:
            noted[text].update(task.recordings if task.stage in ("find", "track") else ())
    keys = defaultdict(set)
    for recording in plan.recordings():
        keys[recording.digest].add(recording.samples[0].key)
    for text, digests in noted.items():
        notes.append(_naming(text, sorted(key for digest in digests for key in keys[digest])))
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
    file = request.embeddings
    made_up = file and (marked_synthetic(file.parent) or any(listed(file, "synthetic")))
    return Run(
        id=uuid.uuid4().hex[:12],
        created=datetime.now(UTC).isoformat(),
        method=recipe.name,
        settings=provenance.without_paths(dict(origin.settings)),
        recipe=provenance.without_paths(recipe.resolved()),
        role="external" if request.embeddings else recipe.role,
        dataset=request.dataset,
        protocol=data.protocol_name,
        protocol_definition=data.protocol.model_dump(mode="json"),
        protocol_hash=key_of(data.protocol.essence()),
        modality=data.modality,
        fingerprint=fingerprint(data, screened.digests),
        partial=data.coverage.partial or bool(empty),
        synthetic=data.synthetic or bool(made_up),
        seed=request.seed,
        command=origin.command(portable=True),
        code=code_hashes(experiment)
        | ({"embeddings": plan.inputs.key} if request.embeddings else {}),
        versions=provenance.versions(),
        machine=provenance.machine(),
        stage_seconds=dict(seconds),
        wall_seconds=wall_seconds,
        failures=failures_of(experiment, plan, receipts),
        left_out=data.coverage.missing | screened.left_out,
        notes=[provenance.without_paths(text, data.root) for text in dict.fromkeys(notes)],
        cells=cells,
        single_view_cells=single_views,
        degraded=provenance.without_paths(_degradations(experiment)),
        school="" if request.embeddings else _school(experiment),
        walk_names={
            sample.key: "-".join([sample.subject, *sample.attributes.values()])
            for sample in data.samples
            if data.protocol.vote and data.protocol.vote not in sample.attributes
        },
    )


def failures_of(
    experiment: Experiment, plan: Plan, receipts: dict[str, store.Receipt]
) -> dict[str, str]:
    """The file and the cause, by the key of each recording that could not be described."""
    data, failures = experiment.data, {}
    described = (receipts[task.key] for task in in_order(plan.goals) if task.stage == "describe")
    causes = {digest: cause for each in described for digest, cause in each.failures.items()}
    for recording in plan.recordings():
        if cause := causes.get(recording.digest):
            first = recording.samples[0]
            if len(recording.samples) == 1 and first.sources and not experiment.request.embeddings:
                cause = f"{first.sources[data.modality].name}: {cause}"
            failures[first.key] = provenance.without_paths(cause, data.root, data.root.parent)
    return failures


def fingerprint(data: Data, digests: dict[str, str]) -> str:
    return key_of([(s.key, s.subject, dict(s.attributes), digests[s.key]) for s in data.samples])


def code_hashes(experiment: Experiment) -> dict[str, str]:
    hashes: dict[str, set[str]] = defaultdict(set)
    for part in experiment.parts:
        hashes[f"{part.kind} {part.name}"].update(part.content)
    return {name: key_of(sorted(each)) for name, each in hashes.items()}


def _naming(note: str, keys: list[str]) -> str:
    more = f" and {len(keys) - NAMED_RECORDINGS:,} more" if keys[NAMED_RECORDINGS:] else ""
    return f"{note} In: {', '.join(keys[:NAMED_RECORDINGS])}{more}" if keys else note


def _degradations(experiment: Experiment) -> dict[str, Any]:
    changed: dict[str, Any] = {}
    for route in experiment.routes:
        # Without a tracker, every view takes the recording itself.
        raw = route.tracker is None and not issubclass(route.source, Track)
        for part in route.views.of_tracks if raw else route.views.of_recordings:
            values = {f"{part.name}.{k}": v for k, v in part.resolved().items() if k != "name"}
            changed |= values or {part.name: True}
    return changed


def _school(experiment: Experiment) -> str:
    tracks = (r.tracker.component.produces if r.tracker else r.source for r in experiment.routes)
    schools = {"model-based" if issubclass(t, Poses) else "appearance-based" for t in tracks}
    return schools.pop() if len(schools) == 1 else ""
