"""Tests a name against hundreds of shell globs, at the cost of a few."""

import re
from collections import defaultdict
from collections.abc import Iterable
from fnmatch import fnmatchcase, translate

_KEY = 2  # literal characters at one end of a glob by which it is looked up


def is_literal(text: str) -> bool:
    return "*" not in text and "?" not in text and "[" not in text


class Globs:
    """Letter case counts, and `*` also matches a leading dot."""

    def __init__(self, globs: Iterable[str]) -> None:
        self._exact: dict[str, int] = {}
        self._by_end: dict[str, list[tuple[int, str]]] = defaultdict(list)
        self._by_start: dict[str, list[tuple[int, str]]] = defaultdict(list)
        self._others: list[tuple[int, str]] = []
        for number, glob in enumerate(globs):
            if is_literal(glob):
                self._exact.setdefault(glob, number)
            elif is_literal(glob[-_KEY:]) and "]" not in glob[-_KEY:]:
                self._by_end[glob[-_KEY:]].append((number, glob))
            elif is_literal(glob[:_KEY]):
                self._by_start[glob[:_KEY]].append((number, glob))
            else:
                self._others.append((number, glob))
        self._any_other = re.compile("|".join(translate(glob) for _, glob in self._others)).match

    def among(self, names: Iterable[str]) -> list[str]:
        """The names that match. Most are ruled out without a call."""
        exact, ends, starts, others = self._exact, self._by_end, self._by_start, self._others
        return [
            name
            for name in names
            if name in exact
            or (others and self._any_other(name))
            or ((name[-_KEY:] in ends or name[:_KEY] in starts) and self.match(name) is not None)
        ]

    def match(self, name: str) -> int | None:
        """The position of the exact name, or else of the first glob that matches."""
        first = self._exact.get(name)
        if first is not None:
            return first
        for candidates in (self._by_end.get(name[-_KEY:]), self._by_start.get(name[:_KEY]), self._others):
            for number, glob in candidates or ():
                if (first is None or number < first) and fnmatchcase(name, glob):
                    first = number
        return first


class Exclusions:
    """A glob with a `/` is tested against the whole path, and any other against the name."""

    def __init__(self, globs: Iterable[str]) -> None:
        self.globs = [_anchored(glob.rstrip("/")) for glob in globs if glob.strip("/")]
        self._names = Globs(glob for glob in self.globs if "/" not in glob)
        self._paths = [glob for glob in self.globs if "/" in glob]

    def cover(self, folder: str, name: str) -> bool:
        if self._names.match(name) is not None:
            return True
        return any(fnmatchcase(f"{folder.rstrip('/')}/{name}", glob) for glob in self._paths)


def _anchored(glob: str) -> str:
    """As for du, `a/b` means such a path at any depth."""
    glob = glob.removeprefix("./")
    return glob if "/" not in glob or glob.startswith(("/", "*")) else "*/" + glob
