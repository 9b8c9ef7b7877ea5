"""The operator's marks. A mark is on one file, not on a row or on whatever has its name later."""

import os
from dataclasses import replace
from threading import Event
from typing import TYPE_CHECKING

from genie_tui.engine.model import Kind, Ruling, Verdict
from genie_tui.engine.session import Session
from genie_tui.engine.system.kernel import birth
from genie_tui.engine.system.paths import identity, parent_of

if TYPE_CHECKING:
    from genie_tui.engine.plan.model import Plan


class Marks:
    def __init__(self) -> None:
        self._marked: dict[str, object] = {}
        self.frees: int | None = None
        """None until a plan has weighed the marks as they are now."""
        self.weighing = Event()
        """Set, and replaced, when the marks change: a plan that is being made for the old ones can stop."""

    def __contains__(self, path: str) -> bool:
        return path in self._marked

    def __len__(self) -> int:
        return len(self._marked)

    def add(self, path: str) -> None:
        """Raises `OSError` if the path is gone."""
        self._marked[path] = _which_file(path)
        self._changed()

    def remove(self, path: str) -> None:
        self._marked.pop(path, None)
        self._changed()

    def clear(self) -> None:
        self._marked = {}
        self._changed()

    def plan(self, session: Session, stop: Event | None = None) -> "Plan":
        from genie_tui.engine.plan.planner import plan_paths

        marked = dict(self._marked)
        plan = plan_paths(session, marked, stop=stop)
        lost = {path for path in marked if not _is_still(path, marked[path])}
        why, advice = (
            "it was replaced or removed after it was marked",
            "Mark it again if a new one should go.",
        )
        refused = [ruling for ruling in plan.refused if ruling.path not in lost]
        refused += [Ruling(path, Kind.OTHER, Verdict.NEVER, (why,), advice) for path in sorted(lost)]
        items = tuple(item for item in plan.items if item.path not in lost)
        return replace(plan, items=items, refused=tuple(refused))

    def take(self, plan: "Plan", weighing: Event) -> tuple[Ruling, ...]:
        """Learn from a plan, unless the marks have changed since. Returns those taken back."""
        if weighing is not self.weighing:
            return ()
        for ruling in plan.refused:
            self._marked.pop(ruling.path, None)
        self.frees = plan.frees
        return plan.refused

    def _changed(self) -> None:
        self.weighing.set()
        self.weighing, self.frees = Event(), None


def _is_still(path: str, marked: object) -> bool:
    try:
        return _which_file(path) == marked
    except OSError:
        return False


def _which_file(path: str) -> object:
    """ext4 hands a freed inode number to the very next file, so the time of birth counts too."""
    with parent_of(path) as (fd, name):
        return identity(os.lstat(name, dir_fd=fd)), birth(fd, name)
