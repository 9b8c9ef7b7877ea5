"""`PRAGMA integrity_check`, with three answers: a check that did not finish proves nothing either way."""

from collections.abc import Callable
from dataclasses import dataclass
from threading import Event
from typing import Literal

from genie_tui.engine.system.sqlite.child import Corrupt, Unanswered, ask


@dataclass(frozen=True)
class Integrity:
    result: Literal["ok", "corrupt", "unchecked"]
    detail: str
    """One line, safe to show. For `corrupt`, SQLite's exact words."""


def integrity(
    path: str, *, timeout: float, stop: Event | None = None, progress: Callable[[int], None] | None = None
) -> Integrity:
    """Check a database, live or not, without writing to it or beside it. Raises only `Stopped`.

    An empty or encrypted file, or one in another format, is `unchecked`.
    """
    try:
        (_,) = ask("integrity", [path], timeout=timeout, stop=stop, progress=progress)
    except Corrupt as error:
        return Integrity("corrupt", str(error))
    except Unanswered as error:
        return Integrity("unchecked", str(error))
    return Integrity("ok", "integrity_check passed")
