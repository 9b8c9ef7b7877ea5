"""`--analyze`: which databases are meant, and the slow steps on each within a time limit."""

import os
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from threading import Event

from genie_tui.engine.errors import BadInput, cause
from genie_tui.engine.insight.databases.breakdown import Breakdown, break_down
from genie_tui.engine.insight.databases.figures import Database, list_databases, read_figures
from genie_tui.engine.insight.databases.find import candidates, known_databases, main_file
from genie_tui.engine.insight.databases.health import how_to_finish, integrity_check, search_check
from genie_tui.engine.insight.databases.products import hermes_home_of
from genie_tui.engine.model import Check
from genie_tui.engine.scan.scanner import Scan
from genie_tui.engine.system.host import Host
from genie_tui.engine.system.paths import within
from genie_tui.engine.system.sqlite.check import Integrity, integrity
from genie_tui.engine.text import HOUR, show

ONE_DATABASE_SECONDS = 2 * HOUR
"""For each slow step on a database that the operator picked."""
_SURVEY_SECONDS = 120  # for all the breakdowns of a folder or a machine, and again for its checks
_SEARCH_SECONDS = 10


@dataclass
class Analysis:
    """The databases that were asked about, and the time that is left for them."""

    host: Host
    databases: list[Database]
    folder: str | None
    single: bool
    stop: Event | None
    _spent: dict[str, float] = field(default_factory=dict)

    def breakdown(self, database: Database, progress: Callable[[Breakdown], None]) -> Breakdown | None:
        """None for a file that cannot be read now; its advice says why."""
        if not (database.measured and database.state.readable):
            return None
        started, left = time.monotonic(), self._left("breakdown", database)
        found = break_down(database.path, timeout=left, stop=self.stop, progress=progress)
        self._spent["breakdown"] += time.monotonic() - started
        if not (found.complete or self.single) and time.monotonic() - started >= left:
            return Breakdown(found.parts, problem=found.problem + how_to_finish(database.path))
        return found

    def checks(self, database: Database, progress: Callable[[int], None]) -> tuple[Integrity, list[Check]]:
        started, left = time.monotonic(), self._left("checks", database)
        answer = integrity(database.path, timeout=left, stop=self.stop, progress=progress)
        self._spent["checks"] += time.monotonic() - started
        cut_short = not self.single and time.monotonic() - started >= left
        checks = [integrity_check(database.path, answer, in_full=not cut_short)]
        if (
            answer.result != "corrupt"
            and database.state.readable
            and hermes_home_of(self.host, database.path)
        ):
            checks += search_check(database.path, _SEARCH_SECONDS, self.stop)
        return answer, checks

    def _left(self, step: str, database: Database) -> float:
        """One database may take half of what is left, so the smaller ones after it get their turn."""
        left = _SURVEY_SECONDS - self._spent.setdefault(step, 0)
        share = left if database is self.databases[-1] else left / 2
        return ONE_DATABASE_SECONDS if self.single else max(1, share)


def begin_analysis(host: Host, path: str | None, stop: Event | None = None) -> Analysis:
    """One file, the databases under a folder, or with no path the agents' own. Raises `BadInput`."""
    if path is None:
        return Analysis(host, list_databases(host, known_databases(host), stop), None, False, stop)
    try:
        os.stat(path)
    except (OSError, ValueError) as error:
        raise BadInput(f"{show(path)}: {cause(error)}") from None
    if os.path.isdir(path):
        with Scan(host, path) as scan:
            found = candidates(scan.wait(stop).found())
        found += [one for one in known_databases(host) if within(one, scan.path)]  # also on other mounts
        return Analysis(host, list_databases(host, found, stop), scan.path, False, stop)
    databases = read_figures(host, [main_file(path)], stop)
    if not databases:
        raise BadInput(f"{show(path)}: not a file or a folder")
    return Analysis(host, databases, None, True, stop)
