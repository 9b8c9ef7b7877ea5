"""Move a path to another volume as one tar file. Nothing is removed until the copy is proven."""

import os
import stat
from dataclasses import dataclass
from itertools import count

from genie_tui.engine.actions.base import Applied, Target, Unsuitable, Workbench
from genie_tui.engine.actions.destination import cleaned_place, objection
from genie_tui.engine.actions.files import NO_ROOM, quietly, room, version
from genie_tui.engine.actions.remove import erase
from genie_tui.engine.actions.remove import verify as verify_removed
from genie_tui.engine.errors import GenieError, cause
from genie_tui.engine.model import Check
from genie_tui.engine.session import Session
from genie_tui.engine.store.keep_list import bring_home, keep
from genie_tui.engine.system.host import Host
from genie_tui.engine.system.paths import look
from genie_tui.engine.system.processes import Processes
from genie_tui.engine.system.writing import draft, exists, opened_folder
from genie_tui.engine.text import KIB, command_line, iso, show, size

_HEADER = 2 * KIB
_PATH_MAX = 4096


@dataclass(frozen=True)
class Offloaded(Applied):
    proven: tuple[int, ...] = ()
    """The archive's `version` when it was read back."""
    unkept: str = ""
    """Why it could not join the keep list."""


def refuse_destination(session: Session, destination: str) -> str | None:
    """Why an archive would not last in this folder, by the settings in force; None if it would."""
    return cleaned_place(os.path.realpath(destination), session.host, session.settings)


def estimate(target: Target, host: Host, processes: Processes) -> int:
    contents, destination = target.contents, os.path.realpath(target.destination)
    if not target.destination:
        raise Unsuitable("no destination was given")
    if reason := objection(target.path, destination, host):
        raise Unsuitable(reason)
    if contents.blocked:
        raise Unsuitable(f"{show(contents.blocked[0].path)} cannot be packed: {contents.blocked[0].why}")
    if stat.S_ISSOCK(contents.info.st_mode):
        raise Unsuitable("a socket cannot be packed")
    needed, free = contents.bytes + _HEADER * (len(contents.stamps) + 8), room(destination, host.uid)
    if free < needed:
        raise Unsuitable(f"no room in {show(destination)}: it needs {size(needed)} and {size(free)} is free")
    return contents.frees


def recheck(target: Target, job: Workbench) -> None:
    estimate(target, job.host, job.processes)


def apply(target: Target, job: Workbench) -> Applied:
    archive, proven, restore = _copy(target, job)
    why = f"the offloaded copy of '{target.path}'"  # the keep list's readers escape it
    unkept = _keep(job.host, archive, why)
    try:
        freed = erase(target, quietly(job))
    except (GenieError, OSError) as error:
        raise GenieError(f"{cause(error)}; the archive is whole, and this restores it: {restore}") from error
    finally:
        # A full volume must not stand in the way of emptying it, and has room for the list now.
        unkept = unkept and _keep(job.host, archive, why)
        bring_home(job.host)
    return Offloaded(freed, archive, restore, proven, unkept)


def verify(target: Target, applied: Applied) -> Check:
    archive = look(applied.made)
    if not (isinstance(applied, Offloaded) and archive and version(archive) == applied.proven):
        return Check(
            "offloaded", applied.made, "failed", "the archive is gone, or changed after it was proven"
        )
    if applied.unkept:
        return Check("offloaded", applied.made, "failed", f"the archive is sound, but {applied.unkept}")
    if (removed := verify_removed(target, applied)).result != "ok":
        return removed
    return Check("offloaded", applied.made, "ok", "every entry matched by SHA-256; it is on the keep list")


def _copy(target: Target, job: Workbench) -> tuple[str, tuple[int, ...], str]:
    from genie_tui.engine.actions import packing  # tarfile is slow to import, and seldom needed

    destination = os.path.realpath(target.destination)
    try:
        with opened_folder(destination) as folder:
            with draft(folder, target.contents.info.st_ino) as archive:
                packed = packing.pack(target, archive.fd, job)
                archive.sync()
                packing.check(target, archive.fd, job)
                name = _free_name(target, folder, job.host)
                archive.publish(name)
            proven = version(os.lstat(name, dir_fd=folder))
    except OSError as error:
        if error.errno not in NO_ROOM:
            raise
        raise Unsuitable(f"{show(destination)} ran out of room; nothing was removed") from error
    path = os.path.join(destination, name)
    # GNU tar cannot make a path longer than the kernel takes in one call. -k never overwrites.
    words = ["bsdtar" if packed.longest_name >= _PATH_MAX else "tar", "-xpkf", path, "--numeric-owner"]
    if packed.has_attributes and words[0] == "tar":
        words += ["--xattrs", "--xattrs-include=*"]
    return path, proven, command_line(*words, "-C", os.path.dirname(target.path))


def _free_name(target: Target, folder: int, host: Host) -> str:
    source = os.fsencode(os.path.basename(target.path).lstrip("."))[:200].decode(errors="ignore")
    moment = iso(host.clock())[:19].replace("-", "").replace(":", "").replace("T", "-")
    stem = f"{source or 'offload'}-{moment}"
    names = (f"{stem}.tar" if number == 1 else f"{stem}-{number}.tar" for number in count(1))
    return next(name for name in names if not exists(name, folder))


def _keep(host: Host, archive: str, why: str) -> str:
    try:
        keep(host, archive, why)
    except GenieError as error:
        return str(error)
    return ""
