"""Past runs, read back from their manifests. A manifest may end mid-line, as after `kill -9`."""

import json
import os
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from genie_tui.engine.errors import BadInput, cause
from genie_tui.engine.model import Check, Result
from genie_tui.engine.store.manifest import FORMAT, SUFFIX, manifest_files
from genie_tui.engine.system.host import Host
from genie_tui.engine.system.paths import look, open_regular
from genie_tui.engine.text import show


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
                self._note(record["path"], action, "interrupted", 0, "the run ended during this item")
            case "removing":
                for name, *figures in record["files"]:
                    path = os.path.join(record["folder"], name)
                    self.files[path] = RemovedFile(path, *map(int, figures))
            case "spared":
                for name in record["names"]:
                    self.files.pop(os.path.join(record["folder"], name), None)
            case "result":
                self._note(
                    *(record[key] for key in ("path", "action", "outcome", "freed_bytes", "error", "note"))
                )
            case "end":
                rows = record.get("checks", ())
                self.checks = tuple(Check(*(row[key] for key in Check.__annotations__)) for row in rows)
                self.measured = (
                    None if record.get("measured_bytes") is None else int(record["measured_bytes"])
                )
                self.finished = True

    def _note(self, path: Any, action: Any, outcome: Any, freed: Any, error: Any, note: Any = "") -> None:
        self.results[path] = Result(
            path + "", str(action), outcome + "", int(freed), error and str(error), str(note)
        )


def _read(path: str, with_files: bool) -> Run:
    reading, problem = _Reading(), ""
    try:
        for number, line in _lines(path, with_files):
            try:
                record = json.loads(line)
                if record.get("format", FORMAT) != FORMAT:
                    problem = f"it has format {record['format']}, and this genie reads {FORMAT}"
                    break
                reading.take(record)
            except (ValueError, KeyError, TypeError, AttributeError, RecursionError, OverflowError):
                problem = problem or f"line {number} is damaged or cut short"
    except OSError as error:
        problem = cause(error)
    files = list(reading.files.values())
    if not reading.finished:  # files are listed before they go, so the last few may still be there
        files = [file for file in files if not ((info := look(file.path)) and info[8] == file.mtime)]
    name, results = os.path.basename(path).removesuffix(SUFFIX), tuple(reading.results.values())
    return Run(
        name,
        reading.started,
        path,
        results,
        reading.checks,
        reading.measured,
        reading.finished,
        problem,
        tuple(files),
    )


def _lines(path: str, with_files: bool) -> Iterator[tuple[int, bytes]]:
    with open_regular(path) as file:
        for number, line in enumerate(file, 1):
            if with_files or not line.startswith(b'{"record":"removing"'):
                yield number, line
