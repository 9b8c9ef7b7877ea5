"""A scan worker: reads batches of folders and answers with their sums.

It runs in a bare interpreter and is the hot loop of a scan, hence the plain lists and the few imports.
"""

import gc
import marshal
import os
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator

from genie_tui.engine.scan.globs import Exclusions, Globs
from genie_tui.engine.scan.protocol import (
    AGES,
    BIG_BLOCKS,
    HEADER,
    SIGNS_PER_GLOB,
    Answer,
    BigFile,
    Extra,
    Job,
    Link,
    Match,
    Orders,
    Row,
)

_HEARTBEAT_ENTRIES = 20_000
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

    def __init__(self, jobs: list[Job], reader: Reader) -> None:
        self.jobs, self.reader = jobs, reader
        self.rows: list[Row] = [[-1, "", 0, 0, 0, 0, 1, b""] for _ in jobs]
        self.extras: list[Extra] = []
        self.waiting = [(row, path) for row, (path, _) in enumerate(jobs)]
        self.owners: dict[int, list[int]] = defaultdict(lambda: [0, 0])
        self.inside = -2  # the row of the working folder

    def run(self, budget: int) -> Answer:
        while self.waiting and budget > 0:
            index, path = self.waiting.pop()
            self.rows[index][6] = 0
            try:
                names = self.enter(index, path)
            except (FileNotFoundError, NotADirectoryError):
                continue  # gone since its parent was read
            except OSError as error:
                self.extras.append((index, path, [], [], [], [], error.strerror or "unreadable"))
                continue
            self.read(index, path, names)
            budget -= 3 + len(names)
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

    def enter(self, index: int, path: str) -> list[str]:
        """Move into a folder and list it. From inside, each `lstat` resolves one name only."""
        parent, name = self.rows[index][:2]
        way, self.inside = name if parent == self.inside else path, -2
        while len(way) > _PATH_PIECE:
            cut = way.rindex("/", 1, _PATH_PIECE)
            os.chdir(way[:cut])
            way = way[cut + 1 :]
        os.chdir(way)
        self.inside = index
        with os.scandir() as entries:  # inode order is disk order, which matters when the cache is cold
            names = [entry.name for entry in sorted(entries, key=os.DirEntry.inode)]
        if left_out := {*self.reader.mounted.get(path, ()), *(self.jobs[index][1] if parent < 0 else ())}:
            names = [name for name in names if name not in left_out]
        if excluded := self.reader.excluded:
            names = [name for name in names if not excluded.cover(path, name)]
        return names

    def read(self, index: int, path: str, names: list[str]) -> None:
        """Sum up the working folder, whose entries are `names`."""
        rows, row, owners = self.rows, self.rows[index], self.owners
        edges, telling, wanted = self.reader.edges, self.reader.telling.match, self.reader.wanted
        prefix, ages, error = path.rstrip("/") + "/", [0] * 12, ""
        told: dict[int | None, int] = {}
        signs: list[str] = []
        big: list[BigFile] = []
        links: list[Link] = []
        matches: list[Match] = []
        for name in names if len(names) < _HEARTBEAT_ENTRIES else _with_heartbeat(names):
            try:
                info = os.lstat(name)
            except OSError as failure:
                error = error if isinstance(failure, FileNotFoundError) else str(failure.strerror)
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
        row[7] = AGES.pack(*ages) if any(ages) else b""
        if signs or big or links or matches or error:
            self.extras.append((index, path, signs, big, links, matches, error))


def _with_heartbeat(names: list[str]) -> Iterator[str]:
    """Tell the parent now and then that a huge folder is being read, not hanging."""
    for start in range(0, len(names), _HEARTBEAT_ENTRIES):
        _send(b"")
        yield from names[start : start + _HEARTBEAT_ENTRIES]


def _send(message: bytes) -> None:
    rest = memoryview(HEADER.pack(len(message)) + message)
    while rest:
        rest = rest[os.write(1, rest) :]


def serve() -> None:
    """Answer requests until the pipe closes, as it does when the parent dies."""
    gc.disable()  # nothing here makes a cycle
    with open(0, "rb") as requests:
        reader = Reader(marshal.loads(requests.read(*HEADER.unpack(requests.read(HEADER.size)))))
        while header := requests.read(HEADER.size):
            jobs, budget = marshal.loads(requests.read(*HEADER.unpack(header)))
            answer = Batch(jobs, reader).run(budget)
            os.chdir("/")  # hold no folder while idle
            _send(marshal.dumps(answer))
