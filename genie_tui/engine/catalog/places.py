"""The known places: read from the YAML files beside this one, and looked up by path."""

import fnmatch
import os
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, lru_cache, reduce
from importlib import resources
from typing import Any

import yaml

from genie_tui.engine.model import Kind, Ruling, Verdict
from genie_tui.engine.system.docker import data_root
from genie_tui.engine.system.host import Host
from genie_tui.engine.system.paths import exact, within

_ANYWHERE = "**"
_ANCHORS = ("", "~", "$CACHE", "$HERMES", "$VELLUM", _ANYWHERE)


@dataclass(frozen=True)
class Place:
    paths: tuple[str, ...]
    kind: Kind
    verdict: Verdict
    what: str
    consequence: str
    category: str = ""
    """With a category, the place is proposed; without, only recognised."""
    whole: bool = False
    only_itself: bool = False
    trimmable: tuple[str, ...] = ()
    """Names inside a `never` place that may still be trimmed."""

    def may_trim(self, path: str) -> bool:
        return any(fnmatch.fnmatchcase(os.path.basename(path), name) for name in self.trimmable)

    def ruling(self, path: str) -> Ruling:
        """A name alone is no evidence, so only the caches rule can make an `auto` place `auto`."""
        verdict = Verdict.OWNER if self.verdict is Verdict.AUTO else self.verdict
        ruling = Ruling(path, self.kind, verdict, (self.what,), self.consequence, self.category)
        return replace(ruling, whole=self.whole, what=self.what)


@dataclass(frozen=True)
class Match:
    path: str
    """Where the place is: the path that was asked about, or a folder above it."""
    place: Place
    anchored: bool
    """False when only the name matched, through `**/`."""


@dataclass
class _Branch:
    """One name of a pattern."""

    names: dict[str, "_Branch"] = field(default_factory=dict)
    globs: dict[str, "_Branch"] = field(default_factory=dict)
    place: Place | None = None

    def follow(self, name: str) -> list["_Branch"]:
        """Globs first, so that an exact name has the last word."""
        found = []
        if self.globs and self._any_glob.match(name):
            found = [branch for glob, branch in self.globs.items() if fnmatch.fnmatchcase(name, glob)]
        return [*found, self.names[name]] if name in self.names else found

    @cached_property
    def _any_glob(self) -> re.Pattern[str]:
        return re.compile("|".join(map(fnmatch.translate, self.globs)))


@dataclass(frozen=True)
class _Trail:
    """How far the patterns have got at one path."""

    path: str
    anchored: Sequence[_Branch]
    loose: Sequence[_Branch] = ()
    matches: tuple[Match, ...] = ()


def parse_place(row: dict[str, Any]) -> Place:
    """Raises `TypeError`, `KeyError` or `ValueError` for an unknown, missing or bad key."""
    rest: dict[str, Any] = {key: tuple(v) if isinstance(v, list) else v for key, v in row.items()}
    place = Place(kind=Kind(rest.pop("class")), verdict=Verdict(rest.pop("verdict")), **rest)
    for path in place.paths:
        if path.split("/")[0] not in _ANCHORS:
            raise ValueError(f"{path} must start with one of: / {' '.join(_ANCHORS[1:])}")
        if place.verdict is Verdict.AUTO and (place.kind is not Kind.CACHE or "*" in path):
            raise ValueError(f"{path}: only a cache at an exact path can be auto")
    return place


@cache
def shipped_places() -> tuple[Place, ...]:
    loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
    files = sorted((resources.files(__package__) / "data").iterdir(), key=lambda file: file.name)
    texts = (file.read_bytes() for file in files if file.name.endswith(".yaml"))
    return tuple(parse_place(row) for text in texts for row in yaml.load(text, loader))


@cache
def _patterns() -> dict[str, _Branch]:
    tops = {anchor: _Branch() for anchor in _ANCHORS}
    for place in shipped_places():
        for path in place.paths:
            anchor, *names = path.split("/")
            branch = tops[anchor]
            for name in names:
                branch = (branch.globs if "*" in name else branch.names).setdefault(name, _Branch())
            branch.place = place
    return tops


class Places:
    """The known places of one host."""

    def __init__(self, host: Host) -> None:
        tops = _patterns()
        users = dict.fromkeys([host.home, *host.user_homes])
        caches = dict.fromkeys([host.cache_dir, *(os.path.join(home, ".cache") for home in users)])
        self._anywhere, self._hermes = tops[_ANYWHERE], tops["$HERMES"]
        self._anchors: dict[str, list[_Branch]] = {host.root: [tops[""]]}
        for anchor, folders in (
            ("$CACHE", list(caches)),
            ("~", list(users)),
            ("$VELLUM", [host.vellum_workspace] if host.vellum_workspace else []),
            ("$HERMES", [home.path for home in host.homes]),
        ):
            for folder in folders:
                self._anchors.setdefault(folder, []).append(tops[anchor])
        for folder, place in _moved(host, users):
            self._anchors.setdefault(folder, []).append(_Branch(place=place))
        self._trail = lru_cache(256)(self._trail_to)

    def matches(self, path: str) -> list[Match]:
        """The places at or above a path, outermost first. At one depth, the best match is last."""
        folder, _, name = path.rpartition("/")
        return list(self._step(self._trail(folder), name).matches)

    def _trail_to(self, folder: str) -> _Trail:
        return reduce(self._step, folder.split("/")[1:], _Trail("", self._anchors.get("/", [])))

    def _step(self, above: _Trail, name: str) -> _Trail:
        here, is_home = f"{above.path}/{name}", name == ".hermes" or above.path.endswith("/.hermes/profiles")
        loose = [below for branch in [self._anywhere, *above.loose] for below in branch.follow(name)]
        anchored = [below for branch in above.anchored for below in branch.follow(name)]
        anchored += self._anchors.get(here) or ([self._hermes] if is_home else [])
        matches = [match for match in above.matches if not match.place.only_itself]
        for branches in (loose, anchored):
            matches += [Match(here, one.place, branches is anchored) for one in branches if one.place]
        return _Trail(here, anchored, loose, tuple(matches))

    @cached_property
    def existing(self) -> list[Match]:
        """Every anchored place that is on disk, but for the catch-alls that end in a bare `*`."""
        anchors = self._anchors.items()
        return [match for top, branches in anchors for one in branches for match in _expand(top, one, True)]

    @cached_property
    def _resolved(self) -> list[str]:
        return [exact(match.path) for match in self.existing]

    def under(self, path: str) -> list[str]:
        """The places on disk under a resolved folder, also those that a linked folder has put there."""
        return [place for place in self._resolved if place != path and within(place, path)]

    def from_sign(self, path: str) -> list[str]:
        """The places that a folder found by its name (`.aioson`) has inside it."""
        branch = self._anywhere.names.get(os.path.basename(path))
        return [match.path for match in _expand(path, branch, False)] if branch else []


def _moved(host: Host, users: Collection[str]) -> Iterator[tuple[str, Place]]:
    """Where the `never` places really are, when a symlink or Docker's settings have moved them."""
    tops = _patterns()
    usual = [match for home in users for match in _expand(home, tops["~"], True)]
    usual += _expand(host.root, tops[""], True)
    found = [(match.path, os.path.realpath(match.path), match.place) for match in usual]
    docker = tops[""].names["var"].names["lib"].names["docker"].place
    found += [("", os.path.realpath(data_root(host)), docker)] if docker else []
    for path, real, place in found:
        if real != path and place.verdict is Verdict.NEVER and not any(within(home, real) for home in users):
            yield real, place


def _expand(top: str, branch: _Branch, anchored: bool) -> Iterator[Match]:
    waiting = [(top, branch)]
    while waiting:
        path, branch = waiting.pop()
        if not os.path.lexists(path):
            continue
        if branch.place:
            yield Match(path, branch.place, anchored)
        waiting += [(os.path.join(path, name), below) for name, below in branch.names.items()]
        for glob, below in branch.globs.items():
            if glob != "*" or below.names or below.globs or (below.place and below.place.category):
                waiting += [(os.path.join(path, name), below) for name in fnmatch.filter(_names(path), glob)]


def _names(folder: str) -> list[str]:
    try:
        return os.listdir(folder)
    except OSError:
        return []
