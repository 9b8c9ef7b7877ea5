"""The scan worker in C. setup.py builds it where there is a compiler, and the one-file builds carry it."""

import errno
import os
import subprocess
import sys
from contextlib import suppress
from functools import cache

from genie_tui.engine.system import commands
from genie_tui.engine.system.paths import write_all

PROGRAM = os.path.join(os.path.dirname(__file__), f"worker-{os.uname().machine}")
_MEMFD_CREATE = {"x86_64": 319, "aarch64": 279}


def start() -> "subprocess.Popen[bytes]":
    """Raises `OSError`."""
    if sys.getfilesystemencoding() != "utf-8":
        raise OSError(errno.EILSEQ, "file names are not in UTF-8 here")
    with suppress(OSError):  # it may be inside a one-file build, or on a mount that is noexec
        return _run(PROGRAM)
    return _run(f"/proc/{os.readlink('/proc/self')}/fd/{_in_memory(PROGRAM)}")


@cache
def _in_memory(path: str) -> int:
    """One copy serves every worker."""
    try:
        program = __spec__.loader.get_data(path)  # type: ignore[union-attr]
    except OSError:
        raise OSError(errno.ENOENT, f"none was built for {os.uname().machine}") from None
    fd = _memory_file()
    write_all(fd, program)
    return fd


def _memory_file() -> int:
    if hasattr(os, "memfd_create"):
        return os.memfd_create("genie-scan")
    from genie_tui.engine.system.kernel import checked, libc  # conda's Python is built for a glibc without it

    return checked(libc.syscall(_MEMFD_CREATE.get(os.uname().machine, -1), b"genie-scan", 0))


def _run(program: str) -> "subprocess.Popen[bytes]":
    return commands.start([program], env={}, detached=False)
