"""Reads feature rows that were made elsewhere, keyed by recording."""

import re
import zipfile
import zlib
from pathlib import Path

import numpy as np

from gaitbench.api import BadFile
from gaitbench.media.tables import read_table

MAX_UNPACKED_BYTES = 16_000_000_000


def spelling(key: str) -> str:
    """The same for 001/nm-01/090, 001-NM-01-090.avi and 1_nm_1_90."""
    stem = re.sub(r"\.(avi|mp4|mov|mkv|pkl|npy|amc|csv)$", "", key.strip().casefold())
    return "-".join(re.sub(r"^0+(?=\d)", "", word) for word in re.findall(r"[^\W_]+", stem))


def read_embeddings(file: Path) -> tuple[list[str], np.ndarray]:
    """A key for each row, and the rows as float32. A recording may have several rows."""
    keys, rows = _read_npz(file) if file.suffix.lower() == ".npz" else _read_csv(file)
    if not rows.size:
        raise BadFile(file, "it holds no embeddings")
    return keys, rows.reshape(len(keys), -1).astype(np.float32, copy=False)


def _read_csv(file: Path) -> tuple[list[str], np.ndarray]:
    table = read_table(file, required=["key"])
    columns = [column for column in table.columns if column != "key"]
    # A label among the values would tell the classifier the answer.
    for column in {"subject", "label", "id", "person", "index"}.intersection(columns):
        raise BadFile(file, f"remove the column '{column}': all but 'key' are taken as features")
    return table.texts("key"), table.numbers(columns)


def _read_npz(file: Path) -> tuple[list[str], np.ndarray]:
    try:
        with zipfile.ZipFile(file) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
                raise BadFile(file, f"it unpacks past the limit of {MAX_UNPACKED_BYTES:,} bytes")
        with np.load(file, allow_pickle=False) as arrays:
            if "keys" not in arrays:
                return arrays.files, np.array([arrays[key] for key in arrays.files], np.float32)
            keys, rows = (
                arrays["keys"].astype(str).tolist(),
                arrays["features"].astype(np.float32, copy=False),
            )
    except (OSError, EOFError, KeyError, ValueError, zipfile.BadZipFile, zlib.error) as error:
        expected = "'keys' (text) and 'features', or one array of equal shape for each recording"
        raise BadFile(file, f"expected an .npz of {expected} ({error})") from error
    if rows.ndim < 2 or len(rows) != len(keys):
        raise BadFile(file, f"it has {len(keys):,} keys, but features of shape {rows.shape}")
    return keys, rows
