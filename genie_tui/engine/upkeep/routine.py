"""The daily self-check: `examine` looks and plans, and `carry_out` does what was planned."""

import os
from dataclasses import dataclass, replace
from threading import Event
from typing import NamedTuple

from genie_tui.engine.errors import BadInput, GenieError, Refused, Stopped, cause
from genie_tui.engine.model import Result, Ruling, Verdict
from genie_tui.engine.plan.finders import look_at
from genie_tui.engine.plan.model import Plan, assemble
from genie_tui.engine.plan.planner import plan_rulings
from genie_tui.engine.rules.judge.keeps import Keeps
from genie_tui.engine.run.executor import Report, exclusive, execute
from genie_tui.engine.session import Session
from genie_tui.engine.store.joined_runs import join_runs
from genie_tui.engine.store.manifest import Manifest
from genie_tui.engine.system.host import Home
from genie_tui.engine.system.paths import within
from genie_tui.engine.text import show
from genie_tui.engine.upkeep import litter, memory, skill_archive, skills, system, workspace_git
from genie_tui.engine.upkeep.model import Chore, Section, some


class Sections(NamedTuple):
    memory: Section
    skills: Section
    litter: Section
    git: Section


@dataclass(frozen=True)
class Upkeep:
    homes: dict[Home, Sections]
    system: Section
    chores: tuple[Chore, ...]
    held_back: tuple[str, ...]
    """Chores that may not be done, each as a sentence."""
    litter: Plan
    spared: tuple[Ruling, ...]
    """Litter that stays: held, kept, or someone else's."""


def examine(
    session: Session,
    commit: bool = False,
    archive: str | None = None,
    restore: str | None = None,
    stop: Event | None = None,
) -> Upkeep:
    """Writes nothing. Skills are named in the active home; one that cannot move raises."""
    host, now = session.host, session.host.clock()
    keeps = look_at(session).keeps
    moves = _skill_moves(session, keeps, archive, restore)
    homes: dict[Home, Sections] = {}
    rulings: list[Ruling] = []
    thinned: list[Ruling] = []
    big_logs: list[tuple[str, int]] = []
    for home in host.managed_homes:
        found = litter.take_inventory(host, home, now, stop)
        remembered = memory.check(host, home)
        changing = bool(remembered.chores) or any(host.home_of(move.path) == home for move in moves)
        history = workspace_git.check(host, home, now, commit, stop, changing)
        homes[home] = Sections(remembered, skills.check(host, home, now), litter.describe(found), history)
        big_logs += found.big_logs
        thinned += found.thinned
        rulings += [] if _only_rehearses(session, home) else found.litter
    chores, held_back = list(moves), []
    for chore in (chore for sections in homes.values() for section in sections for chore in section.chores):
        if why := _objection(session, keeps, chore):
            held_back.append(f"{show(chore.path)}: did not {chore.what}: {why}")
        else:
            chores.append(chore)
    plan = plan_rulings(session, rulings, stop, thinned) if rulings else Plan()
    going = [item for item in plan.items if item.verdict is Verdict.AUTO]
    spared = (*plan.refused, *(item.ruling for item in plan.items if item.verdict is not Verdict.AUTO))
    for home, sections in homes.items():
        if own := [f"{show(one.path)} ({one.reason})" for one in spared if host.home_of(one.path) == home]:
            sections.litter.lines.append(f"Litter that stays: {some(own, '; ', 3)}")
    machine = system.check(host, big_logs, stop)
    return Upkeep(homes, machine, tuple(chores), tuple(held_back), assemble(going), spared)


def carry_out(session: Session, upkeep: Upkeep, stop: Event | None = None) -> Report:
    """Litter goes first: that makes room, and a skill that is about to move may hold some."""
    with exclusive(session):
        report = execute(session, upkeep.litter, stop=stop)
        if session.rehearsing or not upkeep.chores:
            planned = (
                Result(chore.path, chore.action, "planned", note=chore.what) for chore in upkeep.chores
            )
            return replace(report, results=(*report.results, *planned))
        intent = [
            {"path": chore.path, "action": chore.action, "reason": chore.what} for chore in upkeep.chores
        ]
        manifest, results = Manifest(session.host, intent), []
        for chore in upkeep.chores:
            results.append(_attempt(session, chore, manifest, stop))
            manifest.result(results[-1])
        manifest.close()
        unsaved = report.unsaved_manifest + ("" if manifest.path else manifest.text)
        path = join_runs(report.manifest, manifest.path)
        return replace(report, results=(*report.results, *results), manifest=path, unsaved_manifest=unsaved)


def reviewed(session: Session, upkeep: Upkeep) -> Upkeep:
    """With the homes as they are after the chores, so that no action item asks for what was just done."""
    host, now = session.host, session.host.clock()
    homes = {
        home: Sections(
            memory.check(host, home),
            skills.check(host, home, now),
            old.litter,
            workspace_git.check(host, home, now, False),
        )
        for home, old in upkeep.homes.items()
    }
    return replace(upkeep, homes=homes)


def _attempt(session: Session, chore: Chore, manifest: Manifest, stop: Event | None) -> Result:
    if stop and stop.is_set():
        return Result(chore.path, chore.action, "skipped", error="the run was stopped before this began")
    if why := _objection(session, look_at(session).keeps, chore):
        return Result(chore.path, chore.action, "skipped", error=why)
    manifest.begin(chore.path)
    try:
        return Result(chore.path, chore.action, "done", note=chore.do())
    except Stopped:
        return Result(chore.path, chore.action, "interrupted", error="the run was stopped")
    except (GenieError, OSError) as error:
        return Result(chore.path, chore.action, "failed", error=cause(error))


def _skill_moves(session: Session, keeps: Keeps, archive: str | None, restore: str | None) -> list[Chore]:
    host = session.host
    if not (archive or restore):
        return []
    if not (home := host.home_of(host.active_home)):
        raise BadInput(f"there is no Hermes home at {show(host.active_home)}, so there are no skills")
    moves = [skill_archive.archiving(host, home, archive)] if archive else []
    moves += [skill_archive.restoring(home, restore)] if restore else []
    for move in moves:
        inside = next(keeps.under(move.path, []), None)
        if why := _objection(session, keeps, replace(move, path=inside or move.path)):
            raise Refused(f"{show(move.path)} stays: {why}")
    return moves


def _only_rehearses(session: Session, home: Home | None) -> bool:
    """A profile's own `dry_run` holds even while another profile is the active one."""
    return bool(home and session.settings.for_home(home.path).dry_run and not session.rehearsing)


def _objection(session: Session, keeps: Keeps, chore: Chore) -> str:
    real = os.path.realpath(chore.path)
    if not within(real, session.host.root):
        return f"it is outside {show(session.host.root)}"
    if _only_rehearses(session, session.host.home_of(chore.path)):
        return "its home sets dry_run"
    if kept := keeps.covering(chore.path) or keeps.covering(real):
        return f"{show(kept[0])} is on the keep list ({kept[1]})"
    return keeps.problem(real, []) or ""
