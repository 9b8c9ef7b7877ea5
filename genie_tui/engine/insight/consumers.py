"""The few places that account for a scan's bytes."""

import os

from genie_tui.engine.scan.tree import Tree

_SHARE = 25  # a consumer holds at least one part in this many


def biggest_consumers(tree: Tree, most: int = 12) -> list[tuple[str, int]]:
    """Big files, and each folder that is still big without the consumers inside it. Biggest first."""
    floor = max(tree.root.bytes // _SHARE, 1)
    found = {file.path: file.bytes for file in tree.biggest_files() if file.bytes >= floor}
    named: dict[str, int] = {}  # bytes under each folder that already have a line
    for path, amount in found.items():
        named[os.path.dirname(path)] = named.get(os.path.dirname(path), 0) + amount
    big = [(tree.path, tree.root)]
    for path, node in big:
        big += [
            (os.path.join(path, child.name), child) for child in node.subfolders() if child.bytes >= floor
        ]
    for path, node in reversed(big[1:]):
        if node.bytes - named.get(path, 0) >= floor:
            found[path] = named[path] = node.bytes
        named[os.path.dirname(path)] = named.get(os.path.dirname(path), 0) + named.get(path, 0)
    return sorted(found.items(), key=lambda pair: -pair[1])[:most]
