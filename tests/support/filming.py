"""Recordings held in memory."""

import cv2

from gaitbench.api import Silhouettes, Video


def filmed(pictures, **options):
    pictures = list(pictures)
    greys = [cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY) for picture in pictures]
    return Video(lambda colour: iter(pictures if colour else greys), 25, **options)


def masked(masks, **options):
    masks = list(masks)
    return Silhouettes(lambda: iter(masks), 25, **options)
