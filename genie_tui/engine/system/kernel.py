"""System calls that Python's `os` lacks."""

import ctypes
import errno
import os
import struct
import sys
from collections.abc import Iterable, Iterator

libc = ctypes.CDLL(None, use_errno=True)

HERE = -100
"""As a `dir_fd`: the working folder."""
_AT_EMPTY_PATH = 0x1000
_AT_NOFOLLOW = 0x100
_STATX_BTIME = 0x800
_STATX_BTIME_OFFSET = 80
_STATX_ATTRIBUTES_OFFSET = 8
_CHATTR = {0x10: "i", 0x20: "a"}
_STATX_MNT_ID = 0x1000
_STATX_MNT_ID_OFFSET = 144


def checked(result: int) -> int:
    """Turn a C call's -1 into `OSError`."""
    if result < 0:
        code = ctypes.get_errno()
        raise OSError(code, os.strerror(code))
    return result


def mount_id(fd: int) -> int:
    """Which mount an open file is on. Unlike the device, this differs for a bind mount."""
    answer = ctypes.create_string_buffer(256)
    if hasattr(libc, "statx") and libc.statx(fd, b"", _AT_EMPTY_PATH, _STATX_MNT_ID, answer) == 0:
        (known,) = struct.unpack_from("I", answer)
        if known & _STATX_MNT_ID:
            return int(struct.unpack_from("Q", answer, _STATX_MNT_ID_OFFSET)[0])
    with open(f"/proc/self/fdinfo/{fd}") as file:  # before Linux 5.8
        for line in file:
            if line.startswith("mnt_id:"):
                return int(line.split()[1])
    raise OSError(errno.ENOSYS, "the kernel does not say which mount this is")


def birth(dir_fd: int, name: str) -> tuple[int, int] | None:
    """When an entry was made, where the filesystem records that."""
    answer = ctypes.create_string_buffer(256)
    if (
        hasattr(libc, "statx")
        and libc.statx(dir_fd, os.fsencode(name), _AT_NOFOLLOW, _STATX_BTIME, answer) == 0
    ):
        (known,) = struct.unpack_from("I", answer)
        return struct.unpack_from("qI", answer, _STATX_BTIME_OFFSET) if known & _STATX_BTIME else None
    return None


def locked_among(dir_fd: int, names: Iterable[str]) -> Iterator[tuple[str, str]]:
    """The entries that are immutable (`i`) or append-only (`a`), which not even root can remove."""
    if not hasattr(libc, "statx"):
        return
    answer, statx = (ctypes.c_ubyte * 256)(), libc.statx
    low_byte = _STATX_ATTRIBUTES_OFFSET + (7 if sys.byteorder == "big" else 0)
    for name in names:
        if statx(dir_fd, os.fsencode(name), _AT_NOFOLLOW, 0, answer) == 0 and answer[low_byte] & 0x30:
            yield name, "".join(letter for bit, letter in _CHATTR.items() if answer[low_byte] & bit)


def sync_filesystem(fd: int) -> None:
    checked(libc.syncfs(fd))
