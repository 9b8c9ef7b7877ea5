"""The system's rotated logs."""

import os
import re
from collections.abc import Iterator

from genie_tui.engine.model import Kind, Note, Ruling, Verdict
from genie_tui.engine.rules.judge.view import View
from genie_tui.engine.rules.logs.folders import files_by_folder
from genie_tui.engine.system.first_bytes import may_be_log
from genie_tui.engine.text import span

_PACKED = r"\.(gz|xz|bz2|zst|lz4)"
# Three digits at most: mysql-bin.000001 is a database's own record.
_ROTATED = re.compile(rf"(\.\d{{1,3}}|[.-]20\d\d-?\d\d-?\d\d([-_]?\d+)?|\.old)({_PACKED})?$|\.log{_PACKED}$")
_ADDRESS = re.compile(r"\d+\.\d+\.\d+\.\d+$")  # syslog and Samba name live logs after their clients


def find(view: View) -> Iterator[Ruling | Note]:
    for files in files_by_folder(os.path.realpath(view.host.at("/var/log")), view):
        for path, info in files:
            name = os.path.basename(path)
            if info.st_blocks and _ROTATED.search(name) and not _ADDRESS.search(name) and _is_log(path, view):
                yield _rotated(path, view.now - info.st_mtime)


def _is_log(path: str, view: View) -> bool:
    return may_be_log(path) or any(match.place.binary for match in view.places.matches(path))


def _rotated(path: str, age: float) -> Ruling:
    return Ruling(
        path,
        Kind.LOG,
        Verdict.OWNER,
        (f"a rotated system log, last written {span(age)} ago",),
        "What it recorded can no longer be looked up; the current log is not touched.",
        category="Rotated system logs",
        proposed=True,
        rule="logs.rotated",
    )
