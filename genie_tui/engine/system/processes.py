"""Who holds what: one sweep of /proc, frozen."""

import errno
import os
import re
import stat
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

from genie_tui.engine.system.commands import own_groups
from genie_tui.engine.system.mounts import Mounts, read_mounts
from genie_tui.engine.system.paths import lineage, look, read_head
from genie_tui.engine.text import show

_DELETED = " (deleted)"
_KERNEL_THREAD = 0x00200000
_INLINE_SCRIPT = re.compile(r"(?:\S*/)?(?:ba|da|z)?sh(?: -\w+)* -\w*c\w* ")
_BETWEEN_PATHS = re.compile(r"""[\s=:;,'"<>]""")  # sh -c, --flag=path, a class path


class Use(StrEnum):
    OPEN = "open in"
    MAPPED = "mapped by"
    PROGRAM = "being run by"
    FOLDER = "the working folder of"
    SOCKET = "a socket of"


@dataclass(frozen=True)
class Process:
    pid: int
    name: str
    uid: int
    argv: tuple[str, ...]
    proc: str
    """The folder in /proc that shows its files."""

    def __str__(self) -> str:
        return f"{show(self.name)} ({self.pid})"


@dataclass(frozen=True, slots=True)
class Hold:
    process: Process
    use: Use
    path: str
    """As the process sees it; inside a container that may be no path of ours."""
    inode: tuple[int, int] | None
    """Device and inode, when they could be read."""
    fd: int | None = None
    writing: bool = False
    deleted: bool = False

    def __str__(self) -> str:
        return f"{self.use} {self.process}"

    def appends(self) -> bool:
        """Whether every write lands at the end of the file. Asks the kernel now."""
        flags = re.search(rb"flags:\s*([0-7]+)", read_head(f"{self.process.proc}/fdinfo/{self.fd}", 4096))
        return self.writing and bool(flags and int(flags[1], 8) & os.O_APPEND)


@dataclass(frozen=True)
class Processes:
    running: tuple[Process, ...]
    holds: tuple[Hold, ...]
    unreadable: tuple[Process, ...]
    """Processes whose files we may not see."""

    @cached_property
    def by_inode(self) -> dict[tuple[int, int], list[Hold]]:
        found: dict[tuple[int, int], list[Hold]] = {}
        for hold in self.holds:
            if hold.inode:
                found.setdefault(hold.inode, []).append(hold)
        return found

    @cached_property
    def inode_numbers(self) -> frozenset[int]:
        """A quick first test for a walk to make on every entry."""
        return frozenset(number for _, number in self.by_inode)

    @cached_property
    def _by_path(self) -> list[Hold]:
        return sorted((hold for hold in self.holds if not hold.deleted), key=_path_key)

    @cached_property
    def others(self) -> list[Process]:
        """All but genie and the shell that runs it from `-c`, whose argument is the whole script."""
        callers = set(_callers())
        shells = (one for one in self.running if one.pid in callers)
        scripts = {one.argv for one in shells if _INLINE_SCRIPT.match(" ".join(one.argv))}
        return [one for one in self.running if one.pid != os.getpid() and one.argv not in scripts]

    @cached_property
    def by_argument(self) -> dict[str, list[Process]]:
        """Each path on a command line, and each folder above it, with the processes that were given it."""
        found: dict[str, list[Process]] = {}
        for process in self.others:
            words = {*process.argv, *_BETWEEN_PATHS.split(" ".join(process.argv))}
            words |= {word.partition("=")[2] for word in process.argv}
            paths = (os.path.normpath(word) for word in words if word[:1] == "/" and len(word) < 4096)
            for folder in {folder for path in paths for folder in lineage(path)}:
                found.setdefault(folder, []).append(process)
        return found

    def holding(self, info: os.stat_result) -> list[Hold]:
        """The holds on one file, under any of its names."""
        return self.by_inode.get((info.st_dev, info.st_ino), [])

    def under(self, path: str) -> list[Hold]:
        """The holds on a path or on anything under it, by name."""
        top = path.rstrip("/")
        first, last = (bisect_left(self._by_path, top + edge, key=_path_key) for edge in "/0")
        return self._by_path[first:last]


def _path_key(hold: Hold) -> str:
    return hold.path + "/"


def sweep(mounts: Mounts | None = None) -> Processes:
    """Read the process table. With no /proc, `running` is empty and nothing is known."""
    slow = tuple(m.point + "/" for m in (mounts or read_mounts()).table if m.may_hang and m.point != "/")
    try:
        pids = [int(name) for name in os.listdir("/proc") if name.isdigit()]
    except OSError:
        pids = []
    running: list[Process] = []
    holds: list[Hold] = []
    unreadable: list[Process] = []
    sockets = _bound_sockets()
    for pid in pids:
        if process := _describe(pid):
            running.append(process)
            try:
                holds += _holds(process, sockets, slow)
            except PermissionError:
                unreadable.append(process)
            except OSError:
                continue  # it ended while we looked
    return Processes(tuple(running), tuple(holds), tuple(unreadable))


def _callers() -> Iterator[int]:
    """The process that started genie, the one that started that, and so on."""
    pid = os.getppid()
    while pid:
        yield pid
        fields = read_head(f"/proc/{pid}/stat", 4096).rpartition(b") ")[2].split()
        pid = int(fields[1]) if fields[1:] else 0


def _read(path: str) -> bytes:
    with open(path, "rb", buffering=0) as file:
        return file.readall()


def _describe(pid: int) -> Process | None:
    """None for kernel threads, zombies and genie's own children."""
    try:
        name, _, rest = _read(f"/proc/{pid}/stat").partition(b"(")[2].rpartition(b") ")
        fields = rest.split()
        if int(fields[6]) & _KERNEL_THREAD or int(fields[2]) in own_groups():
            return None
        if not (thread := _other_thread(pid) if fields[0] == b"Z" else pid):
            return None
        proc = f"/proc/{thread}"
        argv = os.fsdecode(_read(f"{proc}/cmdline")).rstrip("\0").split("\0")
        return Process(pid, os.fsdecode(name), os.stat(f"{proc}/fd").st_uid, tuple(argv), proc)
    except (OSError, IndexError):
        return None


def _other_thread(pid: int) -> int | None:
    """Once its main thread has exited, a process looks like a zombie; its other threads show its files."""
    return next((thread for thread in map(int, os.listdir(f"/proc/{pid}/task")) if thread != pid), None)


def _holds(process: Process, sockets: dict[str, str], slow: tuple[str, ...]) -> Iterator[Hold]:
    base = process.proc
    links: list[tuple[Use, str, int | None]] = [(Use.FOLDER, "cwd", None), (Use.PROGRAM, "exe", None)]
    links += [(Use.OPEN, f"fd/{fd}", int(fd)) for fd in os.listdir(f"{base}/fd")]
    for use, link, fd in links:
        try:
            target = _target(f"{base}/{link}")
            if target in sockets:
                yield _socket_hold(process, base, sockets[target])
            elif target.startswith("/") and (hold := _link_hold(process, use, link, target, fd, slow)):
                yield hold
        except (FileNotFoundError, ProcessLookupError):
            continue
    yield from _mapped(process)


def _target(link: str) -> str:
    try:
        return os.readlink(link)
    except OSError as error:
        if error.errno != errno.ENAMETOOLONG:
            raise
        return link  # too deep for the kernel to name, but its inode still counts


def _link_hold(
    process: Process, use: Use, link: str, target: str, fd: int | None, slow: tuple[str, ...]
) -> Hold | None:
    link = f"{process.proc}/{link}"
    writing = fd is not None and bool(os.lstat(link).st_mode & stat.S_IWUSR)
    if process.pid == os.getpid() and fd is not None and not writing:
        return None  # genie's own reading, in another thread
    try:
        info = None if (target + "/").startswith(slow) else os.stat(link)
    except OSError:
        info = None  # a stale handle, say; the name still counts
    if info is None:
        return Hold(process, use, target, None, fd, writing)
    deleted = info.st_nlink == 0  # the suffix alone can be part of a real name
    path = target.removesuffix(_DELETED) if deleted else target
    return Hold(process, use, path, (info.st_dev, info.st_ino), fd, writing, deleted)


def _mapped(process: Process) -> Iterator[Hold]:
    lines = _read(f"{process.proc}/maps").split(b"\n")
    for device, inode, name in {tuple(line.split(None, 5)[3:]) for line in lines if b"/" in line}:
        major, minor = (int(part, 16) for part in device.split(b":"))
        path = os.fsdecode(name).replace("\\012", "\n")
        key = (os.makedev(major, minor), int(inode))
        deleted = path.endswith(_DELETED) and not os.path.lexists(path)
        yield Hold(
            process, Use.MAPPED, path.removesuffix(_DELETED) if deleted else path, key, deleted=deleted
        )


def _bound_sockets() -> dict[str, str]:
    try:
        rows = [line.split(None, 7) for line in _read("/proc/net/unix").split(b"\n")[1:]]
    except OSError:
        return {}
    named = (row for row in rows if len(row) == 8 and not row[7].startswith(b"@"))
    return {f"socket:[{os.fsdecode(row[6])}]": os.fsdecode(row[7]) for row in named}


def _socket_hold(process: Process, base: str, name: str) -> Hold:
    path = os.path.realpath(os.path.join(_target(f"{base}/cwd"), name))
    info = look(path)
    return Hold(process, Use.SOCKET, path, info and (info.st_dev, info.st_ino), deleted=info is None)
