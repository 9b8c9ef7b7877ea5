"""The paths that the operator chose to keep for good. The list is never pruned."""

import json
import os
from dataclasses import dataclass

from genie_tui.engine.errors import GenieError, cause
from genie_tui.engine.store.folder import existing_state_folders, make_folder, state_folders, write_whole
from genie_tui.engine.system.host import Host
from genie_tui.engine.system.locks import locked
from genie_tui.engine.system.mounts import read_mounts
from genie_tui.engine.system.paths import read_whole
from genie_tui.engine.text import iso, show

FORMAT = 1
_NAME = "keep.json"
_LARGEST = 64 << 20

Entry = dict[str, str]


@dataclass(frozen=True)
class KeepList:
    paths: dict[str, str]
    """Each path, with why it is kept."""
    problems: tuple[str, ...]


def read_keep_list(host: Host) -> KeepList:
    paths: dict[str, str] = {}
    problems = []
    for folder in existing_state_folders(host):
        try:
            paths |= {entry["path"]: str(entry.get("why", "")) for entry in _read(folder)}
        except GenieError as error:
            problems.append(str(error))
    return KeepList(paths, tuple(problems))


def keep(host: Host, path: str, why: str) -> str:
    """Add a path. Raises `GenieError` if it could not be saved anywhere.

    With the state folder full, the entry goes to a spare one and returns a warning that says so;
    `bring_home` moves it once there is room.
    """
    entry = {"path": path, "why": why, "added": iso(host.clock())}
    failure = ""
    for folder in state_folders(host):
        try:
            _add(host, folder, [entry])
        except OSError as error:
            failure = failure or f"the keep list in {show(folder)} could not be saved: {cause(error)}"
            continue
        lasting = not read_mounts().holding(folder).in_memory
        until = "" if lasting else ", which a reboot empties, until genie has freed some space"
        return failure and f"{failure}. The entry is in {show(folder)}{until}."
    raise GenieError(failure)


def bring_home(host: Host) -> None:
    """Move entries from the spare folders into the state folder, if it has room now."""
    for folder in existing_state_folders(host)[1:]:
        try:
            if entries := _read(folder):
                _add(host, host.state_dir, entries)
                os.unlink(os.path.join(folder, _NAME))
        except (OSError, GenieError):
            continue  # they still count where they are


def _add(host: Host, folder: str, new: list[Entry]) -> None:
    with locked(make_folder(host, folder), wait=True):
        entries = {entry["path"]: entry for entry in [*_read(folder), *new]}
        document = {"format": FORMAT, "keep": list(entries.values())}
        write_whole(os.path.join(folder, _NAME), json.dumps(document, indent=1).encode() + b"\n")


def _read(folder: str) -> list[Entry]:
    path = os.path.join(folder, _NAME)
    if not os.path.islink(path) and not os.path.exists(path) and _can_see(folder):
        return []
    try:
        document = json.loads(read_whole(path, _LARGEST))
        if document["format"] != FORMAT:
            raise ValueError(f"it has format {document['format']}, and this genie reads {FORMAT}")
        entries: list[Entry] = document["keep"]
        if not isinstance(entries, list) or not all(_is_path(entry["path"]) for entry in entries):
            raise ValueError("an entry has no absolute path")
    except (OSError, ValueError, RecursionError) as error:
        raise GenieError(f"the keep list {show(path)} is unreadable: {cause(error)}") from None
    except (KeyError, TypeError):
        raise GenieError(f"the keep list {show(path)} is unreadable: it is not a keep list") from None
    return entries


def _is_path(text: str) -> bool:
    return os.path.isabs(text) and b"\0" not in os.fsencode(text)


def _can_see(folder: str) -> bool:
    """A folder that we may not enter could hold a list; one that does not exist cannot."""
    return not os.path.isdir(folder) or os.access(folder, os.X_OK)
