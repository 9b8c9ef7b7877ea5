"""Everything that the user asked to keep, from all the places where they can ask."""

import fnmatch
import glob
import os
import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import cached_property

from genie_tui.engine.rules.judge.hooks import OwnKeepList
from genie_tui.engine.settings.model import Settings
from genie_tui.engine.settings.values import is_glob
from genie_tui.engine.store.filesystem_md import never_touch
from genie_tui.engine.store.keep_list import read_keep_list
from genie_tui.engine.system.host import Host
from genie_tui.engine.system.paths import exact, lineage, look, within
from genie_tui.engine.text import show

Retained = tuple[dict[str, str], str | None]
"""A project's kept paths with where each is listed, and why its list cannot be trusted."""


class Keeps:
    def __init__(self, host: Host, settings: Settings, own_lists: Sequence[OwnKeepList]) -> None:
        stored = read_keep_list(host)
        listed, problems = never_touch(host, settings)
        typed = [(pattern, "protected_paths") for pattern in settings.protected_paths]
        typed += [(pattern, f"never_touch in {show(source)}") for pattern, source in listed]
        self._host, self._own_lists = host, own_lists
        self.problems = (*stored.problems, *problems)
        self._paths: dict[str, str] = {}
        self._globs: dict[str, str] = {}
        self._projects: dict[str, Retained] = {}
        for path, why in stored.paths.items():
            self._paths |= dict.fromkeys(_spellings(path), show(why) or "kept for good")
        for pattern, why in typed:
            for spelling in _spellings(pattern):
                self._paths.setdefault(spelling, why)  # brackets may be part of a real name
                if is_glob(spelling):
                    self._globs[spelling] = why
                    self._paths = dict.fromkeys(_matching(spelling), why) | self._paths

    @cached_property
    def pattern(self) -> re.Pattern[str] | None:
        """Matches the paths that a glob keeps, for a walk to test each entry against."""
        return re.compile("|".join(map(fnmatch.translate, self._globs))) if self._globs else None

    def covering(self, path: str) -> tuple[str, str] | None:
        """The kept path at or above this one, and where it is listed."""
        for here in lineage(path):
            if here in self._paths:
                return here, self._paths[here]
            if self.pattern and self.pattern.match(here):
                return here, next(why for one, why in self._globs.items() if fnmatch.fnmatchcase(here, one))
        for kept, source in (row for rows, _ in self._around(path, ()) for row in rows.items()):
            if within(path, kept):
                return kept, source
        return None

    def under(self, path: str, projects: list[str]) -> Iterator[str]:
        """The kept paths under a folder that can be found without a walk. `projects` lie under it too."""
        from_projects = [kept for rows, _ in self._around(path, projects) for kept in rows]
        first, last = (bisect_left(self._sorted, path.rstrip("/") + edge) for edge in "/0")
        for kept in [*self._sorted[first:last], *from_projects]:
            if within(kept, path) and look(kept):
                yield kept

    def problem(self, path: str, projects: list[str]) -> str | None:
        """Why we cannot be sure that a path is not kept."""
        in_projects = (problem for _, problem in self._around(path, projects))
        return next(filter(None, (*self.problems, *in_projects)), None)

    @cached_property
    def _sorted(self) -> list[str]:
        return sorted(self._paths)

    def _around(self, path: str, projects: Sequence[str]) -> list[Retained]:
        return [self._project(folder) for folder in (*lineage(path), *projects)]

    def _project(self, folder: str) -> Retained:
        if folder not in self._projects:
            rows: dict[str, str] = {}
            problem = None
            for own in self._own_lists:
                if look(marker := os.path.join(folder, own.marker)):
                    paths, fault = own.read(marker, self._host.home)
                    rows, problem = rows | dict.fromkeys(paths, own.source), problem or fault
            self._projects[folder] = rows, problem
        return self._projects[folder]


def _matching(pattern: str) -> set[str]:
    """What a glob matches now, resolved: a name that it matches may be, or lie under, a symlink."""
    if not pattern.startswith("/") or "**" in pattern:
        return set()
    found = {exact(path) for path in glob.glob(pattern, include_hidden=True)}
    return found | {os.path.realpath(path) for path in found if os.path.islink(path)}


def _spellings(pattern: str) -> set[str]:
    """A pattern as it must read to match resolved paths. One that is not absolute matches anywhere."""
    pattern = pattern.rstrip("/") or "/"
    if not pattern.startswith("/"):
        return {"*/" + os.path.normpath(pattern).removeprefix("**/")}
    spellings = {os.path.normpath(pattern), exact(pattern), os.path.realpath(pattern)}
    return spellings | {spelling.replace("/**/", "/") for spelling in spellings}
