"""Carries out requests: hashes the data, plans, and runs what the cache lacks."""

import errno
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from gaitbench.api import Dataset, Sample, UserError
from gaitbench.api.errors import collect_notes
from gaitbench.api.home import home
from gaitbench.engine.keys import key_of
from gaitbench.engine.planning.embeddings import embedding_inputs
from gaitbench.engine.planning.graph import Graph, Inputs
from gaitbench.engine.planning.plan import Plan
from gaitbench.engine.record import weights
from gaitbench.engine.record.conclusion import make_record
from gaitbench.engine.record.origin import Origin
from gaitbench.engine.record.run import Run
from gaitbench.engine.runtime import store
from gaitbench.engine.runtime.digests import content_digests
from gaitbench.engine.runtime.executors import Workers, open_workers
from gaitbench.engine.runtime.preflight import worker_check
from gaitbench.engine.runtime.progress import Progress
from gaitbench.engine.runtime.scheduler import Scheduler, WorkerCrash
from gaitbench.engine.runtime.tasks import Task
from gaitbench.engine.spec.parts import Part
from gaitbench.engine.spec.request import Request
from gaitbench.engine.splits.experiment import Data, Experiment, prepare
from gaitbench.engine.splits.screening import Screened, screen
from gaitbench.engine.stages.footage import find_footage
from gaitbench.engine.stages.matching import match, read_cells
from gaitbench.engine.stages.recordings import DatasetLoader
from gaitbench.registry import Registry

MAX_LOSSES = 20  # of one cache file, before we stop rebuilding it

T = TypeVar("T")
Goals = tuple[Sequence[Task], Callable[[], T]]  # tasks, and what reads their results


class Runner:
    """Runs tasks on one set of workers. Every command that uses the cache goes through it."""

    def __init__(self, workers: Workers, progress: Progress) -> None:
        self.workers, self.progress = workers, progress
        self.receipts: dict[str, store.Receipt] = {}

    def inputs(
        self, dataset: Part[Dataset], root: Path, modality: str, samples: Sequence[Sample]
    ) -> Inputs:
        """Hashes the recordings."""
        self.progress.begin(dataset.name)
        sources = {s.key: s.sources[modality] for s in samples if s.sources}
        memo_key = key_of(dataset.key, str(root), modality)
        digests, stamps = content_digests(sources, memo_key, self.workers, self.progress)
        return Inputs(
            key_of(dataset.key, modality),
            {sample.key: sample.key for sample in samples} | digests,
            partial(DatasetLoader, dataset, modality),
            {key: (sources[key], stamp) for key, stamp in stamps.items()},
            samples,
        )

    def complete(self, title: str, plan: Callable[[Graph], Goals[T]]) -> T:
        """After any fault it drops what is damaged, plans again, and runs what is missing."""
        self.progress.begin(title)
        graph, losses = Graph(), Counter[str]()
        while True:
            goals, read = plan(graph)
            try:
                Scheduler(list(goals), self.workers, self.progress, self.receipts).run()
                return read()
            except store.Lost as lost:
                losses[str(lost)] += 1
                if losses[str(lost)] > MAX_LOSSES:
                    raise UserError(
                        f"Files in {home()} keep vanishing or reading back damaged."
                    ) from lost
                time.sleep(0.01 * losses[str(lost)] ** 2)  # a network disk may need a while
            except WorkerCrash as crash:
                digests = crash.task.recordings
                if not digests or graph.crashing.issuperset(digests):
                    raise UserError(
                        f"The workers keep dying in the {crash.task.stage} stage, perhaps for want "
                        "of memory. Finished work is cached; try again with fewer --jobs."
                    ) from crash
                (graph.crashing if len(digests) == 1 else graph.suspected).update(digests)


@contextmanager
def open_runner(
    registry: Registry,
    parts: Sequence[Part[Any]],
    paths: Sequence[Path],
    jobs: int | None,
    scheduler: str | None,
    show_progress: bool,
) -> Iterator[Runner]:
    """Workers must have the same code for `parts`, and see `paths`."""
    code = [match, *(each for part in parts for each in part.classes)]
    try:
        with (
            closing(Progress(show_progress)) as progress,
            worker_check(code, sorted(set(paths) - {Path()})) as check,
            closing(open_workers(jobs, scheduler, registry.files)) as workers,
        ):
            workers.check = check
            yield Runner(workers, progress)
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT):
            raise
        raise UserError(
            f"The disk that holds {home()} is full. Logged runs and finished work are safe.\n"
            "Free some space (see: gaitbench cache info), then repeat the command."
        ) from error


def execute(
    registry: Registry,
    requests: Sequence[Request],
    jobs: int | None,
    scheduler: str | None,
    show_progress: bool,
) -> Iterator[tuple[Run, Origin]]:
    """Yields each method's run as soon as it is complete."""
    started = time.perf_counter()
    with collect_notes() as index_notes:
        experiments = prepare(registry, requests)
    parts = [part for experiment in experiments for part in experiment.parts]
    paths = [path for e in experiments for path in (e.data.root, e.request.embeddings) if path]
    with open_runner(registry, parts, paths, jobs, scheduler, show_progress) as runner:
        opened: dict[Data, tuple[Inputs, Screened]] = {}
        for experiment in experiments:
            data, embeddings = experiment.data, experiment.request.embeddings
            if data not in opened:
                opened[data] = _screen(runner, data)
            inputs, screened = opened[data]
            inputs = embedding_inputs(embeddings, data.samples) if embeddings else inputs
            notes = index_notes + weights.check_weights(experiment, screened)
            goals = partial(_goals, experiment, inputs, screened)
            plan, cells = runner.complete(experiment.recipe.name, goals)
            seconds, started = time.perf_counter() - started, time.perf_counter()
            origin = Origin.of(experiment, registry.files)
            receipts = runner.receipts
            yield (
                make_record(origin, experiment, screened, plan, cells, receipts, notes, seconds),
                origin,
            )


def _screen(runner: Runner, data: Data) -> tuple[Inputs, Screened]:
    marks = ["synthetic"] * data.synthetic + ["a partial copy"] * data.coverage.partial
    title = ", ".join([data.dataset.name, data.protocol_name, data.modality, *marks])
    runner.progress.say(f"{title}: {data.coverage.summary}")
    inputs = runner.inputs(data.dataset, data.root, data.modality, data.samples)
    footage = find_footage(
        data.dataset.component,
        data.root,
        data.modality,
        inputs.stamps,
        inputs.digests,
        runner.workers,
        runner.progress,
    )
    return inputs, screen(data.protocol, data.trials, inputs.digests, footage)


def _goals(experiment: Experiment, inputs: Inputs, screened: Screened, graph: Graph) -> Goals[Any]:
    plan = Plan(experiment, inputs, screened.trials, graph)
    models = [weights.model_to_save(plan)[2]] if experiment.request.save_weights else []

    def read() -> Any:
        if models:
            weights.save_weights(experiment, plan)
        return plan, [read_cells(goal.key) for goal in plan.goals]

    return [*plan.goals, *models], read
