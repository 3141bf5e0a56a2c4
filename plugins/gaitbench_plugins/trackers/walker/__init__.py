"""Finding the main walker in each frame, for any tracker that works on the person."""

from collections.abc import Callable, Iterator

import numpy as np

from gaitbench.api import Silhouettes, Unusable, Video, note
from gaitbench_plugins.trackers.walker.background import empty_scene
from gaitbench_plugins.trackers.walker.frames import chunks
from gaitbench_plugins.trackers.walker.sighting import Sighting
from gaitbench_plugins.trackers.walker.sightings import against_background, in_masks

__all__ = ["Sighting", "empty_scene", "follow"]


def follow(
    recording: Video | Silhouettes, colour: bool = False, finder: str = "auto"
) -> Iterator[Sighting]:
    """The main walker, in each frame that shows them. `colour` gives better masks, more slowly.

    `finder` is "background", "detector", or "auto": the first until the camera moves.
    """
    if isinstance(recording, Silhouettes):
        yield from _somebody(in_masks(recording), lambda: "nobody walks in the masks")
        return

    # The detector builds on this package's modules, so it cannot be imported before them.
    from gaitbench_plugins.trackers.detector.motion import camera_moves
    from gaitbench_plugins.trackers.detector.sightings import by_detection

    detect_from = 0 if finder == "detector" else None

    def still_runs() -> Iterator[tuple[int, list[np.ndarray]]]:
        nonlocal detect_from
        for first, frames in chunks(recording, colour):
            if finder == "auto" and camera_moves(frames):
                note("The camera moves in some recordings: the people detector was used on them.")
                detect_from = first
                return
            yield first, frames

    def sightings() -> Iterator[Sighting]:
        if detect_from is None:
            yield from against_background(recording, colour, still_runs())
        if detect_from is not None:
            yield from by_detection(recording, detect_from, fall_back=finder == "auto")

    def nobody() -> str:
        stage = "background model" if detect_from is None else "people detector"
        return f"the {stage} found nobody walking"

    yield from _somebody(sightings(), nobody)


def _somebody(sightings: Iterator[Sighting], nobody: Callable[[], str]) -> Iterator[Sighting]:
    first = next(sightings, None)
    if first is None:
        raise Unusable(nobody())
    yield first
    yield from sightings
