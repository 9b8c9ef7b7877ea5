"""The size tree. It keeps folders only, so memory follows the number of folders, not of files."""

import heapq
import os
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from genie_tui.engine.scan.protocol import AGE_DAYS, AGES, Answer, Extra, Match
from genie_tui.engine.system.paths import within

_BIG_FILES = 1000
_SIGNS = 200_000


class Node:
    """A folder. Every figure but `ages` covers all that lies under it."""

    __slots__ = ("ages", "apparent", "blocks", "children", "items", "name", "newest", "parent", "pending")

    def __init__(
        self,
        parent: "Node | None",
        name: str,
        blocks: int = 0,
        apparent: int = 0,
        items: int = 0,
        newest: float = 0,
        pending: int = 0,
        ages: bytes = b"",
    ) -> None:
        self.parent, self.name, self.blocks, self.apparent = parent, name, blocks, apparent
        self.items, self.newest, self.ages = items, newest, ages
        self.pending = pending  # folders not read yet; while there are any, the figures are partial
        self.children: dict[str, Node] | None = None
        if parent is not None:
            parent.adopt(self)

    @property
    def bytes(self) -> int:
        return self.blocks * 512

    @property
    def entries(self) -> int:
        """How many names lie directly in it."""
        return self.items - sum(child.items for child in self.subfolders())

    def adopt(self, child: "Node") -> None:
        child.parent = self
        if self.children is None:
            self.children = {}
        self.children[child.name] = child

    def child(self, name: str) -> "Node | None":
        return self.children.get(name) if self.children else None

    def subfolders(self) -> list["Node"]:
        """A copy, so that it can be read while the scan goes on."""
        return list(self.children.values()) if self.children else []

    def add(self, blocks: int, apparent: int, items: int = 0, newest: float = 0, pending: int = 0) -> None:
        """Add to this folder and to every one above it."""
        node: Node | None = self
        while node is not None:
            node.blocks += blocks
            node.apparent += apparent
            node.items += items
            node.pending += pending
            if newest > node.newest:
                node.newest = newest
            node = node.parent


class BigFile(NamedTuple):
    bytes: int
    mtime: float
    path: str


class AgeBucket(NamedTuple):
    """Files older than `days` but younger than the next bucket. Hard-linked files are left out."""

    days: int
    bytes: int
    files: int


class Tree:
    def __init__(self, path: str, root: Node, exclude: Sequence[str] = ()) -> None:
        self.path, self.root = path, root
        self.exclude = tuple(exclude)
        """The globs that were left out. With any, the figures are not the disk's."""
        self.matches: list[tuple[str, Node, list[Match]]] = []
        """The entries with a `wanted` name, by folder. A rescan does not correct these, nor `owners`."""
        self.owners: dict[int, list[int]] = defaultdict(lambda: [0, 0])
        """Blocks and items for each user id."""
        self.unreadable: dict[str, str] = {}
        """Folders that could not be read in full, with the reason."""
        self.version = 0
        """Grows with every change."""
        self._signs: list[str] = []
        self._sorted_signs: list[str] = []
        self._biggest: list[BigFile] = []
        self._newest: list[tuple[float, BigFile]] = []
        # A hard-linked file counts in the first of its folders by name, so that every scan agrees.
        self._links: dict[int, tuple[int, int, list[tuple[str, Node]]]] = {}

    def find(self, path: str) -> Node | None:
        node: Node | None = self.root if within(path, self.path) else None
        for name in path[len(self.path) :].split("/"):
            if name and node is not None:
                node = node.child(name)
        return node

    def folders(self, path: str | None = None) -> Iterator[tuple[str, Node]]:
        """A folder and each one under it, parents first."""
        top = self.find(path or self.path)
        waiting = [(path or self.path, top)] if top else []
        while waiting:
            here, node = waiting.pop()
            yield here, node
            prefix = here.rstrip("/") + "/"
            waiting += [(prefix + child.name, child) for child in node.subfolders()]

    def signs(self, path: str | None = None) -> list[str]:
        """The paths under a folder that have a telling name or are sockets, sorted."""
        if len(self._sorted_signs) != len(self._signs):
            self._sorted_signs = sorted(self._sorted_signs + self._signs[len(self._sorted_signs) :])
        top, signs = (path or self.path).rstrip("/"), self._sorted_signs
        return signs[bisect_left(signs, top + "/") : bisect_left(signs, top + "0")]

    def crowded(self, path: str | None = None, most: int = 20) -> list[tuple[str, int]]:
        """The folders with the most names directly in them, and how many. The fullest is first."""
        counts = ((folder, node.entries) for folder, node in self.folders(path))
        return heapq.nsmallest(most, counts, key=lambda pair: (-pair[1], pair[0]))

    def biggest_files(self) -> list[BigFile]:
        """The thousand biggest files of 1 MiB or more."""
        return sorted(self._biggest, reverse=True)

    def newest_files(self) -> list[BigFile]:
        """The thousand newest files of 1 MiB or more."""
        return [file for _, file in sorted(self._newest, reverse=True)]

    def found(self) -> list[str]:
        """What the rules may want to look at: see `Context.found`."""
        return list(dict.fromkeys([*self.signs(), *(file.path for file in self.biggest_files())]))

    def ages(self, path: str) -> list[AgeBucket]:
        """The files under a folder by age, youngest first."""
        rows = [AGES.unpack(node.ages) for _, node in self.folders(path) if node.ages]
        sums = [sum(column) for column in zip(*rows, strict=True)] or AGES.unpack(bytes(AGES.size))
        buckets = enumerate((*AGE_DAYS, 0))
        return [AgeBucket(days, sums[2 * at] * 512, sums[2 * at + 1]) for at, days in buckets][::-1]

    def incomplete(self, path: str) -> bool:
        """Whether something under a path is unreadable, which makes its total a lower bound."""
        return any(within(folder, path) for folder in list(self.unreadable))

    def holds(self, node: Node) -> bool:
        """False for a folder that a rescan has replaced."""
        while node.parent is not None:
            node = node.parent
        return node is self.root

    def note_file(self, file: BigFile) -> None:
        for heap, entry in ((self._biggest, file), (self._newest, (file.mtime, file))):
            (heapq.heappush if len(heap) < _BIG_FILES else heapq.heappushpop)(heap, entry)  # type: ignore[misc]

    def graft(self, asked: list[Node], answer: Answer) -> list[tuple[Node, str]]:
        """Take in a worker's answer. Returns the folders that are still to be read."""
        rows, extras, unreached, owners = answer
        for user, blocks, items in owners:
            self.own(user, blocks, items)
        nodes = list(asked)
        for node, (_, _, blocks, apparent, items, newest, pending, ages) in zip(asked, rows, strict=False):
            node.ages = ages
            node.add(blocks, apparent, items, newest, pending - 1)
        for row in rows[len(asked) :]:
            row[0] = nodes[row[0]]
            nodes.append(Node(*row))
        current = all(map(self.holds, asked))
        for extra in extras:
            if current or self.holds(nodes[extra[0]]):
                self._note(nodes[extra[0]], extra)
        self.version += 1
        return [(nodes[index], path) for index, path in unreached if current or self.holds(nodes[index])]

    def own(self, user: int, blocks: int, items: int) -> None:
        owned = self.owners[user]
        owned[0] += blocks
        owned[1] += items

    def _note(self, node: Node, extra: Extra) -> None:
        _, path, signs, big, links, matches, error = extra
        if matches:
            self.matches.append((path, node, matches))
        if error:
            self.unreadable[path] = error
        prefix = path.rstrip("/") + "/"
        if len(self._signs) < _SIGNS:
            self._signs += [prefix + name for name in signs]
        for name, blocks, mtime in big:
            self.note_file(BigFile(blocks * 512, mtime, prefix + name))
        new_blocks = new_size = 0
        here = (path, node)
        for key, blocks, size, user in links:
            self.own(user, blocks * (key not in self._links), 1)
            blocks, size, folders = self._links.setdefault(key, (blocks, size, []))
            if folders and folders[0][0] <= path:
                folders.append(here)
                continue
            if folders:
                folders[0][1].add(-blocks, -size)
            folders.insert(0, here)
            new_blocks += blocks
            new_size += size
        if new_blocks or new_size:
            node.add(new_blocks, new_size)

    def replace(self, path: str, info: os.stat_result | None, keep: list[str]) -> Node | None:
        """Forget a folder, but for the subfolders in `keep`. With `info`, put an unread one in its place."""
        old = self.find(path)
        if old is None:
            return None
        parent, old.parent = old.parent, None
        if parent is not None and parent.children:
            del parent.children[old.name]
            parent.add(-old.blocks, -old.apparent, -old.items - (info is None), 0, -old.pending)
        new = None
        if info is not None or parent is None:
            new = Node(parent, old.name)
            self.root = self.root if parent else new
            new.add(*((info.st_blocks, info.st_size, 0, info[8], 1) if info else (0, 0)))
            for child in filter(None, map(old.child, keep)):
                new.adopt(child)
                new.add(child.blocks, child.apparent, child.items + 1, child.newest, child.pending)
        self._forget(path, frozenset(keep))
        self.version += 1
        return new

    def _forget(self, path: str, keep: frozenset[str]) -> None:
        prefix = path.rstrip("/") + "/"

        def stays(other: str) -> bool:
            return not other.startswith(prefix) or other[len(prefix) :].partition("/")[0] in keep

        self._signs, self._sorted_signs = list(filter(stays, self._signs)), []
        self._biggest = sorted(file for file in self._biggest if stays(file.path))
        self._newest = sorted(entry for entry in self._newest if stays(entry[1].path))
        self.unreadable = {at: why for at, why in self.unreadable.items() if at != path and stays(at)}
        for key, (blocks, size, folders) in list(self._links.items()):
            left = sorted(
                (folder for folder in folders if stays(folder[0].rstrip("/") + "/")),
                key=lambda folder: folder[0],
            )
            if not left:
                del self._links[key]
            elif left[0] is not folders[0]:
                left[0][1].add(blocks, size)
            folders[:] = left
