"""Brings recordings to a size and rate at which methods see comparable motion."""

import numpy as np

SHORT_SIDE = 540
RATE = 27.5  # between 25 and 30, which both stay as they are


def frame_step(fps: float) -> int:
    return max(1, round(fps / RATE))


def shrunk(frame: np.ndarray) -> np.ndarray:
    """Reduced by a whole factor: 1080p and 4K become 960×540, and 720p or less is unchanged."""
    import cv2

    height, width = frame.shape[:2]
    factor = round(min(height, width) / SHORT_SIDE)
    if factor <= 1:
        return frame
    whole = frame[: height - height % factor, : width - width % factor]
    return cv2.resize(whole, (width // factor, height // factor), interpolation=cv2.INTER_AREA)
