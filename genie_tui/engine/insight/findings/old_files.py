"""What a limit on age would free in the folders where files pile up."""

from collections.abc import Iterator

from genie_tui.engine.insight.ages import histogram
from genie_tui.engine.insight.findings.inquiry import Inquiry
from genie_tui.engine.insight.findings.model import Checked, Finding, some
from genie_tui.engine.jobs.disk_changes import prunes_in
from genie_tui.engine.scan.tree import Node
from genie_tui.engine.system.paths import lineage, within
from genie_tui.engine.telltales import BACKUP_FOLDERS
from genie_tui.engine.text import count, show, size

_MOST = 5
_PILES = {
    *("log", "logs", "output", "outputs", "sessions", "checkpoints", "snapshots", "dumps", "archive"),
    *("archives", "recordings", "screenshots", "traces", "journal", "spool", "tmp", "crash", "runs"),
    *BACKUP_FOLDERS,
}


def age_cliffs(inquiry: Inquiry) -> Iterator[Finding | Checked]:
    pruned = [
        (top, f"pruned by {step.place}: {step}")
        for job in inquiry.jobs.enabled
        for step, top in prunes_in(job.steps)
        if not inquiry.is_installed(step.source)
    ]
    asked = set() if inquiry.whole or inquiry.tree.path == inquiry.host.root else {inquiry.tree.path}
    named = {top for top, _ in pruned}
    piles = {
        path: node
        for path, node in inquiry.folders
        if node.bytes >= inquiry.big
        and (node.name in _PILES or path in named)
        and not inquiry.is_installed(path)
    }
    outermost = [path for path in piles if sum(folder in piles for folder in lineage(path)) == 1]
    chosen = sorted({*asked, *sorted(outermost, key=lambda path: -piles[path].bytes)[:_MOST]})
    for path in chosen:
        node = inquiry.tree.find(path)
        if node and node.bytes >= inquiry.big:
            yield from _cliff(
                inquiry, path, node, some((line for top, line in pruned if within(path, top)), 2)
            )
    yield Checked("age cliff", f"the ages of the files in {count(len(chosen), 'folder')} where files pile up")


def _cliff(inquiry: Inquiry, path: str, node: Node, prunes: tuple[str, ...]) -> Iterator[Finding]:
    ages = histogram(inquiry.tree, path)
    if ages.files < 2:
        return
    frees = {limit.days: limit.bytes for limit in ages.limits}
    rows = [
        f"over {old.days} days old: {size(old.bytes)} in {count(old.files, 'file')}" for old in ages.limits
    ]
    # The most lenient limit that still frees half of what the strictest would.
    best = max(days for days in frees if 2 * frees[days] >= frees[7])
    if 20 * frees[7] < ages.bytes:
        nearly = "nearly " if frees[7] else ""
        summary = (
            f"No age limit helps: {nearly}all of the {size(ages.bytes)} in {show(path)} is under 7 days old"
        )
        advice = "A prune by age is no cure here. Write less, or keep a fixed number or size."
    else:
        summary = (
            f"A {best}-day limit would free {size(frees[best])} of the {size(node.bytes)} in {show(path)}"
        )
        summary += "" if frees[30] else "; a 30-day limit frees nothing"
        advice = f"If {best} days of these are enough, thin the folder by age and have a job keep it so."
    if frees[7] and not BACKUP_FOLDERS.isdisjoint(path.split("/")):
        advice = "Do not thin backups by age alone: an old one may be the last complete one. "
        advice += "genie --assess shows which of them a newer one covers."
    yield Finding(
        "age-cliff",
        path,
        frees[7],
        summary,
        advice,
        (*rows, *prunes),
        ("whether the old files are still needed; files with several hard links are not counted",),
        {"frees": {str(days): amount for days, amount in frees.items()}},
    )
