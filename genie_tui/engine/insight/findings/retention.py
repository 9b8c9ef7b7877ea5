"""Retention that cannot work: a prune aimed at nothing, or one that a full disk keeps from running."""

import os
from collections.abc import Iterator

from genie_tui.engine.insight.findings.inquiry import Inquiry
from genie_tui.engine.insight.findings.model import Checked, Finding, some
from genie_tui.engine.insight.findings.partial import partial_backups
from genie_tui.engine.insight.findings.writers import backup_folders, real_folder
from genie_tui.engine.jobs.disk_changes import copied_by, is_copy, operands, prunes_in, written_by
from genie_tui.engine.jobs.sources import Job
from genie_tui.engine.jobs.steps import Step, fixed_part
from genie_tui.engine.system.paths import lineage, overlap
from genie_tui.engine.text import count, show, size

_KIND = "dead-retention"
_UNRUN = "which branches of the script are taken: it was read, not run"


def dead_retention(inquiry: Inquiry) -> Iterator[Finding | Checked]:
    seen: set[tuple[str, int, str]] = set()
    for job in inquiry.jobs.enabled:
        prunes = [(step, top) for step, top in prunes_in(job.steps) if not inquiry.is_installed(step.source)]
        for step, top in prunes:
            if (step.source, step.line, top) in seen:
                continue
            seen.add((step.source, step.line, top))
            if _is_missing(top):
                yield from _aimed_at_nothing(inquiry, job, step, top)
            elif all(_blocking_copy(inquiry, other, top) for other, there in prunes if there == top):
                yield from _after_the_copy(inquiry, job, step, top)
    yield from _settings(inquiry)
    for folder in backup_folders(inquiry):
        yield from partial_backups(inquiry, folder)
    looked_at = f"{count(len(seen), 'prune')} in the jobs' shell commands, genie's settings, dated backups"
    yield Checked("dead retention", looked_at, some(inquiry.jobs.unread))


def _is_missing(path: str) -> bool:
    try:
        os.stat(path)
    except OSError as error:
        return isinstance(error, FileNotFoundError | NotADirectoryError)
    return False


def _aimed_at_nothing(inquiry: Inquiry, job: Job, prune: Step, top: str) -> Iterator[Finding]:
    made = [path for step in job.steps if step.program == "mkdir" for path in operands(step)]
    copies = [(step, real_folder(path)) for step in job.steps if is_copy(step) for path in written_by(step)]
    if any(top in lineage(path) for path in [*made, *(folder for _, folder in copies)]):
        return  # the job makes it, and has not run yet
    tested = any(step.program in ("[", "[[", "test") and top in step.paths for step in job.steps)
    if tested and not copies:
        return  # a general clean-up that expects it to be absent on some machines
    if not any(map(inquiry.covers, [top, prune.source, *(folder for _, folder in copies)])):
        return
    piles = {folder: inquiry.bytes_at(folder) or 0 for _, folder in copies}
    evidence = [f"{prune.place}: {prune}", f"run by {job.label}"]
    evidence += some((f"the same job fills {show(path)} ({size(held)})" for path, held in piles.items()), 3)
    yield Finding(
        _KIND,
        top,
        max(piles.values(), default=0),
        f"The prune in {prune.place} names this path, which does not exist",
        f"Point {prune.place} at the folder that is really written, or remove the line.",
        tuple(evidence),
        (_UNRUN, *some(job.gaps)),
        {"script": prune.source, "line": prune.line},
    )


def _blocking_copy(inquiry: Inquiry, prune: Step, top: str) -> Step | None:
    """A big copy that has to succeed before the prune runs."""
    step = prune.after
    while step:
        if is_copy(step) and any(
            overlap(real_folder(path), os.path.realpath(top)) for path in written_by(step)
        ):
            known = [inquiry.bytes_at(path) for path in copied_by(step) if fixed_part(path) == path]
            sizes = [amount for amount in known if amount is not None]
            if (sum(sizes) if sizes else inquiry.bytes_at(top) or 0) >= inquiry.big:
                return step
        step = step.after
    return None


def _after_the_copy(inquiry: Inquiry, job: Job, prune: Step, top: str) -> Iterator[Finding]:
    copy, folder = _blocking_copy(inquiry, prune, top), os.path.realpath(top)
    if copy and inquiry.tree.find(folder):
        yield Finding(
            _KIND,
            folder,
            inquiry.bytes_at(folder) or 0,
            f"The prune in {prune.place} follows a big copy, and never runs when that copy fails",
            "Once the disk is too full for the copy, nothing is pruned again. In "
            f"{show(prune.source)}, prune before the copy, and always spare the last complete backup.",
            (
                f"run by {job.label}",
                f"copy, {copy.place}: {copy}",
                "a failure there ends the job (`set -e` or `&&`)",
                f"prune, {prune.place}: {prune}",
            ),
            (_UNRUN, *some(job.gaps)),
            {"script": prune.source, "line": prune.line},
        )


def _settings(inquiry: Inquiry) -> Iterator[Finding]:
    """Only what the user set: a default that names nothing is no mistake."""
    named: dict[str, str] = {}
    for settings in [inquiry.session.settings, *inquiry.session.settings.by_home.values()]:
        paths = {"backup_paths": settings.backup_paths, "git_clones_path": (settings.git_clones_path,)}
        named |= {path: key for key in paths if key in settings.chosen for path in paths[key] if path}
    for path, key in named.items():
        if inquiry.covers(path) and _is_missing(fixed_part(path)):
            yield Finding(
                _KIND,
                path,
                0,
                f"genie's setting {key} names this path, which does not exist",
                f"Correct {key}; until then genie thins nothing there.",
                facts={"setting": key},
            )
