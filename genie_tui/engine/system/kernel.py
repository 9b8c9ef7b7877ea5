"""System calls that Python's `os` lacks."""

import ctypes
import errno
import os
import struct

libc = ctypes.CDLL(None, use_errno=True)

_AT_EMPTY_PATH = 0x1000
_AT_NOFOLLOW = 0x100
_STATX_BTIME = 0x800
_STATX_BTIME_OFFSET = 80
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


def sync_filesystem(fd: int) -> None:
    checked(libc.syncfs(fd))
