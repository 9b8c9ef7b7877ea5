"""A scan worker: reads batches of folders and answers with their sums.

It runs in a bare interpreter and is the hot loop of every scan, hence the plain lists and the few imports.
"""

import gc
import marshal
import os
import struct
from bisect import bisect_left
from collections.abc import Iterator

from genie_tui.engine.telltales import NAMES, SUFFIXES

TYPE_CHECKING = False  # importing typing would add a third to a worker's start-up
if TYPE_CHECKING:
    from typing import Any

AGE_DAYS = (90, 30, 14, 7, 1)
AGES = struct.Struct(f"{2 * (len(AGE_DAYS) + 1)}q")
"""Blocks and files for each age bucket, oldest first."""
BIG_BLOCKS = 2048  # 1 MiB
HEADER = struct.Struct("I")

_TAILS = frozenset(suffix[-3:] for suffix in SUFFIXES)
_SIGNS_PER_FOLDER = 200
_HEARTBEAT_ENTRIES = 20_000
_ONE_BLOCK = 4096
_PATH_PIECE = 900  # characters, so under PATH_MAX in any encoding

Link = tuple[int, int, int]  # device and inode as one number, blocks, size
BigFile = tuple[str, int, float]  # name, blocks, mtime
Extra = tuple[int, str, list[str], list[BigFile], list[Link], str]  # row, path, signs, big, links, error
Row = list["Any"]  # parent row, name, blocks, size, items, newest, pending, ages
Job = tuple[str, list[str]]  # a folder, and the names in it to leave out
Answer = tuple[list[Row], list[Extra], list[tuple[int, str]]]  # rows, extras, folders not reached


class Batch:
    """One row for each folder asked for or found, parents first."""

    def __init__(self, jobs: list[Job], mounted: dict[str, set[str]], now: float) -> None:
        self.rows: list[Row] = [[-1, "", 0, 0, 0, 0, 1, b""] for _ in jobs]
        self.extras: list[Extra] = []
        self.waiting = [(row, path, _ONE_BLOCK + 1) for row, (path, _) in enumerate(jobs)]
        self.skipped = mounted | {path: {*names, *mounted.get(path, ())} for path, names in jobs if names}
        self.edges = [now - days * 86400 for days in AGE_DAYS]

    def run(self, budget: int) -> Answer:
        while self.waiting and budget > 0:
            index, path, size = self.waiting.pop()
            self.rows[index][6] = 0
            try:
                budget -= 3 + self.read(index, path, _names(path, size))
            except (FileNotFoundError, NotADirectoryError):
                continue  # gone since its parent was read
            except OSError as error:
                self.extras.append((index, path, [], [], [], error.strerror or "unreadable"))
        for parent, _, blocks, size, items, newest, pending, _ in reversed(self.rows):
            if parent >= 0:
                above = self.rows[parent]
                above[2] += blocks
                above[3] += size
                above[4] += items
                above[6] += pending
                if newest > above[5]:
                    above[5] = newest
        return self.rows, self.extras, [(index, path) for index, path, _ in self.waiting]

    def read(self, index: int, path: str, names: list[str]) -> int:
        """Sum up the working folder, whose entries are `names`."""
        if path in self.skipped:
            names = [name for name in names if name not in self.skipped[path]]
        rows, edges, lstat, row = self.rows, self.edges, os.lstat, self.rows[index]
        prefix, ages, newest, apparent, error = path.rstrip("/") + "/", [0] * 12, row[5], 0, ""
        signs: list[str] = []
        big: list[BigFile] = []
        links: list[Link] = []
        row[4] = len(names)
        for name in names if len(names) < _HEARTBEAT_ENTRIES else _with_heartbeat(names):
            try:
                info = lstat(name)
            except OSError as failure:
                row[4] -= 1
                error = error if isinstance(failure, FileNotFoundError) else str(failure.strerror)
                continue
            kind, blocks, mtime = info.st_mode >> 12, info.st_blocks, info[8]
            if name in NAMES or (name[-3:] in _TAILS and name.endswith(SUFFIXES)) or kind == 0o14:
                signs.append(name)  # 0o14 is a socket
            if kind == 0o04:  # a folder
                self.waiting.append((len(rows), prefix + name, info.st_size))
                rows.append([index, name, blocks, info.st_size, 0, mtime, 1, b""])
                continue
            if mtime > newest:
                newest = mtime
            if blocks >= BIG_BLOCKS:
                big.append((name, blocks, mtime))
            if info.st_nlink > 1:
                links.append((info.st_dev << 64 | info.st_ino, blocks, info.st_size))
                continue
            apparent += info.st_size
            bucket = 2 * bisect_left(edges, mtime)
            ages[bucket] += blocks
            ages[bucket + 1] += 1
        row[2] += sum(ages[::2])
        row[3] += apparent
        row[5], row[7] = newest, AGES.pack(*ages) if any(ages) else b""
        if signs or big or links or error:
            self.extras.append((index, path, signs[:_SIGNS_PER_FOLDER], big, links, error))
        return len(names)


def _names(path: str, size: int) -> list[str]:
    """Move into a folder and list it. From inside, each `lstat` resolves one name only."""
    while len(path) > _PATH_PIECE:
        cut = path.rindex("/", 1, _PATH_PIECE)
        os.chdir(path[:cut])
        path = path[cut + 1 :]
    os.chdir(path)
    if size <= _ONE_BLOCK:
        return os.listdir()  # so few inodes that one read-ahead fetches them all
    with os.scandir() as entries:
        return [entry.name for entry in sorted(entries, key=os.DirEntry.inode)]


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
        mounted, now = marshal.loads(requests.read(*HEADER.unpack(requests.read(HEADER.size))))
        while header := requests.read(HEADER.size):
            jobs, budget = marshal.loads(requests.read(*HEADER.unpack(header)))
            answer = Batch(jobs, mounted, now).run(budget)
            os.chdir("/")  # hold no folder while idle
            _send(marshal.dumps(answer))
