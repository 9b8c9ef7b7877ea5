"""Run a tool's own clean-up, exactly as it was shown, and record what it took."""

import os
import stat
from threading import Event

from genie_tui.engine.actions.base import Applied, Target, Unsuitable, Workbench
from genie_tui.engine.errors import GenieError
from genie_tui.engine.model import Check, Command
from genie_tui.engine.system import commands, docker
from genie_tui.engine.system.git.remote import owner_environment
from genie_tui.engine.system.host import Host
from genie_tui.engine.system.paths import allocated, look, within
from genie_tui.engine.system.processes import Processes
from genie_tui.engine.system.walk import Listed, walk
from genie_tui.engine.text import command_line, plain, show, size

TIME_LIMIT = 900.0

Files = dict[str, dict[str, os.stat_result]]


def estimate(target: Target, host: Host, processes: Processes) -> int:
    return _command(target).frees


def recheck(target: Target, job: Workbench) -> None:
    command = _command(target)
    if not within(target.path, job.host.root):
        raise Unsuitable(f"it is outside {show(job.host.root)}")
    if not os.access(command.argv[0], os.X_OK):
        raise Unsuitable(f"{show(command.argv[0])} is no longer installed")


def apply(target: Target, job: Workbench) -> Applied:
    command, tool, host = _command(target), _tool(target), job.host
    # Docker's layers lie outside the folder that indexes them, and are closed to most users.
    before = {} if tool == "docker" else _files(target.path, job.stop)
    try:
        done = commands.run(
            command.argv,
            env=owner_environment(host, host.uid if command.user is None else command.user),
            timeout=TIME_LIMIT,
            cwd=command.cwd,
            user=command.user,
            stop=job.stop,
        )
    finally:
        # Only the tool knows which files will go, so they are recorded afterwards, however it ended.
        freed = _record(before, job)
    if not done.ok:
        raise GenieError(f"{show(tool)} failed: {plain(done.complaint)}")
    if tool == "docker":
        freed = docker.reclaimed(done.text)
    job.progress(freed)
    return Applied(freed, note=f"ran {command_line(*command.argv)}")


def verify(target: Target, applied: Applied) -> Check:
    if not applied.freed:
        return Check("cleaned", target.path, "unchecked", "the tool succeeded, but freed nothing")
    if _tool(target) == "docker":
        return Check("cleaned", target.path, "unchecked", f"{size(applied.freed)} is Docker's own figure")
    now = sum(allocated(info) for files in _files(target.path).values() for info in files.values())
    return Check(
        "cleaned", target.path, "ok", f"it shrank by {size(applied.freed)} and now holds {size(now)}"
    )


def _tool(target: Target) -> str:
    return os.path.basename(_command(target).argv[0])


def _command(target: Target) -> Command:
    if not target.ruling.command:
        raise Unsuitable("no tool has a command for it")
    return target.ruling.command


def _files(store: str, stop: Event | None = None) -> Files:
    """The files that can be seen in a store, by folder."""
    info = look(store)
    if not info or not stat.S_ISDIR(info.st_mode):
        return {os.path.dirname(store): {os.path.basename(store): info}} if info else {}
    found: Files = {}
    for step in walk(store, stop):
        if isinstance(step, Listed):
            files = (entry for entry in step.entries if not stat.S_ISDIR(entry[1].st_mode))
            found.setdefault(step.path, {}).update(files)
    return found


def _record(before: Files, job: Workbench) -> int:
    """Put the files that went in the manifest, and return the bytes that went or shrank."""
    freed = 0
    for folder, files in before.items():
        gone = []
        for name, was in files.items():
            now = look(os.path.join(folder, name))
            if now is None:
                gone.append((name, was))
            if was.st_nlink == 1:
                freed += max(allocated(was) - (allocated(now) if now else 0), 0)
        if gone:
            job.journal.removing(folder, gone)
    return freed
