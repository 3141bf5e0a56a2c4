"""Settles what a request means for each method: its parts, protocol, modality and trials."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from gaitbench.api import Dataset, MultiView, Sample, UserError, suggest
from gaitbench.api.payloads import MODALITIES
from gaitbench.engine.code import look_again
from gaitbench.engine.spec.documents import is_path
from gaitbench.engine.spec.parts import Part, build_part
from gaitbench.engine.spec.protocol import Protocol
from gaitbench.engine.spec.recipe import Method, Recipe, check_all_applied, load_recipe
from gaitbench.engine.spec.request import Request
from gaitbench.engine.spec.route import Route, route, usable_modalities
from gaitbench.engine.spec.settings import nested
from gaitbench.engine.splits import checks
from gaitbench.engine.splits import trials as layout
from gaitbench.engine.splits.garbage import collector_paused
from gaitbench.engine.splits.roots import find_samples, is_synthetic, remembered
from gaitbench.engine.splits.screening import Coverage, coverage
from gaitbench.engine.splits.without_copy import samples_in
from gaitbench.registry import Registry


@dataclass(frozen=True, eq=False)
class Data:
    """A copy of a data set under one protocol, in one modality."""

    dataset: Part[Dataset]
    root: Path
    modality: str
    protocol_name: str
    protocol: Protocol
    samples: list[Sample]
    trials: list[layout.Trial]
    coverage: Coverage

    @property
    def synthetic(self) -> bool:
        return is_synthetic(self.dataset.component, self.root, self.samples)


@dataclass(frozen=True)
class Experiment:
    request: Request
    method: Method
    recipe: Recipe
    routes: list[Route]
    data: Data

    @property
    def parts(self) -> list[Part[Any]]:
        return [self.data.dataset, *self.recipe.parts]


@collector_paused()
def prepare(registry: Registry, requests: Sequence[Request]) -> list[Experiment]:
    """Everything that needs no data is checked first, for every request."""
    look_again()
    recipes = [_recipes(registry, request) for request in requests]
    copies: dict[str, tuple[Part[Dataset], Path, list[Sample]]] = {}
    datas: dict[str, Data] = {}
    experiments = []
    for request, its_recipes in zip(requests, recipes, strict=True):
        where = repr((request.dataset, request.root, request.changes.dataset, request.embeddings))
        if where not in copies:
            copies[where] = _open(registry, request)
        dataset, _, samples = copies[where]
        calibrated = dataset.component.has_cameras(samples)
        present = {modality for sample in samples for modality in sample.sources} or {"features"}
        modalities = [_modality(request, recipe, calibrated, present) for recipe in its_recipes]
        routes = [
            [
                route(branch, "features" if request.embeddings else modality, calibrated)
                for branch in recipe.branches.values()
            ]
            for recipe, modality in zip(its_recipes, modalities, strict=True)
        ]
        multi_view = any(each.source is MultiView for its_routes in routes for each in its_routes)
        whole_walk = multi_view or "mocap" in modalities
        name = request.protocol or _default_protocol(
            registry, request.dataset, dataset.component, samples, whole_walk
        )
        for method, recipe, modality, its_routes in zip(
            request.methods, its_recipes, modalities, routes, strict=True
        ):
            which = repr((where, name, modality, request.changes.protocol))
            if which not in datas:
                datas[which] = _data(registry, request, *copies[where], name, modality)
            if multi_view and not datas[which].protocol.vote:
                raise UserError(
                    f"A method of this run needs several cameras, but the protocol '{name}' takes "
                    "them one at a time. Leave out --protocol, or choose one that has `vote`."
                )
            by_name = dict(zip(recipe.branches, its_routes, strict=True))
            if all(trial.background == trial.gallery for trial in datas[which].trials):
                recipe = recipe.without_background()
            used = [by_name[branch] for branch in recipe.branches]
            experiments.append(Experiment(request, method, recipe, used, datas[which]))
    return experiments


def _recipes(registry: Registry, request: Request) -> list[Recipe]:
    own = request.changes.method
    recipes = [load_recipe(registry, method, own) for method in request.methods]
    check_all_applied(recipes, own)
    kind = registry.load("dataset", request.dataset)
    if request.modality and request.modality not in MODALITIES:
        raise UserError(
            f"There is no modality '{request.modality}'. {suggest(request.modality, MODALITIES)}"
        )
    for recipe in recipes:
        for part in recipe.parts:
            part.component.check_ready()
        offered = ["features"] if request.embeddings else kind.modalities
        usable_modalities(recipe, request.dataset, kind.calibrated, offered)
    if request.protocol:
        layout.load_protocol(registry, request.dataset, request.protocol, request.changes.protocol)
    if request.embeddings:
        return [
            replace(recipe, name=f"{recipe.name}:{request.embeddings.stem}") for recipe in recipes
        ]
    return recipes


def _open(registry: Registry, request: Request) -> tuple[Part[Dataset], Path, list[Sample]]:
    parameters = nested(request.changes.dataset)
    part = build_part(registry, "dataset", {**parameters, "name": request.dataset}, "--set")
    if request.embeddings and not part.component.embedded:
        given = request.root or remembered().get(request.dataset)
        folder = Path(given).expanduser().resolve() if given else None
        if folder is None or folder.exists():
            samples = part.component.index(folder) if folder else []
            if samples := samples or samples_in(request.embeddings, part.component, folder):
                return part, folder or Path(), samples
    _, root, samples = find_samples(registry, request.dataset, request.root, parameters)
    return part, root, samples


def _modality(request: Request, recipe: Recipe, calibrated: bool, present: set[str]) -> str:
    if request.modality and request.modality not in present:
        has = " and ".join(sorted(present))
        raise UserError(
            f"--modality is {request.modality}, but this copy of '{request.dataset}' has {has}."
        )
    offered = [request.modality] if request.modality else [m for m in MODALITIES if m in present]
    return (
        offered[0]
        if request.embeddings
        else usable_modalities(recipe, request.dataset, calibrated, offered)[0]
    )


def _default_protocol(
    registry: Registry, dataset_name: str, dataset: Dataset, samples: list[Sample], whole_walk: bool
) -> str:
    names, default = layout.protocol_names(registry, dataset_name), dataset.protocol_for(samples)
    if default != dataset.default_protocol:
        return default
    if not default and len(names) != 1:
        raise UserError(
            f"Name a protocol for '{dataset_name}' with --protocol: "
            + ", ".join([*names, "a TOML file."])
        )
    default = default or names[0]
    if whole_walk:
        attributes = {attribute for sample in samples for attribute in sample.attributes}
        votes = {n: layout.load_protocol(registry, dataset_name, n).vote for n in (default, *names)}
        return next((name for name, vote in votes.items() if vote in attributes), default)
    return default


def _data(
    registry: Registry,
    request: Request,
    dataset: Part[Dataset],
    root: Path,
    samples: list[Sample],
    name: str | Path,
    modality: str,
) -> Data:
    changes = request.changes.protocol
    protocol = layout.load_protocol(registry, request.dataset, name, changes)
    found = [sample for sample in samples if modality in sample.sources or not sample.sources]
    gaps, missing = dataset.component.absent(found)
    built_in = None if is_path(name) else layout.load_protocol(registry, request.dataset, name)
    checks.check_names(protocol, built_in, found, [*gaps, *missing])
    if len({sample.key for sample in samples}) < len(samples):
        twice = next(
            key for key, same in layout.grouped(samples, lambda s: s.key).items() if same[1:]
        )
        raise UserError(f"The {dataset} gave two recordings the key '{twice}'.")
    present = layout.in_protocol(protocol, found)
    checks.check_values(protocol, built_in, found)
    trials = layout.lay_out(protocol, present)
    checks.check_open_set(protocol, trials)
    # Embeddings are made without the background set, so a file that lacks it is not partial.
    without_copy = request.embeddings and not any(sample.sources for sample in found)
    needed = protocol.model_copy(update={"background": None}) if without_copy else protocol
    covered = coverage(needed, present, gaps, missing)
    trials, left_out = layout.with_other_cameras(protocol, trials)
    covered = replace(covered, missing=covered.missing | left_out)
    return Data(
        dataset,
        root,
        modality,
        Path(name).stem if is_path(name) else str(name),
        protocol,
        present,
        trials,
        covered,
    )
