"""Questions about a folder that the tree cannot answer, since it keeps no files. Each reads it afresh."""

import os
from collections.abc import Iterable
from contextlib import suppress
from threading import Event
from typing import NamedTuple

from genie_tui.engine.errors import check_stop
from genie_tui.engine.scan.listing import Entry, Source, sized
from genie_tui.engine.scan.scanner import Scan
from genie_tui.engine.scan.tree import Tree
from genie_tui.engine.system.globs import Globs
from genie_tui.engine.system.host import Host


class Named(NamedTuple):
    """A file or folder whose name matched. A folder's figures cover all that lies under it."""

    path: str
    entry: Entry


class Share(NamedTuple):
    user: int
    bytes: int
    items: int


def find(
    host: Host, path: str, glob: str, exclude: Iterable[str] = (), stop: Event | None = None
) -> list[Named]:
    """Everything under a folder with such a name, biggest first. Raises `BadInput` or `Stopped`."""
    with Scan(host, path, telling=(), exclude=exclude, wanted=[glob]) as scan:
        return matches(scan.wait(stop))


def matches(tree: Tree) -> list[Named]:
    """What a finished scan met of the names that it was told are `wanted`, biggest first."""
    found = []
    for folder, node, rows in tree.matches:
        for name, mode, blocks, size, mtime, inode, links in rows:
            entry = sized(Entry(name, mode, blocks * 512, size, mtime, inode, links), node)
            found.append(Named(os.path.join(folder, name), entry))
    return _biggest_first(found)


def find_listed(source: Source, path: str, glob: str, stop: Event | None = None) -> list[Named]:
    """As `find`, but by listing one folder after another, which also works for an imported scan."""
    wanted, found = Globs([glob]), []
    for folder, node in source.tree.folders(path):
        check_stop(stop)
        with suppress(OSError):
            entries = (entry for entry in source.entries(folder) if wanted.match(entry.name) is not None)
            found += [Named(os.path.join(folder, entry.name), sized(entry, node)) for entry in entries]
    return _biggest_first(found)


def owners(host: Host, path: str, exclude: Iterable[str] = (), stop: Event | None = None) -> list[Share]:
    """What each user has in a folder, biggest first. The shares sum to its total. Raises as `find` does."""
    with Scan(host, path, telling=(), exclude=exclude) as scan:
        totals = scan.wait(stop).owners
    shares = (Share(user, blocks * 512, items) for user, (blocks, items) in totals.items())
    return sorted(shares, key=lambda share: (-share.bytes, share.user))


def _biggest_first(found: list[Named]) -> list[Named]:
    return sorted(found, key=lambda one: (-one.entry.bytes, one.path))
