"""Backups: where they are looked for, and the ruling on each."""

import os

from genie_tui.engine.settings.model import Settings
from genie_tui.engine.system.host import Host
from genie_tui.engine.system.paths import children


def backup_roots(host: Host, settings: Settings) -> list[str]:
    """The folders that hold nothing but backups, resolved. Only those that exist."""
    named = list(settings.backup_paths)
    for home in host.homes:
        named += [*settings.for_home(home.path).backup_paths, f"{home.path}/backups"]
        named += [f"{path}/backups" for path, _ in children(f"{home.path}/migrations")]
    return list(dict.fromkeys(os.path.realpath(path) for path in named if os.path.isdir(path)))
