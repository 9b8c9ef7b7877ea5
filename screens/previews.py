"""The classes and verdicts of the rows on screen, fetched in a thread and kept until they are stale."""

import time
from collections.abc import Sequence

from genie_tui.engine.scan.listing import Entry
from genie_tui.engine.system.paths import look
from genie_tui.screens.browser_text import Preview
from genie_tui.screens.triage import Triage

_MOST = 5000
_HOLDERS_LAST = 5.0  # seconds


class Previews:
    def __init__(self, triage: Triage) -> None:
        self._triage = triage
        self._known: dict[str, tuple[object, Preview]] = {}
        self._swept = time.monotonic()

    def get(self, path: str) -> Preview | None:
        return self._known[path][1] if path in self._known else None

    def due(self, rows: Sequence[tuple[str, Entry]]) -> list[tuple[str, object]]:
        """The paths whose preview is missing, or older than what is known now."""
        triage, second = self._triage, int(time.monotonic())
        stamps = ((path, (triage.version, entry.partial and second // 2)) for path, entry in rows)
        return [(path, stamp) for path, stamp in stamps if self._known.get(path, (None,))[0] != stamp]

    def fetch(self, due: Sequence[tuple[str, object]]) -> None:
        if len(self._known) > _MOST:
            self._known = {}
        if self._triage.scan and time.monotonic() - self._swept > _HOLDERS_LAST:
            self._triage.previewer.refresh()
            self._swept = time.monotonic()
        for path, stamp in due:
            self._known[path] = stamp, self._preview(path)

    def is_database(self, path: str) -> bool:
        from genie_tui.engine.rules.judge.files import is_database
        from genie_tui.engine.telltales import SIDECAR_SUFFIXES

        main = path.rpartition("-")[0] if path.endswith(SIDECAR_SUFFIXES) else path
        return is_database(main, look(main), self._triage.previewer.view)

    def _preview(self, path: str) -> Preview:
        from genie_tui.engine.rules.logs.trimming import offer_trim

        ruling = self._triage.ruling(path)
        view = self._triage.previewer.view if self._triage.scan else None
        if view is None or path in view.mounts.by_point:
            return Preview(ruling)
        holds = [hold for hold in view.processes.under(path) if hold.path == path]
        return Preview(ruling, str(holds[0]) if holds else "", offer_trim(path, view.processes))
