"""What the rules propose, what they keep, and why."""

import os
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, replace
from threading import Event

from genie_tui.engine.model import Advice, Note, Ruling, Verdict
from genie_tui.engine.plan.finders import run_finders
from genie_tui.engine.plan.model import REMOVALS, Item, Plan, assemble
from genie_tui.engine.plan.planner import Planner
from genie_tui.engine.session import Session
from genie_tui.engine.system.mounts import Mounts
from genie_tui.engine.system.paths import lineage, overlap, within
from genie_tui.engine.text import count


@dataclass(frozen=True)
class Survey:
    proposals: tuple[Item, ...] = ()
    """Safest first, then biggest first."""
    kept: tuple[Ruling, ...] = ()
    notes: tuple[Note, ...] = ()
    claims: tuple[Ruling, ...] = ()
    """The rules' own words, before any barrier."""
    advice: tuple[Advice, ...] = ()
    """Biggest first."""

    def safe(self, tier: int = 2) -> tuple[Item, ...]:
        autos = (item for item in self.proposals if item.verdict is Verdict.AUTO)
        return tuple(item for item in autos if (item.ruling.tier or 1) <= tier)

    def safe_plan(self, tier: int = 2) -> Plan:
        """What `--clean` runs."""
        return assemble(self.safe(tier))

    def without(self, path: str) -> "Survey":
        return replace(self, proposals=tuple(item for item in self.proposals if not overlap(item.path, path)))


def by_category(items: Iterable[Item]) -> dict[str, list[Item]]:
    """The biggest category first, each with its biggest item first."""
    groups: dict[str, list[Item]] = {}
    for item in sorted(items, key=lambda item: -item.frees):
        groups.setdefault(item.ruling.category, []).append(item)
    return dict(sorted(groups.items(), key=lambda group: -sum(item.frees for item in group[1])))


def survey(
    session: Session,
    path: str | None = None,
    *,
    volumes: Collection[str] | None = None,
    found: Iterable[str] = (),
    only_safe: bool = False,
    stop: Event | None = None,
) -> Survey:
    """Ask every rule about its known places: under `path`, on the mount points in `volumes`, or everywhere.

    `found` is a scan's `Tree.found()`. With `only_safe`, what needs a person is listed as kept, unmeasured.
    """
    planner = Planner(session, stop)
    top, mounts = os.path.realpath(path or session.host.root), planner.view.mounts
    on_volume = _on_volumes(mounts, volumes)

    def wants(place: str) -> bool:
        return overlap(place, top) and (on_volume(place) or any(within(v, place) for v in volumes or ()))

    answers = run_finders(planner.view.asking(wants, found, proposing=not only_safe))
    claims = [one for one in answers if isinstance(one, Ruling)]
    notes = [one for one in answers if isinstance(one, Note)]
    advice = [
        one for one in answers if isinstance(one, Advice) and overlap(one.path, top) and on_volume(one.path)
    ]
    notes += [
        Note(f"Nothing is safe to remove unasked while {why}", True) for why in planner.view.keeps.problems
    ]
    if session.host.uid and (hidden := planner.view.processes.unreadable):
        number = count(len(hidden), "process", "processes")
        notes.append(
            Note(f"Without root, {number} cannot be inspected; none is taken to use your own files.")
        )
    asked = [ruling for ruling in claims if within(ruling.path, top) and on_volume(ruling.path)]
    offered = {
        (ruling.path, ruling.action): ruling
        for ruling in sorted(asked, key=lambda ruling: ruling.verdict.strictness)
        if ruling.proposed and (ruling.verdict is Verdict.AUTO or not only_safe)
    }
    kept = [ruling for ruling in asked if (ruling.path, ruling.action) not in offered]
    proposals = []
    for ruling, outcome in zip(offered.values(), planner.weigh(list(offered.values()), claims), strict=True):
        if isinstance(outcome, Ruling):
            kept.append(outcome)
        elif _still_offered(outcome, ruling, only_safe):
            proposals.append(outcome)
        else:
            kept.append(outcome.ruling)
    proposals = _independent(proposals)
    proposals.sort(key=lambda item: (item.verdict.strictness, -item.frees, item.path))
    return Survey(
        tuple(proposals),
        tuple(dict.fromkeys(kept)),
        tuple(dict.fromkeys(notes)),
        tuple(claims),
        tuple(sorted(advice, key=lambda one: -one.bytes)),
    )


def _on_volumes(mounts: Mounts, volumes: Collection[str] | None) -> Callable[[str], bool]:
    """By device, so that a bind mount or a subvolume of a full disk counts as that disk."""
    devices = {mounts.holding(point).device for point in volumes or ()}
    return lambda path: volumes is None or mounts.holding(path).device in devices


def _still_offered(item: Item, proposal: Ruling, only_safe: bool) -> bool:
    """What turned out to hold the only copy of something is no longer urged on anyone."""
    no_stricter = item.verdict.strictness <= proposal.verdict.strictness
    return no_stricter or (item.verdict is Verdict.OWNER and not only_safe)


def _independent(proposals: list[Item]) -> list[Item]:
    """No safe item may rest on another that goes with it, as a clone does on a remote in /tmp.

    And what lies in a safe item, such as a clone's `node_modules`, is no decision of its own.
    """
    together = assemble(item for item in proposals if item.verdict is Verdict.AUTO)
    raised = {item.path: item for item in together.items if item.verdict is not Verdict.AUTO}
    going = {item.path for item in together.items if item.ruling.action in REMOVALS} - raised.keys()
    return [
        raised.get(item.path, item) if item.verdict is Verdict.AUTO else item
        for item in proposals
        if item.verdict is Verdict.AUTO or going.isdisjoint(lineage(os.path.dirname(item.path)))
    ]
