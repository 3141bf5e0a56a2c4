"""Carries out requests: hashes the data, plans, and runs what the cache lacks."""

import errno
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path

from gaitbench.api import UserError
from gaitbench.api.errors import collect_notes
from gaitbench.api.home import home
from gaitbench.engine import store
from gaitbench.engine.branch import Feed, Graph
from gaitbench.engine.conclusion import make_record
from gaitbench.engine.digests import content_digests
from gaitbench.engine.embeddings import embedding_feed
from gaitbench.engine.executors import Workers, open_workers
from gaitbench.engine.experiment import Data, Experiment, Request, prepare
from gaitbench.engine.keys import key_of
from gaitbench.engine.matching import read_cells
from gaitbench.engine.plan import Plan
from gaitbench.engine.preflight import worker_check
from gaitbench.engine.progress import Progress
from gaitbench.engine.record import Run
from gaitbench.engine.scheduler import Lethal, Scheduler
from gaitbench.engine.screening import Screened, screen
from gaitbench.engine.tracking import DatasetLoader
from gaitbench.registry import Registry
from gaitbench.scoring.cells import Cell

MAX_LOSSES = 20  # of one cache file, before we stop rebuilding it


def execute(
    registry: Registry,
    requests: Sequence[Request],
    jobs: int | None,
    scheduler: str | None,
    show_progress: bool,
) -> Iterator[Run]:
    """Yields each method's run as soon as it is complete."""
    started = time.perf_counter()
    with collect_notes() as index_notes:
        experiments = prepare(registry, requests)
    parts = [
        part for e in experiments for chain in e.recipe.branches.values() for part in chain.parts
    ]
    parts += [experiment.data.dataset for experiment in experiments]
    paths = {e.data.root for e in experiments if e.data.root != Path()}
    paths |= {request.embeddings for request in requests if request.embeddings}
    try:
        with (
            closing(Progress(show_progress)) as progress,
            worker_check(parts, sorted(paths)) as check,
            closing(open_workers(jobs, scheduler, registry.files)) as workers,
        ):
            workers.check = check
            screened: dict[Data, Screened] = {}
            receipts: dict[str, store.Receipt] = {}
            for experiment in experiments:
                if experiment.data not in screened:
                    screened[experiment.data] = _screen(experiment.data, workers, progress)
                own = screened[experiment.data]
                plan, cells = _complete(experiment, own, receipts, workers, progress)
                seconds, started = time.perf_counter() - started, time.perf_counter()
                yield make_record(
                    registry, experiment, own, plan, cells, receipts, index_notes, seconds
                )
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT):
            raise
        raise UserError(
            f"The disk that holds {home()} is full. Logged runs and finished work are safe.\n"
            "Free some space (see: gaitbench cache info), then repeat the command."
        ) from error


def _screen(data: Data, workers: Workers, progress: Progress) -> Screened:
    marks = ["synthetic"] * data.synthetic + ["a partial copy"] * data.coverage.partial
    title = ", ".join([data.dataset.name, data.protocol_name, data.modality, *marks])
    progress.say(f"{title}: {data.coverage.summary}")
    progress.begin(data.dataset.name)
    sources = {s.key: s.sources[data.modality] for s in data.samples if s.sources}
    memo_key = key_of(data.dataset.key, str(data.root), data.modality)
    digests = {s.key: s.key for s in data.samples} | content_digests(
        sources, memo_key, workers, progress
    )
    return screen(data.protocol, data.trials, digests)


def _complete(
    experiment: Experiment,
    screened: Screened,
    receipts: dict[str, store.Receipt],
    workers: Workers,
    progress: Progress,
) -> tuple[Plan, list[tuple[list[Cell], list[Cell]]]]:
    data, request = experiment.data, experiment.request
    if request.embeddings:
        feed = embedding_feed(request.embeddings, data.samples)
    else:
        loader = partial(DatasetLoader, data.dataset, data.modality)
        feed = Feed(key_of(data.dataset.key, data.modality), screened.digests, loader)
    progress.begin(experiment.recipe.name)
    graph, losses = Graph(), Counter[str]()
    while True:
        plan = Plan(
            graph,
            feed,
            experiment.recipe,
            experiment.routes,
            data.protocol,
            screened.trials,
            request.seed,
        )
        try:
            Scheduler(plan.goals, workers, progress, receipts).run()
            return plan, [read_cells(goal.key) for goal in plan.goals]
        except store.Lost as lost:
            losses[str(lost)] += 1
            if losses[str(lost)] > MAX_LOSSES:
                raise UserError(
                    f"Files in {home()} keep vanishing or reading back damaged."
                ) from lost
        except Lethal as lethal:
            digests = lethal.task.recordings
            if not digests or graph.lethal.issuperset(digests):
                raise UserError(
                    f"The workers keep dying in the {lethal.task.stage} stage, perhaps for want of "
                    "memory. Finished work is cached; try again with fewer --jobs."
                ) from lethal
            (graph.lethal if len(digests) == 1 else graph.suspected).update(digests)
