"""`--du`: one level, biggest first, with classes."""

import gc
import os
from argparse import Namespace
from collections.abc import Sequence

from genie_tui.cli.output import Output
from genie_tui.cli.scope import starting_point
from genie_tui.cli.volumes import volume_row
from genie_tui.engine.errors import check_stop
from genie_tui.engine.model import Kind
from genie_tui.engine.scan.listing import Entry, one_level, remark
from genie_tui.engine.scan.scanner import Scan
from genie_tui.engine.scan.tree import Node, Tree
from genie_tui.engine.session import Session
from genie_tui.engine.system.volumes import volume_of
from genie_tui.engine.text import count, show, size

_ROWS = 200


def run(args: Namespace, session: Session, out: Output) -> None:
    if args.imported:
        _imported(args.imported, out)
        return
    path = starting_point(session.host, args.path)
    out.add("volumes", [volume_row(volume_of(path))])
    if not os.path.isdir(path):
        _one_file(path, session, out)
        return
    gc.disable()  # the tree only grows, and each collection would go through all of it
    try:
        with Scan(session.host, path) as scan:
            from genie_tui.engine.plan.preview import Previewer  # loads while the workers are busy

            previewer = Previewer(session)
            previewer.kinds(path, scan.entries(path)[:50], scan.tree)  # gathers its evidence meanwhile, too
            tree = finish_scan(scan, out)
            rows = one_level(scan, path)
    finally:
        gc.enable()
    say_level(out, tree, path, rows, previewer.kinds(path, rows, tree))


def finish_scan(scan: Scan, out: Output) -> Tree:
    while not scan.finished_within(0.1):
        check_stop(out.stop)
        out.progress(f"Scanning: {size(scan.tree.root.bytes)} in {count(scan.tree.root.items, 'item')}")
    if unreadable := scan.tree.unreadable:
        path, why = min(unreadable.items())
        out.warn(f"{count(len(unreadable), 'folder')} could not be read, such as {show(path)} ({why})")
    return scan.tree


def say_level(out: Output, tree: Tree, path: str, rows: Sequence[Entry], kinds: Sequence[Kind]) -> None:
    node = tree.find(path) or tree.root
    out.data |= {"total_bytes": node.bytes, "lower_bound": tree.incomplete(path), "entries": []}
    out.say(f"{'size':>12} {'items':>10}  {'class':<9}  name")
    for at, (row, kind) in enumerate(zip(rows, kinds, strict=True)):
        full = os.path.join(path, row.name)
        short = row.is_folder and tree.incomplete(full)
        entry = {"path": full, "bytes": row.bytes, "items": row.items, "class": kind}
        out.add(
            "entries",
            [entry | ({"lower_bound": True} if short else {}) | ({"mount": True} if row.mount else {})],
        )
        if at < _ROWS:
            name = (
                show(row.name)
                + "/" * row.is_folder
                + (f"  ({note})" if (note := remark(row, full, tree)) else "")
            )
            out.say(f"{'>' * short + size(row.bytes):>12} {row.items:>10,}  {kind.label:<9}  {name}")
    if rest := rows[_ROWS:]:
        out.say(
            f"{size(sum(row.bytes for row in rest)):>12} {'':10}  in {len(rest):,} more (--json lists each)"
        )
    total = ">" * tree.incomplete(path) + size(node.bytes)
    out.say(f"{total:>12} {node.items:>10,}  {'total':<9}  {show(path)}")


def _one_file(path: str, session: Session, out: Output) -> None:
    from genie_tui.engine.plan.preview import Previewer

    info, (folder, name) = os.lstat(path), os.path.split(path)
    tree = Tree(folder, Node(None, "", info.st_blocks, info.st_size, 1))
    row = Entry(name, info.st_mode, info.st_blocks * 512, info.st_size, info.st_mtime)
    say_level(out, tree, folder, [row], [Previewer(session).ruling(path, tree).kind])


def _imported(file: str, out: Output) -> None:
    """Its paths may be another machine's, so nothing here is asked about them."""
    from genie_tui.engine.scan.ncdu_import import load_export

    source = load_export(file, out.stop)
    rows = one_level(source, source.tree.path)
    say_level(out, source.tree, source.tree.path, rows, [Kind.OTHER] * len(rows))
