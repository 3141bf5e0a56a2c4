"""Tells a video that was cut off from one whose header merely miscounts its frames."""

import struct
from typing import IO

_MP4_BOXES = (b"ftyp", b"moov", b"mdat", b"free", b"wide", b"moof")
_MATROSKA_SEGMENT = b"\x18\x53\x80\x67"


def declared_length(video: IO[bytes]) -> int:
    """The bytes that an AVI, MP4 or Matroska file says it has, or 0 if it does not say."""
    head = video.read(128)
    if head[:4] == b"\x1a\x45\xdf\xa3":
        return _matroska_length(head)
    end = 0
    while len(head) >= 16:
        if head[:4] == b"RIFF":
            size = struct.unpack_from("<I", head, 4)[0] + 8
            if size > 0xFFFFFFFF:  # written to a pipe
                break
        elif head[4:8] in _MP4_BOXES:
            short, long = struct.unpack_from(">I4xQ", head)
            size = long if short == 1 else short
        else:
            break
        if not 8 <= size < 1 << 40:
            break
        end += size
        video.seek(end)
        head = video.read(16)
    return end


def _matroska_length(head: bytes) -> int:
    start = head.find(_MATROSKA_SEGMENT) + 4
    if not 4 <= start < len(head) or not head[start]:
        return 0
    width = 9 - head[start].bit_length()
    unknown = (1 << 7 * width) - 1
    size = int.from_bytes(head[start : start + width]) & unknown
    return 0 if size == unknown else start + width + size
