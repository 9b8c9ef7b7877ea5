"""Stops this process from changing any path outside one folder."""

import os
import sys

WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC
# For each audit event: where its paths are, each with where its dir_fd is.
CHANGES = {
    "os.remove": [(0, 1)],
    "os.rmdir": [(0, 1)],
    "os.mkdir": [(0, 2)],
    "os.rename": [(0, 2), (1, 3)],
    "os.link": [(1, 3)],
    "os.symlink": [(1, 2)],
    "os.truncate": [(0, None)],
    "os.chmod": [(0, 2)],
    "os.chown": [(0, 3)],
    "os.utime": [(0, 3)],
}


class Trespass(BaseException):
    """Not an Exception, so that no handler in the product can swallow it."""


class Fence:
    def __init__(self):
        self.folder = None
        self.trespasses = []
        sys.addaudithook(self._audit)
        real_open = os.open

        def checked_open(path, flags, mode=0o777, *, dir_fd=None):
            if flags & WRITING:  # the audit event for os.open does not carry dir_fd
                self._check(path, dir_fd, follow=not flags & os.O_NOFOLLOW)
            return real_open(path, flags, mode, dir_fd=dir_fd)

        os.open = checked_open
        os.supports_dir_fd.add(checked_open)

    def _audit(self, event, args):
        if event == "open" and args[1] is not None and args[2] & WRITING and not isinstance(args[0], int):
            self._check(args[0], None, follow=True)
        for path, dir_fd in CHANGES.get(event, ()):
            self._check(args[path], None if dir_fd is None else args[dir_fd])

    def _check(self, path, dir_fd, follow=False):
        if self.folder is None:
            return
        try:
            if isinstance(path, int):
                full = os.readlink(f"/proc/self/fd/{path}")
            else:
                base = os.getcwd() if dir_fd in (None, -1) else os.readlink(f"/proc/self/fd/{dir_fd}")
                parent, name = os.path.split(os.path.join(base, os.fsdecode(path)))
                full = os.path.join(parent if parent == base else os.path.realpath(parent), name)
                full = os.path.realpath(full) if follow else full
        except OSError:
            return  # deeper than the kernel will name; only a test's own tree is that deep
        if not (full + "/").startswith(
            (self.folder + "/", "/dev/null/", "/dev/full/", "/dev/pts/", "/proc/")
        ):
            self.trespasses.append(full)
            raise Trespass(f"a test tried to change {full}, which is outside {self.folder}")
