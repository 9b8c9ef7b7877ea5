"""The upkeep report, for people and for programs."""

from collections.abc import Iterator, Sequence
from typing import Any

from genie_tui.engine.model import Result
from genie_tui.engine.system.host import Host
from genie_tui.engine.text import count, show, size, when
from genie_tui.engine.upkeep.model import Section
from genie_tui.engine.upkeep.routine import Upkeep

_TITLES = {"memory": "Memory", "skills": "Skills", "litter": "Litter", "git": "Workspace git"}
_MOST_PATHS = 10


def as_markdown(host: Host, upkeep: Upkeep, results: Sequence[Result]) -> Iterator[str]:
    yield from (f"# Agent upkeep, {when(host.clock())}", "", "## Action items", "")
    several = len(upkeep.homes) > 1
    for item in (items := action_items(upkeep)):
        about = f"{show(item['profile'])}: " if several and item["profile"] else ""
        yield f"- [ ] {'**Urgent:** ' * item['urgent']}{about}{item['text']}"
    yield from [] if items else ["None."]
    changes = [*_changes(upkeep, results), *(f"- {line}" for line in upkeep.held_back)]
    yield from ("", "## Changes", "", *(changes or ["None."]))
    for home, sections in upkeep.homes.items():
        yield from ("", f"## {show(home.name)}: {show(home.path)}")
        for section in sections:
            yield from ("", f"### {_TITLES[section.area]}", "", *(f"- {line}" for line in section.lines))
    yield from ("", "## System", "", *(f"- {line}" for line in upkeep.system.lines))
    if not upkeep.homes:
        yield f"- No Hermes home at {show(host.hermes_root)}; name one with --hermes-home"


def as_json(upkeep: Upkeep) -> dict[str, Any]:
    homes = [
        {"path": home.path, "profile": home.name, **{section.area: section.facts for section in sections}}
        for home, sections in upkeep.homes.items()
    ]
    return {
        "homes": homes,
        "system": upkeep.system.facts,
        "action_items": action_items(upkeep),
        "held_back": upkeep.held_back,
    }


def action_items(upkeep: Upkeep) -> list[dict[str, Any]]:
    """The urgent ones first."""
    sections: list[tuple[str | None, Section]] = [(None, upkeep.system)]
    sections += [(home.name, section) for home, own in upkeep.homes.items() for section in own]
    items = [
        {"profile": name, "area": section.area, "urgent": item.urgent, "text": item.text}
        for name, section in sections
        for item in section.items
    ]
    return sorted(items, key=lambda item: not item["urgent"])


def _changes(upkeep: Upkeep, results: Sequence[Result]) -> Iterator[str]:
    asked = {(chore.action, chore.path): chore.what for chore in upkeep.chores}
    removals = [
        result for result in results if (result.action, result.path) not in asked and not result.error
    ]
    if removals:
        verb = "Removed" if removals[0].outcome == "done" else "Would remove"
        freed = size(sum(result.freed_bytes for result in removals))
        yield f"- {verb} {count(len(removals), 'item')} of litter, {freed}"
        yield from (f"  - {show(result.path)}" for result in removals[:_MOST_PATHS])
        yield from [f"  - and {len(removals) - _MOST_PATHS:,} more"] if len(removals) > _MOST_PATHS else []
    for result in results:
        what, path = asked.get((result.action, result.path)), show(result.path)
        if result.error:
            outcome = result.outcome.capitalize()
            yield f"- **{outcome}:** {path}: could not {what or 'remove it'}: {result.error}"
        elif what:
            yield f"- {path}: " + (result.note if result.outcome == "done" else f"would {what}")
