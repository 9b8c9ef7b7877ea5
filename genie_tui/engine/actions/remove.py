"""The deleter. It follows no link, stops at mounts, and removes only entries that the plan saw."""

import os
import stat
from collections.abc import Sequence

from genie_tui.engine.actions.base import Applied, Job, Target, Unsuitable
from genie_tui.engine.errors import GenieError, cause
from genie_tui.engine.model import Action, Check, Kind
from genie_tui.engine.system.contents import stamp
from genie_tui.engine.system.host import Host
from genie_tui.engine.system.paths import allocated, identity, look, parent_of
from genie_tui.engine.system.processes import Processes
from genie_tui.engine.system.walk import Blocked, Left, Listed, walk
from genie_tui.engine.text import count, show

Entries = Sequence[tuple[str, os.stat_result]]


def estimate(target: Target, host: Host, processes: Processes) -> int:
    contents = target.contents
    if target.ruling.action is not Action.EMPTY:
        return contents.frees
    if not contents.is_folder:
        raise Unsuitable("it is not a folder")
    return contents.frees - allocated(contents.info)


def recheck(target: Target, job: Job) -> None:
    """Deleting needs nothing beyond what the guard checks: no room, no rename."""


def apply(target: Target, job: Job) -> Applied:
    return Applied(erase(target, job))


def verify(target: Target, applied: Applied) -> Check:
    now = look(target.path)
    if target.ruling.action is Action.EMPTY:
        if now is None:
            return Check("emptied", target.path, "failed", "the folder itself is gone")
        left = count(len(os.listdir(target.path)), "new entry", "new entries")
        return Check("emptied", target.path, "ok", f"the folder stays, with {left}")
    # A filesystem hands a freed inode straight to the next file, so the number alone proves nothing.
    if now and identity(now) == identity(target.contents.info) and now.st_mtime <= target.contents.modified:
        return Check("removed", target.path, "failed", "it is still there")
    return Check("removed", target.path, "ok", "something new has its name" if now else "gone")


def erase(target: Target, job: Job) -> int:
    """Remove a target and return the bytes freed. Raises `GenieError` if any of it had to stay."""
    eraser = _Eraser(target, job)
    with parent_of(target.path) as (fd, name):
        info = os.lstat(name, dir_fd=fd)
        if identity(info) != identity(target.contents.info):
            raise Unsuitable("it was replaced after it was approved")
        if stat.S_ISDIR(info.st_mode):
            eraser.empty(target.path)
            if target.ruling.action is not Action.EMPTY:
                eraser.remove_folder(Left(fd, name, target.path))
        else:
            eraser.remove_files(fd, os.path.dirname(target.path), [(name, info)])
    if eraser.stayed:
        path, why = eraser.stayed[0]
        more = f" (and {len(eraser.stayed) - 1:,} more)" if len(eraser.stayed) > 1 else ""
        raise GenieError(why if path == target.path else f"{show(path)} stayed: {why}{more}")
    return eraser.freed


class _Eraser:
    def __init__(self, target: Target, job: Job) -> None:
        self.target, self.job = target, job
        self.freed = 0
        self.stayed: list[tuple[str, str]] = []

    def empty(self, top: str) -> None:
        for step in walk(top, self.job.stop):
            if isinstance(step, Blocked):
                self.stayed.append((step.path, step.why))
            elif isinstance(step, Left):
                self.remove_folder(step)
            else:
                self._clear(step)

    def _clear(self, listed: Listed) -> None:
        if listed.path == self.target.path and identity(listed.info) != identity(self.target.contents.info):
            raise Unsuitable("it was replaced after it was approved")
        # Go's module cache makes its folders read-only. Elsewhere that is someone's wish, and stands.
        if self.target.ruling.kind is Kind.CACHE and listed.info.st_uid == self.job.host.uid != 0:
            os.chmod(listed.fd, stat.S_IMODE(listed.info.st_mode) | stat.S_IWUSR)
        files = [entry for entry in listed.entries if not stat.S_ISDIR(entry[1].st_mode)]
        folders = [entry for entry in listed.entries if stat.S_ISDIR(entry[1].st_mode)]
        listed.entries[:] = self._approved(listed.path, folders)
        self.remove_files(listed.fd, listed.path, files)

    def _approved(self, folder: str, entries: Entries) -> Entries:
        stamps, shared = self.target.contents.stamps, self.target.contents.shared
        approved = []
        for entry in entries:
            if stamp(folder, entry[0], entry[1], shared) in stamps:
                approved.append(entry)
            else:
                self.stayed.append(
                    (os.path.join(folder, entry[0]), "it is new or changed since the approval")
                )
        return approved

    def remove_files(self, fd: int, folder: str, files: Entries) -> None:
        files = self._approved(folder, files)
        if not files:
            return
        self.job.journal.removing(folder, files)
        shared, spared, blocks = self.target.contents.shared, [], 0
        for name, info in files:
            try:
                last = info.st_nlink == 1
                if not last and (info.st_dev, info.st_ino) in shared:  # another name may have gone just now
                    last = os.lstat(name, dir_fd=fd).st_nlink == 1
                os.unlink(name, dir_fd=fd)
                blocks += info.st_blocks if last else 0
            except OSError as error:
                spared.append((name, info))
                self._failed(os.path.join(folder, name), error)
        if spared:
            self.job.journal.spared(folder, spared)
        self._freed(blocks * 512)

    def remove_folder(self, left: Left) -> None:
        try:
            info = os.lstat(left.name, dir_fd=left.parent_fd)
            os.rmdir(left.name, dir_fd=left.parent_fd)
        except OSError as error:
            if not self.stayed:  # otherwise it is only an echo of what stayed inside
                self._failed(left.path, error)
        else:
            self._freed(allocated(info))

    def _freed(self, amount: int) -> None:
        self.freed += amount
        self.job.progress(amount)

    def _failed(self, path: str, error: OSError) -> None:
        if isinstance(error, FileNotFoundError):
            return
        immutable = error.errno == 1 and self.job.host.uid == 0
        self.stayed.append((path, cause(error) + (" (immutable? see lsattr)" if immutable else "")))
