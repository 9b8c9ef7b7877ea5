"""The policy is live data plus one historical backup. This reports what the box holds beyond that."""

import os
from collections.abc import Sequence

from genie_tui.engine.model import Note
from genie_tui.engine.rules.backups.model import Decision, Fate, Member
from genie_tui.engine.text import show, size, when

_MOST_LISTED = 30


def the_one(staying: Sequence[Decision]) -> Member | None:
    """The backup to keep if there is to be only one: the newest valid one, a proven one if possible."""
    valid = [decision.member for decision in staying if decision.fate is Fate.SURVIVES]
    valid.sort(key=lambda member: (not member.doubt, member.time, member.path), reverse=True)
    full = (member for member in valid if not any(_falls_short(member, other) for other in valid))
    return next(full, valid[0] if valid else None)


def _falls_short(member: Member, other: Member) -> bool:
    """Whether it looks like a partial retry beside an earlier backup of its series."""
    if other.time >= member.time or other.name.series != member.name.series:
        return False
    held = member.items or {}
    lacks = any(item.vital and path not in held for path, item in (other.items or {}).items())
    same_folder = os.path.dirname(other.path) == os.path.dirname(member.path)
    return same_folder and (lacks or member.size * 2 < other.size)


def report(staying: Sequence[Decision], snapshots: Sequence[tuple[str, int, float]]) -> list[Note]:
    """`snapshots` gives the path, size and time of each home's newest."""
    one = the_one(staying)
    rows = [(*snapshot, "a home's newest snapshot, never proposed") for snapshot in snapshots]
    for decision in staying:
        member = decision.member
        role = "invalid" if decision.fate is Fate.INVALID else "the one to keep" if member is one else "extra"
        rows.append((member.path, member.size, member.time, role))
    if len(rows) < 2:
        return []
    rows.sort(key=lambda row: row[2], reverse=True)
    total = size(sum(row[1] for row in rows))
    notes = [Note(f"One-backup policy breached: {len(rows):,} backups stay on this box, {total} in all.")]
    notes += [
        Note(f"  {show(path)}, {size(amount)}, {when(time)}: {role}")
        for path, amount, time, role in rows[:_MOST_LISTED]
    ]
    if rows[_MOST_LISTED:]:
        notes.append(Note(f"  and {len(rows) - _MOST_LISTED:,} older ones, each listed with its verdict"))
    return notes
