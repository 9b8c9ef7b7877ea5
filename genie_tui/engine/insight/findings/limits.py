"""Every limit that should keep a folder small, tried on the files that are really there."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from genie_tui.engine.errors import cause
from genie_tui.engine.insight.findings.fixes import cleans_by_itself
from genie_tui.engine.insight.findings.inquiry import Inquiry
from genie_tui.engine.insight.findings.piles import MOST_ENTRIES, entries_in, files_among
from genie_tui.engine.jobs import ageing
from genie_tui.engine.jobs.disk_changes import prunes_in
from genie_tui.engine.jobs.selections import EVER, Entry, NotUnderstood, Selection, selection
from genie_tui.engine.jobs.sources import Job
from genie_tui.engine.jobs.steps import Step, existing
from genie_tui.engine.settings.retention import Retention
from genie_tui.engine.system import tmpfiles
from genie_tui.engine.system.paths import overlap
from genie_tui.engine.text import DAY, HOUR, plain, show

_SLACK = DAY + 2 * HOUR


@dataclass(frozen=True, eq=False)
class Prune:
    """A job's command that removes old files."""

    job: Job
    step: Step
    following: Sequence[Step]
    top: str
    """The folder that it thins, as the job spells it."""


@dataclass(frozen=True, eq=False)
class PruneLimit:
    name: str
    """Such as `the prune in /opt/backup.sh:5`."""
    text: str
    folder: str
    period: float
    """The longest time between two of its runs."""
    why_never: str = ""
    prune: Prune | None = None
    chosen: Selection | None = None
    """None if it could not be worked out."""
    unchecked: str = ""
    advice: str = ""
    """What to do if it fails, for a limit that is no job's command."""
    line: tmpfiles.TmpfilesLine | None = None
    covered: Sequence[Entry] = ()
    """The files that it removes once they are old enough."""
    due: Sequence[Entry] = ()
    overdue: Sequence[Entry] = ()
    """The files that an earlier run should have removed."""

    @property
    def works(self) -> bool:
        return bool(self.covered) and not (self.why_never or self.overdue)

    def tried(self, chosen: Selection, entries: Sequence[Entry]) -> "PruneLimit":
        covered, due, overdue = (chosen.removes(entries, at) for at in (EVER, 0, -self.period - _SLACK))
        cut_short = f"{self.name} was tried on only the first {MOST_ENTRIES:,} entries of {show(self.folder)}"
        unchecked = cut_short if len(entries) >= MOST_ENTRIES else ""
        return replace(self, chosen=chosen, covered=covered, due=due, overdue=overdue, unchecked=unchecked)


def limits(inquiry: Inquiry) -> list[PruneLimit]:
    """Ask through `Inquiry.fact`. A limit on a folder that is small or was not scanned is not tried."""
    found: dict[object, PruneLimit] = {}
    for job in inquiry.jobs.enabled:
        for limit in _prunes(inquiry, job, job.steps, ""):
            found.setdefault((limit.name, limit.text, limit.folder), limit)
    for job in inquiry.jobs.jobs:
        for limit in _prunes(inquiry, job, job.never_run, job.why_never):
            found.setdefault((limit.name, limit.text, limit.folder), limit)
    settings = (_setting(inquiry, entry) for entry in inquiry.session.settings.retention)
    return [*found.values(), *settings, *_tmpfiles(inquiry)]


def _is_worth_trying(inquiry: Inquiry, folder: str) -> bool:
    node = inquiry.tree.find(folder) or (overlap(folder, inquiry.tree.path) and inquiry.tree.root)
    return bool(node and node.bytes >= inquiry.big // 10 and os.path.isdir(folder))


def _prunes(inquiry: Inquiry, job: Job, steps: tuple[Step, ...], why_never: str) -> Iterator[PruneLimit]:
    for step, top in prunes_in(steps):
        if not inquiry.is_operators(step.source) or inquiry.view.mounts.may_hang(top):
            continue
        prune = Prune(job, step, steps[steps.index(step) + 1 :][:8], top)
        name, folder = f"the prune in {step.place}", os.path.realpath(top)
        limit = PruneLimit(name, str(step), folder, period_of(job.schedule), why_never, prune)
        try:
            if _is_worth_trying(inquiry, folder):
                chosen = selection(step, prune.following, top, inquiry.now)
                limit = limit.tried(chosen, entries_in(inquiry, folder))
        except NotUnderstood as error:
            limit = replace(limit, unchecked=f"{name}: {error}")
        except OSError as error:
            limit = replace(limit, unchecked=f"{name}: {show(folder)} could not be read: {cause(error)}")
        yield limit


def period_of(schedule: str) -> float:
    """Errs on the long side, so that a prune is not called late before its day."""
    fields = schedule.split()
    if len(fields) == 5 and re.fullmatch(r"[\d*,/~-]+", fields[0]):
        _, _, day, month, weekday = fields
        return DAY * (366 if month != "*" else 31 if day != "*" else 7 if weekday != "*" else 1)
    days = {
        r"yearly|annual|quarterly|reboot|once|^$": 366,
        r"month|\*-[\d*]+-\d|^\d\d+$": 31,
        r"week|Mon|Tue|Wed|Thu|Fri|Sat|Sun|^[2-9]$|\d ?d": 7,
    }
    return DAY * next((length for words, length in days.items() if re.search(words, schedule)), 1)


def selection_of(entry: Retention, now: float) -> Selection:
    def removes(entries: Sequence[Entry], later: float) -> list[Entry]:
        files = [file for file in files_among(entries) if entry.covers(file[0])]
        if later >= EVER:
            return files
        # What became surplus since the last run is not late yet.
        before = sorted((f for f in files if f[1].st_mtime <= now + later), key=lambda f: -f[1].st_mtime)
        cutoff = now + later - entry.older_than_days * DAY
        return [file for file in before[entry.keep_newest :] if file[1].st_mtime <= cutoff]

    return Selection(removes, entry.older_than_days, entry.keep_newest)


def runs_tmpfiles(inquiry: Inquiry) -> bool:
    return any(step.program == "systemd-tmpfiles" and "--clean" in step.words for step in inquiry.jobs.steps)


def _tmpfiles(inquiry: Inquiry) -> Iterator[PruneLimit]:
    lines = ageing.lines_in_force(inquiry.host)
    why_never = (
        "" if runs_tmpfiles(inquiry) or inquiry.jobs.unread else "no timer runs systemd-tmpfiles --clean"
    )
    for line in filter(ageing.cleans, lines):
        for folder in map(os.path.realpath, existing(inquiry.host.at(line.path), inquiry.view.mounts)):
            if not _is_worth_trying(inquiry, folder):
                continue
            name, text = f"the tmpfiles.d line in {line.place}", plain(f"{line.kind} {line.path} {line.age}")
            advice = "See that it runs, and what it says: systemctl status systemd-tmpfiles-clean.timer"
            limit = PruneLimit(name, text, folder, DAY, why_never, advice=advice, line=line)
            try:
                chosen = ageing.selection(inquiry.host, line, lines, inquiry.now)
                yield limit.tried(chosen, entries_in(inquiry, folder))
            except NotUnderstood as error:
                yield replace(limit, unchecked=f"{name}: {error}")
            except OSError as error:
                yield replace(limit, unchecked=f"{name}: {show(folder)} could not be read: {cause(error)}")


def _setting(inquiry: Inquiry, entry: Retention) -> PruneLimit:
    known = cleans_by_itself(inquiry) or inquiry.jobs.unread
    limit = PruneLimit(
        f"the retention entry in {entry.origin}",
        f"{entry.then} {plain(entry.match)} when {entry.in_words}",
        entry.path,
        7 * DAY,
        "" if known else "no job runs genie --clean",
        advice="Run genie --clean; with --dry-run, it says why any file would stay."
        if known
        else "Have it run every week: genie --schedule cron prints the job.",
    )
    if not _is_worth_trying(inquiry, entry.path):
        return limit
    return limit.tried(selection_of(entry, inquiry.now), entries_in(inquiry, entry.path))
