"""Which files a `find` or an `ls | tail | xargs rm` would remove. They are worked out, never run."""

import math
import operator
import os
import re
import stat
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from itertools import dropwhile
from typing import NamedTuple

from genie_tui.engine.jobs.shell import UNKNOWN
from genie_tui.engine.jobs.steps import Step, fixed_part, name_fits, resolved
from genie_tui.engine.system.paths import lineage
from genie_tui.engine.text import DAY, GIB, KIB, MIB, plain

_NUMBER = re.compile(r"([+-]?)(\d{1,18}(?:\.\d+)?)([cwbkMG]?)")
_UNITS = {"c": 1, "w": 2, "b": 512, "": 512, "k": KIB, "M": MIB, "G": GIB}
_TYPES = {"f": stat.S_IFREG, "d": stat.S_IFDIR, "l": stat.S_IFLNK}
_NO_EFFECT = ("-depth", "-xdev", "-mount", "-ignore_readdir_race", "-noleaf", "-nowarn", "-true", "-ls")
_MOST_WORDS = 200
EVER = 200 * 365 * DAY
"""As `later`: all that the prune would remove once it is old enough."""


class Figures(NamedTuple):
    """What a prune can test of a file, in a fifth of the memory of its whole `stat`."""

    st_mode: int
    st_nlink: int
    st_size: int
    st_blocks: int
    st_atime: float
    st_mtime: float
    st_ctime: float


Entry = tuple[str, Figures]


class NotUnderstood(Exception):
    """Says which part of a prune genie cannot work out."""


@dataclass(frozen=True)
class Selection:
    removes: Callable[[Sequence[Entry], float], list[Entry]]
    """From a folder's entries (itself first, parents before children) and a delay in seconds: the files
    that go if it runs that much later. A negative delay gives those that an earlier run should have taken."""
    days: float = 0
    """The age from which files go."""
    keep: int = 0


def selection(step: Step, following: Sequence[Step], top: str, now: float) -> Selection:
    """`top` is the folder that it thins, as the job spells it. Raises `NotUnderstood`."""
    if step.program == "find":
        return _Find(step, following, top, now).selection()
    if step.program == "ls":
        return _newest(step, following, top)
    raise NotUnderstood(f"genie cannot work out what {plain(step.program)} removes")


def _is_recursive(words: Sequence[str]) -> bool:
    after = dropwhile(lambda word: os.path.basename(word) != "rm", words)
    return any(re.fullmatch(r"-[a-zA-Z]*[rR][a-zA-Z]*|--recursive", word) for word in after)


def _files(entries: Sequence[Entry], chosen: dict[str, bool]) -> list[Entry]:
    """`chosen` says for each path whether it is removed with all that is in it."""
    whole = {path for path, recursive in chosen.items() if recursive}
    return [
        (path, info)
        for path, info in entries
        if not stat.S_ISDIR(info.st_mode)
        and (path in chosen or (whole and not whole.isdisjoint(lineage(path))))
    ]


def _newest(step: Step, following: Sequence[Step], top: str) -> Selection:
    flags = "".join(word[1:] for word in step.words[1:] if re.fullmatch(r"-\w+", word))
    operands = [word for word in step.words[1:] if not word.startswith("-")] or ["."]
    spared = " ".join(following[0].words) if following else ""
    newest_first = ("t" in flags) != ("r" in flags)
    match = re.fullmatch(r"tail (?:-n ?|--lines=)?\+(\d+)" if newest_first else r"head -n ?-(\d+)", spared)
    remover = next((one for one in following[1:4] if "rm" in map(os.path.basename, one.words)), None)
    pattern = step.locate(operands[0])
    simple = remover and following[1].program in ("xargs", "read", "for") and not set(flags) - set("1trd")
    if not (match and remover and simple and pattern) or operands[1:] or UNKNOWN in pattern:
        raise NotUnderstood("genie cannot work out which files that pipeline passes to rm")
    keep, recursive, real = int(match[1]) - newest_first, _is_recursive(remover.words), resolved(pattern)
    bare_names = fixed_part(pattern) == pattern
    # For a folder, ls prints bare names, which rm looks for in the job's working folder.
    lost = bare_names and step.cwd != top and not any("/" in word for word in remover.words[2:])
    folder, wanted = (real, "*") if bare_names else os.path.split(real)
    if fixed_part(folder) != folder:
        raise NotUnderstood("genie cannot work out a pattern with a wildcard in a folder's name")

    def removes(entries: Sequence[Entry], later: float) -> list[Entry]:
        listed = [
            (info.st_mtime if "t" in flags else 0, path)
            for path, info in entries
            if os.path.dirname(path) == folder and name_fits(os.path.basename(path), wanted)
        ]
        spare = 0 if later >= EVER else keep + (later < 0)
        going = sorted(listed, reverse=True)[spare:]
        return [] if lost else _files(entries, {path: recursive for _, path in going})

    return Selection(removes, keep=keep)


@dataclass(slots=True)
class _Visit:
    path: str
    spelled: str
    info: Figures
    now: float
    removed: bool | None = None
    """Once an action has taken it: whether a folder goes with all that is in it."""
    pruned: bool = False


_Test = Callable[[_Visit], bool]


class _Find:
    """find's expression, parsed into one test."""

    def __init__(self, step: Step, following: Sequence[Step], top: str, now: float) -> None:
        words = [word for word in step.words[1:] if word not in ("-H", "-L", "-P")]
        self._words = list(dropwhile(lambda word: word[:1] not in "-(!", words))
        tops = words[: len(words) - len(self._words)] or ["."]
        self._spelled = next((word for word in tops if step.locate(word) == top), "")
        if not self._spelled or len(words) > _MOST_WORDS or any(UNKNOWN in word for word in words):
            raise NotUnderstood("part of the command is known only when it runs")
        follows = self._spelled.endswith(("/", ".")) or not {"-H", "-L"}.isdisjoint(step.words)
        self._enters = follows or not os.path.islink(top)
        self._now, self._days, self._depths = now, 0.0, {"-mindepth": 0.0, "-maxdepth": math.inf}
        self._acts = False
        self._piped = self._remover(following)

    def _remover(self, following: Sequence[Step]) -> bool | None:
        """If what it prints goes straight to rm: whether that rm takes folders."""
        if "-delete" in self._words or "rm" in map(os.path.basename, self._words):
            return None
        remover = next((one for one in following[:3] if "rm" in map(os.path.basename, one.words)), None)
        if not remover or following[0].program not in ("xargs", "read", "for", "rm"):
            raise NotUnderstood("genie cannot work out which files that pipeline passes to rm")
        return _is_recursive(remover.words)

    def selection(self) -> Selection:
        test = self._either()
        if self._words:
            raise NotUnderstood(f"find would not accept {plain(self._words[0])} there")
        tests = [test] if self._acts else [test, self._remove(self._piped)]

        def removes(entries: Sequence[Entry], later: float) -> list[Entry]:
            chosen: dict[str, bool] = {}
            pruned: set[str] = set()
            top = entries[0][0]
            for path, info in entries if self._enters else ():
                below = path[len(top.rstrip("/")) :] if path != top else ""
                visit = _Visit(path, self._spelled.rstrip("/") + below, info, self._now + later)
                if os.path.dirname(path) in pruned:
                    visit.pruned = True
                elif self._depths["-mindepth"] <= below.count("/") <= self._depths["-maxdepth"]:
                    all(one(visit) for one in tests)
                if visit.pruned:
                    pruned.add(path)
                if visit.removed is not None:
                    chosen[path] = visit.removed
            return _files(entries, chosen)

        return Selection(removes, self._days)

    def _take(self) -> str:
        if not self._words:
            raise NotUnderstood("the command ends too early")
        return self._words.pop(0)

    def _either(self) -> _Test:
        choices = [self._each()]
        while self._words[:1] in (["-o"], ["-or"]):
            self._take()
            choices.append(self._each())
        return lambda visit: any(choice(visit) for choice in choices)

    def _each(self) -> _Test:
        tests = []
        while self._words and self._words[0] not in ("-o", "-or", ")"):
            tests.append(self._one(self._take()))
        return lambda visit: all(test(visit) for test in tests)

    def _one(self, word: str) -> _Test:
        if word in ("!", "-not"):
            inner = self._one(self._take())
            return lambda visit: not inner(visit)
        if word == "(":
            group = self._either()
            self._take()
            return group
        if word in self._depths:
            self._depths[word] = self._number(word)[1]
        elif word not in ("-a", "-and", *_NO_EFFECT):
            return self._action(word) or self._test(word)
        return lambda visit: True

    def _action(self, word: str) -> _Test | None:
        if word == "-prune":
            return _prune
        if word not in ("-delete", "-print", "-print0", "-exec", "-execdir"):
            return None
        self._acts = True
        if not word.startswith("-exec"):
            return self._remove(False if word == "-delete" else self._piped)
        command = [self._take()]
        while command[-1] not in (";", "+"):
            command.append(self._take())
        if os.path.basename(command[0]) != "rm":
            raise NotUnderstood(f"genie cannot work out what {plain(command[0])} does to the files")
        return self._remove(_is_recursive(command))

    def _remove(self, recursive: bool | None) -> _Test:
        def remove(visit: _Visit) -> bool:
            visit.removed = visit.removed if recursive is None else recursive
            return True

        return remove

    def _test(self, word: str) -> _Test:
        if re.fullmatch(r"-i?(name|path|wholename)", word):
            fold = str.lower if word[1] == "i" else str
            glob, whole = fold(self._take().replace("[^", "[!")), word not in ("-name", "-iname")
            return lambda v: fnmatchcase(fold(v.spelled if whole else os.path.basename(v.path)), glob)
        if word == "-type":
            kinds = {_TYPES.get(letter) for letter in self._take().split(",")}
            return lambda visit: stat.S_IFMT(visit.info.st_mode) in kinds
        if word == "-empty":
            return lambda visit: not visit.info.st_size
        if word == "-size":
            compare, number, unit = self._number(word)
            return lambda visit: compare(-(-visit.info.st_size // _UNITS[unit]), number)
        if re.fullmatch(r"-[amc](time|min)", word):
            compare, number, _ = self._number(word)
            length, field = DAY if word.endswith("time") else 60, f"st_{word[1]}time"
            self._days = (number + (compare is operator.gt and length == DAY)) * length / DAY
            return lambda visit: compare((visit.now - getattr(visit.info, field)) // length, number)
        raise NotUnderstood(f"genie cannot work out find's {plain(word)}")

    def _number(self, option: str) -> tuple[Callable[[float, float], bool], float, str]:
        match = _NUMBER.fullmatch(value := self._take())
        if not match or (match[3] and option != "-size"):
            raise NotUnderstood(f"find would not accept {plain(option)} {plain(value)}")
        return {"+": operator.gt, "-": operator.lt, "": operator.eq}[match[1]], float(match[2]), match[3]


def _prune(visit: _Visit) -> bool:
    visit.pruned = True
    return True
