"""Every SQLite file, with its bloat and the VACUUM verdict. No key here changes anything."""

import contextlib
import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from threading import Event
from typing import ClassVar, Protocol, cast

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.message import Message
from textual.screen import Screen
from textual.widgets import Static

from genie_tui.engine.errors import Stopped
from genie_tui.engine.insight.databases import advice
from genie_tui.engine.insight.databases.figures import Database, holders, list_databases, read_figures
from genie_tui.engine.insight.databases.find import candidates, known_databases, main_file, once_each
from genie_tui.engine.session import Session
from genie_tui.engine.system.processes import Processes, sweep
from genie_tui.engine.text import count, show, size
from genie_tui.screens.breakdown import BreakdownScreen, Learned
from genie_tui.screens.database_rows import FILLED, HOLLOW, Lines, bar, tail

_COLUMNS = f" {'size':>10} {FILLED}live {HOLLOW}free {'bloat':>5} {'verdict':<17} database"


class _HasSession(Protocol):
    session: Session


class DatabasesScreen(Screen[None]):
    """Starts on `path`. `found` gives what the scan has come across so far, as `Tree.found` does."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter,right,l", "open", "tables"),
        Binding("r", "load", "refresh"),
        Binding("escape,backspace,left,h", "dismiss", "back"),
    ]

    @dataclass
    class Listed(Message):
        databases: list[Database]

    @dataclass
    class Swept(Message):
        processes: Processes

    def __init__(self, path: str | None = None, found: Callable[[], Iterable[str]] = tuple) -> None:
        super().__init__()
        self._asked = [main_file(path)] if path else []
        self._found, self._stop = found, Event()
        self._processes: Processes | None = None
        self._learned: dict[str, Learned] = {}
        self.databases: list[Database] = []
        self._lines = Lines(self._row)

    def compose(self) -> ComposeResult:
        yield Static("Databases: looking...", id="db-title", markup=False)
        yield Static(_COLUMNS, id="db-columns", markup=False)
        yield self._lines
        yield Static(id="db-detail", markup=False)
        yield Static(
            "Enter tables and indexes   r refresh   Esc back   (read-only)", id="db-keys", markup=False
        )

    def on_mount(self) -> None:
        self.action_load()

    def on_unmount(self) -> None:
        self._stop.set()

    def on_screen_resume(self) -> None:
        self._lines.refresh()
        self._describe()

    @property
    def current(self) -> Database | None:
        return self.databases[self._lines.cursor] if self.databases else None

    def action_load(self) -> None:
        host, found = cast(_HasSession, self.app).session.host, list(self._found())

        def load() -> None:
            with contextlib.suppress(Stopped):
                paths = once_each([*self._asked, *known_databases(host), *candidates(found)])
                listed = list_databases(host, paths, self._stop)
                if self._asked and _position(listed, self._asked[0]) is None:
                    listed += read_figures(host, self._asked, self._stop)  # to say what it is instead
                self.post_message(self.Listed(listed))
                self.post_message(self.Swept(sweep()))

        self.run_worker(load, thread=True)

    def action_open(self) -> None:
        if database := self.current:
            self.app.push_screen(
                BreakdownScreen(database, self._learned.setdefault(database.path, Learned()))
            )

    def on_databases_screen_listed(self, message: Listed) -> None:
        wanted = self.current.path if self.current else next(iter(self._asked), "")
        self.databases = message.databases
        self._lines.show(len(self.databases), _position(self.databases, wanted) or 0)
        total = sum(one.file_bytes + one.wal_bytes for one in self.databases)
        bloat = sum(one.bloat_bytes for one in self.databases if one.measured)
        title = f"{count(len(self.databases), 'database')}: {size(total)}, of which {size(bloat)} is bloat"
        self.query_one("#db-title", Static).update(title if self.databases else "No SQLite database found.")
        self._describe()

    def on_databases_screen_swept(self, message: Swept) -> None:
        self._processes = message.processes
        self._describe()

    def on_lines_moved(self) -> None:
        self._describe()

    def _row(self, index: int, width: int) -> str:
        one = self.databases[index]
        shape = (
            f"{bar(1 - one.bloat_pct / 100, 10, HOLLOW)} {advice.bloat_percent(one):>6}"
            if one.measured
            else ""
        )
        verdict = advice.label(one, self._learned.get(one.path, Learned()).integrity)
        start = f"{size(one.file_bytes):>10} {shape:<17} {verdict:<17} "
        return start + tail(show(one.path), max(8, width - len(start)))

    def _describe(self) -> None:
        lines = []
        if one := self.current:
            learned = self._learned.get(one.path, Learned())
            lines.append(show(one.path))
            if one.measured:
                lines.append(advice.arithmetic(one))
                lines.append(
                    advice.circumstances(one, holders(one, self._processes)) if self._processes else ""
                )
            lines += advice.advice(one, learned.breakdown, learned.integrity)
        self.query_one("#db-detail", Static).update("\n".join(lines))


def _position(databases: list[Database], path: str) -> int | None:
    """Where a file is listed, under any of its names."""
    for index, database in enumerate(databases):
        with contextlib.suppress(OSError):
            if os.path.samefile(database.path, path):
                return index
    return None
