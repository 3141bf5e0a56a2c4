"""Synthetic flat walkers that are cheap to draw. Build and gait depend on the person alone."""

import zlib
from dataclasses import dataclass

import cv2
import numpy as np

SUBPIXEL = 4
STRIPES = 3  # to a bone, so that there is texture to follow
THIGH, SHIN, TORSO, ARM = 0.25, 0.25, 0.33, 0.17  # of the height


def generator(*names):
    return np.random.default_rng(zlib.crc32(repr(names).encode()))


def scene(size=(160, 120), seed=0):
    """A bright, mottled BGR background."""
    coarse = generator("scene", seed).uniform(175, 215, (size[1] // 8, size[0] // 8, 1))
    return cv2.resize((coarse * (0.95, 1.05, 0.95)).astype(np.uint8), size)


@dataclass(frozen=True)
class Walk:
    """`person` sets the gait; `take` adds small changes and chooses the clothes."""

    person: object = 0
    take: object = 0
    frames: int = 40
    size: tuple = (160, 120)
    view: float = 90  # degrees; 90 is the side
    condition: str = ""  # "bag" or "coat"
    heading: int = 1
    treadmill: bool = False
    height: float = 0.5  # of the frame

    def masks(self):
        blank = np.zeros(self.size[::-1], np.uint8)
        return self._drawn(blank, lambda: 255)

    def pictures(self, background=None):
        clothes = generator("clothes", self.person, self.take)
        background = scene(self.size) if background is None else background
        return self._drawn(background, lambda: clothes.integers(0, 30, 3) + clothes.integers(90))

    def aligned(self):
        """Masks as OpenGait's pickles hold them."""
        still = Walk(**{**vars(self), "size": (64, 64), "height": 0.9, "treadmill": True})
        return np.array(list(still.masks()))

    def _drawn(self, background, tone):
        points, widths = self._strokes()
        tones = [np.array(tone()).tolist() for _ in widths]
        for strokes in np.rint(points * 2**SUBPIXEL).astype(int).tolist():
            frame = background.copy()
            for (start, end), colour, width in zip(strokes, tones, widths, strict=True):
                cv2.line(frame, start, end, colour, width, cv2.LINE_8, SUBPIXEL)
            yield frame

    def _strokes(self):
        """End points (frames, strokes, 2, 2) in pixels, and each stroke's width."""
        chance = generator("take", self.person, self.take)
        traits = generator("person", self.person).random(9) + chance.normal(0, 0.015, 9)
        period, stride, knee, swing, elbow, lean, girth, bounce, lag = np.add(
            (20, 0.25, 0.3, 0.1, 0.0, -0.15, 0.10, 0.0, 0.3),
            traits * (12, 0.35, 1.0, 0.7, 1.3, 0.4, 0.07, 0.03, 1.2),
        )
        time = np.arange(self.frames)
        phase = 2 * np.pi * (time / period + chance.random())

        def bone(start, length, angle):
            return start + length * np.stack([np.sin(angle), np.cos(angle)], -1)

        hip = np.stack([0 * phase, bounce * np.cos(2 * phase)], -1)
        neck = bone(hip, -TORSO, 0 * phase - lean)
        head = bone(neck, -0.09, 0 * phase - lean)
        sides = []
        for side, turn in ((1, phase), (-1, phase + np.pi)):
            thigh = stride * np.sin(turn)
            joint = bone(hip, THIGH, thigh)
            foot = bone(joint, SHIN, thigh - knee * np.maximum(np.cos(turn + lag - 0.9), 0))
            middle = bone(neck, ARM, -swing * np.sin(turn))
            hand = bone(middle, ARM, elbow - swing * np.sin(turn))
            sides.append(
                [
                    (hip, joint, girth * 0.6, side * 0.05),
                    (joint, foot, 0.06, side * 0.05),
                    (neck, middle, 0.05, side * 0.1),
                    (middle, hand, 0.045, side * 0.1),
                ]
            )
        body = [(neck, hip, girth, 0), (head, (head + neck) / 2, 0.12, 0)]
        if self.condition == "bag":
            body.append((hip - (0.12, 0.2), hip - (0.12, 0.1), 0.14, 0))
        if self.condition == "coat":
            body.append((neck, hip - (0, -0.1), girth + 0.05, 0))
        starts, ends, widths, across = zip(*sides[0], *body, *sides[1], strict=True)
        cuts = np.linspace(0, 1, STRIPES + 1)[:, None, None, None]
        along = np.array(starts) * (1 - cuts) + np.array(ends) * cuts
        points = np.stack([along[:-1], along[1:]], -2).transpose(2, 1, 0, 3, 4)

        tall, angle = self.height * self.size[1], np.radians(self.view)
        forward = self.heading * (0.4 + 0.6 * abs(np.sin(angle)))
        points[..., 0] *= forward
        points[..., 0] += np.cos(angle) * np.array(across)[:, None, None]
        # Even a frontal walker crosses the frame, so that the scene behind can be learnt.
        room = max(self.size[0] / tall - 0.6, 0) / self.frames
        speed = 0 if self.treadmill else min(max(2 * np.sin(stride) / period, 0.03), room)
        points[..., 0] += self.heading * speed * (time - time.mean())[:, None, None, None]
        pixels = points.reshape(self.frames, -1, 2, 2) * tall + np.divide(self.size, 2)
        return pixels, [max(1, round(width * tall)) for width in widths for _ in range(STRIPES)]
