"""The Textual app: wiring only."""

from importlib import resources
from typing import ClassVar

from textual import events
from textual.app import App
from textual.binding import Binding, BindingType

from genie_tui.screens.base import ListScreen
from genie_tui.screens.browser import BrowserScreen
from genie_tui.screens.folder import Folder
from genie_tui.screens.triage import Triage


def _stylesheets() -> str:
    """Read as resources, because inside genie.pyz they are no files."""
    files = sorted(resources.files("genie_tui.styles").iterdir(), key=lambda file: file.name)
    return "\n".join(file.read_text("utf-8") for file in files if file.name.endswith(".tcss"))


class GenieApp(App[None]):
    CSS = _stylesheets()
    ENABLE_COMMAND_PALETTE = False
    AUTO_FOCUS = None
    BINDINGS: ClassVar[list[BindingType]] = [Binding("ctrl+c", "quit", show=False, priority=True)]

    def __init__(self, triage: Triage, start: str) -> None:
        super().__init__(ansi_color=True)
        self.triage, self._start = triage, start
        self.crash: Exception | None = None

    def get_default_screen(self) -> BrowserScreen:
        return BrowserScreen(Folder(self.triage, self.triage.tree.path), self._start)

    def on_mount(self) -> None:
        self.triage.study(first=True)

    async def on_event(self, event: events.Event) -> None:
        """Finish with each key before the next. On Textual's own route, keys in a burst overtake others."""
        screen = self.screen if isinstance(event, events.Key) else None
        if not (isinstance(event, events.Key) and isinstance(screen, ListScreen)):
            await super().on_event(event)
        elif not screen.takes(event) and (bound := screen.active_bindings.get(event.key)):
            await self.run_action(bound.binding.action, bound.node)

    def action_help(self) -> None:
        from genie_tui.screens.help import HelpScreen

        self.push_screen(HelpScreen())

    def _fatal_error(self) -> None:
        """Textual would print a traceback with every local. The command line says one line instead."""
        self.crash = self._exception
        self._close_messages_no_wait()
