"""Where the browser's keys lead. Loaded at the first such key, so that the first rows need not wait for it."""

import os
from functools import partial
from importlib import import_module
from threading import Event
from typing import TYPE_CHECKING, Any

from genie_tui.engine.errors import GenieError, cause
from genie_tui.engine.model import Action, Verdict
from genie_tui.engine.plan import Plan
from genie_tui.engine.planner import plan_paths
from genie_tui.engine.store.keep_list import keep
from genie_tui.engine.text import show
from genie_tui.screens.base import ListScreen
from genie_tui.screens.confirmation import confirm, refuse_if_read_only
from genie_tui.screens.question import ask_destination
from genie_tui.widgets.paint import line

if TYPE_CHECKING:
    from genie_tui.screens.browser import BrowserScreen

_OF_A_FOLDER = ("treemap", "ages")
_OF_AN_IMPORT = ("treemap", "ages", "big files", "history")


def visit(browser: "BrowserScreen", name: str) -> None:
    """Open `screens/<name>.py`. A screen that is dismissed with a path has the browser jump there."""
    if browser.triage.scan is None and name not in _OF_AN_IMPORT:
        browser.tell("That needs the disk itself; this is an imported scan.")
        return
    module = import_module(f"{__package__}.{name.replace(' ', '_')}")
    make = getattr(module, name.title().replace(" ", "") + "Screen")
    screen = make(browser.folder.path) if name in _OF_A_FOLDER else make()

    def returned(path: object) -> None:
        if not isinstance(path, str):
            browser.reload() if browser.triage.scan and name in ("proposals", "ages") else None
        elif name == "volumes":
            browser.open_volume(path)
        else:
            browser.go_to(path)

    browser.app.push_screen(screen, returned)


def toggle_mark(browser: "BrowserScreen", path: str) -> None:
    triage = browser.triage
    if path in triage.marks:
        triage.marks.remove(path)
    elif refuse_if_read_only(browser):
        return
    else:
        if triage.ruling(path).verdict is Verdict.NEVER:
            triage.previewer.refresh()  # its holder may have been stopped since
            triage.version += 1
        if (ruling := triage.ruling(path)).verdict is Verdict.NEVER:
            browser.tell(line(("Refused: ", "bold red"), f"{ruling.reason}. {ruling.consequence}"))
            return
        try:
            triage.marks.add(path)
        except OSError as error:
            browser.tell(f"{show(path)}: {cause(error)}. Press r to read this folder again.", "bold red")
            return
    browser.action_move(1)
    _weigh_marks(browser)


def _weigh_marks(browser: "BrowserScreen") -> None:
    """A mark rests on a preview. Walk it now, to say what it frees and to take back one that cannot go."""
    marks = browser.triage.marks

    def weighed(plan: Plan) -> None:
        for ruling in marks.take(plan, stop):
            name = show(os.path.basename(ruling.path))
            browser.tell(line(("Refused: ", "bold red"), f"{name}: {ruling.reason}. {ruling.consequence}"))

    stop = marks.weighing
    browser.background(partial(marks.plan, browser.triage.session, stop), weighed)


def change(browser: "BrowserScreen", action: Action, current: str | None) -> None:
    """Delete the marks, or with none the current row. A trim or an offload is always of the current row."""
    triage = browser.triage
    if refuse_if_read_only(browser):
        return

    def plan_current(destination: str, stop: Event) -> Plan:
        return plan_paths(triage.session, [current or ""], action, destination, stop)

    def offload_to(destination: str | None) -> None:
        if destination:
            confirm(browser, partial(plan_current, destination), browser.reload)

    if action is Action.DELETE and triage.marks:
        triage.marks.weighing.set()
        confirm(browser, partial(triage.marks.plan, triage.session), browser.reload)
    elif current and action is Action.OFFLOAD:
        browser.app.push_screen(ask_destination(triage, current), offload_to)
    elif current:
        confirm(browser, partial(plan_current, ""), browser.reload)


def keep_for_good(screen: ListScreen[Any], path: str) -> None:
    triage = screen.triage
    if triage.scan is None or not triage.session.may_write:
        screen.tell("The keep list cannot be changed: genie is writing nothing in this mode.")
        return
    try:
        warning = keep(triage.session.host, path, "kept for good")
    except GenieError as error:
        screen.tell(f"NOT KEPT: {error}", "bold red")
        return
    triage.marks.remove(path)
    triage.drop(path)
    screen.tell(
        f"Kept, but {warning}" if warning else f"Kept for good: {show(path)}",
        "bold red" if warning else "bold",
    )
