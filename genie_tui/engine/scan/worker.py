"""The scan worker in Python: reads batches of folders and answers with their sums, as native/worker.c does.

It runs in a bare interpreter and is the hot loop of a scan, hence the plain lists and the few imports.
"""

import errno
import gc
import marshal
import os
import time
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from itertools import islice

from genie_tui.engine.scan.protocol import (
    BIG_BLOCKS,
    HEADER,
    NAMES_AT_ONCE,
    SIGNS_PER_GLOB,
    Answer,
    BigFile,
    Extra,
    Job,
    Link,
    Match,
    Orders,
    Row,
    pack_ages,
)
from genie_tui.engine.system.globs import Exclusions, Globs

_BETWEEN_HEARTBEATS = 64  # entries
_LISTING = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW
_PATH_PIECE = 900  # characters, so under PATH_MAX in any encoding
_FOLDER, _SOCKET = 0o04, 0o14  # the top bits of a mode


class Reader:
    """A worker's orders, made ready for use."""

    def __init__(self, orders: Orders) -> None:
        self.edges, mounted, telling, exclude, wanted = orders
        self.mounted: dict[str, set[str]] = defaultdict(set)
        for point in mounted:
            self.mounted[os.path.dirname(point)].add(os.path.basename(point))
        self.telling = Globs(telling)
        self.excluded = Exclusions(exclude) if exclude else None
        self.wanted = Globs(wanted) if wanted else None


class Batch:
    """One row for each folder asked for or found, parents first."""

    def __init__(self, jobs: list[Job], reader: Reader, heartbeat: Callable[[], None] = lambda: None) -> None:
        self.jobs, self.reader, self.heartbeat = jobs, reader, heartbeat
        self.rows: list[Row] = [[-1, "", 0, 0, 0, 0, 1, b""] for _ in jobs]
        self.extras: list[Extra] = []
        self.waiting = [(row, path) for row, (path, _) in enumerate(jobs)]
        self.owners: dict[int, list[int]] = defaultdict(lambda: [0, 0])
        self.open: dict[int, int] = {}  # the row and the descriptor of the folder last opened

    def run(self, budget: int) -> Answer:
        while self.waiting and budget > 0:
            index, path = self.waiting.pop()
            self.rows[index][6] = 0
            try:
                self.read(index, path, self.enter(index, path))
            except (FileNotFoundError, NotADirectoryError):
                pass  # gone since its parent was read
            except OSError as error:
                self.extras.append((index, path, [], [], [], [], error.strerror or "unreadable"))
            budget -= 3 + self.rows[index][4]
        self.leave()
        for parent, _, blocks, size, items, newest, pending, _ in reversed(self.rows):
            if parent >= 0:
                above = self.rows[parent]
                above[2] += blocks
                above[3] += size
                above[4] += items
                above[6] += pending
                if newest > above[5]:
                    above[5] = newest
        owners = [(user, blocks, items) for user, (blocks, items) in self.owners.items()]
        return self.rows, self.extras, self.waiting, owners

    def enter(self, index: int, path: str) -> int:
        parent, name = self.rows[index][:2]
        fd = _open(name, self.open[parent]) if parent in self.open else _open(path, None)
        self.leave()
        self.open[index] = fd
        return fd

    def leave(self) -> None:
        while self.open:
            os.close(self.open.popitem()[1])

    def names(self, index: int, path: str, fd: int, errors: list[OSError]) -> Iterator[str]:
        """In inode order, which is disk order and matters when the cache is cold."""
        asked_for, excluded = index < len(self.jobs), self.reader.excluded
        left_out = {*self.reader.mounted.get(path, ()), *(self.jobs[index][1] if asked_for else ())}
        try:
            with os.scandir(fd) as entries:
                while part := sorted(islice(entries, NAMES_AT_ONCE), key=os.DirEntry.inode):
                    names = [entry.name for entry in part if entry.name not in left_out]
                    if excluded:
                        names = [name for name in names if not excluded.cover(path, name)]
                    for start in range(0, len(names), _BETWEEN_HEARTBEATS):
                        self.heartbeat()
                        yield from names[start : start + _BETWEEN_HEARTBEATS]
        except OSError as error:
            errors.append(error)

    def read(self, index: int, path: str, fd: int) -> None:
        rows, row, owners = self.rows, self.rows[index], self.owners
        edges, telling, wanted = self.reader.edges, self.reader.telling.match, self.reader.wanted
        prefix, ages = path.rstrip("/") + "/", [0] * 12
        errors: list[OSError] = []
        told: dict[int | None, int] = {}
        signs: list[str] = []
        big: list[BigFile] = []
        links: list[Link] = []
        matches: list[Match] = []
        for name in self.names(index, path, fd, errors):
            try:
                info = os.lstat(name, dir_fd=fd)
            except OSError as failure:
                errors.append(failure)
                continue
            mode, inode, device, link_count, user, _, size = info[:7]
            blocks, kind, mtime = info.st_blocks, mode >> 12, info[8]
            row[4] += 1
            if (glob := telling(name)) is not None or kind == _SOCKET:
                told[glob] = told.get(glob, 0) + 1
                signs += [name] * (told[glob] <= SIGNS_PER_GLOB)
            if wanted and wanted.match(name) is not None:
                matches.append((name, mode, blocks, size, mtime, inode, link_count))
            if kind == _FOLDER:
                self.waiting.append((len(rows), prefix + name))
                rows.append([index, name, blocks, size, 0, mtime, 1, b""])
            else:
                row[5] = max(row[5], mtime)
                if blocks >= BIG_BLOCKS:
                    big.append((name, blocks, mtime))
                if link_count > 1:
                    links.append((device << 64 | inode, blocks, size, user))
                    continue
                row[3] += size
                bucket = 2 * bisect_left(edges, mtime)
                ages[bucket] += blocks
                ages[bucket + 1] += 1
            owned = owners[user]
            owned[0] += blocks
            owned[1] += 1
        row[2] += sum(ages[::2])
        row[7] = pack_ages(ages)
        error = next((str(one.strerror) for one in errors[::-1] if one.errno != errno.ENOENT), "")
        if signs or big or links or matches or error:
            self.extras.append((index, path, signs, big, links, matches, error))


def _open(path: str, above: int | None) -> int:
    """A path of any length, a piece at a time."""
    with ExitStack() as pieces:
        while len(path) > _PATH_PIECE:
            cut = path.rindex("/", 1, _PATH_PIECE)
            below = os.open(path[:cut], os.O_PATH | os.O_DIRECTORY, dir_fd=above)
            pieces.close()
            pieces.callback(os.close, below)
            above, path = below, path[cut + 1 :]
        try:  # without stamping it, which would be a write to the disk
            return os.open(path, _LISTING | os.O_NOATIME, dir_fd=above)
        except PermissionError:  # only its owner and root may ask for that
            return os.open(path, _LISTING, dir_fd=above)


class _Heartbeat:
    """Tells the scanner now and then that a slow disk is being read, and that nothing hangs."""

    last = 0.0

    def __call__(self) -> None:
        if (now := time.monotonic()) - self.last > 1:
            self.last = now
            _send(b"")


def _send(message: bytes) -> None:
    rest = memoryview(HEADER.pack(len(message)) + message)
    while rest:
        rest = rest[os.write(1, rest) :]


def serve() -> None:
    """Answer requests until the pipe closes, as it does when the parent dies."""
    gc.disable()  # nothing here makes a cycle
    heartbeat = _Heartbeat()
    with open(0, "rb") as requests:
        reader = Reader(marshal.loads(requests.read(*HEADER.unpack(requests.read(HEADER.size)))))
        while header := requests.read(HEADER.size):
            jobs, budget = marshal.loads(requests.read(*HEADER.unpack(header)))
            _send(marshal.dumps(Batch(jobs, reader, heartbeat).run(budget)))
