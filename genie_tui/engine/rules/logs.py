"""Logs: an agent's old ones are compressed and later expire; the system's rotated ones are proposed."""

import os
import re
from collections.abc import Iterator

from genie_tui.engine.model import Kind, Note, Ruling, Verdict
from genie_tui.engine.rules.context import Context
from genie_tui.engine.rules.log_folders import File, compression, files_by_folder, in_each_home
from genie_tui.engine.settings.model import Settings
from genie_tui.engine.text import DAY, span

_LOG = re.compile(r".+\.log(\.\d+)?", re.DOTALL)
_LOG_ARCHIVE = re.compile(r".+\.log([.-][\d_-]+)*\.gz", re.DOTALL)
_PACKED = r"\.(gz|xz|bz2|zst|lz4)"
# Three digits at most: mysql-bin.000001 is a database's own record.
_ROTATED = re.compile(rf"(\.\d{{1,3}}|[.-]20\d\d-?\d\d-?\d\d([-_]?\d+)?|\.old)({_PACKED})?$|\.log{_PACKED}$")
_ADDRESS = re.compile(r"\d+\.\d+\.\d+\.\d+$")  # syslog and Samba name live logs after their clients


def find(context: Context) -> Iterator[Ruling | Note]:
    yield from in_each_home("logs", _agent_logs, context)
    for files in files_by_folder(os.path.realpath(context.host.at("/var/log")), context):
        for path, info in files:
            name = os.path.basename(path)
            if info.st_blocks and _ROTATED.search(name) and not _ADDRESS.search(name):
                yield _rotated(path, context.now - info.st_mtime)


def _agent_logs(files: list[File], settings: Settings, now: float) -> Iterator[Ruling]:
    return filter(None, (_agent_log(path, info, settings, now) for path, info in files))


def _agent_log(path: str, info: os.stat_result, settings: Settings, now: float) -> Ruling | None:
    name, age = os.path.basename(path), now - info.st_mtime
    if _LOG.fullmatch(name) and info.st_size and age > settings.log_compress_age_days * DAY:
        return compression(path, "a log", age, settings.log_compress_age_days, now, "Old logs")
    limit = settings.log_delete_age_days
    if not name.endswith(".gz") or age <= limit * DAY:
        return None
    if _LOG_ARCHIVE.fullmatch(name):
        verdict, reason = Verdict.AUTO, f"a log archive made {span(age)} ago; deleted after {limit:g} days"
    else:
        verdict, reason = Verdict.OWNER, f"an archive of {span(age)} among the logs, but not named like one"
    return Ruling(
        path,
        Kind.LOG,
        verdict,
        (reason,),
        "What it recorded can no longer be looked up.",
        category="Expired log archives",
        tier=1 if verdict is Verdict.AUTO else None,
        proposed=True,
        idle_before=now - limit * DAY,
    )


def _rotated(path: str, age: float) -> Ruling:
    return Ruling(
        path,
        Kind.LOG,
        Verdict.OWNER,
        (f"a rotated system log, last written {span(age)} ago",),
        "What it recorded can no longer be looked up; the current log is not touched.",
        category="Rotated system logs",
        proposed=True,
    )
