"""The scan worker in C. setup.py builds it where there is a compiler, and the one-file builds carry it."""

import errno
import os
import pkgutil
import subprocess
import sys
from contextlib import suppress

from genie_tui.engine.system import commands
from genie_tui.engine.system.paths import write_all

PROGRAM = os.path.join(os.path.dirname(__file__), f"worker-{os.uname().machine}")


def start() -> "subprocess.Popen[bytes]":
    """Raises `OSError`."""
    if sys.getfilesystemencoding() != "utf-8":
        raise OSError(errno.EILSEQ, "file names are not in UTF-8 here")
    with suppress(OSError):  # it may be inside a one-file build, or on a mount that is noexec
        return _run(PROGRAM)
    try:
        program = pkgutil.get_data(__name__, os.path.basename(PROGRAM))
    except OSError:
        program = None
    if not program:
        raise OSError(errno.ENOENT, f"none was built for {os.uname().machine}")
    fd = os.memfd_create("genie-scan")
    try:
        write_all(fd, program)
        return _run(f"/proc/{os.readlink('/proc/self')}/fd/{fd}")
    finally:
        os.close(fd)


def _run(program: str) -> "subprocess.Popen[bytes]":
    return commands.start([program], env={}, detached=False)
