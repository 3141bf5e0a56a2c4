"""A method's feature rows, in the form that --embeddings reads."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from gaitbench.api import UserError
from gaitbench.engine.planning.branch_plan import BranchPlan
from gaitbench.engine.planning.graph import Graph
from gaitbench.engine.planning.plan import Plan
from gaitbench.engine.runner import Goals, open_runner
from gaitbench.engine.spec.recipe import Method
from gaitbench.engine.spec.request import Request
from gaitbench.engine.splits.experiment import prepare
from gaitbench.engine.splits.trials import Walks
from gaitbench.engine.stages.matcher import Matcher
from gaitbench.engine.stages.rows import Rows
from gaitbench.registry import Plugin, Registry
from gaitbench.workflows.output import check_replaceable, replacing

ByKey = dict[str, np.ndarray]  # each recording's rows


def features(
    method: Method,
    dataset: str,
    out: str | Path | None = None,
    root: str | Path | None = None,
    *,
    protocol: str | Path | None = None,
    modality: str | None = None,
    settings: Mapping[str, Any] | None = None,
    seed: int = 0,
    jobs: int | None = None,
    plugins: Iterable[Plugin] = (),
    progress: bool = True,
) -> dict[str, np.ndarray]:
    """`keys`, `subjects` and `features`, a row of each for each row that the classifier gets.

    `fitted_on` has the keys of the recordings that the method learnt from: the first background set
    of the protocol. `failed` has those of the recordings that it could not describe.
    """
    file = Path(out).expanduser() if out else None
    if file:
        if file.suffix.lower() != ".npz":
            raise UserError(f"The name of the output must end in .npz, unlike {str(out)!r}.")
        check_replaceable(file)
    registry = Registry(plugins)
    request = Request([method], dataset, root, protocol, modality, settings or {}, seed)
    (experiment,) = prepare(registry, [request])
    data, recipe = experiment.data, experiment.recipe
    first = data.trials[0]
    groups = [g for t in data.trials for g in (t.background, t.gallery, *(p for _, p in t.cells))]
    walks = tuple(sorted({walk for group in groups for walk in group}, key=lambda walk: walk.key))

    def goals(graph: Graph) -> Goals[list[ByKey]]:
        wanted = [
            (
                each,
                each.rows(walks, first.background, "probe"),
                each.rows(first.background, first.background, "training")
                if each.branch.transforms
                else None,
            )
            for each in Plan(experiment, inputs, [first], graph).branches
        ]
        chunks = [key for _, *both in wanted for rows in both if rows for key in rows.chunks]
        return [graph.tasks[key] for key in chunks], lambda: [_by_key(walks, *w) for w in wanted]

    with open_runner(registry, experiment.parts, [data.root], jobs, None, progress) as runner:
        inputs = runner.inputs(data.dataset, data.root, data.modality, data.samples)
        branches = runner.complete(recipe.name, goals)
    rows = branches[0] if len(branches) == 1 else _joined(branches)
    if not rows:
        raise UserError(f"'{recipe.name}' could describe none of the recordings.")
    subject_of = {sample.key: sample.subject for sample in data.samples}
    keys = [key for key, own in rows.items() for _ in own]
    fitted = any(branch.learns or branch.transforms for branch in recipe.branches.values())
    learnt_from = [s.key for walk in first.background for s in walk.samples] if fitted else []
    arrays: dict[str, Any] = {
        "keys": np.array(keys, str),
        "subjects": np.array([subject_of[key] for key in keys], str),
        "features": np.concatenate(list(rows.values())),
        "fitted_on": np.array(learnt_from, str),
        "failed": np.array([key for key in subject_of if key not in rows], str),
        "synthetic": np.array(data.synthetic),
    }
    if file:
        with replacing(file.parent) as folder, (folder / file.name).open("wb") as content:
            np.savez(content, **arrays)
    return arrays


def _by_key(walks: Walks, each: BranchPlan, rows: Rows, background: Rows | None) -> ByKey:
    owners, shape = rows.layout(each.branch.descriptor)
    if not len(owners):
        return {}
    everything = np.ones(len(owners), bool)
    if background:
        x = Matcher(each.branch, None, background, None, each.seed).features(rows, everything)
    else:
        x = np.concatenate(list(rows.blocks(everything))).reshape(-1, *shape)
    places, recordings = each.recordings_of(walks)
    blocks = np.split(x, np.cumsum(np.bincount(owners, minlength=len(recordings)))[:-1])
    return {
        sample.key: block
        for place, recording, block in zip(places, recordings, blocks, strict=True)
        for sample in (walks[place].samples if each.whole else recording.samples)
        if len(block)
    }


def _joined(branches: list[ByKey]) -> ByKey:
    """Each branch's mean row at unit length, side by side, as branches differ in rows and scale."""

    def unit(rows: np.ndarray) -> np.ndarray:
        mean = rows.mean(axis=0).reshape(1, -1)
        return mean / max(float(np.linalg.norm(mean)), 1e-30)

    shared = (key for key in branches[0] if all(key in branch for branch in branches))
    return {key: np.hstack([unit(branch[key]) for branch in branches]) for key in shared}
