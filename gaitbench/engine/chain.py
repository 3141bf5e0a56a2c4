"""A method's parts, built and checked, and which sources they can start from."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Generic, TypeVar

from pydantic import BaseModel, ConfigDict

from gaitbench import api
from gaitbench.api import UserError
from gaitbench.engine.documents import validated
from gaitbench.engine.estimators import EstimatorClassifier, EstimatorTransform
from gaitbench.engine.keys import key_of, library_versions, source_hash
from gaitbench.registry import Registry

C = TypeVar("C", bound=api.Component)

SINGLE_SLOTS = ("tracker", "descriptor", "classifier")
LIST_SLOTS = {"augmentations": "augmentation", "views": "augmentation", "transforms": "transform"}
_ADAPTERS = {"classifier": EstimatorClassifier, "transform": EstimatorTransform}


@dataclass(frozen=True)
class Part(Generic[C]):
    kind: str
    name: str
    component: C

    def __str__(self) -> str:
        return f"{self.kind} '{self.name}'"

    @cached_property
    def key(self) -> str:
        return key_of(self.resolved(), source_hash(type(self.component)), library_versions())

    def resolved(self) -> dict[str, Any]:
        values = self.component.model_dump(mode="json")
        is_adapter = type(self.component) in _ADAPTERS.values()
        return {"name": self.name, **(values["parameters"] if is_adapter else values)}


def build_part(registry: Registry, kind: str, table: Mapping[str, Any], where: str) -> Part[Any]:
    parameters = dict(table)
    name = parameters.pop("name", None)
    if not isinstance(name, str):
        raise UserError(f'{where}: the {kind} needs a name, as in name = "…".')
    where = f"{where}, {kind} '{name}'"
    if "." in name and kind in _ADAPTERS:
        wrapped = {"estimator": name, "parameters": parameters}
        return Part(kind, name, validated(_ADAPTERS[kind], wrapped, where))
    component = validated(registry.load(kind, name), parameters, where)
    for needed in {
        "tracker": ("accepts", "produces"),
        "descriptor": ("accepts",),
        "augmentation": ("accepts",),
    }.get(kind, ()):
        if not hasattr(component, needed):
            raise UserError(f"{where}: its class must set `{needed}`.")
    return Part(kind, name, component)


class _Slots(BaseModel):
    """The shape of a chain in TOML. `false` removes an inherited part, and `true` adds one."""

    model_config = ConfigDict(extra="forbid")

    tracker: dict[str, Any] | bool = False
    augmentations: dict[str, dict[str, Any] | bool] = {}
    views: dict[str, dict[str, Any] | bool] = {}
    descriptor: dict[str, Any]
    transforms: dict[str, dict[str, Any] | bool] = {}
    classifier: dict[str, Any]


@dataclass(frozen=True)
class Chain:
    tracker: Part[api.Tracker] | None
    augmentations: tuple[Part[api.Augmentation], ...]
    views: tuple[Part[api.Augmentation], ...]
    descriptor: Part[api.Descriptor]
    transforms: tuple[Part[api.Transform], ...]
    classifier: Part[api.Classifier]

    @classmethod
    def build(cls, registry: Registry, table: Mapping[str, Any], where: str) -> "Chain":
        slots = validated(_Slots, table, where)
        lists = {
            slot: tuple(
                build_part(registry, kind, {"name": name, **({} if part is True else part)}, where)
                for name, part in getattr(slots, slot).items()
                if part is not False
            )
            for slot, kind in LIST_SLOTS.items()
        }
        tracker = slots.tracker if isinstance(slots.tracker, dict) else None
        return cls(
            tracker=None if tracker is None else build_part(registry, "tracker", tracker, where),
            descriptor=build_part(registry, "descriptor", slots.descriptor, where),
            classifier=build_part(registry, "classifier", slots.classifier, where),
            **lists,
        )

    @property
    def parts(self) -> list[Part[Any]]:
        first = [self.tracker] if self.tracker else []
        return [
            *first,
            *self.augmentations,
            *self.views,
            self.descriptor,
            *self.transforms,
            self.classifier,
        ]

    @property
    def learns(self) -> bool:
        return type(self.descriptor.component).fit is not api.Descriptor.fit

    def resolved(self) -> dict[str, Any]:
        singles = {slot: getattr(self, slot) for slot in SINGLE_SLOTS}
        recipe = {slot: part.resolved() for slot, part in singles.items() if part}
        for slot in LIST_SLOTS:
            recipe[slot] = [part.resolved() for part in getattr(self, slot)]
        return recipe

    def starts_from(self) -> tuple[type, ...]:
        """The payload types with which this chain can begin."""
        tracked = self.tracker.component.accepts if self.tracker else ()
        return (*tracked, *self.descriptor.component.accepts)

    def check_wiring(self, where: str) -> None:
        accepted = self.descriptor.component.accepts
        if self.tracker and not issubclass(self.tracker.component.produces, accepted):
            raise UserError(
                f"{where}: {self.tracker} gives {self.tracker.component.produces.__name__}, but "
                f"{self.descriptor} takes {type_names(accepted)}."
            )


def type_names(types: tuple[type, ...]) -> str:
    return " or ".join(kind.__name__ for kind in types)
