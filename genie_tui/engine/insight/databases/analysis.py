"""`--analyze`: which databases are meant, and the slow steps on each within a time limit."""

import os
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from threading import Event

from genie_tui.engine.errors import BadInput, cause
from genie_tui.engine.insight.databases.advice import needs_attention
from genie_tui.engine.insight.databases.breakdown import Breakdown, break_down
from genie_tui.engine.insight.databases.figures import Database, list_databases, read_figures
from genie_tui.engine.insight.databases.find import candidates, main_file
from genie_tui.engine.insight.databases.health import MOST_CHECKED, how_to_finish, integrity_check
from genie_tui.engine.insight.databases.owners import BACKUP, Owners
from genie_tui.engine.model import Check
from genie_tui.engine.scan.scanner import Scan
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

    databases: list[Database]
    folder: str | None
    single: bool
    stop: Event | None
    others: list[Database] = field(default_factory=list)
    """Smaller ones, of which only the headline figures are read."""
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
        if answer.result != "corrupt" and database.state.readable and database.product:
            checks += database.product.check(database.path, _SEARCH_SECONDS, self.stop)
        return answer, checks

    def _left(self, step: str, database: Database) -> float:
        """One database may take half of what is left, so the smaller ones after it get their turn."""
        left = _SURVEY_SECONDS - self._spent.setdefault(step, 0)
        share = left if database is self.databases[-1] else left / 2
        return ONE_DATABASE_SECONDS if self.single else max(1, share)


def begin_analysis(owners: Owners, path: str | None, stop: Event | None = None) -> Analysis:
    """One file, the databases under a folder, or with no path the agents' own. Raises `BadInput`."""
    if path is None:
        return _survey(list_databases(owners, owners.known(), stop), None, stop)
    try:
        os.stat(path)
    except (OSError, ValueError) as error:
        raise BadInput(f"{show(path)}: {cause(error)}") from None
    if os.path.isdir(path):
        with Scan(owners.host, path) as scan:
            found = candidates(scan.wait(stop).found())
        found += [one for one in owners.known() if within(one, scan.path)]  # also on other mounts
        return _survey(list_databases(owners, found, stop), scan.path, stop)
    databases = read_figures(owners, [main_file(path)], stop)
    if not databases:
        raise BadInput(f"{show(path)}: not a file or a folder")
    return Analysis(databases, None, True, stop)


def _survey(biggest_first: list[Database], folder: str | None, stop: Event | None) -> Analysis:
    analysis = Analysis([], folder, False, stop)
    for rank, one in enumerate(biggest_first):
        matters = rank < MOST_CHECKED or needs_attention(one) or one.product not in (None, BACKUP)
        (analysis.databases if matters else analysis.others).append(one)
    return analysis
