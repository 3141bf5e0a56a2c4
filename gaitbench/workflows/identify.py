"""Who is this? Unlabelled clips against a gallery of people who agreed to be enrolled."""

import math
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import stdtrit

from gaitbench.api import BadFile, MultiView, Sample, UserError
from gaitbench.engine.planning.enrolment import EnrolmentPlan
from gaitbench.engine.planning.graph import Graph, Inputs
from gaitbench.engine.record.conclusion import failures_of
from gaitbench.engine.runner import Goals, Runner, open_runner
from gaitbench.engine.spec.recipe import Method
from gaitbench.engine.spec.request import Request
from gaitbench.engine.splits.experiment import Experiment, prepare
from gaitbench.engine.splits.trials import Trial, Walk, Walks
from gaitbench.engine.stages.matching import read_cells
from gaitbench.media.files import as_file
from gaitbench.media.mocap import companions, holds_poses, with_skeleton
from gaitbench.media.recordings import modality_of, source_at
from gaitbench.media.sources import Files
from gaitbench.registry import Plugin, Registry
from gaitbench.scoring.cells import Cell

CAUTION = "A match is no proof of identity."
FOLDS, SUPERVISED_FOLDS = 20, 4  # of people; a supervised descriptor is trained for each
FEW_CLIPS = 8  # starting workers takes longer than this many
_LABELS = ("", "", "", True)


def identify(
    method: Method,
    gallery: str | Path,
    clips: Sequence[str | Path],
    *,
    false_accept: float = 5,
    modality: str | None = None,
    settings: Mapping[str, Any] | None = None,
    seed: int = 0,
    jobs: int | None = None,
    plugins: Iterable[Plugin] = (),
    progress: bool = True,
) -> list[dict[str, Any]]:
    """For each clip: its `candidates`, best first, and its `subject`, or None if it is not named.

    `gallery` is a root of the data set `folder`. `false_accept` is the percentage of strangers that
    may be named. Nothing is logged.
    """
    if not 0 < false_accept < 100:
        raise UserError(f"--false-accept is {false_accept:g}, but is a percentage, such as 5.")
    clips = [clips] if isinstance(clips, str | Path) else clips
    if not (asked := [_sample(Path(clip), place) for place, clip in enumerate(clips)]):
        return []
    registry = Registry(plugins)
    modality = modality or next(iter(asked[0].sources))
    for clip, sample in zip(clips, asked, strict=True):
        if modality not in sample.sources:
            raise BadFile(clip, f"it holds {next(iter(sample.sources))}, and not {modality}")
    request = Request([method], "folder", gallery, "by-clip", modality, settings or {}, seed)
    (experiment,) = prepare(registry, [request])
    if any(route.source is MultiView for route in experiment.routes):
        raise UserError(f"'{experiment.recipe.name}' needs several cameras, but a clip has one.")
    data = experiment.data
    enrolled = tuple(Walk(sample.key, sample.subject, (sample,)) for sample in data.samples)
    probes = tuple(Walk(sample.key, "", (sample,)) for sample in asked)
    runner_for = partial(open_runner, registry, experiment.parts, [data.root])

    def cells_of(runner: Runner, inputs: Inputs, trials: list[Trial]) -> tuple[list[Cell], Any]:
        def goals(graph: Graph) -> Goals[tuple[list[Cell], Any]]:
            plan = EnrolmentPlan(experiment, inputs, trials, graph, enrolled)
            return plan.goals, lambda: (
                [cell for goal in plan.goals for cell in read_cells(goal.key)[0]],
                failures_of(experiment, plan, runner.receipts),
            )

        return runner.complete(experiment.recipe.name, goals)

    with runner_for(jobs, None, progress) as runner:
        inputs = runner.inputs(data.dataset, data.root, modality, data.samples)
        strangers, failed = cells_of(runner, inputs, _leaving_people_out(experiment, enrolled))
        for key, cause in failed.items():
            runner.progress.say(f"Not enrolled: {key}: {cause}")
    with runner_for(1 if len(asked) <= FEW_CLIPS else jobs, None, progress) as runner:
        inputs = runner.inputs(data.dataset, data.root, modality, [*data.samples, *asked])
        trial = Trial(enrolled, enrolled, [(_LABELS, probes)])
        (cell,), failed = cells_of(runner, inputs, [trial])
    threshold, why_none = _threshold(strangers, false_accept)
    return [
        {"clip": str(clip)} | _verdict(cell, row, threshold, failed.get(sample.key) or why_none)
        for row, (clip, sample) in enumerate(zip(clips, asked, strict=True))
    ]


def _sample(clip: Path, place: int) -> Sample:
    source = source_at(clip.expanduser())
    if isinstance(source, Files) and holds_poses(source.files[0]):
        beside = companions(map(as_file, Path(source.name).parent.iterdir()))
        sources = {"mocap": Files(with_skeleton(source.files[0], beside))}
        return Sample(f"/{place}", "", {}, sources)
    return Sample(f"/{place}", "", {}, {modality_of(source): source})


def _leaving_people_out(experiment: Experiment, enrolled: Walks) -> list[Trial]:
    """Each fold of people plays the strangers, against a gallery of the others."""
    supervised = any(branch.uses_labels for branch in experiment.recipe.branches.values())
    folds = SUPERVISED_FOLDS if supervised else FOLDS
    people = sorted({walk.subject for walk in enrolled})
    trials = []
    for fold in range(min(folds, len(people))):
        out = set(people[fold::folds])
        rest = tuple(walk for walk in enrolled if walk.subject not in out)
        strangers = tuple(walk for walk in enrolled if walk.subject in out)
        trials.append(Trial(rest, rest, [(_LABELS, strangers)]))
    return trials


def _threshold(strangers: list[Cell], false_accept: float) -> tuple[float | None, str]:
    """The higher of the strangers' quantile and Student's prediction bound. With few people, the
    quantile alone accepts up to three times too many."""
    scores = np.sort(np.concatenate([cell.candidate_scores[~cell.failed, 0] for cell in strangers]))
    people = len({who for cell in strangers for who in cell.truth[~cell.failed]})
    clips_needed = math.ceil(100 / false_accept) - 1
    people_needed = max(4, math.ceil(50 / false_accept))  # one person's clips score alike
    if len(scores) < clips_needed or people < people_needed:
        return None, (
            f"the gallery is too small for {false_accept:g}% false accepts, which needs "
            f"{clips_needed} usable clips of {people_needed} people. It has {len(scores)} clips "
            f"of {people}"
        )
    counted = scores[-max(1, int(false_accept * (len(scores) + 1) / 100))]
    # Two people are often each other's best match, so half as many scores are independent.
    independent = people / 2
    reach = stdtrit(independent - 1, 1 - false_accept / 100) * (1 + 1 / independent) ** 0.5
    return float(max(counted, scores.mean() + reach * scores.std(ddof=1))), ""


def _verdict(cell: Cell, row: int, threshold: float | None, why_none: str) -> dict[str, Any]:
    best = zip(cell.candidates[row].tolist(), cell.candidate_scores[row].tolist(), strict=True)
    candidates: list[Any] = [[str(cell.subjects[at]), score] for at, score in best if at >= 0]
    if not candidates or threshold is None:
        verdict = "no verdict"
    else:
        tied = candidates[1:] and candidates[1][1] == candidates[0][1]
        verdict = "match" if candidates[0][1] > threshold and not tied else "unknown"
    return {
        "subject": candidates[0][0] if verdict == "match" else None,
        "verdict": verdict,
        "candidates": candidates,
        "threshold": threshold,
        "cause": (why_none or "the method gave no score") if verdict == "no verdict" else "",
    }
