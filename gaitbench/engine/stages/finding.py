"""Keeps a costly finder's sightings, and plays them back for each tracker."""

import zlib
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

import numpy as np

from gaitbench.api import Sighting, Unusable, Video


def packed(sightings: Iterable[Sighting]) -> dict[str, Any]:
    """All but the frames. Masks are cut to the rectangle that holds the walker, and compressed."""
    import cv2

    columns: dict[str, list[Any]] = {}
    for place, sighting in enumerate(sightings):
        mask = sighting.mask()
        x, y, width, height = rectangle = cv2.boundingRect(mask)
        pixels = zlib.compress(mask[y : y + height, x : x + width].tobytes(), 1)
        values = {
            "numbers": sighting.number,
            "boxes": sighting.box,
            "headings": sighting.heading,
            "rectangles": rectangle,
            "masks": pixels,
            "mask_bytes": len(pixels),
        }
        for name in ("camera_motion", "keypoints"):
            if (value := getattr(sighting, name)) is not None:
                values |= {name: value, f"has_{name}": place}
        for name, value in values.items():
            columns.setdefault(name, []).append(value)
    return columns | {"masks": np.frombuffer(b"".join(columns["masks"]), np.uint8)}


def replay(arrays: dict[str, Any], video: Video, colour: bool) -> Iterator[Sighting]:
    if "failure" in arrays:
        raise Unusable(str(arrays["failure"]))
    places = {number: place for place, number in enumerate(arrays["numbers"].tolist())}
    rectangles = arrays["rectangles"]
    masks = np.split(arrays["masks"], np.cumsum(arrays["mask_bytes"]))
    motions, keypoints = (
        dict(zip(arrays.get(f"has_{name}", ()), arrays.get(name, ()), strict=True))
        for name in ("camera_motion", "keypoints")
    )
    for number, frame in zip(range(max(places) + 1), video.frames(), strict=False):
        if (place := places.get(number)) is not None:
            yield Sighting(
                number,
                frame,
                tuple(arrays["boxes"][place].tolist()),
                int(arrays["headings"][place]),
                partial(_whole_mask, masks[place], rectangles[place], frame.shape),
                motions.get(place),
                keypoints.get(place),
            )


def _whole_mask(pixels: np.ndarray, rectangle: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    x, y, width, height = rectangle
    mask = np.zeros(shape, np.uint8)
    unpacked = np.frombuffer(zlib.decompress(pixels.tobytes()), np.uint8)
    mask[y : y + height, x : x + width] = unpacked.reshape(height, width)
    return mask
