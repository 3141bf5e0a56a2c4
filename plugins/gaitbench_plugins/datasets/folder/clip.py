from dataclasses import dataclass

from gaitbench.media.sources import Files, Frames


@dataclass(frozen=True)
class Clip:
    """One recording of a tree or manifest. Clips with one key are forms of the same walk."""

    key: str
    subject: str
    attributes: dict[str, str]
    source: Files | Frames
    background: Files | Frames | None = None
    synthetic: bool = False
