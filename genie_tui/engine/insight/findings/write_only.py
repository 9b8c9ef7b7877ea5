"""Big files that only grow, and that nothing rotates."""

import os
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase

from genie_tui.engine.errors import check_stop
from genie_tui.engine.insight.findings.inquiry import Inquiry
from genie_tui.engine.insight.findings.model import Checked, Finding, some
from genie_tui.engine.jobs.disk_changes import pruned_by
from genie_tui.engine.jobs.steps import fixed_part, locate, reaches
from genie_tui.engine.scan.tree import BigFile
from genie_tui.engine.system.paths import children, look, read_head, within
from genie_tui.engine.system.processes import Hold
from genie_tui.engine.text import DAY, KIB, MIB, count, show, size, span

_ALIVE = 3 * DAY
_MOST = 10
_LOG_NAME = re.compile(r"[._-](log|out|err|trace)$|/logs?/[^/]+$")
_TIMESTAMP = re.compile(rb'\d{4}-\d\d-\d\d[T ]\d\d:\d\d|"(?:ts|time|timestamp)"\s*:')
_ROTATED = r"[._-](?:\d[\d_.T-]*|old|prev|gz|xz|zst|bz2)(?:\.\w+){0,2}"
_DATED = re.compile(r"20\d\d-?[01]\d-?[0-3]\d|\.\d+$")
_ROTATING = {"mv", "gzip", "xz", "zstd", "bzip2", "truncate", "rm", "savelog"}


def write_only(inquiry: Inquiry) -> Iterator[Finding | Checked]:
    recent = [
        file for file in inquiry.big_files if file.bytes >= inquiry.big and file.mtime > inquiry.now - _ALIVE
    ]
    patterns = list(_logrotate_patterns(inquiry)) if recent else []
    found = 0
    for file in recent:
        check_stop(inquiry.stop)
        info = look(file.path)
        holds = inquiry.processes.holding(info) if info else []
        signs = _appended(inquiry, file.path, holds)
        read = any(not hold.writing for hold in holds)
        if signs and not read and not _rotated(inquiry, file.path, patterns) and found < _MOST:
            found += 1
            yield _finding(inquiry, file, signs)
    yield Checked(
        "write-only data",
        f"{count(len(recent), 'file')} over {size(inquiry.big)} changed in 3 days, logrotate, the jobs",
    )


def _appended(inquiry: Inquiry, path: str, holds: list[Hold]) -> list[str]:
    """The signs that lines are only ever added to a file. None if it is not lines of text."""
    head = read_head(path, 64 * KIB).lstrip(b"\0")  # copytruncate can leave a hole at the start
    if b"\0" in head or b"\n" not in head:
        return []
    signs = [f"{hold.process} has it open for appending" for hold in holds if hold.appends()]
    if _LOG_NAME.search(path):
        signs.append("it is lines of text, named like a log")
    elif not path.endswith((".sql", ".csv", ".tsv")) and all(
        map(_TIMESTAMP.search, head.split(b"\n")[:-1][:5])
    ):
        signs.append("it is lines of text, each with a time")
    return signs


def _rotated(inquiry: Inquiry, path: str, patterns: list[str]) -> bool:
    folder, name = os.path.split(path)
    stem = re.escape(os.path.splitext(name)[0])
    earlier = re.compile(rf"{re.escape(name)}{_ROTATED}|{stem}[._-]\d[\d_.T-]*(?:\.\w+){{1,2}}")
    try:
        if _DATED.search(name) or any(map(earlier.fullmatch, os.listdir(folder))):
            return True
    except OSError:
        return True  # gone since the scan
    if any(fnmatchcase(path, pattern) for pattern in patterns):
        return True
    for step in inquiry.jobs.steps:
        emptied = step.outputs if step.program in ("", ":", "true") else ()
        named = [*emptied, *(filter(None, step.paths) if step.program in _ROTATING else ())]
        if any(reaches(pattern, path) for pattern in named):
            return True
        # A prune by age never reaches a file that is still being written to; one by size does.
        if "-size" in step.words and any(within(path, fixed_part(top)) for top in pruned_by(step)):
            return True
    return False


def _logrotate_patterns(inquiry: Inquiry) -> Iterator[str]:
    host = inquiry.host
    files = [host.at("/etc/logrotate.conf"), *(path for path, _ in children(host.at("/etc/logrotate.d")))]
    steps = (step for step in inquiry.jobs.steps if step.program == "logrotate")
    files += [path for step in steps for path in step.paths[1:] if path]
    for file in files:
        text = re.sub(r"#.*|\{[^}]*\}", "", os.fsdecode(read_head(file, MIB)))
        for quoted, bare in re.findall(r'"([^"\n]+)"|(\S+)', text):
            if pattern := locate(host, re.sub(r"^~", lambda _: host.home, quoted or bare), None):
                fixed = fixed_part(pattern)
                yield os.path.realpath(fixed) + pattern[len(fixed) :]


def _finding(inquiry: Inquiry, file: BigFile, signs: list[str]) -> Finding:
    named = (f"named by {reference}" for reference in inquiry.jobs.referring_to(file.path))
    return Finding(
        "write-only",
        file.path,
        file.bytes,
        f"{show(file.path)} has grown to {size(file.bytes)}, and nothing rotates it",
        "Rotate it at 100 MB, archive after 30 days and delete after 90. A trim frees most of it now.",
        (
            f"last written {span(inquiry.now - file.mtime)} ago",
            *some(signs, 3),
            *some(named, 3),
            "no rotated copy lies beside it, no logrotate rule matches it, and no job moves or empties it",
        ),
        (
            "whether anything reads it: no process does now, but an occasional reader leaves no trace",
            "whether its writer rotates it at a size that it has not reached yet",
            *some(inquiry.jobs.unread, 2),
        ),
    )
