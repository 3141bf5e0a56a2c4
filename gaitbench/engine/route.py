"""How a chain gets from a source to its descriptor, checked before any work."""

from collections.abc import Iterable
from dataclasses import dataclass

from gaitbench.api import Dataset, MultiView, Poses, Tracker, UserError, Video
from gaitbench.api.payloads import MODALITIES
from gaitbench.engine.chain import Chain, Part, type_names
from gaitbench.engine.recipe import Recipe
from gaitbench.engine.tracking import Augmentations

_NEEDS = {
    "Video": "video",
    "Silhouettes": "silhouettes",
    "MultiView": "video from calibrated cameras",
    "Poses": "3D poses",
    "Features": "embeddings (--embeddings FILE)",
}


@dataclass(frozen=True)
class Route:
    source: type
    tracker: Part[Tracker] | None  # None where the descriptor takes the source as it is
    of_recordings: Augmentations
    of_tracks: Augmentations

    @property
    def whole_walk(self) -> bool:
        """Whether it sees a walk once, rather than once for each camera."""
        return self.source in (MultiView, Poses)


def source_for(chain: Chain, modality: str, calibrated: bool) -> type | None:
    offered = [
        MODALITIES[modality],
        *([MultiView] if MODALITIES[modality] is Video and calibrated else []),
    ]
    return next((kind for kind in offered if issubclass(kind, chain.starts_from())), None)


def usable_modalities(
    recipe: Recipe, dataset_name: str, dataset: type[Dataset], offered: Iterable[str]
) -> list[str]:
    """In order of preference, video first."""
    usable = offered = [modality for modality in MODALITIES if modality in offered]
    for chain in recipe.branches.values():
        usable = [m for m in usable if source_for(chain, m, dataset.calibrated)]
        if not usable:
            needs = [
                _NEEDS[kind.__name__] for kind in chain.starts_from() if kind.__name__ in _NEEDS
            ]
            raise UserError(
                f"'{recipe.name}' needs {' or '.join(dict.fromkeys(needs)) or 'a tracker'}, "
                f"but from '{dataset_name}' it would get {' or '.join(offered)}.\n"
                "See what each data set has with: gaitbench list datasets"
            )
    return usable


def route(chain: Chain, modality: str, calibrated: bool) -> Route:
    source = source_for(chain, modality, calibrated)
    assert source is not None
    tracker = (
        chain.tracker
        if chain.tracker and issubclass(source, chain.tracker.component.accepts)
        else None
    )
    track = tracker.component.produces if tracker else source
    of_tracks = tuple(
        part for part in chain.augmentations if issubclass(track, part.component.accepts)
    )
    of_recordings = tuple(part for part in chain.augmentations if part not in of_tracks)
    for parts, payload in ((of_recordings, source), (chain.views, track)):
        for part in parts:
            if not issubclass(payload, part.component.accepts):
                raise UserError(
                    f"The {part} takes {type_names(part.component.accepts)}, "
                    f"but this run has {type_names(tuple(dict.fromkeys((payload, track))))}."
                )
    return Route(source, tracker, of_recordings, of_tracks)
