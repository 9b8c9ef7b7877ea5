"""One line to type on."""

from collections.abc import Callable

from textual.containers import Horizontal
from textual.content import Content
from textual.widgets import Input, Static


class Field(Input):
    def __init__(self, typed: str, on_enter: Callable[[str], None]) -> None:
        # A pasted control character would reach the terminal raw.
        super().__init__(typed, restrict=r"[^\x00-\x1f\x7f-\x9f]*", select_on_focus=False, compact=True)
        self.cursor_blink = False  # an idle screen sends nothing
        self._answer = on_enter

    async def action_submit(self) -> None:
        """At once, and not by a message: what Enter does decides where the next key goes."""
        self._answer(self.value)


class Prompt(Horizontal):
    """It is on the screen, and has the keys, only while it is open."""

    def __init__(self, label: str, on_enter: Callable[[str], None], typed: str = "", note: str = "") -> None:
        self.field = Field(typed, on_enter)
        super().__init__(Static(Content(label)), self.field, Static(Content(note), classes="note"))

    def on_mount(self) -> None:
        self.open(self.field.value)

    def open(self, typed: str = "") -> None:
        self.display, self.field.value = True, typed
        self.field.action_end()
        self.screen.set_focus(self.field, scroll_visible=False)

    def close(self) -> None:
        self.display = False
        self.screen.set_focus(None)
