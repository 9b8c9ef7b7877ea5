"""The last look before each change. Every route to a change passes through here."""

import os
import time
from collections.abc import Collection
from dataclasses import replace
from threading import Event

from genie_tui.engine.actions.base import Target, Unsuitable
from genie_tui.engine.errors import Refused, cause
from genie_tui.engine.model import Action, Verdict
from genie_tui.engine.plan.finders import look_at
from genie_tui.engine.plan.model import Item, Plan, Seal
from genie_tui.engine.rules.judge.claims import Claims
from genie_tui.engine.rules.judge.inspection import Inspection
from genie_tui.engine.rules.judge.verdict import judge
from genie_tui.engine.session import Session
from genie_tui.engine.system.contents import measure
from genie_tui.engine.system.paths import exact, identity
from genie_tui.engine.text import MIB, command_line, show

_FEW = 100


def require_approval(plan: Plan, accept_loss: Collection[str]) -> None:
    """Refuse the whole plan for one `never`, or for one `guarded` path whose loss was not accepted."""
    for ruling in (*plan.refused, *(item.ruling for item in plan.items if item.verdict is Verdict.NEVER)):
        raise Refused(f"{show(ruling.path)}: {ruling.reason}. {ruling.consequence}".rstrip())
    accepted = {exact(path) for path in accept_loss if path}
    for item in plan.guarded:
        if item.path not in accepted:
            flag = command_line("--accept-loss", item.path)
            ruling = item.ruling
            raise Refused(
                f"{show(item.path)} is guarded: {ruling.reason}. {ruling.consequence} To go on, add {flag}"
            )


def broken(seal: Seal, stop: Event | None = None) -> str | None:
    """What has happened to a survivor, if anything."""
    real = os.path.realpath(seal.path)
    try:
        if identity(os.lstat(real)) != identity(seal.info):
            return "has been replaced"
        if seal.contents and not measure(real, stop, earlier=seal.contents).same_as(seal.contents):
            return "has changed"
    except OSError as error:
        return "is missing" if isinstance(error, FileNotFoundError) else f"cannot be read ({cause(error)})"
    return None


class Guard:
    def __init__(self, session: Session, plan: Plan, stop: Event) -> None:
        self.view, self._stop = look_at(session), stop
        self._many = len(plan.items) > _FEW
        self._fresh_until = 0.0

    def recheck(self, item: Item) -> Target:
        """The item as it is now. Raises `Unsuitable` unless that was approved. Never uses the network."""
        approved, action = item.target.contents, item.ruling.action
        if os.path.normpath(item.path) != item.path or item.path.startswith("//"):
            raise Unsuitable("its path is not exact")  # `..` would lead past the rules for where it ends
        self._look_around(item)
        inspection = Inspection(item.path, self.view, item.signs)
        try:
            now = measure(
                item.path,
                self._stop,
                self.view.mounts,
                earlier=approved,
                observe=inspection,
                enter=action is not Action.COMMAND,
            )
        except FileNotFoundError:
            raise Unsuitable("it is no longer there") from None
        except NotADirectoryError:
            raise Unsuitable("a folder above it was replaced, perhaps by a symlink") from None
        if identity(now.info) != identity(approved.info):
            raise Unsuitable("it was replaced after it was approved")
        ruling = judge(item.path, action, self.view, Claims(item.claims), inspection.seen(now))
        if ruling.verdict.strictness > item.verdict.strictness:
            raise Unsuitable(f"now {ruling.verdict}: {ruling.reason}")
        if action not in (Action.TRIM, Action.COMMAND) and not now.same_as(approved):
            raise Unsuitable("it changed after it was approved")
        for seal in item.seals:
            if fate := broken(seal, self._stop):
                raise Unsuitable(f"it relies on {show(seal.path)}, which {fate}")
        return replace(item.target, contents=now)

    def _look_around(self, item: Item) -> None:
        """Sweep for holders before each item. Thousands of small files share sweeps, or it takes hours."""
        contents, started = item.target.contents, time.monotonic()
        small = self._many and not contents.is_folder and contents.bytes < MIB
        if not small or started > self._fresh_until:
            self.view = self.view.refreshed()
            took = time.monotonic() - started
            self._fresh_until = time.monotonic() + max(0.1, 2 * took)
