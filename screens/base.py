"""The frame that every screen fills in: a head, a list, a few lines of detail, and the keys."""

import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, ClassVar, TypeVar, cast

from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.screen import Screen

from genie_tui.engine.errors import GenieError, Stopped, cause
from genie_tui.engine.text import count
from genie_tui.screens.triage import Triage
from genie_tui.widgets.paint import key_hints, line, prose, rule
from genie_tui.widgets.rows import Lines, Rows

Answer = TypeVar("Answer")
Found = TypeVar("Found")
Keys = Sequence[tuple[str, str]]


def bind(*pairs: tuple[str, str]) -> list[BindingType]:
    """Bindings from (keys, action) pairs. Each screen draws its own key hints."""
    return [Binding(keys, action, show=False) for keys, action in pairs]


class ListScreen(Screen[Answer]):
    """Override `head`, `row_count`, `row`, `details` and `KEYS`, and call `redraw` after any change."""

    BINDINGS: ClassVar[list[BindingType]] = bind(
        ("up,k", "move(-1)"),
        ("down,j", "move(1)"),
        ("pageup", "page(-1)"),
        ("pagedown", "page(1)"),
        ("home", "page(-1000000000)"),
        ("end", "page(1000000000)"),
        ("escape", "back"),
        ("q", "app.quit"),
        ("question_mark", "app.help"),
    )
    KEYS: ClassVar[Keys] = (("Esc", "back"),)
    DETAIL_LINES: ClassVar[int] = 3
    WITH_CURSOR: ClassVar[bool] = True

    def __init__(self) -> None:
        super().__init__()
        self.rows = Rows(self.WITH_CURSOR)
        self.stop = threading.Event()
        """Set when this screen closes. Pass it to anything slow."""
        self.working = 0
        self._head, self._foot = Lines(), Lines()
        self._notice = line()
        self._seen: object = None

    @property
    def triage(self) -> Triage:
        return cast(Triage, cast(Any, self.app).triage)

    @property
    def width(self) -> int:
        return self.app.size.width

    def head(self) -> list[Text]:
        return []

    def row_count(self) -> int:
        return 0

    def row(self, index: int) -> Text:
        """Start it with a space, which the cursor's `>` replaces."""
        raise NotImplementedError

    def details(self) -> list[Text]:
        return []

    def footer(self) -> Text:
        return key_hints(self.KEYS, self.width)

    def progress(self) -> object:
        """A value that changes when threads have news. It is polled, and a change redraws the screen."""
        return self.triage.version, self.triage.tree.version

    def redraw(self) -> None:
        self.rows.show(self.row_count(), self.row)
        self._head.show(self.head())
        height = self.DETAIL_LINES + (2 if self.DETAIL_LINES and self.app.size.height > 35 else 0)
        details = prose(self._notice, self.width) or self.details()
        if height and len(details) > height:
            details[height - 1] = line(details[height - 1][: self.width - 5], "...")
        padded = [*details, *[line()] * height][: height or len(details)]
        self._foot.show([rule(self.width, self.rows.below * self.WITH_CURSOR), *padded, self.footer()])

    def tell(self, message: str | Text, style: str = "bold") -> None:
        """Show a message in place of the details, until the next key."""
        self._notice = line((message, style)) if isinstance(message, str) else message
        self.redraw()

    def background(self, work: Callable[[], Found], then: Callable[[Found], object]) -> None:
        """Run `work` in a thread that never waits for the terminal, then `then` (or `failed`) here."""

        def finish(step: Callable[[], object]) -> None:
            self.working -= 1
            step()
            self.redraw()

        def run() -> None:
            try:
                found = work()
                step: Callable[[], object] = lambda: then(found)  # noqa: E731
            except Exception as error:  # a fault in a thread must not take the screen down mid-emergency
                step = partial(self.failed, error)
            with suppress(RuntimeError):  # the app has exited
                self.post_message(events.Callback(partial(finish, step)))

        self.working += 1
        threading.Thread(target=run, daemon=True).start()

    def failed(self, error: Exception) -> None:
        if not isinstance(error, Stopped):
            known = isinstance(error, GenieError | OSError)
            self.tell(
                cause(error) if known else f"Internal error: {type(error).__name__}: {error}", "bold red"
            )

    def compose(self) -> ComposeResult:
        yield self._head
        yield self.rows
        yield self._foot

    def on_mount(self) -> None:
        self.set_interval(0.2, self._poll)
        self.redraw()

    def on_unmount(self) -> None:
        self.stop.set()

    def on_screen_resume(self) -> None:
        self.redraw()

    def on_rows_resized(self) -> None:
        self.redraw()

    def takes(self, event: events.Key) -> bool:
        """Sees each key first. A screen that is being typed on returns True, and no binding runs."""
        if self._notice:
            self.tell("")
        return False

    def action_move(self, by: int) -> None:
        self.rows.move(by)
        self.redraw()

    def action_page(self, by: int) -> None:
        self.action_move(by * self.rows.page)

    def action_back(self) -> None:
        self.dismiss()

    def _poll(self) -> None:
        if self.is_active and self._seen != (now := self.progress()):
            self._seen = now
            self.redraw()


class PageScreen(ListScreen[Answer]):
    """A page of text that scrolls. Override `page`, and call `rewrite` when it would say something else."""

    WITH_CURSOR = False
    DETAIL_LINES = 0

    def __init__(self) -> None:
        super().__init__()
        self._lines: list[Text] = []
        self._written_for = 0

    def page(self) -> list[Text]:
        raise NotImplementedError

    def rewrite(self) -> None:
        self._written_for = 0
        self.redraw()

    def row_count(self) -> int:
        if self._written_for != self.width:
            self._written_for, self._lines = self.width, self.page()
        return len(self._lines)

    def row(self, index: int) -> Text:
        return self._lines[index]

    def footer(self) -> Text:
        below = self.rows.below
        more = line((f"{count(below, 'more line')} below", "bold yellow")) if below else None
        return key_hints([*[("Down", "scroll")] * bool(below), *self.KEYS], self.width, more)


def edit(typed: str, event: events.Key) -> str | None:
    """A line of typing after one more key; None if the key is not for typing."""
    if event.key in ("backspace", "ctrl+u"):
        return typed[:-1] if event.key == "backspace" else ""
    return typed + event.character if event.is_printable and event.character else None
