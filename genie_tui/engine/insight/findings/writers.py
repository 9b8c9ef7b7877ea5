"""Which job really writes each backup folder."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass

from genie_tui.engine.errors import check_stop
from genie_tui.engine.insight.findings.inquiry import Inquiry
from genie_tui.engine.insight.findings.model import Checked, Finding, some
from genie_tui.engine.jobs.disk_changes import is_copy, prunes_in, written_by
from genie_tui.engine.jobs.sources import Job
from genie_tui.engine.jobs.steps import Step, fixed_part
from genie_tui.engine.system.paths import lineage, overlap, within
from genie_tui.engine.telltales import BACKUP_FOLDERS
from genie_tui.engine.text import MIB, count, show, span

_MOST = 20
_WRITING_CODE = re.compile(
    r"shutil\.(copy|move|make_archive)|\.backup\(|tarfile\.open|ZipFile\(|write_(text|bytes)|copyFile|writeFile"
    r"|open\([^)\n]*[\"'][wax]b?[\"']|\b(rsync|pg_dump|mysqldump|tar|cp)\b|(?i:vacuum into)"
)


@dataclass(frozen=True)
class Writer:
    job: Job
    script: str
    """The file in which the writing is spelled out."""
    step: Step | None
    """None where a program or a prompt names the folder but its commands cannot be told."""


def real_folder(pattern: str) -> str:
    return os.path.realpath(fixed_part(pattern))


def backup_folders(inquiry: Inquiry) -> list[str]:
    """The scanned folders that the settings, their name or a job's copy mark as backups. Biggest first."""
    named = [*inquiry.session.settings.backup_paths, *(f"{home.path}/backups" for home in inquiry.host.homes)]
    signs = [
        path
        for path in [inquiry.tree.path, *inquiry.tree.signs()]
        if os.path.basename(path) in BACKUP_FOLDERS
    ]
    copies = (step for step in inquiry.jobs.steps if is_copy(step))
    # `/srv/dumps/db-$(date)` makes a new entry on every run.
    dated = [real_folder(path) for step in copies for path in written_by(step) if fixed_part(path) != path]
    sizes = {
        path: node.bytes
        for path in map(os.path.realpath, named)
        if (node := inquiry.tree.find(path)) and node.items
    }
    general = {
        *inquiry.host.user_homes,
        inquiry.host.root,
        inquiry.host.at("/tmp"),
        inquiry.host.at("/var/tmp"),
    }
    for path in {*signs, *dated} - general:
        node, least = inquiry.tree.find(path), 0 if path in dated else max(MIB, inquiry.big // 10)
        if node and node.items and node.bytes >= least and not inquiry.is_installed(path):
            sizes[path] = node.bytes
    outermost = [
        path for path in sizes if not any(above in sizes for above in lineage(os.path.dirname(path)))
    ]
    return sorted(outermost, key=lambda path: (-sizes[path], path))[:_MOST]


def writers_of(inquiry: Inquiry, folder: str) -> list[Writer]:
    """The jobs that write into a folder, those that are switched on and sure to do so first."""
    found = []
    for reference in inquiry.jobs.referring_to(folder):
        job = reference.job
        steps = [s for s in job.steps if any(within(real_folder(path), folder) for path in written_by(s))]
        if step := next(filter(is_copy, steps), steps[0] if steps else None):
            found.append(Writer(job, step.source, step))
        elif _WRITING_CODE.search(job.scripts.get(reference.source, "")) or (
            reference.source == job.source and job.source.endswith("jobs.json") and not job.steps
        ):
            found.append(Writer(job, reference.source, None))
    return sorted(found, key=lambda w: (not w.job.enabled, not (w.step and is_copy(w.step)), w.step is None))


def real_writers(inquiry: Inquiry) -> Iterator[Finding | Checked]:
    folders = backup_folders(inquiry)
    for folder in folders:
        check_stop(inquiry.stop)
        writers = writers_of(inquiry, folder)
        if writers and writers[0].job.enabled:
            yield _written(inquiry, folder, [writer for writer in writers if writer.job.enabled])
        elif not folder.endswith("/state-snapshots"):  # Hermes makes those itself, when it is updated
            yield _unwritten(inquiry, folder, writers)
    looked_at = f"{count(len(folders), 'backup folder')}, against {inquiry.jobs.checked}"
    yield Checked("the real writer", looked_at, some(inquiry.jobs.gaps))


def _written(inquiry: Inquiry, folder: str, writers: list[Writer]) -> Finding:
    first = writers[0]
    evidence = [line for writer in writers[:3] for line in _trail(writer)]
    prunes = [
        f"pruned by {step.place}: {step}"
        for job in inquiry.jobs.enabled
        for step, top in prunes_in(job.steps)
        if overlap(os.path.realpath(top), folder)
    ]
    through = "" if first.script == first.job.source else f", through {show(first.script)}"
    others = f", and by {count(len(writers) - 1, 'other job')}" if writers[1:] else ""
    unchecked = [gap for writer in writers for gap in writer.job.gaps]
    if not first.step:
        unchecked.append(
            f"what {show(first.script)} does with the folder: only shell is read command by command"
        )
    return Finding(
        "writer",
        folder,
        inquiry.bytes_at(folder) or 0,
        f"{'Written' if first.step else 'Probably written'} by {first.job.label}{through}{others}",
        f"To keep fewer or smaller backups, change {first.step.place if first.step else show(first.script)}.",
        (*evidence, *(some(prunes, 2) or ["no shell command of any job prunes it"])),
        some(unchecked),
        {"job": first.job.source, "script": first.script},
    )


def _trail(writer: Writer) -> Iterator[str]:
    job, step = writer.job, writer.step
    scripts = step.via if step else (writer.script,)
    chain = [job.label + (f" ({job.schedule})" if job.schedule else "")]
    yield " runs ".join([*chain, *(show(script) for script in scripts if script != job.source)])
    if step:
        yield f"{step.place}: {step}"


def _unwritten(inquiry: Inquiry, folder: str, switched_off: list[Writer]) -> Finding:
    node = inquiry.tree.find(folder)
    assert node
    holders = (hold for hold in inquiry.processes.under(folder) if hold.writing)
    return Finding(
        "writer",
        folder,
        node.bytes,
        "No cron entry, timer or Hermes job was found that writes this backup folder",
        "If you count on these backups being made, they may have stopped. "
        "Otherwise a person, a running program or another machine makes them.",
        (
            f"last changed {span(inquiry.now - node.newest)} ago",
            *some((f"{show(hold.path)} is {hold}" for hold in holders), 2),
            *some((f"{writer.job.label} would write it, but is switched off" for writer in switched_off), 2),
        ),
        ("programs that keep a schedule of their own", *some(inquiry.jobs.gaps)),
        {"job": None, "script": None},
    )
