"""OpenGait's pickles, read without running anything that they name."""

import io
import math
import pickle
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from gaitbench.api import BadFile, Silhouettes
from gaitbench.media.files import File, as_file


def open_pickle(file: File | Path, fps: float = 25.0, treadmill: bool = False) -> Silhouettes:
    """Aligned masks, frames × height × width."""
    file = as_file(file)
    masks = read_array(file)
    if masks.ndim != 3 or not masks.size:
        raise BadFile(file, f"expected frames × height × width, but the shape is {masks.shape}")
    masks = np.ascontiguousarray(masks > masks.max() / 2).view(np.uint8) * np.uint8(255)
    return Silhouettes(partial(iter, masks), fps, aligned=True, treadmill=treadmill)


def read_array(file: File) -> np.ndarray:
    data = file.read()
    try:
        loaded = _ArrayUnpickler(io.BytesIO(data), encoding="latin1").load()
        if not isinstance(loaded, _Array):
            raise pickle.UnpicklingError(f"it holds a {type(loaded).__name__}")
        return loaded.array
    except Exception as error:  # a damaged pickle can raise anything
        raise BadFile(file, f"refused, as it is not one whole array of numbers: {error}") from error


class _Dtype:
    """Stand-ins keep the file's arguments away from NumPy's own unpickling, which trusts them."""

    def __init__(self, code: str, *_: object) -> None:
        self.dtype = np.dtype(code)
        if self.dtype.kind not in "buif":
            raise pickle.UnpicklingError(f"its values are of type {self.dtype}")

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.dtype = self.dtype.newbyteorder(state[1])


class _Array:
    def __init__(self, *_: object) -> None:
        self.array: np.ndarray = np.empty(0)

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        _, shape, dtype, is_fortran, data = state
        self.array = _from_buffer(data, dtype, shape, "F" if is_fortran else "C").array


def _from_buffer(data: Any, dtype: _Dtype, shape: tuple[int, ...], order: Any) -> _Array:
    result = _Array()
    data = _as_bytes(data) if isinstance(data, str) else data
    result.array = np.frombuffer(data, dtype.dtype, math.prod(shape)).reshape(shape, order=order)
    return result


def _as_bytes(text: str, *_: object) -> bytes:
    return text.encode("latin1")


class _ArrayUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        stand_ins = {
            ("numpy", "ndarray"): _Array,
            ("numpy", "_reconstruct"): _Array,
            ("numpy", "_frombuffer"): _from_buffer,
            ("numpy", "dtype"): _Dtype,
            ("_codecs", "encode"): _as_bytes,
        }
        try:
            return stand_ins[module.partition(".")[0], name]
        except KeyError:
            raise pickle.UnpicklingError(f"it names {module}.{name}") from None
