"""One database by table and index, and its integrity check. Both run in a child, and can be cancelled."""

from collections.abc import Callable
from dataclasses import dataclass
from threading import Event
from typing import Any, ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.message import Message
from textual.screen import Screen
from textual.widgets import Static

from genie_tui.engine.errors import Stopped
from genie_tui.engine.insight.databases import advice
from genie_tui.engine.insight.databases.analysis import ONE_DATABASE_SECONDS
from genie_tui.engine.insight.databases.breakdown import Breakdown, Part, break_down
from genie_tui.engine.insight.databases.figures import Database
from genie_tui.engine.system.sqlite.check import Integrity, integrity
from genie_tui.engine.text import MIB, show, size
from genie_tui.screens.database_rows import Lines, bar

_ORDERS: dict[str, Callable[[Part], Any]] = {
    "size": lambda part: -part.bytes,
    "name": lambda part: part.name.lower(),
    "kind": lambda part: part.kind,
}
_PROGRESS_STEP = 64 * MIB  # a slow terminal is not sent every figure
_KEYS = "sort: s size  n name  t kind   i check integrity   c cancel   Esc back"


@dataclass
class Learned:
    """What the slow steps found. The list of databases keeps it, so that they need not run again."""

    breakdown: Breakdown | None = None
    integrity: Integrity | None = None


class BreakdownScreen(Screen[None]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("s", "sort('size')", "by size"),
        Binding("n", "sort('name')", "by name"),
        Binding("t", "sort('kind')", "by kind"),
        Binding("i", "check", "check integrity"),
        Binding("r", "measure", "measure again"),
        Binding("c", "cancel", "cancel"),
        Binding("escape,backspace,left,h", "dismiss", "back"),
    ]

    @dataclass
    class Reported(Message):
        """`found` is what there is so far, or None."""

        status: str
        found: Breakdown | Integrity | None = None
        last: bool = False

    def __init__(self, database: Database, learned: Learned) -> None:
        super().__init__()
        self._database, self._learned = database, learned
        self._order, self._total = "size", 1
        self._stop: Event | None = None  # None while nothing runs
        self.parts: list[Part] = []
        self._lines = Lines(self._row)

    def compose(self) -> ComposeResult:
        yield Static(show(self._database.path), id="db-title", markup=False)
        yield Static(id="db-status", markup=False)
        yield Static(f" {'size':>10} {'share':<15}  {'kind':<15}  name", id="db-columns", markup=False)
        yield self._lines
        yield Static(id="db-detail", markup=False)
        yield Static(_KEYS, id="db-keys", markup=False)

    def on_mount(self) -> None:
        if (known := self._learned.breakdown) and known.complete:
            self._paint(known.caveat or advice.arithmetic(self._database))
        else:
            self.action_measure()

    def on_unmount(self) -> None:
        self.action_cancel()

    def action_cancel(self) -> None:
        if self._stop:
            self._stop.set()

    def action_sort(self, order: str) -> None:
        self._order = order
        self._arrange()

    def action_measure(self) -> None:
        database = self._database

        def counting(so_far: Breakdown) -> None:
            done = min(99, 100 * so_far.bytes // (database.live_bytes or 1))
            self.post_message(self.Reported(f"Sizing tables: {done}% of {size(database.live_bytes)}", so_far))

        def measure(stop: Event) -> tuple[str, Breakdown]:
            found = break_down(database.path, timeout=ONE_DATABASE_SECONDS, stop=stop, progress=counting)
            return found.caveat or advice.arithmetic(database), found

        self._start("Sizing tables", measure, "Cancelled: these sizes are incomplete. r starts again.")

    def action_check(self) -> None:
        steps: set[int] = set()

        def checking(read: int) -> None:
            if read // _PROGRESS_STEP not in steps:
                steps.add(read // _PROGRESS_STEP)
                self.post_message(self.Reported(f"Checking integrity: {size(read)} read"))

        def check(stop: Event) -> tuple[str, Integrity]:
            found = integrity(self._database.path, timeout=ONE_DATABASE_SECONDS, stop=stop, progress=checking)
            detail = "" if found.result == "corrupt" else f" ({found.detail})"  # the advice quotes damage
            return f"Integrity: {found.result}{detail}", found

        self._start("Checking integrity", check, "Integrity: unchecked (cancelled)")

    def _start(
        self, doing: str, work: Callable[[Event], tuple[str, Breakdown | Integrity]], cancelled: str
    ) -> None:
        if self._stop:
            self.notify("Still at work; c cancels.")
            return
        stop = self._stop = Event()

        def run() -> None:
            try:
                self.post_message(self.Reported(*work(stop), last=True))
            except Stopped:
                self.post_message(self.Reported(cancelled, last=True))

        self._paint(f"{doing}...")
        self.run_worker(run, thread=True)

    def on_breakdown_screen_reported(self, message: Reported) -> None:
        if message.last:
            self._stop = None
        if isinstance(message.found, Integrity):
            self._learned.integrity = message.found
        elif message.found:
            self._learned.breakdown = message.found
            if message.found.corrupt:
                self._learned.integrity = Integrity("corrupt", message.found.problem)
        self._paint(message.status)

    def _paint(self, status: str) -> None:
        words = advice.advice(self._database, self._learned.breakdown, self._learned.integrity)
        self.query_one("#db-status", Static).update(status)
        self.query_one("#db-detail", Static).update("\n".join(words))
        self._arrange()

    def _arrange(self) -> None:
        """Once the operator has moved the cursor, it stays on its name while the rows re-sort."""
        breakdown, cursor = self._learned.breakdown or Breakdown(), self._lines.cursor
        name = self.parts[cursor].name if cursor else None
        self.parts, self._total = sorted(breakdown.parts, key=_ORDERS[self._order]), breakdown.bytes or 1
        self._lines.show(len(self.parts), next((at for at, p in enumerate(self.parts) if p.name == name), 0))

    def _row(self, index: int, width: int) -> str:
        part = self.parts[index]
        share = part.bytes / self._total
        return f"{size(part.bytes):>10} {bar(share, 10)} {share:>4.0%}  {part.kind:<15}  {part.title}"
