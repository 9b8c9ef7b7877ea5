"""Sorts the entries of one place into series, and has retention decide on each."""

import os
import stat
import time
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from genie_tui.engine.errors import Stopped
from genie_tui.engine.rules.backups import chains, members, names
from genie_tui.engine.rules.backups.inventory import take_inventory
from genie_tui.engine.rules.backups.model import Decision, Fate, Member
from genie_tui.engine.rules.backups.places import Place
from genie_tui.engine.rules.backups.retention import retain
from genie_tui.engine.rules.context import Context
from genie_tui.engine.signs import SIDECAR_SUFFIXES
from genie_tui.engine.system.paths import children, lineage
from genie_tui.engine.text import MIB, show

_LIVE_COPY = "has no date or .bak in its name, so it counts as a live copy that is refreshed in place"
_DAMAGED = "is a copy of a damaged file, and may hold the only copy of what was lost from it"
_CHAINED = "belongs to a chain of incrementals or split volumes, which genie never thins"


def decide(context: Context, place: Place) -> Iterator[Decision]:
    """A decision for each wanted backup in a place, and for the others of its series."""
    entries = dict(children(place.path))
    links = [path for path, info in entries.items() if stat.S_ISLNK(info.st_mode)]
    series: dict[str, list[Member]] = {}
    for member in _entries(place, entries):
        if not member.pinned:
            series.setdefault(member.name.series, []).append(member)
        elif _wanted(context, member):
            yield Decision(member, Fate.LEFT_ALONE, (f"it {member.pinned}",))
    for group in series.values():
        if any(_wanted(context, member) for member in group):
            yield from _proven(context, _examined(context, group, links), place)


def link_targets(links: Iterable[str], folder: str) -> dict[str, str]:
    """The entries of `folder` that these symlinks lead to or into, each with such a link."""
    targets = {}
    for link in links:
        for path in lineage(os.path.realpath(link)):
            if os.path.dirname(path) == folder and not link.startswith(f"{path}/"):
                targets[path] = link
    return targets


def _wanted(context: Context, member: Member) -> bool:
    return any(map(context.wants, (member.path, *member.companions)))


def _entries(place: Place, entries: Mapping[str, os.stat_result]) -> Iterator[Member]:
    """Those that retention does not apply to come pinned."""
    infos = {
        os.path.basename(path): info
        for path, info in entries.items()
        if stat.S_ISREG(info.st_mode) or stat.S_ISDIR(info.st_mode)
    }
    companions = _companions(infos)
    attached = {name for group in companions.values() for name in group}
    own = [name for name in infos if name not in attached]
    store, chained = chains.store_kind(infos), chains.chained(own)
    for name in own:
        info, read = infos[name], names.read_name(name)
        if not place.admits(name, stat.S_ISDIR(info.st_mode)):
            continue
        path = os.path.join(place.path, name)
        if store:
            pinned = f"is part of {store}, which genie never thins"
        elif names.is_damaged_copy(name):
            pinned = _DAMAGED
        elif read is None:
            inner = chains.store_at(path) if stat.S_ISDIR(info.st_mode) else ""
            pinned = f"is {inner}, which genie never thins" if inner else _LIVE_COPY
        else:
            pinned = _CHAINED if name in chained else ""
        yield Member(
            path,
            read or names.Name(name, None),
            info.st_size,
            info.st_mtime,
            info.st_mtime,
            companions=tuple(os.path.join(place.path, other) for other in companions.get(name, ())),
            pinned=pinned,
            pending="is not finished, by its name" if names.is_unfinished(name) else "",
        )


def _companions(infos: Mapping[str, os.stat_result]) -> dict[str, list[str]]:
    """For each backup, its checksum, signature and sidecar files."""
    by_stem: dict[str, list[str]] = {}
    for name in infos:
        if names.is_payload(name):
            by_stem.setdefault(names.unpacked(name).rpartition(".")[0], []).append(name)
    found: dict[str, list[str]] = {}
    for name, info in infos.items():
        owner = name.rpartition("-")[0] if name.endswith(SIDECAR_SUFFIXES) else names.without_checksum(name)
        if owner not in infos and len(sharing := by_stem.get(owner.lower(), [])) == 1:
            owner = sharing[0]  # db-20260101.sha256 beside db-20260101.tar.gz
        # `.asc` is also how a whole encrypted backup ends.
        small = info.st_size < MIB or name.endswith(SIDECAR_SUFFIXES)
        if owner != name and owner in infos and small and stat.S_ISREG(info.st_mode):
            found.setdefault(owner, []).append(name)
    return found


def _examined(context: Context, group: list[Member], links: list[str]) -> list[Member]:
    examined, links = [], list(links)
    for member in group:
        if context.stop.is_set():
            raise Stopped
        if writer := next((hold for hold in context.processes.under(member.path) if hold.writing), None):
            member = replace(member, pending=f"is still being written by {writer.process}")
        if os.path.isdir(member.path):
            inventory = take_inventory(member.path, context.stop, context.mounts)
            links += inventory.links
            member = members.examine_folder(context, member, inventory)
        elif not member.pending:
            member = members.examine_file(context, member, compared=len(group) > 1)
        examined.append(replace(member, live=members.find_live(member)))
    targets = link_targets(links, os.path.dirname(group[0].path))
    return [
        replace(member, pinned=f"is the target of the symlink {show(targets[member.path])}")
        if member.path in targets and not member.pinned
        else member
        for member in examined
    ]


def _proven(context: Context, group: list[Member], place: Place) -> list[Decision]:
    """Decide, test in full what the removals rely on, and decide again until all of that has passed."""
    by_path = {member.path: member for member in group}
    tested: set[str] = set()
    zone = max(0, time.localtime(context.now).tm_gmtoff)
    while True:
        decisions = retain(by_path.values(), context.now, place.settings.allow_local_state_db_backup, zone)
        going = [decision for decision in decisions if decision.fate is Fate.SUPERSEDED]
        relied_on = (other.path for decision in going for other in decision.relies_on)
        if path := next((path for path in relied_on if path not in tested), None):
            by_path[path] = members.in_full(context, by_path[path])
            tested.add(path)
        elif going and (live := going[0].member.live) and live.path not in tested:
            live = members.live_in_full(context, live)
            by_path = {path: replace(member, live=live) for path, member in by_path.items()}
            tested.add(live.path)
        else:
            return decisions
