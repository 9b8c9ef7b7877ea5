"""What grew since the last scan, and the big files of the last few days."""

from collections.abc import Iterator

from genie_tui.engine.insight.findings.case import Case
from genie_tui.engine.insight.findings.model import Checked, Finding, some
from genie_tui.engine.system.paths import look
from genie_tui.engine.text import DAY, HOUR, count, size, span

_RECENT = 3 * DAY
_MOST = 5


def recent_files(case: Case) -> Iterator[Finding | Checked]:
    files = [f for f in case.big_files if f.bytes >= case.big and -HOUR < case.now - f.mtime < _RECENT]
    seen: set[int] = set()
    for file in files:
        info = look(file.path)
        if not info or info.st_ino in seen:
            continue
        seen.add(info.st_ino)
        writers = some(
            (f"open for writing in {h.process}" for h in case.processes.holding(info) if h.writing), 2
        )
        yield Finding(
            "growth",
            file.path,
            file.bytes,
            f"A big file, changed {span(case.now - file.mtime)} ago",
            "If the disk filled in the last few days, see what wrote this and whether it will do so again.",
            (*writers, *some((f"named by {job}" for job in case.jobs.referring_to(file.path)), 2)),
            ("how much of it is new: a change of one byte also moves a file's time",),
            {"period": "3 days"},
        )
        if len(seen) == _MOST:
            break
    total = f", {size(sum(file.bytes for file in files))} in all" if files else ""
    shown = f"; the biggest {_MOST} are listed" if len(files) > _MOST else ""
    changed = f"{count(len(files), 'file')} over {size(case.big)} changed in 3 days"
    yield Checked("recent growth", changed + total + shown)
