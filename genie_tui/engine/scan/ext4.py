"""Asks the kernel for an ext4 volume's inode tables and folder blocks, in disk order and in big pieces.

ext4 keeps these in the block device's page cache, so the walk that follows finds them there. This is only
a hint: the device is opened read-only, and no figure comes from what is read here.
The layout: https://docs.kernel.org/filesystems/ext4/
"""

import os
import re
import stat
import struct
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import pairwise
from threading import Event
from typing import NamedTuple

from genie_tui.engine.errors import Stopped, check_stop
from genie_tui.engine.system.memory import spare_memory
from genie_tui.engine.system.mounts import Mount
from genie_tui.engine.system.paths import read_head
from genie_tui.engine.text import KIB, MIB

Run = tuple[int, int]  # the first block, and the one after the last

_MAGIC, _EXTENT_MAGIC = 0xEF53, 0xF30A
_META_GROUPS, _WIDE = 0x10, 0x80  # incompatible features
_NO_INODES_YET = 0x1  # a group's flag
_HAS_EXTENTS, _INLINE_DATA = 0x80000, 0x10000000  # an inode's flags
_FOLDER_MODE = re.compile(rb"[\x40-\x4f]")  # the high byte of a mode
_IN_USE = re.compile(rb"[^\0]+")
_MOST_DEPTH = 5  # of a tree of extents
_PIECE = (
    128 * KIB
)  # the kernel cuts a hint down to the device's read-ahead, which is at least this by default
_WINDOW = 32 * MIB  # of inode tables, asked for before the first is looked at
_FILLER = 0.5  # the share of unwanted blocks that may be read, so that two requests become one
_WIDEST_GAP = 128 * KIB


class Layout(NamedTuple):
    block_size: int
    blocks: int
    first_block: int
    blocks_per_group: int
    inodes_per_group: int
    inode_size: int
    groups: int
    descriptor_size: int
    first_meta_group: int | None


class Doubt(Exception):
    """The volume is not as expected, or the share of memory is used up."""


def fetch_metadata(mount: Mount, stop: Event) -> bool:
    """False if it did nothing, or only a part, as at any doubt or failure."""
    with suppress(OSError, Doubt, Stopped, struct.error):
        fd = _open_device(mount)
        try:
            Device(fd, spare_memory() // 3, stop).fetch()
        finally:
            os.close(fd)
        return True
    return False


def _open_device(mount: Mount) -> int:
    """The mount table may call it /dev/root, which need not exist."""
    named = re.findall(rb"^DEVNAME=(.+)", read_head(f"/sys/dev/block/{mount.device}/uevent", 4096), re.M)
    for path in (mount.source, *(f"/dev/{os.fsdecode(name)}" for name in named)):
        with suppress(OSError):
            info = os.stat(path)
            if stat.S_ISBLK(info.st_mode) and info.st_rdev == os.stat(mount.point).st_dev:
                return os.open(path, os.O_RDONLY)
    raise Doubt


def read_layout(block: bytes) -> Layout:
    """From the superblock. Raises `Doubt`."""
    inodes, blocks, _, _, _, first, shift, _, per_group, _, inodes_per_group = struct.unpack_from(
        "<11I", block
    )
    magic, inode_size, features, descriptor_size = struct.unpack_from("<56xH30xH6xI154xH", block)
    first_meta_group, blocks_high = struct.unpack_from("<260xI72xI", block)
    if magic != _MAGIC or shift > 6 or not per_group:
        raise Doubt
    block_size = 1024 << shift
    blocks, descriptor_size = (
        (blocks | blocks_high << 32, descriptor_size) if features & _WIDE else (blocks, 32)
    )
    groups = -(-(blocks - first) // per_group)
    sizes = [1 << power for power in range(5, 11 + shift)]
    if inode_size not in sizes[2:] or descriptor_size not in sizes:
        raise Doubt
    if not 0 < inodes_per_group <= 8 * block_size or groups * inodes_per_group != inodes:
        raise Doubt
    return Layout(
        block_size, blocks, first, per_group, inodes_per_group, inode_size, groups, descriptor_size,
        first_meta_group if features & _META_GROUPS else None,
    )  # fmt: skip


class Device:
    def __init__(self, fd: int, allowance: int, stop: Event) -> None:
        """`allowance` is how many bytes of cache it may take."""
        self._fd, self._allowance, self._stop = fd, allowance, stop
        os.posix_fadvise(fd, 0, 0, os.POSIX_FADV_RANDOM)  # no read-ahead but what is asked for
        self.layout = read_layout(os.pread(fd, 1024, 1024))

    def fetch(self) -> None:
        """The tables come first, since they save the most requests for their size."""
        folders: list[Run] = []
        nodes: list[Run] = []
        for table in self._contents(self._used_tables()):
            self._find_folders(table, folders, nodes)
        for _ in range(_MOST_DEPTH):
            level, nodes = nodes, []
            for node in self._contents(level):
                _read_extents(node, folders, nodes)
        self._ask(folders)

    def _descriptors(self) -> Iterator[bytes]:
        layout = self.layout
        size, per_block = layout.descriptor_size, layout.block_size // layout.descriptor_size
        count = -(-layout.groups // per_block)
        if count * layout.block_size > self._allowance:
            raise Doubt
        # They follow the superblock, except that with meta_bg each later block leads its own groups.
        together = count if layout.first_meta_group is None else min(count, max(1, layout.first_meta_group))
        first = 1024 // layout.block_size + 1
        apart = (
            layout.first_block + at * per_block * layout.blocks_per_group for at in range(together, count)
        )
        table = b"".join(self._contents([(first, first + together), *((at, at + 1) for at in apart)]))
        return (table[at * size : (at + 1) * size].ljust(64, b"\0") for at in range(layout.groups))

    def _used_tables(self) -> list[Run]:
        """The parts of the inode tables that their bitmaps show in use."""
        layout, bitmaps, tables = self.layout, [], []
        for descriptor in self._descriptors():
            bitmap, table, free, flags, *high = struct.unpack_from("<4xII2xH2xH16xII2xH", descriptor)
            if not flags & _NO_INODES_YET and (free | high[2] << 16) < layout.inodes_per_group:
                bitmaps.append(bitmap | high[0] << 32)
                tables.append(table | high[1] << 32)
        runs, per_block = [], layout.block_size // layout.inode_size
        for table, bits in zip(tables, self._contents([(at, at + 1) for at in bitmaps]), strict=True):
            for used in _IN_USE.finditer(bits, 0, layout.inodes_per_group // 8):
                runs.append((table + used.start() * 8 // per_block, table - (-used.end() * 8 // per_block)))
        return merged(runs, 0)

    def _find_folders(self, table: bytes, folders: list[Run], nodes: list[Run]) -> None:
        size = self.layout.inode_size
        for found in _FOLDER_MODE.finditer(table[1::size]):
            links, flags, blocks = struct.unpack_from("<26xH4xI4x60s", table, found.start() * size)
            if not links or flags & _INLINE_DATA:
                continue
            if flags & _HAS_EXTENTS:
                _read_extents(blocks, folders, nodes)
            else:  # as ext3 made them; the first twelve blocks are named directly
                folders += [(block, block + 1) for block in struct.unpack_from("<12I", blocks) if block]

    def _contents(self, runs: list[Run]) -> Iterator[bytes]:
        """Each run's bytes, in the order given."""
        size, start = self.layout.block_size, 0
        while start < len(runs):
            end, weight = start, 0
            while end < len(runs) and weight < min(_WINDOW, self._allowance // 2 + 1):
                weight += (runs[end][1] - runs[end][0]) * size
                end += 1
            self._ask(runs[start:end])
            yield from (
                os.pread(self._fd, (last - first) * size, first * size) for first, last in runs[start:end]
            )
            start = end

    def _ask(self, runs: list[Run]) -> None:
        size = self.layout.block_size
        if any(last > self.layout.blocks for _, last in runs):
            raise Doubt
        for first, last in bridged(merged(runs, 0), _WIDEST_GAP // size):
            for offset in range(first * size, last * size, _PIECE):
                check_stop(self._stop)
                length = min(_PIECE, last * size - offset)
                self._allowance -= length
                if self._allowance < 0:
                    raise Doubt
                os.posix_fadvise(self._fd, offset, length, os.POSIX_FADV_WILLNEED)


def _read_extents(node: bytes, folders: list[Run], nodes: list[Run]) -> None:
    """A leaf names a folder's blocks, and any other node names the nodes below it."""
    magic, count, _, depth = struct.unpack_from("<4H", node)
    entries = node[12 : 12 + 12 * count]
    if magic != _EXTENT_MAGIC or len(entries) != 12 * count:
        return  # it was being changed
    if depth:
        starts = [low | high << 32 for low, high in struct.iter_unpack("<4xIH2x", entries)]
        nodes += [(start, start + 1) for start in starts]
    else:
        for length, high, low in struct.iter_unpack("<4xHHI", entries):
            folders.append((low | high << 32, (low | high << 32) + (length & 0x7FFF)))


def merged(runs: Iterable[Run], gap: int) -> list[Run]:
    """In disk order, with neighbours made one where at most `gap` blocks lie between them."""
    joined: list[Run] = []
    for first, last in sorted(runs):
        if joined and first - joined[-1][1] <= gap:
            joined[-1] = joined[-1][0], max(last, joined[-1][1])
        else:
            joined.append((first, last))
    return joined


def bridged(runs: list[Run], widest: int) -> list[Run]:
    """Merged across the widest gaps that `_FILLER` can pay for."""
    gaps = sorted(after[0] - before[1] for before, after in pairwise(runs))
    spare = _FILLER * sum(last - first for first, last in runs)
    for gap in gaps:
        spare -= gap
        if spare < 0 or gap > widest:
            return merged(runs, min(widest, gap - 1))
    return merged(runs, widest)
