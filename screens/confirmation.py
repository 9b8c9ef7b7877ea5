"""The frozen list, with what each path frees and costs. Only a typed word runs it."""

import os
from collections.abc import Callable
from threading import Event
from typing import Any

from rich.text import Text
from textual import events

from genie_tui.engine.errors import GenieError
from genie_tui.engine.plan.model import Item, Plan
from genie_tui.engine.text import count, show, size
from genie_tui.screens.base import ListScreen, PageScreen, edit
from genie_tui.screens.plan_text import describe
from genie_tui.screens.result import ResultScreen
from genie_tui.widgets.glyphs import printable
from genie_tui.widgets.paint import (
    fit,
    line,
    prose,
    spread,
)

WORD = "delete"


def refuse_if_read_only(screen: ListScreen[Any]) -> bool:
    """Say so at once. The engine would refuse in any case."""
    try:
        screen.triage.session.allow_changes()
    except GenieError as error:
        screen.tell(line(("Refused: ", "bold red"), f"{error}."))
        return True
    return False


def confirm(
    screen: ListScreen[Any], make_plan: Callable[[Event], Plan], afterwards: Callable[[], None]
) -> None:
    """Show a plan, and run it if it is approved. `afterwards` is called only if it ran."""
    run_if_approved(screen, ConfirmationScreen(make_plan), afterwards)


def run_if_approved(
    screen: ListScreen[Any], confirmation: "ConfirmationScreen", afterwards: Callable[[], None]
) -> None:
    def answered(plan: Plan | None) -> None:
        if plan:
            screen.app.push_screen(ResultScreen(plan), lambda _: afterwards())

    if not refuse_if_read_only(screen):
        screen.app.push_screen(confirmation, answered)


class ConfirmationScreen(PageScreen[Plan | None]):
    """Dismisses with the plan once the name of each guarded item, and then the word, have been typed."""

    KEYS = (("Esc", "cancel"),)

    def __init__(self, make_plan: Callable[[Event], Plan]) -> None:
        super().__init__()
        self._make_plan = make_plan
        self.plan: Plan | None = None
        self._unnamed: list[Item] = []
        self._typed = self._complaint = ""

    def on_mount(self) -> None:
        self.background(lambda: self._make_plan(self.stop), self._freeze)

    def _freeze(self, plan: Plan) -> None:
        self.plan, self._unnamed = plan, list(plan.guarded)
        self.rewrite()

    def failed(self, error: Exception) -> None:
        self._freeze(Plan())
        super().failed(error)

    @property
    def _can_run(self) -> bool:
        return bool(self.plan and self.plan.items and not self.plan.refused)

    def head(self) -> list[Text]:
        plan = self.plan
        if plan is None:
            return [line((" Checking every file, holder and proof...", "bold")), line()]
        if plan.refused:
            return [line((f" Refused: {count(len(plan.refused), 'path')} cannot go", "bold red")), line()]
        title = line((f" Confirm {count(len(plan.items), 'item')}: frees up to {size(plan.frees)}", "bold"))
        stakes = line(
            ("Dry run: nothing will change", "green") if self.triage.session.rehearsing else "No undo"
        )
        return [spread(title, stakes, self.width), line()]

    def page(self) -> list[Text]:
        return describe(self.plan or Plan(), self.width)

    def details(self) -> list[Text]:
        if not self._can_run:
            return prose("Nothing will be changed." if self.plan else "", self.width)
        ask = line("Type ", (WORD, "bold red"), " and press Enter to go ahead.")
        if self._unnamed:
            others = len(self._series_of(self._unnamed[0])) - 1
            also = f" and {others} more of its series" if others else ""
            name = (show(os.path.basename(self._unnamed[0].path)), "bold yellow")
            ask = line(f"To accept the loss of this guarded item{also}, type its name: ", name)
        typing = line(
            " > ", fit(self._typed, self.width - 6), (" ", "reverse"), ("  " + self._complaint, "red")
        )
        return [*prose(ask, self.width), typing]

    def takes(self, event: events.Key) -> bool:
        if self.plan and not self._can_run:
            return False
        if event.key == "enter":
            self._submit()
        elif (typed := edit(self._typed, event)) is not None:
            self._typed, self._complaint = typed, ""
            self.redraw()
        return event.key == "enter" or event.is_printable

    def on_paste(self, event: events.Paste) -> None:
        self._typed += event.text.partition("\n")[0]
        self.redraw()

    def _submit(self) -> None:
        if self.plan is None:  # an Enter typed ahead approves nothing: the list has not been seen
            return
        typed, self._typed, self._complaint = self._typed, "", "That is not it." * bool(self._typed)
        if self._unnamed:
            series = self._series_of(self._unnamed[0])
            if any(typed in _spellings(item.path) for item in series):
                self._unnamed, self._complaint = [item for item in self._unnamed if item not in series], ""
        elif typed == WORD:
            self.dismiss(self.plan)
            return
        self.redraw()

    def _series_of(self, first: Item) -> list[Item]:
        series = first.ruling.series
        return [item for item in self._unnamed if item is first or (series and item.ruling.series == series)]


def _spellings(path: str) -> set[str]:
    name = os.path.basename(path)
    return {path, name, show(name), printable(show(name))}
