"""What is known about the machine at one moment. Each part is gathered when first needed, then kept."""

import os
import sys
from bisect import bisect_left
from collections.abc import Iterable
from functools import cached_property

import genie_tui
from genie_tui.engine.model import Action, Ruling
from genie_tui.engine.rules.backups.finder import backup_roots
from genie_tui.engine.rules.keeping import Keeping
from genie_tui.engine.rules.links import Link, find_links
from genie_tui.engine.rules.places.table import Places
from genie_tui.engine.session import Session
from genie_tui.engine.system.mounts import Mounts, read_mounts
from genie_tui.engine.system.packages import packaged_paths, swap_files
from genie_tui.engine.system.paths import lineage, look, within
from genie_tui.engine.system.processes import Processes, sweep

_REMOVALS = (Action.DELETE, Action.EMPTY)


class Evidence:
    def __init__(self, session: Session, processes: Processes | None = None) -> None:
        self.session, self.host = session, session.host
        self.mounts: Mounts = read_mounts()
        self.processes = processes or sweep(self.mounts)
        self._exists: dict[str, bool] = {}

    def refreshed(self) -> "Evidence":
        """The same, with holders, mounts, markers and the keep list read again."""
        fresh = Evidence(self.session)
        slow = ("places", "backup_roots", "links_by_target", "_targets")
        fresh.__dict__.update({name: self.__dict__[name] for name in slow if name in self.__dict__})
        return fresh

    def exists(self, folder: str, name: str) -> bool:
        path = os.path.join(folder, name)
        if path not in self._exists:
            self._exists[path] = look(path) is not None
        return self._exists[path]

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

    def packaged_near(self, path: str) -> frozenset[str]:
        """The package manager's paths, unless `path` is where no package installs."""
        return (self.packaged or frozenset()) if self.may_be_packaged(path) else frozenset()

    def may_be_packaged(self, path: str) -> bool:
        return not any(within(path, folder) for folder in (*self.host.user_homes, self.host.at("/tmp")))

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
        paths = [package if os.path.isdir(package) else os.path.dirname(package), self.host.state_dir]
        paths += [sys.executable, os.path.dirname(os.__file__)]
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
        wide = {self.host.root, *self.host.user_homes}
        above = (f for f in lineage(path) if f not in wide and os.path.dirname(f) != self.host.root)
        return [link for folder in above for link in self.links_by_target.get(folder, ()) if link.in_home]


class Claims:
    """What the finders ruled, by path."""

    def __init__(self, rulings: Iterable[Ruling] = ()) -> None:
        self._by_path: dict[str, list[Ruling]] = {}
        for ruling in rulings:
            self._by_path.setdefault(ruling.path, []).append(ruling)
        self._paths = sorted(self._by_path)

    def at(self, path: str, action: Action = Action.DELETE) -> Ruling | None:
        """The strictest ruling on doing this to this very path."""
        wanted = _REMOVALS if action in _REMOVALS else (action,)
        fitting = (ruling for ruling in self._by_path.get(path, ()) if ruling.action in wanted)
        return max(fitting, key=lambda ruling: ruling.verdict.strictness, default=None)

    def under(self, path: str) -> list[str]:
        top = path.rstrip("/")
        return self._paths[bisect_left(self._paths, top + "/") : bisect_left(self._paths, top + "0")]

    def touching(self, path: str) -> tuple[Ruling, ...]:
        """The rulings at, above and under a path: all that can bear on it."""
        paths = [*lineage(path), *self.under(path)]
        return tuple(ruling for here in paths for ruling in self._by_path.get(here, ()))
