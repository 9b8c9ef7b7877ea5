"""The frozen list, with what each path frees and costs. Only a typed word runs it."""

import os
from collections.abc import Callable
from threading import Event
from typing import Any

from rich.text import Text
from textual import events

from genie_tui.engine.errors import GenieError
from genie_tui.engine.model import Action
from genie_tui.engine.plan import Item, Plan
from genie_tui.engine.text import command_line, count, show, size
from genie_tui.screens.base import ListScreen, PageScreen, edit
from genie_tui.screens.result import ResultScreen
from genie_tui.widgets.glyphs import printable
from genie_tui.widgets.paint import (
    KIND_COLOURS,
    fit,
    full_path,
    line,
    prose,
    spread,
    verdict_sentence,
)

WORD = "delete"
_VERBS = {
    Action.DELETE: "Delete",
    Action.EMPTY: "Empty",
    Action.COMPRESS: "Compress",
    Action.TRIM: "Trim",
    Action.OFFLOAD: "Offload",
    Action.COMMAND: "Clean",
}
_EXPLAINED = 300  # beyond this many items, one like the last gets only its path and size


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

    def answered(plan: Plan | None) -> None:
        if plan:
            screen.app.push_screen(ResultScreen(plan), lambda _: afterwards())

    if not refuse_if_read_only(screen):
        screen.app.push_screen(ConfirmationScreen(make_plan), answered)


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
        plan, width, lines = self.plan or Plan(), self.width, list[Text]()
        for ruling in plan.refused:
            lines += [*full_path(ruling.path, width), *prose(verdict_sentence(ruling), width, 3), line()]
        if plan.refused:
            return lines
        inside: dict[str, list[str]] = {}
        for path, folder in plan.covered.items():
            inside.setdefault(folder, []).append(path)
        ordered = sorted(plan.items, key=lambda item: (-item.verdict.strictness, -item.frees))
        for at, item in enumerate(ordered):
            if at > _EXPLAINED and item.ruling.consequence == ordered[at - 1].ruling.consequence:
                lines += [
                    *full_path(item.path, width),
                    line(f"   {_VERBS[item.ruling.action]}, {size(item.frees)}, as above"),
                ]
            else:
                lines += _describe(item, inside.get(item.path, []), width)
        if plan.survivors:
            lines += [line(), line((" What survives, and is checked afterwards:", "bold green"))]
        for seal in plan.survivors:
            lines += [*full_path(seal.path, width, style=""), *prose(seal.survivor.why, width, 3, "dim")]
        return lines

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


def _describe(item: Item, also_marked: list[str], width: int) -> list[Text]:
    ruling, contents = item.ruling, item.target.contents
    facts = line(
        (f"   {_VERBS[ruling.action]}", "bold"),
        f", frees {size(item.frees)}",
        f" in {count(contents.files, 'file')}" * (contents.is_folder and not ruling.command),
        ", class ",
        (ruling.kind.label, KIND_COLOURS[ruling.kind]),
    )
    lines = [*full_path(item.path, width), facts, *prose(verdict_sentence(ruling), width, 3)]
    if ruling.action is Action.DELETE and contents.bytes > contents.frees:
        shared = size(contents.bytes - contents.frees)
        lines += prose(
            f"{shared} is hard-linked, and comes back only when its other names go too.", width, 3, "dim"
        )
    if ruling.command:
        lines += prose(f"Runs: {command_line(*ruling.command.argv)}", width, 3, "bold")
        lines += [
            text for part in ruling.command.preview.splitlines() for text in prose(part, width, 5, "dim")
        ]
    if item.target.destination:
        lines += prose(f"To: {show(item.target.destination)}", width, 3, "bold")
    if also_marked:
        lines += prose("This whole folder goes, not only what you chose inside it:", width, 3, "bold yellow")
        lines += [text for path in also_marked for text in full_path(path, width, 5, "")]
    return lines
