"""Clips in a tree whose last levels name the subject and the clip."""

from collections import Counter
from pathlib import Path
from typing import NamedTuple

from gaitbench.api import UserError, note
from gaitbench.api.datasets import SYNTHETIC
from gaitbench.media.mocap import companions, holds_poses, with_skeleton
from gaitbench.media.names import is_video, undoubled
from gaitbench.media.rig import View
from gaitbench.media.sources import Files, Frames
from gaitbench.media.tree import Listing, parts_of, walk
from gaitbench_plugins.datasets.folder.clip import Clip
from gaitbench_plugins.datasets.folder.rigs import calibrated_walks

BACKGROUND = "background"
NAMED_FILES = 10

Parts = tuple[str, ...]


class Found(NamedTuple):
    parts: Parts
    source: Files | Frames
    synthetic: bool
    views: tuple[View, ...] = ()


def clips_in_tree(root: Path, levels: tuple[str, ...]) -> list[Clip]:
    listings, of_walks = list(walk(root)), tuple(level for level in levels if level != "camera")
    if walks := calibrated_walks(listings, len(of_walks)):
        levels, others = of_walks, list[Parts]()
        recordings = [Found(it.parts, v[0], it.synthetic, v) for it, v in walks]
    else:
        recordings, others = _recordings(listings)
    as_named = _told_apart(_without_common_name(recordings, len(levels)))
    if not as_named:
        return []
    found = [it._replace(parts=(*undoubled(it.parts[:-1]), it.parts[-1])) for it in as_named]
    top = _top(found, root, levels)
    for place, (plain, raw) in enumerate(zip(found, as_named, strict=True)):
        if tuple(undoubled(raw.parts[: -len(levels)])) == top:  # 01/01/clip may be no doubling
            found[place] = plain._replace(parts=top + raw.parts[-len(levels) :])
    scenes = {parts[:-1]: source for parts, source, *_ in found if _is_scene(parts)}
    clips = []
    for parts, source, synthetic, views in found:
        if _is_scene(parts):
            continue
        if len(parts) < len(top) + len(levels):
            note(f"Skipped {parts[-1]}: it is not laid out as {'/'.join(levels)}")
            continue
        names = dict(zip(levels, parts[len(top) :], strict=True))
        subject = names.pop("subject")
        above = (parts[:end] for end in range(len(parts), len(top) - 1, -1))
        scene = next((scenes[folder] for folder in above if folder in scenes), None)
        key = "/".join((subject, *names.values()))
        clips.append(Clip(key, subject, names, source, scene, synthetic, views))
    _note_passed_over(others, top)
    return clips


def _note_passed_over(files: list[Parts], top: Parts) -> None:
    paths = ([*undoubled(parts[:-1])[len(top) :], parts[-1]] for parts in files)
    if names := ["/".join(path) for path in paths if len(path) > 1]:
        more = " and others" * (len(names) > NAMED_FILES)
        listed = ", ".join(sorted(names)[:NAMED_FILES])
        note(f"Passed over {len(names):,} file(s) of no kind that is read: {listed}{more}")


def _told_apart(found: list[Found]) -> list[Found]:
    """walk1.mp4 and walk1.mov are two clips, which keep their endings."""
    videos = Counter(it.parts for it in found if is_video(it.source.name))
    return [
        it._replace(parts=(*it.parts[:-1], it.parts[-1] + Path(it.source.name).suffix))
        if videos[it.parts] > 1 and is_video(it.source.name) and not _is_scene(it.parts)
        else it
        for it in found
    ]


def _is_scene(parts: Parts) -> bool:
    return parts[-1].lower() == BACKGROUND


def _recordings(listings: list[Listing]) -> tuple[list[Found], list[Parts]]:
    """The recordings, and the files that are none."""
    others: list[Parts] = []
    files: list[Found] = []
    folders: list[Found] = []
    for listing in listings:
        if listing.image:
            folders.append(Found(listing.parts, Frames((listing.folder,)), listing.synthetic))
        beside = companions(listing.files)
        own = [
            Found(
                (*listing.parts, Path(file.name).stem),
                Files(with_skeleton(file, beside)),
                listing.synthetic,
            )
            for file in listing.files
            if is_video(file.name) or file.suffix == ".pkl" or holds_poses(file)
        ]
        files += own
        used = {file for it in own if isinstance(it.source, Files) for file in it.source.files}
        unused = (file.name for file in listing.files if file not in used)
        others += [(*listing.parts, name) for name in unused if name != SYNTHETIC]
    # Pictures beside clips are no clip themselves: a portrait, perhaps, or the empty scene.
    parents = {it.parts[:end] for it in files + folders for end in range(len(it.parts))}
    for folder in folders:
        if folder.parts not in parents:
            files.append(folder)
        elif isinstance(folder.source, Frames):
            for picture in folder.source.folders[0].images():
                if Path(picture.name).stem.lower() == BACKGROUND:
                    scene = Found((*folder.parts, BACKGROUND), Files([picture]), folder.synthetic)
                    files.append(scene)
                else:
                    others.append((*folder.parts, picture.name))
    return files, others


def _without_common_name(found: list[Found], depth: int) -> list[Found]:
    """SUBJECT/CLIP/video.mp4 is SUBJECT/CLIP."""
    walks = [it.parts for it in found if not _is_scene(it.parts)]
    if len({parts[-1] for parts in walks}) != 1 or len({parts[:-depth] for parts in walks}) == 1:
        return found
    return [it if _is_scene(it.parts) else it._replace(parts=it.parts[:-1]) for it in found]


def _top(found: list[Found], root: Path, levels: tuple[str, ...]) -> Parts:
    """The folder that holds the first level. Several would make the subjects a guess."""
    depth = len(levels)
    tops = Counter(parts[:-depth] for parts, *_ in found if not _is_scene(parts))
    top = max(tops, key=lambda folder: (tops[folder], len(folder)), default=())
    others = [other for other in tops if len(other) >= len(top) and other != top]
    if others:
        start = len(undoubled(parts_of(root)))
        examples = [
            next("/".join(parts[start:]) for parts, *_ in found if parts[:-depth] == folder)
            for folder in (top, others[0])
        ]
        suggestion = '["subject","session","clip"]'
        raise UserError(
            f"{root} is not one {'/'.join(levels)} tree: it holds {examples[0]} and {examples[1]}. "
            f"Name its levels, as in --set 'dataset.levels={suggestion}', or write a manifest."
        )
    return top
