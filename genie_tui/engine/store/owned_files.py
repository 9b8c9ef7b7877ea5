"""Write in someone's folder as they would: whole or not at all, and with their ownership."""

import contextlib
import errno
import fcntl
import os
import stat
import time
from collections.abc import Iterator

from genie_tui.engine.system.paths import lineage, look, parent_of, read_whole

_NEW = os.O_WRONLY | os.O_CREAT | os.O_EXCL | os.O_NOFOLLOW
LOCK_PATIENCE = 5.0


def resolve(path: str) -> str:
    """Where a write to `path` lands. Raises `OSError` if one user's link leads to another's file."""
    real = os.path.realpath(path)
    target = next(info for info in map(look, lineage(real)) if info)
    for link in map(look, lineage(path)):
        if link and stat.S_ISLNK(link.st_mode) and link.st_uid not in (0, os.geteuid(), target.st_uid):
            raise OSError(errno.EPERM, "a link there leads to another user's files", path)
    return real


def make_folders(path: str, mode: int = 0o777) -> None:
    """Create a resolved folder and those above it, each owned like its parent."""
    for folder in reversed([folder for folder in lineage(path) if not look(folder)]):
        with parent_of(folder) as (fd, name):
            os.mkdir(name, mode, dir_fd=fd)
            if os.geteuid() == 0:
                above = os.fstat(fd)
                os.chown(name, above.st_uid, above.st_gid, dir_fd=fd, follow_symlinks=False)


def write_file(path: str, data: bytes, was: bytes | None, mode: int = 0o666) -> None:
    """Replace a resolved file that still holds `was`, or create it if `was` is None.

    It keeps its owner, mode and ACL. On any failure it stays as it was, and `OSError` is raised.
    """
    with parent_of(path) as (folder, name):
        old = None if was is None else os.lstat(name, dir_fd=folder)
        draft = f".{name}.{os.urandom(4).hex()}.draft"
        fd = os.open(draft, _NEW, 0o600 if old else mode, dir_fd=folder)
        try:
            with open(fd, "wb") as file:
                _give(fd, old or os.fstat(folder), insist=old is not None)
                if old:
                    _copy_attributes(path, fd)
                    os.fchmod(fd, stat.S_IMODE(old.st_mode))
                file.write(data)
                file.flush()
                os.fsync(fd)
            if (read_whole(path, len(was or b"") + 1) if look(path) else None) != was:
                raise OSError(errno.ESTALE, "it changed in the meantime", path)
            os.rename(draft, name, src_dir_fd=folder, dst_dir_fd=folder)
        except BaseException:
            with contextlib.suppress(OSError):
                os.unlink(draft, dir_fd=folder)
            raise


@contextlib.contextmanager
def hermes_lock(path: str) -> Iterator[None]:
    """Hold the `flock` on `<path>.lock` that Hermes holds while it edits `path`. Raises `OSError`."""
    with parent_of(resolve(path + ".lock")) as (folder, name):
        try:
            fd = os.open(name, _NEW, 0o666, dir_fd=folder)
            _give(fd, os.fstat(folder), insist=False)
        except FileExistsError:
            fd = os.open(name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=folder)
    try:
        deadline = time.monotonic() + LOCK_PATIENCE
        while not _try_lock(fd):
            if time.monotonic() > deadline:
                raise OSError(errno.EBUSY, "Hermes is editing it", path)
            time.sleep(0.05)
        yield
    finally:
        os.close(fd)


def _try_lock(fd: int) -> bool:
    try:
        fcntl.flock(fd, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def _give(fd: int, like: os.stat_result, insist: bool) -> None:
    now = os.fstat(fd)
    if (now.st_uid, now.st_gid) != (like.st_uid, like.st_gid) and (insist or os.geteuid() == 0):
        os.fchown(fd, like.st_uid, like.st_gid)


def _copy_attributes(path: str, fd: int) -> None:
    with contextlib.suppress(OSError):  # not every filesystem has them
        for name in os.listxattr(path):
            os.setxattr(fd, name, os.getxattr(path, name))
