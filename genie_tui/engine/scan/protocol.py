"""What the scanner and its workers say to each other.

Each message is `HEADER`, which gives its length, and then a value in `marshal`'s format. A worker first
gets its `Orders`, and then any number of requests, `(jobs, budget)`. It gives an `Answer` to each.
An empty message from a worker only says that it is still at work.
"""

import struct

TYPE_CHECKING = False  # importing typing would add a third to a worker's start-up
if TYPE_CHECKING:
    from typing import Any

HEADER = struct.Struct("I")
AGE_DAYS = (90, 30, 14, 7, 1)
AGE = struct.Struct("=BIq")
"""An age bucket's number, counted from the oldest, its files and its blocks."""
BIG_BLOCKS = 2048  # 1 MiB
SIGNS_PER_GLOB = 200
"""So many names in one folder are reported for each telling glob, and so many sockets."""
NAMES_AT_ONCE = 100_000
"""A bigger folder is read in parts, which bounds a worker's memory."""

Orders = tuple[list[int], list[str], list[str], list[str], list[str]]
"""The times between the age buckets; the mount points; the globs that tell, exclude and find."""
Job = tuple[str, list[str]]  # a folder, and the names in it to leave out

Row = list["Any"]  # parent row, name, blocks, size, items, newest, pending, ages
BigFile = tuple[str, int, float]  # name, blocks, mtime
Link = tuple[int, int, int, int]  # device and inode as one number, blocks, size, owner
Match = tuple[str, int, int, int, float, int, int]  # name, mode, blocks, size, mtime, inode, links
Extra = tuple[int, str, list[str], list[BigFile], list[Link], list[Match], str]
"""What few folders have: row, path, signs, big files, hard-linked files, matches, error."""
Owner = tuple[int, int, int]  # user id, blocks, items; without the hard-linked files
Answer = tuple[list[Row], list[Extra], list[tuple[int, str]], list[Owner]]
"""Rows, extras, the folders not reached, and owners."""


def pack_ages(sums: list[int]) -> bytes:
    """From blocks and files for each bucket. Empty ones are left out, since the tree keeps it all."""
    return b"".join(
        AGE.pack(at // 2, sums[at + 1], sums[at]) for at in range(0, len(sums), 2) if sums[at + 1]
    )
