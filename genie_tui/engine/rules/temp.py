"""Entries of /tmp and /var/tmp that nothing has touched for a day."""

import fnmatch
import os
import stat
from collections.abc import Iterator

from genie_tui.engine.errors import cause
from genie_tui.engine.model import Kind, Note, Ruling, Verdict
from genie_tui.engine.rules.judge.view import View
from genie_tui.engine.system.contents import measure
from genie_tui.engine.system.paths import look
from genie_tui.engine.text import HOUR, span

# These can sit untouched for weeks, with nothing holding them, and still be in use.
_LIVE_NAMES = {
    "the system or a login": (
        *("systemd-private-*", "snap-private-tmp", ".X11-unix", ".X*-lock", ".ICE-unix", ".XIM-unix"),
        *(".font-unix", ".Test-unix", "tmux-*", "ssh-*", "screens", "uscreens", "krb5cc_*", "hsperfdata_*"),
        *(".s.PGSQL.*", "lost+found", "aquota.*"),
    ),
    "Hermes": ("hermes-*", "hermes_*", "agent-browser-*"),
    "genie": (".genie-*",),
}
_LOSS = "Whatever left it there loses it, for good."


def find(view: View) -> Iterator[Ruling | Note]:
    hours = view.settings.tmp_stale_hours
    for well_known, verdict in (("/tmp", Verdict.AUTO), ("/var/tmp", Verdict.OWNER)):
        folder = os.path.realpath(view.host.at(well_known))
        if hours <= 0 or not view.wants(folder) or not os.access(folder, os.R_OK):
            continue
        for name in sorted(os.listdir(folder)):
            path = os.path.join(folder, name)
            if path not in view.mounts.by_point and view.wants(path) and (info := look(path)):
                ruling = _rule(path, info, verdict, view.now - hours * HOUR, view)
                yield from [ruling] if ruling else []


def _rule(path: str, info: os.stat_result, verdict: Verdict, limit: float, view: View) -> Ruling | None:
    def kept(why: str, loss: str = _LOSS) -> Ruling:
        return Ruling(path, Kind.TEMP, Verdict.OWNER, (why,), loss)

    for user, patterns in _LIVE_NAMES.items():
        if any(fnmatch.fnmatchcase(os.path.basename(path), pattern) for pattern in patterns):
            return kept(f"{user} uses this name for live files", "What is using it may stop working.")
    if max(info.st_mtime, info.st_ctime) > limit:
        return None  # plainly in use, and not worth a line in the report
    if stat.S_ISSOCK(info.st_mode) or stat.S_ISFIFO(info.st_mode):
        return kept(
            "a socket or a pipe, whose times do not show its use", "Its program can no longer be reached."
        )
    try:
        contents = measure(path, view.stop, view.mounts)
    except OSError as error:
        return kept(f"it cannot be read: {cause(error)}")
    touched = max(contents.modified, contents.changed)
    if touched > limit:
        return kept(f"something in it changed {span(view.now - touched)} ago")
    why = f"nothing in it has changed for {span(view.now - touched)}"
    tier = 1 if verdict is Verdict.AUTO else None
    return Ruling(
        path,
        Kind.TEMP,
        verdict,
        (why,),
        _LOSS,
        "Stale temp files",
        tier=tier,
        proposed=True,
        idle_before=limit,
    )
