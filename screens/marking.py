"""Marking a row, and taking rows to the confirmation."""

import os
from collections.abc import Callable
from functools import partial
from threading import Event
from typing import Any

from genie_tui.engine.errors import cause
from genie_tui.engine.model import Action, Ruling, Verdict
from genie_tui.engine.plan.model import Plan
from genie_tui.engine.plan.planner import plan_paths
from genie_tui.engine.text import show
from genie_tui.screens.base import ListScreen
from genie_tui.screens.confirmation import confirm, refuse_if_read_only
from genie_tui.screens.question import ask_destination
from genie_tui.widgets.paint import line


def toggle_mark(screen: ListScreen[Any], path: str) -> None:
    triage = screen.triage
    if path in triage.marks:
        triage.marks.remove(path)
    elif refuse_if_read_only(screen) or not _mark(screen, path):
        return
    screen.action_move(1)
    _weigh_marks(screen)


def change(
    screen: ListScreen[Any], action: Action, current: str | None, afterwards: Callable[[], None]
) -> None:
    """Delete the marks, or with none the current row. A trim or an offload is always of the current row."""
    triage = screen.triage
    if refuse_if_read_only(screen):
        return

    def plan_current(destination: str, stop: Event) -> Plan:
        return plan_paths(triage.session, [current or ""], action, destination, stop)

    def offload_to(destination: str | None) -> None:
        if destination:
            confirm(screen, partial(plan_current, destination), afterwards)

    if action is Action.DELETE and triage.marks:
        triage.marks.weighing.set()
        confirm(screen, partial(triage.marks.plan, triage.session), afterwards)
    elif current and action is Action.OFFLOAD:
        screen.app.push_screen(ask_destination(triage, current), offload_to)
    elif current:
        confirm(screen, partial(plan_current, ""), afterwards)


def _mark(screen: ListScreen[Any], path: str) -> bool:
    triage = screen.triage
    if triage.ruling(path).verdict is Verdict.NEVER:
        triage.previewer.refresh()  # its holder may have been stopped since
        triage.version += 1
        if (ruling := triage.ruling(path)).verdict is Verdict.NEVER:
            _refuse(screen, ruling)
            return False
    try:
        triage.marks.add(path)
    except OSError as error:
        screen.tell(f"{show(path)}: {cause(error)}. Press r to read this folder again.", "bold red")
    return path in triage.marks


def _weigh_marks(screen: ListScreen[Any]) -> None:
    """A mark rests on a preview. Walk it now, to say what it frees and to take back one that cannot go."""
    marks, session = screen.triage.marks, screen.triage.session
    stop = marks.weighing

    def weigh() -> Plan:
        return Plan() if stop.wait(0.1) else marks.plan(session, stop)  # Space may be held down

    def weighed(plan: Plan) -> None:
        for ruling in () if stop.is_set() else marks.take(plan, stop):
            _refuse(screen, ruling, f"{show(os.path.basename(ruling.path))}: ")

    screen.background(weigh, weighed)


def _refuse(screen: ListScreen[Any], ruling: Ruling, name: str = "") -> None:
    screen.tell(line(("Refused: ", "bold red"), f"{name}{ruling.reason}. {ruling.consequence}"))
