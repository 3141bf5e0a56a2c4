"""Why was it missed? A probe beside the best wrong match and the true person."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from gaitbench.api import BadFile, Track, Unusable, UserError, suggest
from gaitbench.engine.planning.branch_plan import BranchPlan, Role
from gaitbench.engine.planning.graph import Graph
from gaitbench.engine.planning.plan import Plan
from gaitbench.engine.record.conclusion import code_hashes, fingerprint
from gaitbench.engine.record.origin import origin_of
from gaitbench.engine.record.run import Run
from gaitbench.engine.runner import Goals, open_runner
from gaitbench.engine.splits.experiment import Experiment, prepare
from gaitbench.engine.splits.trials import Trial, Walk
from gaitbench.engine.stages.matching import read_cells
from gaitbench.engine.stages.recordings import Failed
from gaitbench.registry import Plugin, Registry
from gaitbench.report.explanation import Column, draw
from gaitbench.report.tables import slug
from gaitbench.scoring.cells import Cell
from gaitbench.workflows.output import replacing
from gaitbench.workflows.results import load_run

FORMATS = (".png", ".pdf", ".svg", ".jpg")


def explain(
    run: Run | str,
    probe: str,
    out: str | Path | None = None,
    root: str | Path | None = None,
    *,
    jobs: int | None = None,
    plugins: Iterable[Plugin] = (),
    progress: bool = True,
) -> Path:
    """Write one picture. `root` is needed only if the data has moved, or the run was imported."""
    run = load_run(run)
    cell, row = _place_of(run, probe)
    file = Path(out or slug(f"explain {run.method} {probe}") + ".png").expanduser()
    if file.suffix.lower() not in FORMATS:
        raise UserError(f"The picture's name must end in {' or '.join(FORMATS)}, unlike {file}.")
    origin = origin_of(run)
    registry = Registry(list(plugins) or origin.plugins)
    if run.role == "external":
        raise UserError("The run has only embeddings, so there is nothing to show of its probes.")
    (experiment,) = prepare(registry, [replace(origin.request, root=root or origin.request.root)])
    data, recipe = experiment.data, experiment.recipe
    trial = _trial_of(experiment, cell, probe.partition("#")[0])
    walk, truth = trial.cells[0][1][0], str(cell.truth[row])
    others = [str(cell.subjects[at]) for at in cell.candidates[row] if at >= 0]
    people = {
        "best wrong match": next((who for who in others if who != truth), ""),
        "true person": truth,
    }

    def goals(graph: Graph) -> Goals[tuple[list[Column], dict[str, Cell]]]:
        plans = {}
        for name in recipe.branches:
            alone = replace(recipe, weights={each: float(each == name) for each in recipe.branches})
            plans[name] = Plan(replace(experiment, recipe=alone), inputs, [trial], graph)
        branches = plans[name].branches

        def read() -> tuple[list[Column], dict[str, Cell]]:
            columns = [_column(f"probe {probe}\nof {truth}", walk, "probe", branches)]
            for title, who in people.items():
                if nearest := _nearest(branches[0], trial, who):
                    heading = f"{title}: {who}\n{nearest.key}"
                    columns.append(_column(heading, nearest, "held out", branches))
            return columns, {n: read_cells(plan.goals[0].key)[0][0] for n, plan in plans.items()}

        # Also what the scores were made from, which the cache may have dropped since.
        described = plans[name].goals[0].needs
        tracked = [need for task in described for need in task.needs]
        found = [need for task in tracked for need in task.needs if need.stage == "find"]
        return [*(plan.goals[0] for plan in plans.values()), *described, *tracked, *found], read

    with open_runner(registry, experiment.parts, [data.root], jobs, None, progress) as runner:
        inputs = runner.inputs(data.dataset, data.root, data.modality, data.samples)
        if fingerprint(data, inputs.digests) != run.fingerprint:
            raise UserError(f"The data has changed since the run. Redo it: {origin.command()}")
        columns, by_branch = runner.complete(recipe.name, goals)
    outcome = f"rank {cell.ranks[row]}" if cell.ranks[row] else "missed at every rank"
    title = f"{run.method} on {run.dataset}{' (synthetic)' * run.synthetic}: {outcome}"
    if probe in run.failures:
        title += f"\n{run.failures[probe]}"
    if code_hashes(experiment) != run.code:
        title += "\nThe code has changed since the run. The scores below are those of today's."
    with replacing(file.parent) as folder:
        draw(title, columns, by_branch, people).savefig(folder / file.name, dpi=110)
    return file


def _place_of(run: Run, probe: str) -> tuple[Cell, int]:
    """A probe may meet several galleries. The first miss is the one to explain."""
    places = [(c, int(row)) for c in run.cells for row in np.flatnonzero(c.keys == probe)]
    if not places:
        keys = [key for cell in run.cells for key in cell.keys[cell.ranks != 1].tolist()]
        hint = suggest(probe, keys[:20] or run.cells[0].keys[:20].tolist())
        raise UserError(
            f"The run has no probe '{probe}'. {hint}\n"
            f"See them all with: gaitbench show {run.id} --probes"
        )
    return min(places, key=lambda place: (place[0].ranks[place[1]] == 1, not place[0].counted))


def _trial_of(experiment: Experiment, cell: Cell, key: str) -> Trial:
    repeat = experiment.data.protocol.repeat
    if repeat and repeat.kind == "row-folds":
        raise UserError(
            "This run's probes are single cycles. Explain a run whose probes are walks."
        )
    for trial in experiment.data.trials:
        for labels, probes in trial.cells:
            if labels[:3] == (cell.set, cell.gallery_label, cell.probe_label):
                for walk in (walk for walk in probes if walk.key == key):
                    return replace(trial, cells=[(labels, (walk,))])
    raise UserError(f"The data set no longer has the probe '{key}'.")


def _nearest(each: BranchPlan, trial: Trial, subject: str) -> Walk | None:
    """Of a subject's gallery walks, the one whose features are nearest to the probe's."""
    own = [place for place, walk in enumerate(trial.gallery) if walk.subject == subject]
    gallery = each.rows(trial.gallery, trial.background, "training")
    probe = each.rows(trial.cells[0][1], trial.background, "probe")
    walks = gallery.walks[gallery.layout(each.branch.descriptor)[0]]
    chosen, asked = np.isin(walks, own), probe.layout(each.branch.descriptor)[0] >= 0
    if not (chosen.any() and asked.any()):
        return trial.gallery[own[0]] if own else None
    mean = np.concatenate(list(probe.blocks(asked))).mean(axis=0)
    distances = np.linalg.norm(np.concatenate(list(gallery.blocks(chosen))) - mean, axis=1)
    return trial.gallery[walks[chosen][distances.argmin()]]


def _column(title: str, walk: Walk, role: Role, branches: list[BranchPlan]) -> Column:
    recordings: dict[Any, Any] = {}
    tracks: dict[Any, Track | str] = {}
    for each in branches:
        recording = each.recordings_of((walk,))[1][0]
        tracker, source = each.route.tracker, each.tracks(recording, role)
        try:
            recordings[tracker and tracker.finder and tracker.finder.key] = each.seen(
                recording, role
            )
            views = each.route.views.of_tracks if role == "probe" else ()
            tracks[source.keys] = source.read(views, each.seed, list)[0]
        except (Failed, BadFile, Unusable) as error:
            tracks[source.keys] = str(error)
    filmed = [seen for seen in recordings.values() if not isinstance(seen, Track)]
    return Column(title, filmed, list(tracks.values()))
