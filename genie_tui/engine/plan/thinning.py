"""Thinning by age: the old files under a folder, as one frozen list."""

import heapq
import os
import stat
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from threading import Event

from genie_tui.engine.errors import BadInput, cause
from genie_tui.engine.model import Verdict
from genie_tui.engine.plan.model import Plan, assemble
from genie_tui.engine.plan.planner import plan_paths
from genie_tui.engine.session import Session
from genie_tui.engine.system.git.run import locate_bare
from genie_tui.engine.system.paths import allocated, lineage, look
from genie_tui.engine.system.walk import Blocked, Listed, walk
from genie_tui.engine.telltales import BUILD_OUTPUT
from genie_tui.engine.text import DAY, show

MOST_FILES = 50_000
_REPOSITORY = "in a repository, which needs its old files"
_INSTALLED = "in installed packages or build output, which work only whole"
_VERSION_CONTROL = (".git", ".hg", ".svn")


@dataclass(frozen=True)
class LeftOut:
    """Old files that stay, all for one reason. A folder that was not entered counts as one, of no size."""

    reason: str
    files: int
    bytes: int
    example: str


class _Tally:
    def __init__(self) -> None:
        self._files, self._bytes, self._examples = Counter[str](), Counter[str](), dict[str, str]()

    def add(self, reason: str, path: str, amount: int) -> None:
        self._files[reason] += 1
        self._bytes[reason] += amount
        self._examples.setdefault(reason, path)

    def biggest_first(self) -> tuple[LeftOut, ...]:
        ranked = self._bytes.most_common()
        return tuple(LeftOut(why, self._files[why], amount, self._examples[why]) for why, amount in ranked)


def plan_thinning(
    session: Session, folder: str, days: int, stop: Event | None = None
) -> tuple[Plan, tuple[LeftOut, ...]]:
    """The plain files last changed over `days` ago. Folders stay, as does all that is never or guarded."""
    if days < 1 or not folder:
        raise BadInput("thinning needs a folder, and an age of one day or more")
    cutoff, left_out = session.host.clock() - days * DAY, _Tally()
    biggest: list[tuple[int, str]] = []
    try:
        for file in _old_files(os.path.realpath(folder), cutoff, left_out, stop):
            heapq.heappush(biggest, file)
            if len(biggest) > MOST_FILES:
                amount, path = heapq.heappop(biggest)
                left_out.add(
                    f"only the {MOST_FILES:,} biggest go at once; thin again for the rest", path, amount
                )
    except OSError as error:
        raise BadInput(f"{show(folder)}: {cause(error)}") from None
    sizes = {path: amount for amount, path in biggest}
    plan = plan_paths(session, sorted(sizes), stop=stop)
    for ruling in (*plan.refused, *(item.ruling for item in plan.guarded)):
        left_out.add(f"{ruling.verdict}: {ruling.reason}", ruling.path, sizes.get(ruling.path, 0))
    going = []
    for item in (item for item in plan.items if item.verdict is not Verdict.GUARDED):
        # The plan freezes what it saw, which is later than the walk that chose the file.
        info = item.target.contents.info
        if item.path in sizes and _is_old_file(info, cutoff):
            going.append(item)
        else:
            left_out.add("changed just now", item.path, allocated(info))
    return assemble(going), left_out.biggest_first()


def _is_old_file(info: os.stat_result, cutoff: float) -> bool:
    return stat.S_ISREG(info.st_mode) and info.st_mtime <= cutoff


def _old_files(top: str, cutoff: float, left_out: _Tally, stop: Event | None) -> Iterator[tuple[int, str]]:
    whole = {top: _REPOSITORY} if any(map(_is_history, lineage(top))) else {}
    for step in walk(top, stop):
        if isinstance(step, Blocked):
            left_out.add(f"not entered: {step.why}", step.path, 0)
        if not isinstance(step, Listed):
            continue
        if step.path not in whole:
            above = whole.get(os.path.dirname(step.path))
            whole[step.path] = above or _works_only_whole(step.path, step.path == top)
        for name, info in step.entries:
            if _is_old_file(info, cutoff):
                path = os.path.join(step.path, name)
                if why := whole[step.path] or "hard-linked, so it would free nothing" * (info.st_nlink > 1):
                    left_out.add(why, path, allocated(info))
                else:
                    yield allocated(info), path


def _works_only_whole(folder: str, chosen: bool) -> str:
    """Each file here may be the owner's to delete, yet losing the old ones breaks the rest unnoticed."""
    if _is_history(folder) or any(look(os.path.join(folder, name)) for name in _VERSION_CONTROL):
        return _REPOSITORY
    name = os.path.basename(folder)
    installed = name in (*BUILD_OUTPUT - {"__pycache__"}, "site-packages", "dist-packages")
    return _INSTALLED if installed and not chosen else ""


def _is_history(folder: str) -> bool:
    """A version control folder, or a bare git repository."""
    named = os.path.basename(folder) in _VERSION_CONTROL
    return named or locate_bare(folder) is not None
