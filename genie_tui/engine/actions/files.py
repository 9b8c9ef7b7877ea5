"""What compress, trim and offload share: opening the planned file, and making a new one safely."""

import errno
import fcntl
import os
import signal
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace

from genie_tui.engine.actions.base import Target, Unsuitable, Workbench
from genie_tui.engine.system.paths import identity, open_folder, parent_of
from genie_tui.engine.text import MIB

CHUNK = MIB
NO_ROOM = (errno.ENOSPC, errno.EDQUOT)
CAREFULLY = os.O_NOFOLLOW | os.O_NONBLOCK | os.O_NOCTTY


@contextmanager
def planned_file(target: Target, flags: int = os.O_RDONLY) -> Iterator[int]:
    """A descriptor for the very file that the plan saw."""
    with parent_of(target.path) as (folder, name):
        fd = os.open(name, flags | CAREFULLY, dir_fd=folder)
    try:
        if identity(os.fstat(fd)) != identity(target.contents.info):
            raise Unsuitable("it was replaced after the plan was made")
        yield fd
    finally:
        os.close(fd)


def version(info: os.stat_result) -> tuple[int, ...]:
    """Differs once a file has been written to or replaced."""
    return *identity(info), info.st_size, info.st_mtime_ns


def quietly(job: Workbench) -> Workbench:
    """For removing an original, whose bytes were reported as they were copied."""
    return replace(job, progress=lambda amount: None)


def room(folder: str, uid: int) -> int:
    """The bytes that this user can still write there. Root may use the reserve."""
    space = os.statvfs(folder)
    if space.f_files and not space.f_ffree:
        return 0
    return (space.f_bfree if uid == 0 else space.f_bavail) * space.f_frsize


def write_at(fd: int, data: bytes, offset: int) -> None:
    done = 0
    while done < len(data):
        done += os.pwrite(fd, data[done:], offset + done)


def take_lease(fd: int, kind: int) -> bool | None:
    """Ask the kernel, which sees every user and container, whether we have a file to ourselves.

    `F_RDLCK` is refused if anyone has it open for writing, and `F_WRLCK` if anyone else has it open at
    all. Until a granted lease is dropped, such an `open` waits. None means that there is no answer.
    """
    try:
        fcntl.fcntl(fd, fcntl.F_SETSIG, signal.SIGURG)  # the default, SIGIO, would kill genie
        fcntl.fcntl(fd, fcntl.F_SETLEASE, kind)
    except OSError as error:
        return False if error.errno == errno.EAGAIN else None
    return True


def has_writer(fd: int) -> bool | None:
    """Whether anyone has this file, which we opened to read, open for writing."""
    granted = take_lease(fd, fcntl.F_RDLCK)
    if granted:
        fcntl.fcntl(fd, fcntl.F_SETLEASE, fcntl.F_UNLCK)
    return None if granted is None else not granted


@dataclass(frozen=True)
class Draft:
    """A private new file that gets its name only once it is whole."""

    fd: int
    folder: int
    working_name: str | None

    def sync(self) -> None:
        """Put it on the disk and forget the cached copy, so that reading it back reads the disk."""
        os.fsync(self.fd)
        os.posix_fadvise(self.fd, 0, 0, os.POSIX_FADV_DONTNEED)

    def publish(self, name: str) -> None:
        """Name it, durably. Raises `FileExistsError` rather than overwrite."""
        if self.working_name is None:
            os.link(f"/proc/self/fd/{self.fd}", name, dst_dir_fd=self.folder, follow_symlinks=True)
        elif exists(name, self.folder):  # such filesystems often have no hard links either
            raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST), name)
        else:
            os.rename(self.working_name, name, src_dir_fd=self.folder, dst_dir_fd=self.folder)
        os.fsync(self.fd)
        sync_folder(self.folder)


@contextmanager
def draft(folder: int, source: os.stat_result) -> Iterator[Draft]:
    """Unless published, it leaves nothing behind, even after `kill -9`.

    Where a file cannot be nameless (NFS, FAT) it has a name made from its source's inode, so that the
    next attempt at the same source finds what a killed run left, and starts again.
    """
    name = None
    fd = _nameless(folder)
    if fd is None:
        name = f".genie-partial-{source.st_ino}"
        with suppress(FileNotFoundError):
            os.unlink(name, dir_fd=folder)
        fd = os.open(name, os.O_RDWR | os.O_CREAT | os.O_EXCL | os.O_NOFOLLOW, 0o600, dir_fd=folder)
    try:
        yield Draft(fd, folder, name)
    finally:
        os.close(fd)
        if name:
            with suppress(FileNotFoundError):
                os.unlink(name, dir_fd=folder)


def _nameless(folder: int) -> int | None:
    if not os.path.isdir("/proc/self/fd"):
        return None
    try:
        return os.open(".", os.O_RDWR | os.O_TMPFILE, 0o600, dir_fd=folder)
    except OSError as error:
        if error.errno in (errno.EOPNOTSUPP, errno.EISDIR, errno.EINVAL):
            return None
        raise


@contextmanager
def opened_folder(path: str) -> Iterator[int]:
    fd = open_folder(path)
    try:
        yield fd
    finally:
        os.close(fd)


def sync_folder(fd: int) -> None:
    try:
        os.fsync(fd)
    except OSError as error:
        if error.errno != errno.EINVAL:  # some network filesystems have nothing to sync for a folder
            raise


def exists(name: str, folder: int) -> bool:
    try:
        os.lstat(name, dir_fd=folder)
    except FileNotFoundError:
        return False
    return True


def attributes(fd: int) -> dict[str, bytes]:
    """Extended attributes, access lists among them. Empty where the filesystem has none."""
    try:
        return {name: os.getxattr(fd, name) for name in os.listxattr(fd)}
    except OSError:
        return {}
