"""The write-ahead record of one run, in JSON Lines. It moves on when its volume is full, and never fails."""

import contextlib
import json
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from datetime import UTC, datetime
from typing import Any

from genie_tui.engine.model import Result
from genie_tui.engine.store.folder import existing_state_folders, make_folder, state_folders, write_whole
from genie_tui.engine.system.host import Host
from genie_tui.engine.system.paths import children, read_head
from genie_tui.engine.text import MIB, iso

FORMAT = 1
FOLDER = "manifests"
SUFFIX = ".jsonl"
_MOST_RUNS = 500
_MOST_BYTES = 64 * MIB

Files = Sequence[tuple[str, os.stat_result]]


class Manifest:
    def __init__(self, host: Host, intent: Sequence[Mapping[str, Any]], avoid: Sequence[str] = ()) -> None:
        """`intent` has a `path` and an `action` for each item. `avoid` lists paths that are about to go."""
        now = host.clock()
        self.id = datetime.fromtimestamp(now, UTC).strftime("%Y%m%d-%H%M%S-%f")
        self.path: str | None = None
        """None while it exists only in this process's memory."""
        self._host, self._fd = host, -1
        self._lines: list[bytes] = []
        prefixes = tuple(path + "/" for path in avoid)
        self._places: Iterator[str] = (f for f in state_folders(host) if not f.startswith(prefixes))
        self._write(
            {"format": FORMAT, "record": "intent", "id": self.id, "started": iso(now), "items": intent}
        )
        with contextlib.suppress(OSError):
            os.fsync(self._fd)

    @property
    def text(self) -> str:
        return b"".join(self._lines).decode()

    def begin(self, path: str) -> None:
        self._write({"record": "begin", "path": path})

    def removing(self, folder: str, files: Files) -> None:
        rows = [(name, info.st_blocks * 512, info.st_size, info[8]) for name, info in files]
        self._write({"record": "removing", "folder": folder, "files": rows})

    def spared(self, folder: str, files: Files) -> None:
        self._write({"record": "spared", "folder": folder, "names": [name for name, _ in files]})

    def result(self, result: Result) -> None:
        self._write({"record": "result", **asdict(result)})

    def close(self, **summary: Any) -> None:
        """Write the last record, and move to the state folder if the run has made room there."""
        self._write({"record": "end", **summary})
        if self._fd >= 0:
            with contextlib.suppress(OSError):
                os.fsync(self._fd)
            os.close(self._fd)
            self._fd = -1
        with contextlib.suppress(OSError):
            home = os.path.join(make_folder(self._host, self._host.state_dir, FOLDER), self.id + SUFFIX)
            if self.path is None:
                write_whole(home, b"".join(self._lines))
                self.path = home
            _bring_home(self._host)
            self.path = home if os.path.exists(home) else self.path
            _prune(os.path.dirname(home))

    def _write(self, record: Mapping[str, Any]) -> None:
        line = json.dumps(record, separators=(",", ":")).encode() + b"\n"
        self._lines.append(line)
        if self._fd < 0 or not _append(self._fd, line):
            self._move()

    def _move(self) -> None:
        """Start again in the next place that takes all of it. The earlier copy goes only after that."""
        earlier, self.path = self.path, None
        if self._fd >= 0:
            os.close(self._fd)
            self._fd = -1
        for place in self._places:
            try:
                path = os.path.join(make_folder(self._host, place, FOLDER), self.id + SUFFIX)
                fd = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL | os.O_APPEND, 0o600)
            except OSError:
                continue
            whole = _append(fd, b"".join(self._lines))
            if useless := earlier if whole else path:
                with contextlib.suppress(OSError):
                    os.unlink(useless)
            if whole:
                self._fd, self.path = fd, path
                return
            os.close(fd)


def manifest_files(host: Host) -> list[str]:
    """Every manifest, in the state folder and in the spare ones."""
    folders = (os.path.join(folder, FOLDER) for folder in existing_state_folders(host))
    return [path for folder in folders for path, _ in children(folder) if path.endswith(SUFFIX)]


def _append(fd: int, data: bytes) -> bool:
    try:
        while data:
            data = data[os.write(fd, data) :]
    except OSError:
        return False
    return True


def _bring_home(host: Host) -> None:
    home = os.path.join(host.state_dir, FOLDER)
    for path in manifest_files(host):
        if os.path.dirname(path) != home:
            with open(path, "rb") as file:
                write_whole(os.path.join(home, os.path.basename(path)), file.read())
            os.unlink(path)
            with contextlib.suppress(OSError):  # the spare folder goes once it is empty
                os.rmdir(os.path.dirname(path))
                os.rmdir(os.path.dirname(os.path.dirname(path)))


def _prune(folder: str) -> None:
    """Drop the oldest runs. The newest stays, and so does any that says how to restore an offload."""
    total = 0
    for age, (path, info) in enumerate(reversed(children(folder))):
        total += info.st_size
        too_many = age >= _MOST_RUNS or (age and total > _MOST_BYTES)
        if too_many and path.endswith(SUFFIX) and b'"action":"offload"' not in read_head(path, MIB):
            os.unlink(path)
