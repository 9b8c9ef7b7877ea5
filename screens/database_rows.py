"""What the two database screens share: a list that draws only its visible rows, and a bar."""

import sys
from collections.abc import Callable
from typing import ClassVar

from rich.cells import cell_len
from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.binding import Binding, BindingType
from textual.message import Message
from textual.strip import Strip
from textual.widget import Widget

_UNICODE = "utf" in (getattr(sys.__stderr__, "encoding", "") or "").lower()
FILLED, HOLLOW = "█░" if _UNICODE else "#."


def bar(share: float, width: int, rest: str = " ") -> str:
    return (FILLED * round(share * width)).ljust(width, rest)


def tail(text: str, width: int) -> str:
    """The end of a path says the most, so a long one loses its start."""
    if cell_len(text) <= width:
        return text
    text = text[-width:]
    while text and cell_len(text) > width - 3:
        text = text[1:]
    return "..." + text


class Lines(Widget, can_focus=True):
    """`draw(index, width)` gives one row as plain text, which never meets the markup parser."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up,k", "move(-1)"),
        Binding("down,j", "move(1)"),
        Binding("pageup", "page(-1)"),
        Binding("pagedown", "page(1)"),
        Binding("home", "page(-1000000)"),
        Binding("end", "page(1000000)"),
    ]

    class Moved(Message):
        pass

    def __init__(self, draw: Callable[[int, int], str]) -> None:
        super().__init__()
        self._draw = draw
        self.count = self.cursor = self._first = 0

    def show(self, count: int, cursor: int) -> None:
        self.count, self.cursor = count, max(0, min(cursor, count - 1))
        self._first = min(self.cursor, max(self._first, self.cursor - max(1, self.size.height) + 1))
        self.refresh()

    def on_resize(self) -> None:
        self._first = 0
        self.show(self.count, self.cursor)

    def on_click(self, event: events.Click) -> None:
        self.action_move(self._first + event.y - self.cursor)

    def action_move(self, rows: int) -> None:
        self.show(self.count, self.cursor + rows)
        self.post_message(self.Moved())

    def action_page(self, pages: int) -> None:
        self.action_move(pages * self.size.height)

    def render_line(self, y: int) -> Strip:
        index, width = self._first + y, self.size.width
        if index >= self.count:
            return Strip.blank(width, self.rich_style)
        here = index == self.cursor
        style = self.rich_style + Style(reverse=here)
        row = (">" if here else " ") + self._draw(index, width - 1)
        return Strip([Segment(row, style)]).adjust_cell_length(width, style)
