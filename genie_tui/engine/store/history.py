"""Past runs, read back from their manifests. A manifest may end mid-line, as after `kill -9`."""

import json
import os
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from genie_tui.engine.errors import BadInput, cause
from genie_tui.engine.model import Action, Check, Result
from genie_tui.engine.store.manifest import FORMAT, SUFFIX, manifest_files
from genie_tui.engine.system.host import Host
from genie_tui.engine.system.paths import look, open_regular
from genie_tui.engine.text import show

_RESULT_KEYS = ("path", "action", "outcome", "freed_bytes", "error", "note")
_CUT_SHORT = "the run ended during this item"


class RemovedFile(NamedTuple):
    path: str
    bytes: int
    apparent_bytes: int
    mtime: int


@dataclass(frozen=True)
class Run:
    id: str
    started: str
    manifest: str
    results: tuple[Result, ...] = ()
    checks: tuple[Check, ...] = ()
    measured_bytes: int | None = None
    finished: bool = False
    problem: str = ""
    """What is wrong with the manifest, if some of it could not be read."""
    files: tuple[RemovedFile, ...] = ()

    @property
    def freed_bytes(self) -> int:
        return sum(result.freed_bytes for result in self.results)

    @property
    def summary(self) -> str:
        tally = Counter(result.outcome for result in self.results)
        parts = [f"{number:,} {outcome}" for outcome, number in tally.items()]
        parts += ["a check FAILED"] * any(check.result == "failed" for check in self.checks)
        return ", ".join(parts + ["did not finish"] * (not self.finished))


def list_runs(host: Host) -> list[Run]:
    """Newest first, without their files."""
    return [_read(path, with_files=False) for path in _by_id(host).values()]


def read_run(host: Host, run: str) -> Run:
    """One run with every file that it removed. `run` is an id, the start of one, or `last`."""
    paths = _by_id(host)
    matching = list(paths)[:1] if run == "last" else [one for one in paths if one.startswith(run)]
    if len(matching) == 1:
        return _read(paths[matching[0]], with_files=True)
    if matching:
        raise BadInput(f"{len(matching)} runs start with {show(run)}; give more of the id")
    raise BadInput(
        f"there is no run {show(run)}; genie --history lists them" if paths else "no run is on record"
    )


def _by_id(host: Host) -> dict[str, str]:
    """A run that moved to another volume can leave a shorter copy behind."""
    sized = sorted((info.st_size, path) for path in manifest_files(host) if (info := look(path)))
    paths = {os.path.basename(path).removesuffix(SUFFIX): path for _, path in sized}
    return dict(sorted(paths.items(), reverse=True))


@dataclass
class _Reading:
    started: str = ""
    results: dict[str, Result] = field(default_factory=dict)
    files: dict[str, RemovedFile] = field(default_factory=dict)
    in_hand: list[str] = field(default_factory=list)
    """The files of the item that has begun and has no result."""
    last_batch: list[str] = field(default_factory=list)
    checks: tuple[Check, ...] = ()
    measured: int | None = None
    finished: bool = False

    def take(self, record: dict[str, Any]) -> None:
        match record["record"]:
            case "intent":
                self.started = str(record["started"])
                for item in record["items"]:
                    self._note(item["path"], item["action"], "skipped", 0, "the run ended before this began")
            case "begin":
                action = self.results[record["path"]].action
                self._note(record["path"], action, "interrupted", 0, _CUT_SHORT)
            case "removing":
                folder = record["folder"]
                batch = [
                    RemovedFile(os.path.join(folder, name), *map(_number, rest))
                    for name, *rest in record["files"]
                ]
                self.files |= {file.path: file for file in batch}
                self.last_batch = [file.path for file in batch]
                self.in_hand += self.last_batch
            case "spared":
                for name in record["names"]:
                    self.files.pop(os.path.join(record["folder"], name), None)
            case "result":
                self._note(*(record[key] for key in _RESULT_KEYS))
                self.in_hand, self.last_batch = [], []
            case "end":
                self.checks = tuple(_check(row) for row in record.get("checks", ()))
                measured = record.get("measured_bytes")
                self.measured = None if measured is None else _number(measured)
                self.finished = True

    def cut_short(self) -> None:
        """Files are listed before they go, so some of the last ones may still be there."""
        for path in self.last_batch:
            if path in self.files and (info := look(path)) and info[8] == self.files[path].mtime:
                del self.files[path]
        freed = sum(self.files[path].bytes for path in self.in_hand if path in self.files)
        for path, result in self.results.items():
            if result.error == _CUT_SHORT and result.action in (Action.DELETE, Action.EMPTY):
                self.results[path] = replace(result, freed_bytes=freed)

    def _note(self, path: Any, action: Any, outcome: Any, freed: Any, error: Any, note: Any = "") -> None:
        why = None if error is None else _text(error)
        self.results[path] = Result(
            _text(path), _text(action), _text(outcome), _number(freed), why, _text(note)
        )


def _text(value: Any) -> Any:
    if not isinstance(value, str):
        raise TypeError
    return value


def _number(value: Any) -> int:
    if not abs(value) < 1 << 64:
        raise ValueError
    return int(value)


def _check(row: dict[str, Any]) -> Check:
    return Check(*(_text(row[key]) for key in ("check", "path", "result", "detail")))


def _read(path: str, with_files: bool) -> Run:
    reading, problem = _parse(path, with_files)
    if not reading.finished:
        if not with_files:  # only its files say how far it got
            reading, problem = _parse(path, with_files=True)
        reading.cut_short()
    return Run(
        id=os.path.basename(path).removesuffix(SUFFIX),
        started=reading.started,
        manifest=path,
        results=tuple(reading.results.values()),
        checks=reading.checks,
        measured_bytes=reading.measured,
        finished=reading.finished,
        problem=problem,
        files=tuple(reading.files.values()) if with_files else (),
    )


def _parse(path: str, with_files: bool) -> tuple[_Reading, str]:
    reading, problem = _Reading(), ""
    try:
        for number, line in _lines(path, with_files):
            try:
                record = json.loads(line)
                if record.get("format", FORMAT) != FORMAT:
                    return reading, f"it has format {record['format']!r}, and this genie reads {FORMAT}"
                reading.take(record)
            except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
                problem = problem or f"line {number} is damaged or cut short"
    except OSError as error:
        problem = cause(error)
    return reading, problem


def _lines(path: str, with_files: bool) -> Iterator[tuple[int, bytes]]:
    with open_regular(path) as file:
        for number, line in enumerate(file, 1):
            if with_files or not line.startswith(b'{"record":"removing"'):
                yield number, line
