"""What outranks every rule: holders, mounts, the keep list and the targets of symlinks."""

import os
from collections.abc import Iterator
from typing import NamedTuple

from genie_tui.engine.model import Action, Kind, Ruling, Verdict
from genie_tui.engine.rules.judge.claims import Claims
from genie_tui.engine.rules.judge.files import is_database
from genie_tui.engine.rules.judge.inspection import Seen
from genie_tui.engine.rules.judge.recognise import recognise
from genie_tui.engine.rules.judge.view import View
from genie_tui.engine.system.paths import look, overlap, within
from genie_tui.engine.system.processes import Hold, Use
from genie_tui.engine.text import show


class Objection(NamedTuple):
    """A reason for a stricter verdict."""

    verdict: Verdict
    why: str
    consequence: str = ""
    kind: Kind = Kind.PROTECTED


def inner_name(path: str, top: str) -> str:
    """A path as a reason names it: from `top`, and short enough to read."""
    name = show(path[len(top) :].lstrip("/"))
    return name if len(name) < 200 else f"{name[:60]}...{name[-120:]}"


def barriers(own: Ruling, action: Action, view: View, seen: Seen) -> Iterator[Objection]:
    yield from _kept(own.path, view, seen)
    if action is Action.COMPRESS and view.keeps.covering(archive := own.path + ".gz") and look(archive):
        why = "its archive is on the keep list, and compressing could replace it"
        yield Objection(Verdict.NEVER, why, "Take the archive off that list if the log should be compressed.")
    if action is Action.COMMAND:  # the tool knows its own store, and its daemon always holds it
        return
    yield from _holders(own, action, view, seen)
    yield from _mounts(own.path, view, seen)
    if action is not Action.TRIM:  # the file stays where its links point
        yield from _links(own, view)


def projects_in(seen: Seen) -> list[str]:
    return [os.path.dirname(sign) for sign in seen.signs if sign.endswith("/.aioson")]


def _kept(path: str, view: View, seen: Seen) -> Iterator[Objection]:
    keeps, owners = view.keeps, seen.contents.owners if seen.contents else ()
    if blind := keeps.blindness(path, owners):
        yield Objection(Verdict.NEVER, blind, "Until that changes, genie cannot be sure that this may go.")
    for candidate in (path, *seen.kept, *keeps.under(path, projects_in(seen))):
        if found := keeps.covering(candidate, owners):
            kept, source = found
            if kept == path:
                why = f"on the keep list ({source})"
            elif within(kept, path):
                why = f"holds {inner_name(kept, path)}, which is on the keep list ({source})"
            else:
                why = f"in {show(kept)}, which is on the keep list ({source})"
            yield Objection(Verdict.NEVER, why, "Take it off that list if it should go.")
            return


def _holders(own: Ruling, action: Action, view: View, seen: Seen) -> Iterator[Objection]:
    by_name = [(hold.path, hold) for hold in view.processes.under(own.path) if _same_file(hold)]
    for path, hold in [*by_name, *seen.held]:
        if action is Action.TRIM and hold.use is Use.OPEN:
            continue
        why = str(hold) if path == own.path else f"holds {inner_name(path, own.path)}, {hold}"
        instead = f"Stop or restart {hold.process} first."
        if hold.use is Use.FOLDER:
            instead = f"Move {hold.process} out of the folder (cd), or stop it."
        elif own.kind is Kind.LOG and hold.use is Use.OPEN:
            instead = "A log that is held open can be trimmed instead (T, or --trim)."
        database = hold.use is Use.OPEN and is_database(path, look(path), view)
        yield Objection(Verdict.NEVER, why, instead, Kind.LIVE_DB if database else Kind.PROTECTED)
        return


def _same_file(hold: Hold) -> bool:
    """A process in a container names its files by paths that mean something else here."""
    if hold.inode is None:
        return True
    info = look(hold.path)
    return info is not None and info.st_ino == hold.inode[1]


def _mounts(path: str, view: View, seen: Seen) -> Iterator[Objection]:
    blocked = seen.contents.blocked if seen.contents else ()
    points = [*(mount.point for mount in view.mounts.below(path)), *(b.path for b in blocked if b.mount)]
    if points:
        why = f"holds the mount point {inner_name(points[0], path)}"
        yield Objection(Verdict.NEVER, why, "Unmount that first, or remove what is beside it.")
    elif blocked:
        why = f"{inner_name(blocked[0].path, path) or 'it'} cannot be read ({blocked[0].why})"
        yield Objection(Verdict.NEVER, why, "What cannot be seen cannot be judged; run genie as its owner.")
    elif source := view.mounts.bound_from(path):
        why = f"it is, or holds, what is mounted at {show(source.point)}"
        yield Objection(Verdict.NEVER, why, "Unmount that first.")
    for source_path, user in view.mounted_from.items():
        if overlap(source_path, path):
            yield Objection(Verdict.NEVER, f"{show(source_path)} is {user}", "Unmount or detach that first.")


def _links(own: Ruling, view: View) -> Iterator[Objection]:
    path = own.path
    for link in view.links_into(path):
        if within(link.path, path) or not look(link.target):
            continue
        what = "it" if link.target == path else inner_name(link.target, path)
        why = f"the symlink {show(link.path)} points at {what}"
        through = recognise(link.path, view, Claims()) if link.in_home else None
        if through and through.verdict is Verdict.NEVER:
            yield Objection(Verdict.NEVER, f"{why} ({through.reason})", through.consequence, through.kind)
            return
        yield Objection(Verdict.GUARDED, why, "That link breaks, and so does whatever relies on it.")
    if own.kind in (Kind.CLONE, Kind.TEMP):
        for link in view.home_links_above(os.path.dirname(path))[:1]:
            why = f"an agent uses it through the symlink {show(link.path)}"
            yield Objection(Verdict.GUARDED, why, "The agent may depend on it.")
