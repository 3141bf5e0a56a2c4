"""Indexing a tenth of CASIA-B's mask files, beside the standard library's listing of them."""

import io
import os
import pickle
import shutil
import tarfile
import tempfile
import zipfile
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from unittest import mock

import cv2
import numpy as np
from harness import Row, seconds

from gaitbench.api import cache_folder
from gaitbench_plugins.datasets.casia_b import VIEWS, WALKS, CasiaB

FILE_SIZE = 650
FRAMES = 82  # 124 subjects then have 1,118,480 files


def write_masks(root: Path, subjects: int) -> tuple[Path, Path]:
    """The same files unpacked, and as a zip of one tar.gz a subject. Only their size is real."""
    rng = np.random.default_rng(0)
    blob = cv2.imencode(".png", np.eye(24, dtype=np.uint8) * 255)[1].tobytes()
    folder, packed = root / "GaitDatasetB-silh", root / "packed" / "GaitDatasetB-silh.zip"
    packed.parent.mkdir(parents=True)
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as outer:
        for subject in (f"{number:03}" for number in range(1, subjects + 1)):
            content = io.BytesIO()
            with tarfile.open(fileobj=content, mode="w:gz", compresslevel=1) as tar:
                for walk, view in product(WALKS, VIEWS):
                    (folder / subject / walk / view).mkdir(parents=True)
                    for frame in range(1, FRAMES + 1):
                        name = f"{subject}/{walk}/{view}/{subject}-{walk}-{view}-{frame:03}.png"
                        data = blob + rng.bytes(FILE_SIZE - len(blob))
                        (folder / name).write_bytes(data)
                        member = tarfile.TarInfo(name)
                        member.size = len(data)
                        tar.addfile(member, io.BytesIO(data))
            outer.writestr(f"GaitDatasetB-silh/{subject}.tar.gz", content.getvalue())
    return folder, packed


def list_with_tarfile(packed: Path) -> None:
    with zipfile.ZipFile(packed) as outer:
        for name in outer.namelist():
            with tarfile.open(fileobj=io.BytesIO(outer.read(name))) as tar:
                tar.getnames()


def rows(subjects: int = 12) -> Iterator[Row]:
    with (
        tempfile.TemporaryDirectory() as scratch,
        mock.patch.dict(os.environ, GAITBENCH_HOME=f"{scratch}/home"),
    ):
        folder, packed = write_masks(Path(scratch), subjects)
        files = f"{subjects * len(WALKS) * len(VIEWS) * FRAMES:,} files"

        def index(root: Path, cold: bool = False) -> None:
            if cold:
                shutil.rmtree(cache_folder(), ignore_errors=True)
            assert len(pickle.loads(pickle.dumps(CasiaB().index(root)))) == subjects * 110

        def check_for_changes() -> None:
            for sample in CasiaB().index(folder):
                sample.sources["silhouettes"].stamp()

        ours, peer = seconds(lambda: index(folder)), seconds(lambda: sorted(folder.rglob("*.png")))
        yield Row("index", f"{files}, unpacked", ours, peer, "pathlib's rglob, sorted", target=2)
        ours = seconds(check_for_changes)
        peer = seconds(lambda: [file.stat() for file in folder.rglob("*.png")], 1)
        yield Row(
            "index", f"{files}, with each file's time", ours, peer, "rglob and stat", target=2
        )
        peer = seconds(lambda: list_with_tarfile(packed), 1, warm_up=False)
        ours = seconds(lambda: index(packed, cold=True), 2, warm_up=False)
        yield Row("index", f"{files}, zip of tar.gz", ours, peer, "tarfile", target=2)
        ours = seconds(lambda: index(packed))
        yield Row("index", f"{files}, zip of tar.gz again", ours, peer, "tarfile", target=2)
