"""What a rule is given to work with."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from threading import Event
from typing import Any

from genie_tui.engine.model import Note, Ruling
from genie_tui.engine.session import Session
from genie_tui.engine.settings.model import Settings
from genie_tui.engine.signs import in_installed_package
from genie_tui.engine.system.host import Host
from genie_tui.engine.system.mounts import Mounts, read_mounts
from genie_tui.engine.system.processes import Processes, sweep


@dataclass(frozen=True)
class Context:
    host: Host
    settings: Settings
    now: float
    mounts: Mounts
    processes: Processes
    wants: Callable[[str], bool]
    """Whether a resolved path is, holds or lies in something that was asked about. Ask before costly work."""
    stop: Event
    """When set, raise `Stopped` within a second."""
    memo: dict[Any, Any]
    found: tuple[str, ...] = ()
    """Telling names (`signs.py`) and big files that a scan or a walk came across, anywhere."""
    proposing: bool = True
    """False when only named paths are being judged, so that no one needs a tool's preview."""
    may_write: bool = False
    """Whether a probe may run a tool that writes even to preview."""


Finder = Callable[[Context], Iterable[Ruling | Note]]
"""A rule that looks through its known places and rules on each thing that it finds there."""


def make_context(
    session: Session,
    wants: Callable[[str], bool] = lambda path: True,
    stop: Event | None = None,
    found: Iterable[str] = (),
    proposing: bool = True,
) -> Context:
    host, mounts = session.host, read_mounts()
    return Context(
        host,
        session.settings,
        host.clock(),
        mounts,
        sweep(mounts),
        wants,
        stop or Event(),
        session.memo,
        tuple(path for path in found if not in_installed_package(path)),
        proposing,
        session.may_write,
    )
