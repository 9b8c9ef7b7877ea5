"""A program on a real pseudo-terminal, to type at and to read from."""

import os
import re
import select
import subprocess
import termios
import time
from contextlib import contextmanager

_ESCAPE = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]")


class Console:
    def __init__(self, fd, process):
        self.fd, self.process, self._unread = fd, process, b""

    def type(self, keys):
        os.write(self.fd, keys.encode())

    def expect(self, pattern):
        """Wait for a regular expression to be printed. What came with it is not searched again."""
        deadline = time.monotonic() + 60
        while not (
            found := re.search(pattern, text := _ESCAPE.sub("", self._unread.decode(errors="replace")))
        ):
            assert self._read(deadline), f"{pattern!r} never came:\n{text[-2000:]}"
        self._unread = b""
        return found

    def wait(self):
        """The exit code."""
        deadline = time.monotonic() + 60
        while self._read(deadline):
            pass
        return self.process.wait(5)

    def _read(self, deadline):
        if not select.select([self.fd], [], [], max(0, deadline - time.monotonic()))[0]:
            return False
        try:
            self._unread += os.read(self.fd, 1 << 16)
        except OSError:  # the program has ended
            return False
        return True


@contextmanager
def console(argv, environ, cwd):
    ours, theirs = os.openpty()
    termios.tcsetwinsize(theirs, (24, 80))
    process = subprocess.Popen(
        ["setsid", "--ctty", *argv],
        stdin=theirs,
        stdout=theirs,
        stderr=theirs,
        cwd=cwd,
        env={**environ, "TERM": "xterm-256color", "LANG": "C.UTF-8"},
    )
    os.close(theirs)
    try:
        yield Console(ours, process)
    finally:
        process.kill()
        process.wait()
        os.close(ours)
