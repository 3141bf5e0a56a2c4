"""What a plugin imports: the contracts and the payload types."""

from gaitbench.api.camera import Camera
from gaitbench.api.contracts import (
    Augmentation,
    Classifier,
    Component,
    Descriptor,
    Model,
    Rng,
    Tracker,
    Transform,
)
from gaitbench.api.datasets import Dataset, Sample, Source
from gaitbench.api.errors import BadFile, Unusable, UserError, note, suggest
from gaitbench.api.home import cache_folder
from gaitbench.api.hooks import Add, hookimpl
from gaitbench.api.payloads import (
    DCS_PARTS,
    JOINTS,
    Features,
    MultiView,
    Outlines,
    Poses,
    Silhouettes,
    Track,
    Trajectories,
    Video,
)

__all__ = [
    "DCS_PARTS",
    "JOINTS",
    "Add",
    "Augmentation",
    "BadFile",
    "Camera",
    "Classifier",
    "Component",
    "Dataset",
    "Descriptor",
    "Features",
    "Model",
    "MultiView",
    "Outlines",
    "Poses",
    "Rng",
    "Sample",
    "Silhouettes",
    "Source",
    "Track",
    "Tracker",
    "Trajectories",
    "Transform",
    "Unusable",
    "UserError",
    "Video",
    "cache_folder",
    "hookimpl",
    "note",
    "suggest",
]
