"""Which files a tmpfiles.d line removes by age, and such a line written out."""

import os
import re
import stat
from collections.abc import Sequence

from genie_tui.engine.jobs.logrotate import glob_fits
from genie_tui.engine.jobs.selections import Entry, NotUnderstood, Selection
from genie_tui.engine.jobs.steps import fixed_part, resolved
from genie_tui.engine.system import tmpfiles
from genie_tui.engine.system.host import Host
from genie_tui.engine.system.paths import lineage, within
from genie_tui.engine.text import DAY, HOUR, plain

NEEDS = "The m: needs systemd 249 or newer."
_AGE = re.compile(r"(~?)(?:([abcmABCM]+):)?((?:\d{1,9}[a-z]*)+)")
_UNITS = {
    **dict.fromkeys(("", "s", "sec", "second", "seconds"), 1),
    **dict.fromkeys(("m", "min", "minute", "minutes"), 60),
    **dict.fromkeys(("h", "hr", "hour", "hours"), HOUR),
    **dict.fromkeys(("d", "day", "days"), DAY),
    **dict.fromkeys(("w", "week", "weeks"), 7 * DAY),
}


def lines_in_force(host: Host) -> list[tmpfiles.TmpfilesLine]:
    """The system's lines. A file hides one of its name in a later folder; a path's first line counts."""
    try:
        lines = [line for line in tmpfiles.lines(host) if "/user-tmpfiles.d/" not in line.source]
    except OSError:
        return []
    found: dict[str, tmpfiles.TmpfilesLine] = {}
    for line in lines:
        own = host.at(f"/etc/tmpfiles.d/{os.path.basename(line.source)}")
        if (line.source == own or not os.path.lexists(own)) and line.kind in "dDevqQCxX":
            found.setdefault(line.path, line)
    return list(found.values())


def cleans(line: tmpfiles.TmpfilesLine) -> bool:
    return line.kind not in "xX" and line.age not in ("", "-")


def selection(
    host: Host, line: tmpfiles.TmpfilesLine, lines: Sequence[tmpfiles.TmpfilesLine], now: float
) -> Selection:
    """A path that another of the `lines` names is left to that line. Raises `NotUnderstood`."""
    match = _AGE.fullmatch(line.age)
    parts = re.findall(r"(\d+)([a-z]*)", match[3]) if match else []
    if not match or any(unit not in _UNITS for _, unit in parts):
        raise NotUnderstood(f"genie cannot work out the age {plain(line.age)}")
    age = sum(int(number) * _UNITS[unit] for number, unit in parts)
    # A file's birth is never later than its ctime.
    times = [f"st_{letter}time" for letter in (match[2] or "").replace("b", "c") if letter.islower()]
    others = [resolved(host.at(other.path)) for other in lines if other.path != line.path]

    def removes(entries: Sequence[Entry], later: float) -> list[Entry]:
        top = entries[0][0]
        spared = [pattern for pattern in others if within(fixed_part(pattern), top) and pattern != top]
        return [
            (path, info)
            for path, info in entries
            if stat.S_ISREG(info.st_mode)
            and not info.st_mode & stat.S_ISVTX
            and not (match[1] and os.path.dirname(path) == top)
            and max(getattr(info, name) for name in times or ("st_atime", "st_mtime", "st_ctime"))
            < now + later - age
            and not any(glob_fits(above, pattern) for pattern in spared for above in lineage(path))
        ]

    return Selection(removes, age / DAY)


def line_for(folder: str, days: int) -> str | None:
    """None for a name that tmpfiles.d would read as a pattern, or whose escapes differ by version."""
    if plain(folder) != folder or re.search(r"""[][*?{}\\"']""", folder):
        return None
    return f'e "{folder.replace("%", "%%")}" - - - m:{days}d\n'
