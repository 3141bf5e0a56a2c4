"""Remember where a data set is, and audit a copy of it."""

from collections.abc import Iterable, Mapping
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from gaitbench.api import Dataset, Sample, Silhouettes, UserError, Video
from gaitbench.api.errors import collect_notes
from gaitbench.api.payloads import MODALITIES
from gaitbench.engine.runtime.executors import open_workers
from gaitbench.engine.runtime.progress import Progress
from gaitbench.engine.runtime.stamps import stamp_of
from gaitbench.engine.spec.settings import parameters
from gaitbench.engine.splits import trials as layout
from gaitbench.engine.splits.roots import find_samples, is_synthetic, remember
from gaitbench.engine.splits.screening import Footage, of_same_kind, screen
from gaitbench.engine.stages.footage import find_footage
from gaitbench.registry import Plugin, Registry

SHORT = 15  # frames; less than a step or two
BATCH = 16


@dataclass(frozen=True)
class ModalityAudit:
    """Recordings are named by their keys."""

    recordings: int
    subjects: int
    known_gaps: list[str]
    missing_subjects: list[str]
    missing: list[str]  # of the subjects that the copy has
    damaged: dict[str, str]  # the file and the cause
    short: list[str]  # with too few frames, not counting blank masks
    duplicates: list[list[str]]
    protocols: dict[str, str]  # what each would do, or why it cannot run


@dataclass(frozen=True)
class Audit:
    dataset: str
    root: str
    synthetic: bool
    files_read: bool
    notes: list[str]
    modalities: dict[str, ModalityAudit]


class _Reading(NamedTuple):
    digest: str
    short: bool = False
    damage: str = ""


def add_data(dataset: str, path: str | Path, plugins: Iterable[Plugin] = ()) -> Audit:
    """Remember `path` as the data set's root, if it holds the data."""
    registry = Registry(plugins)
    if registry.load("dataset", dataset).embedded:
        raise UserError(f"'{dataset}' comes with gaitbench and needs no path.")
    audit = check_data(dataset, path, quick=True, plugins=plugins, progress=False)
    remember(dataset, Path(audit.root))
    return audit


def check_data(
    dataset: str,
    root: str | Path | None = None,
    *,
    quick: bool = False,
    settings: Mapping[str, Any] | None = None,
    jobs: int | None = None,
    plugins: Iterable[Plugin] = (),
    progress: bool = True,
) -> Audit:
    """Compare a copy with what it should hold. Every frame is decoded, unless `quick`."""
    registry = Registry(plugins)
    with collect_notes() as notes:
        component, folder, samples = find_samples(
            registry, dataset, root, parameters(settings, "dataset")
        )
    files_read = not (quick or component.embedded)
    modalities = {}
    for modality in MODALITIES:
        if present := [sample for sample in samples if modality in sample.sources]:
            readings = {sample.key: _Reading(sample.key) for sample in present}
            footage = Footage({key: key for key in readings})
            if files_read:
                readings, footage = _read(
                    component, folder, present, modality, registry, jobs, progress
                )
            modalities[modality] = _audit(registry, dataset, component, present, readings, footage)
    synthetic = is_synthetic(component, folder, samples)
    where = "" if component.embedded else str(folder)
    return Audit(dataset, where, synthetic, files_read, notes, modalities)


def _audit(
    registry: Registry,
    name: str,
    dataset: Dataset,
    present: list[Sample],
    readings: dict[str, _Reading],
    footage: Footage,
) -> ModalityAudit:
    gaps, missing = (of_same_kind(present, absent) for absent in dataset.absent(present))
    subjects = {sample.subject for sample in present}
    keys = [sample.key for sample in present]
    return ModalityAudit(
        recordings=len(present),
        subjects=len(subjects),
        known_gaps=[sample.key for sample in gaps if sample.subject in subjects],
        missing_subjects=sorted({sample.subject for sample in missing} - subjects),
        missing=[sample.key for sample in missing if sample.subject in subjects],
        damaged={key: readings[key].damage for key in keys if readings[key].damage},
        short=[key for key in keys if readings[key].short],
        duplicates=footage.duplicates(),
        protocols={
            protocol: _outlook(registry, name, protocol, present, footage)
            for protocol in layout.protocol_names(registry, name)
        },
    )


def _outlook(
    registry: Registry, dataset: str, name: str, samples: list[Sample], footage: Footage
) -> str:
    try:
        protocol = layout.load_protocol(registry, dataset, name)
        screened = screen(protocol, layout.lay_out(protocol, samples), footage.labels, footage)
    except UserError as error:
        return f"cannot run. {error}"
    cells = {walks for trial in screened.trials for _, walks in trial.cells}
    probes = {walk.key for walks in cells for walk in walks}
    reasons = [f"{len(keys):,} left out ({why})" for why, keys in screened.left_out.items()]
    return "; ".join([f"can run, with {len(probes):,} probes", *reasons])


def _read(
    dataset: Dataset,
    root: Path,
    samples: list[Sample],
    modality: str,
    registry: Registry,
    jobs: int | None,
    shown: bool,
) -> tuple[dict[str, _Reading], Footage]:
    readings: dict[str, _Reading] = {}
    workers = open_workers(jobs, None, registry.files)
    with closing(workers), closing(Progress(shown)) as progress:
        progress.begin(modality)
        progress.expect({"hash": len(samples)})
        progress.start("hash")
        batches = (samples[start : start + BATCH] for start in range(0, len(samples), BATCH))
        for call in workers.each(partial(_read_batch, dataset, each, modality) for each in batches):
            readings |= call.result()
            progress.advance("hash", len(call.result()))
        digests = {sample.key: readings[sample.key].digest for sample in samples}
        whole = {s.key: s.sources[modality] for s in samples if not readings[s.key].damage}
        stamped = {key: (source, stamp_of(source)) for key, source in whole.items()}
        return readings, find_footage(dataset, root, modality, stamped, digests, workers, progress)


def _read_batch(dataset: Dataset, samples: list[Sample], modality: str) -> dict[str, _Reading]:
    readings = {}
    for sample in samples:
        try:
            payload, frames = dataset.load(sample, modality), SHORT
            if isinstance(payload, Silhouettes):
                frames = sum(bool(mask.max()) for mask in payload.frames())
            elif isinstance(payload, Video):
                frames = sum(1 for _ in payload.frames())
                if payload.background:
                    next(payload.background.frames())
            readings[sample.key] = _Reading(sample.sources[modality].digest(), frames < SHORT)
        except (UserError, OSError) as error:
            readings[sample.key] = _Reading(sample.key, damage=str(error))
    return readings
