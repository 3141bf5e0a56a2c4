"""Finding the main walker in each frame, for any tracker that works on the person."""

from collections.abc import Iterator

from gaitbench.api import Silhouettes, Unusable, Video
from gaitbench_plugins.trackers.walker.background import empty_scene
from gaitbench_plugins.trackers.walker.sighting import Sighting
from gaitbench_plugins.trackers.walker.sightings import against_background, in_masks

__all__ = ["Sighting", "empty_scene", "follow"]


def follow(recording: Video | Silhouettes, colour: bool = False) -> Iterator[Sighting]:
    """The main walker, in each frame that shows them. `colour` gives better masks, more slowly."""
    if isinstance(recording, Silhouettes):
        sightings, nobody = in_masks(recording), "nobody walks in the masks"
    else:
        sightings = against_background(recording, colour)
        nobody = "the background model found nobody walking"
    first = next(sightings, None)
    if first is None:
        raise Unusable(nobody)
    yield first
    yield from sightings
