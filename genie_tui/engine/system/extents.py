"""Where a file's blocks lie on its device, and whether another file or a snapshot has them too."""

import fcntl
import os
import struct
from typing import NamedTuple

from genie_tui.engine.system.paths import open_regular

_FIEMAP = 0xC020660B
_REQUEST = struct.Struct("=QQIII4x")  # start, length, flags, extents found, room for extents
_EXTENT = struct.Struct("=QQQ16xI12x")  # offset in the file, on the device, length, flags
_LAST, _SHARED = 0x1, 0x2000
_ROOM = 128


class Extent(NamedTuple):
    address: int
    bytes: int
    shared: bool


def extents_of(path: str, dir_fd: int | None = None) -> list[Extent]:
    """Empty for a file that cannot be opened, and on a filesystem that does not say."""
    found: list[Extent] = []
    try:
        with open_regular(path, dir_fd) as file:
            start, end = 0, os.fstat(file.fileno()).st_size
            while start < end:
                buffer = bytearray(
                    _REQUEST.pack(start, end - start, 0, 0, _ROOM) + bytes(_EXTENT.size * _ROOM)
                )
                fcntl.ioctl(file, _FIEMAP, buffer)
                number, start = _REQUEST.unpack_from(buffer)[3], end
                rows = buffer[_REQUEST.size : _REQUEST.size + number * _EXTENT.size]
                for offset, address, length, flags in _EXTENT.iter_unpack(rows):
                    found.append(Extent(address, length, bool(flags & _SHARED)))
                    start = end if flags & _LAST else offset + length
    except OSError:
        return []
    return found
