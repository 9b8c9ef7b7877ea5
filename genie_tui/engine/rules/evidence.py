"""What is known about the machine at one moment. Each part is gathered when first needed, then kept."""

import os
import sys
from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from itertools import islice

import genie_tui
from genie_tui.engine.model import Action, Kind, Ruling, Verdict
from genie_tui.engine.rules.backups.places import backup_roots
from genie_tui.engine.rules.keeping import Keeping
from genie_tui.engine.rules.links import Link, find_links
from genie_tui.engine.rules.places.table import Places
from genie_tui.engine.session import Session
from genie_tui.engine.signs import SERVER_MARKS
from genie_tui.engine.store.folder import existing_state_folders
from genie_tui.engine.system.mounts import Mounts, read_mounts
from genie_tui.engine.system.packages import mounted_from, packaged_paths, swap_files
from genie_tui.engine.system.paths import lineage, look, within
from genie_tui.engine.system.processes import Processes, sweep

_REMOVALS = (Action.DELETE, Action.EMPTY)
_MARKS = ("CACHEDIR.TAG", "HEAD", *SERVER_MARKS)
_NEAREST = 64  # folders above a path that are searched for marks

Marks = tuple[tuple[str, str], ...]
"""Files that say what their folder is, each as the folder and the name, nearest first."""


class Evidence:
    def __init__(self, session: Session, processes: Processes | None = None) -> None:
        self.session, self.host = session, session.host
        self.mounts: Mounts = read_mounts()
        self.processes = processes or sweep(self.mounts)
        self._exists: dict[tuple[str, str], bool] = {}
        self._marks: dict[str, Marks] = {}

    def refreshed(self) -> "Evidence":
        """The same, with holders, mounts, markers and the keep list read again."""
        fresh = Evidence(self.session)
        slow = ("places", "backup_roots", "installation", "links_by_target", "_targets")
        fresh.__dict__.update({name: self.__dict__[name] for name in slow if name in self.__dict__})
        return fresh

    def exists(self, folder: str, name: str) -> bool:
        if (folder, name) not in self._exists:
            self._exists[folder, name] = look(os.path.join(folder, name)) is not None
        return self._exists[folder, name]

    def marks_above(self, folder: str) -> Marks:
        """The marks in a folder and in those above it."""
        if folder not in self._marks:
            nearby = islice(lineage(folder), _NEAREST)
            self._marks[folder] = tuple(
                (at, name) for at in nearby for name in _MARKS if self.exists(at, name)
            )
        return self._marks[folder]

    def is_wide(self, folder: str) -> bool:
        """Whether it is a home, a top-level folder or above: too much for one tag or link to speak for."""
        return folder in self.host.user_homes or within(self.host.root, os.path.dirname(folder))

    @cached_property
    def places(self) -> Places:
        return Places(self.host)

    @cached_property
    def keeping(self) -> Keeping:
        return Keeping(self.host, self.session.settings)

    @cached_property
    def backup_roots(self) -> list[str]:
        return backup_roots(self.host, self.session.settings)

    @cached_property
    def swap(self) -> frozenset[str]:
        return swap_files(self.host)

    @cached_property
    def mounted_from(self) -> dict[str, str]:
        return mounted_from()

    def packaged_near(self, path: str) -> frozenset[str]:
        """The package manager's paths, unless `path` is where no package installs."""
        return (self.packaged or frozenset()) if self.may_be_packaged(path) else frozenset()

    def may_be_packaged(self, path: str) -> bool:
        return not (path + "/").startswith(self._unpackaged)

    @cached_property
    def _unpackaged(self) -> tuple[str, ...]:
        folders = (*self.host.user_homes, self.host.at("/tmp"))
        return tuple(folder + "/" for folder in folders if folder != self.host.root)  # HOME can be /

    @property
    def packaged(self) -> frozenset[str] | None:
        if "packaged" not in self.session.memo:
            self.session.memo["packaged"] = packaged_paths(self.host)
        known: frozenset[str] | None = self.session.memo["packaged"]
        return known

    @cached_property
    def installation(self) -> frozenset[str]:
        """genie, the Python that runs it, and genie's own records."""
        package = os.path.dirname(genie_tui.__file__)
        paths = [package if os.path.isdir(package) else os.path.dirname(package)]
        paths += [*existing_state_folders(self.host), sys.executable, os.path.dirname(os.__file__)]
        return frozenset(map(os.path.realpath, [*paths, *([sys.prefix] * (sys.prefix != sys.base_prefix))]))

    @cached_property
    def links_by_target(self) -> dict[str, list[Link]]:
        found: dict[str, list[Link]] = {}
        for link in find_links(self.host, self.backup_roots, self.mounts):
            found.setdefault(link.target, []).append(link)
        return found

    @cached_property
    def _targets(self) -> list[str]:
        return sorted(target + "/" for target in self.links_by_target)

    def links_into(self, path: str) -> list[Link]:
        """The links that point at a path or at something under it."""
        first, last = (bisect_left(self._targets, path + edge) for edge in "/0")
        return [link for target in self._targets[first:last] for link in self.links_by_target[target[:-1]]]

    def home_links_above(self, path: str) -> list[Link]:
        """The links through which a path lies in an agent's home. One to `/tmp` or `~` adopts nothing."""
        above = (f for f in lineage(path) if f in self.links_by_target and not self.is_wide(f))
        return [link for folder in above for link in self.links_by_target[folder] if link.in_home]


class Claims:
    """What the finders ruled, by path."""

    def __init__(self, rulings: Iterable[Ruling] = ()) -> None:
        self._by_path: dict[str, list[Ruling]] = {}
        for ruling in rulings:
            self._by_path.setdefault(ruling.path, []).append(ruling)
        self._paths = sorted(self._by_path)

    def at(self, path: str, action: Action = Action.DELETE) -> Ruling | None:
        """The strictest ruling on doing this to this very path."""
        if path not in self._by_path:
            return None
        wanted = _REMOVALS if action in _REMOVALS else (action,)
        fitting = [ruling for ruling in self._by_path[path] if ruling.action in wanted]
        return _stale_and_pushed(fitting) or max(
            fitting, key=lambda one: one.verdict.strictness, default=None
        )

    def under(self, path: str) -> list[str]:
        top = path.rstrip("/")
        return self._paths[bisect_left(self._paths, top + "/") : bisect_left(self._paths, top + "0")]

    def touching(self, path: str) -> tuple[Ruling, ...]:
        """The rulings at, above and under a path: all that can bear on it."""
        paths = [*lineage(path), *self.under(path)]
        return tuple(ruling for here in paths for ruling in self._by_path.get(here, ()))


def _stale_and_pushed(rulings: list[Ruling]) -> Ruling | None:
    """A stale temp folder yields to unpushed work, but not to a clone that has passed the gate."""
    by_kind = {ruling.kind: ruling for ruling in rulings}
    temp, clone = by_kind.get(Kind.TEMP), by_kind.get(Kind.CLONE)
    if len(set(rulings)) == 2 and temp and clone and clone.proposed and clone.verdict is Verdict.OWNER:
        return replace(temp, consequence=clone.consequence, whole=True, survivors=clone.survivors)
    return None
