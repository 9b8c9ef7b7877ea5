"""Retention: which members of one series stay, which go, and why. Nothing here touches the disk."""

from collections.abc import Iterable
from dataclasses import replace

from genie_tui.engine.rules.backups.cover import gap
from genie_tui.engine.rules.backups.model import CLOCK_SLACK, Decision, Fate, Member
from genie_tui.engine.text import DAY, show

_NOT_ALLOWED = "invalid: it holds a full state.db, and allow_local_state_db_backup is off"


def retain(
    series: Iterable[Member], now: float, allow_state_db: bool = False, zone: float = 0
) -> list[Decision]:
    """One decision for each member, newest first. Names may be in a local time, `zone` seconds east.

    A member with no known flaw counts as sound. The caller tests in full what the removals rely
    on, and asks again if that shows a flaw.
    """
    members = [replace(member, pending=member.pending or _not_yet(member, now, zone)) for member in series]
    members.sort(key=lambda member: (member.time, member.modified, member.path), reverse=True)
    staying: list[Member] = []
    decisions = []
    for member in members:
        decision = _decide(member, staying, allow_state_db, now)
        decisions.append(decision)
        if decision.fate is not Fate.SUPERSEDED:
            staying.append(member)
    return decisions


def _not_yet(member: Member, now: float, zone: float) -> str:
    if (member.name.stamp and member.time > now + zone) or member.modified > now + CLOCK_SLACK:
        return "is dated in the future"
    return "is still being written" if member.modified > now else ""


def _decide(member: Member, newer: list[Member], allow_state_db: bool, now: float) -> Decision:
    """`newer` holds only members that stay, newest first."""
    if member.pinned or member.pending:
        return Decision(member, Fate.LEFT_ALONE, (f"it {member.pinned or member.pending}",))

    def stays(reason: str) -> Decision:
        invalid = [f"invalid: it {member.fault}"] if member.fault else []
        if member.has_state_db and not allow_state_db:
            invalid.append(_NOT_ALLOWED)
        doubt = [f"it {member.doubt}"] if member.doubt and not member.fault else []
        return Decision(member, Fate.INVALID if invalid else Fate.SURVIVES, (*invalid, reason, *doubt))

    if not newer:
        return stays("the newest of its series")
    cover = next((other for other in newer if not gap(other, member, allow_state_db, now)), None)
    if not cover:
        return stays(gap(newer[0], member, allow_state_db, now))
    if trouble := _live_trouble(member):
        return stays(trouble)
    relies_on = [cover]
    if not allow_state_db and cover.has_state_db and not member.has_state_db and not member.fault:
        valid = next((other for other in newer if not other.flaw and not other.has_state_db), None)
        if not valid:
            return stays("the newest sound one of its series without a full state.db")
        relies_on.append(valid)
    reasons = [f"superseded by {cover.label}, which is newer, covers its contents and tested sound"]
    if member.live:
        reasons.append(f"the live {show(member.name.original)} is newer and sound")
    return Decision(member, Fate.SUPERSEDED, tuple(reasons), tuple(relies_on))


def _live_trouble(member: Member) -> str:
    if not member.name.original:
        return ""
    name = show(member.name.original)
    if not member.live:
        return f"there is no live database {name} beside it"
    if member.live.fault:
        return f"the live {name} {member.live.fault}"
    # Where the name is far older than both mtimes, a few seconds between those say nothing.
    slack = CLOCK_SLACK if member.time < member.live.modified - DAY else 0
    if member.live.modified <= max(member.time, member.modified - slack):
        return f"the live {name} is no newer than this copy"
    return ""
