"""What the screens share: one scan, what the rules made of it, and the operator's marks."""

import os
import threading
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING

from genie_tui.engine.errors import GenieError, Stopped, cause
from genie_tui.engine.model import Kind, Ruling, Verdict
from genie_tui.engine.plan.marks import Marks
from genie_tui.engine.scan.listing import Source
from genie_tui.engine.scan.scanner import Scan
from genie_tui.engine.scan.tree import Tree
from genie_tui.engine.session import Session
from genie_tui.engine.system.paths import lineage
from genie_tui.engine.system.volumes import Volume, volume_of

if TYPE_CHECKING:
    from genie_tui.engine.insight.growth import Growth
    from genie_tui.engine.plan.preview import Previewer
    from genie_tui.engine.plan.proposals import Survey
    from genie_tui.engine.run.executor import Report

_FIRST_ROWS = 0.6  # seconds left to the scan and the first paint before the rules start


class Triage:
    """Slow work runs in threads that never wait for the screen; `version` grows when they learn something."""

    def __init__(self, session: Session, source: Source, goal: int | None = None) -> None:
        self.session, self.source, self.goal = session, source, goal
        self.marks = Marks()
        self.reports: list[Report] = []
        self.running = threading.Event()
        """Stops the plan that is being executed, if there is one."""
        self.changing = threading.Lock()
        """Held while a plan is being executed."""
        self.version = 0
        self.volume: Volume | None = None
        self.survey: Survey | None = None
        self.surveying = False
        self.growth: Growth | None = None
        self.missing = ""
        """A sentence on space that no row shows, when there is much of it."""
        self.trouble = ""
        self.notices = [*session.settings.unknown_keys[:1], *_workspace_notes(session)]
        self.safe_under: Counter[str] = Counter()
        self.offered_under: Counter[str] = Counter()
        self._cancel = threading.Event()
        self._making_previewer = threading.Lock()
        self.measure()

    @property
    def scan(self) -> Scan | None:
        """None for a scan that was read from a file: its paths are not this machine's."""
        return self.source if isinstance(self.source, Scan) else None

    @property
    def tree(self) -> Tree:
        return self.source.tree

    @property
    def scanning(self) -> bool:
        return bool(self.scan and not self.scan.done)

    @property
    def previewer(self) -> "Previewer":
        with self._making_previewer:
            return self._previewer

    @cached_property
    def _previewer(self) -> "Previewer":
        from genie_tui.engine.plan.preview import Previewer

        return Previewer(self.session)

    def ruling(self, path: str) -> Ruling:
        """A preview. The first one takes a moment, so ask from a thread."""
        if self.scan is None:
            return Ruling(path, Kind.OTHER, Verdict.NEVER, ("an imported scan is read-only",), "")
        return self.previewer.ruling(path, self.tree)

    def measure(self) -> None:
        if self.scan:
            with suppress(OSError):
                self.volume = volume_of(self.scan.path)

    def open(self, path: str) -> None:
        """Scan another folder or volume instead. Raises `BadInput`."""
        earlier, self.source = self.scan, Scan(self.session.host, path, browsed=True)
        self.growth, self.missing = None, ""
        self.marks.clear()
        self.measure()
        self.study(first=True)
        if earlier:
            threading.Thread(target=earlier.close, daemon=True).start()

    def study(self, first: bool = False) -> None:
        """Have the rules look at the scan, from the start."""
        self.pause()
        if scan := self.scan:
            self._cancel = cancel = threading.Event()
            self.surveying, self.trouble = True, ""
            self._take(None)
            threading.Thread(target=self._study, args=(scan, cancel, first), daemon=True).start()

    def pause(self) -> None:
        self._cancel.set()
        self.surveying = False

    def changed(self, report: "Report") -> None:
        """Bring the scan up to date with a run."""
        self.marks.clear()
        if (scan := self.scan) and report.measured_bytes is not None:
            paths = [result.path for result in report.results if result.path.startswith(scan.path)]
            for folder in filter(scan.tree.find, paths):
                scan.rescan(folder)
            for folder in set(map(os.path.dirname, paths)):
                scan.rescan(folder, deep=False)
        self.measure()
        self.study()

    def drop(self, path: str) -> None:
        """A path was put on the keep list, so what touches it is no longer proposed."""
        self.previewer.refresh()
        self._take(self.survey and self.survey.without(path))

    def wind_down(self) -> None:
        """Stop all work, and give a run that is under way the time to close its manifest."""
        self.running.set()
        self.pause()
        if self.changing.acquire(timeout=1.4):
            self.changing.release()

    def _study(self, scan: Scan, cancel: threading.Event, first: bool) -> None:
        steps: list[Callable[[Scan, threading.Event], object]] = [Scan.wait, self._reconcile, self._ask_rules]
        if first:
            cancel.wait(_FIRST_ROWS * (not scan.finished_within(0.05)))
            # The known places need no scan, so an operator need not wait for one.
            early = [] if scan.finished_within(_FIRST_ROWS) else [self._ask_rules]
            steps = [self._recall, *early, *steps, self._remember]
        try:
            for step in steps:
                if not cancel.is_set():
                    step(scan, cancel)
                    self.version += 1
        except Stopped:
            return
        except Exception as error:  # browsing goes on, and the header says what happened
            self.trouble = cause(error)
        finally:
            if not cancel.is_set():
                self.surveying = False
                self.version += 1

    def _ask_rules(self, scan: Scan, cancel: threading.Event) -> None:
        from genie_tui.engine.plan.proposals import survey

        found = survey(self.session, scan.path, volumes=[scan.path], found=scan.tree.found(), stop=cancel)
        self.previewer.refresh()
        if not cancel.is_set():
            self._take(found)

    def _take(self, found: "Survey | None") -> None:
        safe, offered = Counter[str](), Counter[str]()
        if found:
            from genie_tui.engine.plan.model import assemble

            self.previewer.learn(found.claims, forget=True)
            for totals, plan in ((safe, found.safe_plan()), (offered, assemble(found.proposals))):
                for item in plan.items:
                    totals.update(dict.fromkeys(lineage(item.path), item.frees))
        self.survey, self.safe_under, self.offered_under = found, safe, offered
        self.version += 1

    def _reconcile(self, scan: Scan, cancel: threading.Event) -> None:
        from genie_tui.engine.insight.findings.missing import reconcile

        if self.volume and self.volume.point == scan.path:  # only a whole volume can be compared with df
            self.missing = reconcile(scan.tree, stop=cancel).headline

    def _recall(self, scan: Scan, cancel: threading.Event) -> None:
        from genie_tui.engine.insight.growth import growth_since_last

        with suppress(GenieError):  # the findings screen says what is wrong with a saved scan
            self.growth = growth_since_last(self.session.host, scan.path)

    def _remember(self, scan: Scan, cancel: threading.Event) -> None:
        from genie_tui.engine.store.summaries import save_summary

        save_summary(self.session, scan.tree)


def _workspace_notes(session: Session) -> list[str]:
    if not session.host.vellum_workspace:
        return []
    from genie_tui.engine.products.vellum import vellum_notes

    return [note.text for note in vellum_notes(session.host)]
