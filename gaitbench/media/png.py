"""A short cut for the plain PNG that mask data sets use: libpng takes four times as long."""

import struct

import deflate
import numpy as np

_START = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"
_GREY, _WITH_ALPHA = b"\x08\0\0\0\0", (b"\4", b"\6")
_MAX_PIXELS = 1 << 24


def has_alpha(data: bytes) -> bool:
    return data.startswith(_START) and data[25:26] in _WITH_ALPHA


def plain_grey(data: bytes) -> np.ndarray | None:
    """The pixels of a whole 8-bit grey PNG whose rows are unfiltered, or else None."""
    if not data.startswith(_START) or data[24:29] != _GREY:
        return None
    width, height = struct.unpack_from(">2I", data, 16)
    packed, at = [], 33
    while at + 12 <= len(data):
        size, kind = struct.unpack_from(">I4s", data, at)
        if kind == b"IDAT":
            packed.append(data[at + 8 : at + 8 + size])
        at += size + 12
    if not 0 < width * height <= _MAX_PIXELS:
        return None
    try:
        raw = deflate.zlib_decompress(b"".join(packed), height * (width + 1))
    except deflate.DeflateError:
        return None
    if len(raw) != height * (width + 1) or raw[:: width + 1].count(0) != height:
        return None
    return np.ndarray((height, width), np.uint8, raw, 1, (width + 1, 1))
