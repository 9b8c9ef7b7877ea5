"""Logs: an agent's old ones are compressed and later expire; the system's rotated ones are proposed."""

import os
import re
import stat
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from genie_tui.engine.model import Action, Kind, Note, Ruling, Verdict
from genie_tui.engine.rules.context import Context
from genie_tui.engine.rules.trimming import database_among
from genie_tui.engine.settings.model import Settings
from genie_tui.engine.system.walk import Listed, walk
from genie_tui.engine.text import DAY, span

File = tuple[str, os.stat_result]
FolderRule = Callable[[list[File], Settings, float], Iterable[Ruling]]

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


def in_each_home(place: str, rule: FolderRule, context: Context) -> Iterator[Ruling]:
    """Apply a rule to each folder under this place in each agent's home, with that home's settings."""
    for home in context.host.homes:
        settings, usual = context.settings.for_home(home.path), os.path.join(home.path, place)
        folder = os.path.realpath(usual)
        for files in files_by_folder(folder, context):
            for ruling in rule(files, settings, context.now):
                yield ruling if folder == usual else _through_link(ruling)


def files_by_folder(top: str, context: Context) -> Iterator[list[File]]:
    """The plain files of each wanted folder under `top`. Databases and repositories hold no logs of ours."""
    if not context.wants(top):
        return
    found: dict[str, list[File]] = {}
    try:
        for step in walk(top, context.stop, context.mounts):
            if isinstance(step, Listed):
                found.setdefault(step.path, []).extend(e for e in step.entries if stat.S_ISREG(e[1].st_mode))
                step.entries[:] = [
                    (name, info)
                    for name, info in step.entries
                    if stat.S_ISDIR(info.st_mode) and name != ".git" and context.wants(f"{step.path}/{name}")
                ]
    except OSError:
        return  # missing, or not ours to read
    for folder, files in sorted(found.items()):
        if not database_among([name for name, _ in files]):
            yield sorted((os.path.join(folder, name), info) for name, info in files)


def _through_link(ruling: Ruling) -> Ruling:
    """A link can lead anywhere, so the place is no longer evidence."""
    if ruling.verdict is not Verdict.AUTO:
        return ruling
    reasons = (*ruling.reasons, "the agent reaches this folder through a symlink")
    return replace(ruling, verdict=Verdict.OWNER, reasons=reasons, tier=None)


def compression(path: str, kind_of_file: str, age: float, limit: float, now: float, category: str) -> Ruling:
    return Ruling(
        path,
        Kind.LOG,
        Verdict.AUTO,
        (f"{kind_of_file} last written {span(age)} ago; compressed after {limit:g} days",),
        "Nothing is lost: it becomes a .gz file, which zcat and zgrep read.",
        category=category,
        action=Action.COMPRESS,
        tier=1,
        proposed=True,
        idle_before=now - limit * DAY,
    )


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
