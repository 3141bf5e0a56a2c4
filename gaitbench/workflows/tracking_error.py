"""How far a method's tracked joints are from the true ones, over several seeds."""

from collections.abc import Mapping
from contextlib import closing
from functools import partial
from typing import Any, TypeVar

import numpy as np

from gaitbench.api import Poses, Sample, Tracker, Unusable, UserError
from gaitbench.engine import store, tracking
from gaitbench.engine.chain import Part, build_part
from gaitbench.engine.digests import content_digests
from gaitbench.engine.documents import nested
from gaitbench.engine.executors import open_workers
from gaitbench.engine.experiment import Request
from gaitbench.engine.keys import key_of, source_hash
from gaitbench.engine.preflight import worker_check
from gaitbench.engine.progress import Progress
from gaitbench.engine.protocol import Selection
from gaitbench.engine.recipe import load_recipe
from gaitbench.engine.roots import find_samples, is_synthetic
from gaitbench.engine.scheduler import Lethal, Scheduler
from gaitbench.engine.tasks import Task
from gaitbench.engine.trials import grouped, select
from gaitbench.media.joint_errors import joint_errors
from gaitbench.registry import Registry
from gaitbench.report.reproduction import Measured

K = TypeVar("K")


def tracking_errors(
    registry: Registry,
    wanted: Mapping[K, tuple[Request, Selection]],
    seeds: int,
    jobs: int | None,
    scheduler: str | None,
    show_progress: bool,
) -> tuple[dict[K, Measured], bool, list[str]]:
    """The error of each request's tracker on one walk, whether the data is synthetic, and notes.

    The requests share one data set, which gives true joints through `true_poses(sample)`.
    """
    trackers = {place: _tracker(registry, request) for place, (request, _) in wanted.items()}
    first = next(iter(wanted.values()))[0]
    parameters = nested(first.settings_of("dataset"))
    part = build_part(registry, "dataset", {**parameters, "name": first.dataset}, "--set")
    dataset, root, samples = find_samples(registry, first.dataset, first.root, parameters)
    filmed = [sample for sample in samples if "video" in sample.sources]
    walks = {place: _one_walk(filmed, selection) for place, (_, selection) in wanted.items()}
    true_poses = getattr(dataset, "true_poses", lambda sample: None)
    firsts = {walk[0].key: walk[0] for walk in walks.values() if walk}
    truths = {key: poses for key, sample in firsts.items() if (poses := true_poses(sample))}
    lacking = [place for place, walk in walks.items() if not (walk and walk[0].key in truths)]
    unknown = ", ".join(dict.fromkeys(_spelt(wanted[place][1]) for place in lacking))
    notes = [f"This copy lacks the video or the true joints of: {unknown}."] * bool(lacking)
    walks = {place: walk for place, walk in walks.items() if place not in lacking}
    if not walks:
        raise UserError(f"{root}: {notes[0]}")

    entries = {}
    with (
        closing(Progress(show_progress)) as progress,
        worker_check([part, *trackers.values()], [root]) as check,
        closing(open_workers(jobs, scheduler, registry.files)) as workers,
    ):
        workers.check = check
        progress.begin(first.dataset)
        sources = {s.key: s.sources["video"] for walk in walks.values() for s in walk}
        digests = content_digests(sources, key_of(part.key, str(root), "video"), workers, progress)
        load, tasks = tracking.DatasetLoader(part, "video", True), {}
        for place, walk in walks.items():
            recording = tracking.Recording(key_of([digests[s.key] for s in walk]), walk, load)
            each_seed = range(first.seed, first.seed + seeds)
            tasks[place] = [_task(part, recording, trackers[place], seed) for seed in each_seed]
        goals = list({task.key: task for own in tasks.values() for task in own}.values())
        for is_last in (False, True):  # a damaged cache file is dropped, and made again
            try:
                Scheduler(goals, workers, progress, {}).run()
                for place, own in tasks.items():
                    key = walks[place][0].key
                    entries[place], causes = _error(own, trackers[place], truths[key])
                    notes += [f"Failed on {_spelt(wanted[place][1])}: {c}" for c in causes]
                break
            except (store.Lost, Lethal) as error:
                if is_last:
                    raise UserError(
                        "Workers keep dying, or cache files keep vanishing. Finished work is "
                        "cached; try again with fewer --jobs."
                    ) from error
    if failed := sum(entry.failed for entry in entries.values()):
        notes.append(f"{failed} of {seeds * len(entries)} attempts failed, and are in no mean.")
    notes.append(f"Over all frames and joints, for {seeds} seed(s) from {first.seed} on.")
    synthetic = is_synthetic(dataset, root, samples)
    return entries, synthetic, list(dict.fromkeys(notes))


def _tracker(registry: Registry, request: Request) -> Part[Tracker]:
    recipe = load_recipe(registry, request.methods[0], request.settings)
    tracker = next(iter(recipe.branches.values())).tracker
    if not (tracker and issubclass(tracker.component.produces, Poses)):
        raise UserError(f"'{recipe.name}' does not track joints, so it has no tracking error.")
    if request.modality not in (None, "video"):
        raise UserError(f"--modality is {request.modality}, but a tracking error needs video.")
    return tracker


def _one_walk(samples: list[Sample], selection: Selection) -> tuple[Sample, ...]:
    chosen = select(samples, selection)
    if any(len(same) > 1 for same in grouped(chosen, lambda s: s.attributes["camera"]).values()):
        raise UserError(f"The table's walk ({_spelt(selection)}) selects more than one walk.")
    return tuple(chosen)


def _spelt(selection: Selection) -> str:
    return " ".join(value for values in selection.values() for value in values)


def _task(
    dataset: Part[Any], recording: tracking.Recording, tracker: Part[Tracker], seed: int
) -> Task:
    key = key_of(source_hash(tracking.track), dataset.key, recording.digest, tracker.key, seed)
    return Task(key, "track", partial(tracking.track, recording, tracker, (), seed))


def _error(tasks: list[Task], tracker: Part[Tracker], truth: Poses) -> tuple[Measured, list[str]]:
    errors, causes = [], []
    for task in tasks:
        try:
            (poses,) = tracking.read_tracks(task.key, tracker.component.produces)
            assert isinstance(poses, Poses)
            errors.append(joint_errors(poses, truth))
        except (tracking.Failed, Unusable) as error:
            causes.append(str(error))
    if not errors:
        return Measured(None, None, len(tasks), len(causes)), causes
    joined = np.concatenate(errors)
    return Measured(float(joined.mean()), float(joined.std()), len(tasks), len(causes)), causes
