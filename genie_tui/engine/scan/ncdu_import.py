"""A scan read from an ncdu export. Its paths may be another machine's, so none is looked at here."""

import errno
import os
import re
import stat
import struct
import sys
from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass, field
from threading import Event
from typing import BinaryIO

from genie_tui.engine.catalog.shipped import shipped
from genie_tui.engine.errors import BadInput, cause
from genie_tui.engine.scan.listing import Entry
from genie_tui.engine.scan.ncdu_records import Record, Records, Unusable, refuse_if_too_big
from genie_tui.engine.scan.protocol import AGE_DAYS, BIG_BLOCKS, BigFile, Extra, Link, Row, pack_ages
from genie_tui.engine.scan.tree import Node, Tree
from genie_tui.engine.system.globs import Globs
from genie_tui.engine.system.mounts import Mount
from genie_tui.engine.system.paths import within
from genie_tui.engine.text import DAY, show

MOST_ITEMS = 50_000_000
_MOST_PATH = 100_000
_ENTRY = struct.Struct("=HQQqQI?")  # mode, bytes, apparent, mtime, inode, links, mounted
_MOUNTED = ("otherfs", "othfs", "kernfs")  # ncdu 1 writes the second, though its manual says the first
_ELSEWHERE = Mount("", "another filesystem", "", "", "/", True)


@dataclass(frozen=True)
class Imported:
    tree: Tree
    numbers: dict[tuple[int, str], int] = field(repr=False)
    """Each folder's number, by its parent's number and its name. The top one is 0."""
    listings: dict[int, tuple[str, bytes]] = field(repr=False)
    """Each folder's names and their figures, packed: there may be millions."""

    def entries(self, path: str) -> list[Entry]:
        number = 0 if within(path, self.tree.path) else -1
        for name in filter(None, path[len(self.tree.path) :].split("/")):
            number = self.numbers.get((number, name), -1)
        if number < 0:
            raise FileNotFoundError(errno.ENOENT, "the export does not hold it", path)
        names, figures = self.listings[number]
        return [
            Entry._make((name, *row[:6], _ELSEWHERE if row[6] else None, int(not row[6]), False))
            for name, row in zip(names.split("/"), _ENTRY.iter_unpack(figures), strict=False)
        ]


def load_export(path: str, stop: Event | None = None, telling: Iterable[str] | None = None) -> Imported:
    """Read a file, or stdin for `-`. Raises `BadInput` or `Stopped`."""
    telling = shipped().telling if telling is None else telling
    try:
        if path != "-":
            with open(path, "rb") as file:
                refuse_if_too_big(os.fstat(file.fileno()).st_size)
                return _read(file, stop, telling)
        if sys.stdin is None or sys.stdin.isatty():
            raise Unusable("nothing is piped in")
        return _read(sys.stdin.buffer, stop, telling)
    except (Unusable, OSError) as error:
        raise BadInput(f"{'stdin' if path == '-' else show(path)}: {cause(error)}") from None


def _read(file: BinaryIO, stop: Event | None, telling: Iterable[str]) -> Imported:
    records = Records(file, stop or Event())
    builder = _Builder(records.about, Globs(telling))
    try:
        for number, (record, is_folder) in enumerate(records):
            if number - len(builder.listings) > MOST_ITEMS:
                raise Unusable(f"it holds over the limit of {MOST_ITEMS:,} items")
            builder.close() if record is None else builder.add(record, is_folder)
    except ValueError as error:
        raise records.damaged(str(error)) from None
    except (TypeError, OverflowError, struct.error):
        raise records.damaged("a size, a time or a count is not a whole number in range") from None
    return builder.finish()


@dataclass(slots=True)
class _Folder:
    """One that is still being read."""

    number: int
    device: int
    error: str
    names: list[str] = field(default_factory=list)
    figures: bytearray = field(default_factory=bytearray)
    ages: list[int] = field(default_factory=lambda: [0] * 2 * (len(AGE_DAYS) + 1))
    signs: list[str] = field(default_factory=list)
    big: list[BigFile] = field(default_factory=list)
    links: list[Link] = field(default_factory=list)


class _Builder:
    """Makes of the records what a scan worker makes of a disk, so that the tree treats both alike."""

    def __init__(self, about: Record, telling: Globs) -> None:
        self._telling = telling
        self._folders_carry_totals = about.get("progname") == "gdu"  # since 5.37; before, they have no size
        self._flags_only_repeats = _flags_only_repeats(about)
        timestamp = about.get("timestamp")  # ages are as of the export
        self._edges = [timestamp - days * DAY for days in AGE_DAYS] if isinstance(timestamp, int) else []
        self._top = self._path = ""
        self._open: list[_Folder] = []
        self._rows: list[Row] = []
        self._extras: list[Extra] = []
        self._numbers: dict[tuple[int, str], int] = {}
        self.listings: dict[int, tuple[str, bytes]] = {}

    def add(self, record: Record, is_folder: bool) -> None:
        get, here = record.get, self._open[-1] if self._open else None
        name, mode, mtime, excluded = get("name"), get("mode", 0), get("mtime", 0), get("excluded")
        if not isinstance(name, str) or not name or "\0" in name:
            raise ValueError("a record has no name")
        if here and ("/" in name or name in (".", "..")):
            raise ValueError(f"{show(name[:60])} cannot be a file's name")
        blocks, apparent = (0, 0) if excluded else (-(-get("dsize", 0) // 512), get("asize", 0))
        mode = _mode(mode, is_folder, bool(get("notreg")))
        links = 1 if is_folder or "ino" not in record else max(get("nlink", 1), 1 + bool(get("hlnkc")))
        inode, mounted = get("ino", 0), excluded in _MOUNTED
        figures = _ENTRY.pack(mode, blocks * 512, apparent, mtime, inode, links, mounted)
        device = get("dev", here.device if here else 0) | 0  # raises for anything but a whole number
        error = "unreadable when it was exported" if get("read_error") else ""
        if is_folder:
            left_out = "left out of the export" if excluded and not mounted else ""
            name = self._enter(name, [blocks, apparent, 0, mtime], device, error or left_out)
        if here is None:
            return
        if self._folders_carry_totals and not here.names:  # one whose contents were left out keeps its total
            self._rows[here.number][2:4] = 0, 0
        here.names.append(name)
        here.figures += figures
        row = self._rows[here.number]
        row[4] += not mounted
        if self._telling.match(name) is not None:
            here.signs.append(name)
        if is_folder or mounted:
            return
        here.error, row[5] = here.error or error, max(row[5], mtime)
        if blocks >= BIG_BLOCKS:
            here.big.append((name, blocks, mtime))
        if links > 1:
            if not self._flags_only_repeats:
                here.links.append((device << 64 | inode, blocks, apparent, 0))
            return
        row[2] += blocks
        row[3] += apparent
        if self._edges and "mtime" in record:
            bucket = 2 * bisect_left(self._edges, mtime)
            here.ages[bucket] += blocks
            here.ages[bucket + 1] += 1

    def _enter(self, name: str, totals: list[int], device: int, error: str) -> str:
        parent = self._open[-1].number if self._open else -1
        if parent < 0:
            self._top = self._path = os.path.normpath("/" + name.lstrip("/"))
        else:
            if (parent, name) in self._numbers:  # gdu writes every byte that is not UTF-8 as the same one
                name = f"{name} ({len(self._rows)})"
            self._numbers[parent, name] = len(self._rows)
            self._path = os.path.join(self._path, name)
        if len(self._path) > _MOST_PATH:
            raise Unusable(f"a path in it is over the limit of {_MOST_PATH:,} characters")
        self._open.append(_Folder(len(self._rows), device, error))
        self._rows.append([parent, name, *totals, 0, b""])
        return name

    def close(self) -> None:
        done = self._open.pop()
        row = self._rows[done.number]
        row[7] = pack_ages(done.ages)
        self.listings[done.number] = "/".join(done.names), bytes(done.figures)
        if done.signs or done.big or done.links or done.error:
            self._extras.append((done.number, self._path, done.signs, done.big, done.links, [], done.error))
        if self._open:
            above = self._rows[row[0]]
            for column in (2, 3, 4):
                above[column] += row[column]
            above[5] = max(above[5], row[5])
            self._path = os.path.dirname(self._path)

    def finish(self) -> Imported:
        tree = Tree(self._top, Node(None, "", pending=1))
        tree.graft([tree.root], (self._rows, self._extras, [], []))
        return Imported(tree, self._numbers, self.listings)


def _flags_only_repeats(about: Record) -> bool:
    """gdu 5.22 writes the first name of a hard-linked file as a plain file, which then carries its size."""
    version = re.match(r"v?(\d{1,4})\.(\d{1,4})", str(about.get("progver")))
    return about.get("progname") == "gdu" and bool(version and (int(version[1]), int(version[2])) <= (5, 22))


def _mode(given: int, is_folder: bool, irregular: bool) -> int:
    """Only an extended export has modes. In any case, the nesting decides what is a folder."""
    if is_folder:
        return stat.S_IMODE(given) | stat.S_IFDIR
    if stat.S_IFMT(given) in (0, stat.S_IFDIR):
        return stat.S_IMODE(given) | (stat.S_IFLNK if irregular else stat.S_IFREG)
    return given
