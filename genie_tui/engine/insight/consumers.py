"""The few places that account for a scan's bytes."""

import os
from collections import Counter
from typing import NamedTuple

from genie_tui.engine.scan.tree import Tree

_SHARE = 25  # a consumer holds at least one part in this many


class Consumer(NamedTuple):
    path: str
    bytes: int
    rest: bool = False
    """Only what is left of a folder once the bigger consumers inside it are taken out."""


def biggest_consumers(tree: Tree, most: int = 12) -> list[Consumer]:
    """Big files, and each folder that is still big without the consumers inside it. No byte counts twice."""
    floor = max(tree.root.bytes // _SHARE, 1)
    found = [Consumer(file.path, file.bytes) for file in tree.biggest_files() if file.bytes >= floor]
    named = Counter[str]()  # bytes under each folder that already have a line
    for file in found:
        named[os.path.dirname(file.path)] += file.bytes
    big = [(tree.path, tree.root)]
    for path, node in big:
        big += [
            (os.path.join(path, child.name), child) for child in node.subfolders() if child.bytes >= floor
        ]
    for path, node in reversed(big[1:]):
        if node.bytes - named[path] >= floor:
            found.append(Consumer(path, node.bytes - named[path], rest=named[path] > 0))
            named[path] = node.bytes
        named[os.path.dirname(path)] += named[path]
    return sorted(found, key=lambda consumer: -consumer.bytes)[:most]
