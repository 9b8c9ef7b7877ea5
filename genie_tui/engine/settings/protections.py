"""What the settings files protect, read as they are now. Every kind of keep list is read into `Wishes`."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field

from genie_tui.engine.errors import BadInput
from genie_tui.engine.settings.accounts import Account, only_for
from genie_tui.engine.settings.load import NAME, read_settings_file
from genie_tui.engine.settings.model import Settings
from genie_tui.engine.settings.values import PROTECTIONS, Origin
from genie_tui.engine.system.host import Home, Host
from genie_tui.engine.text import show

ListFile = tuple[str, Origin, int | None]
"""A path, what `~` means in it, and the user whose files alone it binds."""


@dataclass(frozen=True)
class Keep:
    pattern: str
    source: str
    only_for: int | None = None
    """The user whose files alone it binds. None if it binds every file."""
    typed: bool = True
    """A person wrote it, so it may be a glob or have a remark after it."""
    clones_only: bool = False


@dataclass(frozen=True)
class KeepDoubt:
    """A reason to think that more is kept than genie knows."""

    why: str
    only_for: int | None = None
    blind: bool = False
    """A whole list is unreadable, so nothing may go. Otherwise nothing may go unasked."""


@dataclass
class Wishes:
    keeps: list[Keep] = field(default_factory=list)
    doubts: list[KeepDoubt] = field(default_factory=list)
    maps: list[ListFile] = field(default_factory=list)
    """Each FILESYSTEM.md that a settings file names, with whose it is."""


def home_binds(host: Host, home: Home | None) -> int | None:
    """`only_for`, for the lists in an agent's home. The home that genie was pointed at speaks for all."""
    return None if home is None or home.managed else only_for(host, home.uid)


def hidden_by_right(host: Host, path: str, uid: int | None) -> bool:
    """Whether this is another user's private file, which can say nothing about this user's files."""
    return uid is not None and host.uid != 0 and not os.access(path, os.R_OK, effective_ids=True)


def read_protections(wishes: Wishes, host: Host, settings: Settings, users: list[Account]) -> None:
    wishes.keeps += [Keep(pattern, "protected_paths") for pattern in settings.protected_paths]
    for path, origin, uid in once_each(_files(host, settings, users)):
        try:
            layer = read_settings_file(path, origin)
        except BadInput as error:
            wishes.doubts += (
                [] if hidden_by_right(host, path, uid) else [KeepDoubt(str(error), uid, blind=True)]
            )
            continue
        for key in PROTECTIONS:
            known = set(getattr(settings, key))
            wishes.keeps += [
                Keep(pattern, f"{key} in {show(path)}", uid, clones_only=key != "protected_paths")
                for pattern in layer.listed(key)
                if pattern not in known
            ]
        wishes.doubts += [
            KeepDoubt(line, uid, any(key in line for key in PROTECTIONS)) for line in layer.errors
        ]
        wishes.doubts += [KeepDoubt(line, uid) for line in layer.unknown if line not in settings.unknown_keys]
        if named := layer.values.get("filesystem_md"):
            wishes.maps.append((str(named), origin, uid))


def _files(host: Host, settings: Settings, users: list[Account]) -> list[ListFile]:
    files: list[ListFile] = [(os.path.join(host.config_dir, NAME), Origin(host), None)]
    files += [(os.path.join(h.path, NAME), Origin(host, h.path), home_binds(host, h)) for h in host.homes]
    files += [(settings.config_file, Origin(host), None)]
    for user in users:
        files += [
            (os.path.join(one, NAME), Origin(host, home=user.home), user.only_for) for one in user.folders
        ]
    return files


def once_each(files: list[ListFile]) -> Iterator[ListFile]:
    """Those that exist, but for any that a link or a second mention would have read twice."""
    seen: set[tuple[str, int | None]] = set()
    for path, origin, uid in files:
        if os.path.lexists(path) and seen.isdisjoint({(real := os.path.realpath(path), uid), (real, None)}):
            seen.add((real, uid))
            yield path, origin, uid
