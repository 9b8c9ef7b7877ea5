"""All that is known about one row."""

import os
import stat
from contextlib import suppress

from rich.text import Text

from genie_tui.engine.model import Ruling
from genie_tui.engine.scan.listing import Entry, remark
from genie_tui.engine.system.paths import look
from genie_tui.engine.text import count, show, size, span, when
from genie_tui.screens.base import PageScreen, bind
from genie_tui.widgets.paint import KIND_COLOURS, full_path, line, prose, verdict_sentence

_HOLDERS = 20


class DetailsScreen(PageScreen[None]):
    BINDINGS = bind(("i,enter", "back"))

    def __init__(self, path: str, entry: Entry) -> None:
        super().__init__()
        self._path, self._entry = path, entry
        self._ruling: Ruling | None = None

    def on_mount(self) -> None:
        triage = self.triage
        self.background(lambda: triage.ruling(self._path), self._judged)

    def _judged(self, ruling: Ruling) -> None:
        self._ruling = ruling
        self.rewrite()

    def page(self) -> list[Text]:
        lines = [*full_path(self._path, self.width), line()]
        for label, value in self._facts():
            first, *rest = prose(value, self.width, 12) or [line()]
            lines += [line((f" {label:<11}", "dim"), first[12:]), *rest]
        if ruling := self._ruling:
            lines += [
                line((f" {'class':<11}", "dim"), (ruling.kind.label, KIND_COLOURS[ruling.kind])),
                line(),
            ]
            lines += prose(verdict_sentence(ruling), self.width)
            for survivor in ruling.survivors:
                lines += prose(f"It relies on {show(survivor.path)}: {survivor.why}.", self.width)
        return lines

    def _facts(self) -> list[tuple[str, str]]:
        entry, triage = self._entry, self.triage
        facts = [
            ("on disk", f"{size(entry.bytes)} ({entry.bytes:,} bytes)"),
            ("apparent", size(entry.apparent)),
        ]
        facts += [("holds", count(entry.items, "item"))] * entry.is_folder
        if entry.mtime:
            facts.append(
                ("modified", f"{when(entry.mtime)}, {span(triage.session.host.clock() - entry.mtime)} ago")
            )
        facts += [("note", note)] if (note := remark(entry, self._path, triage.tree)) else []
        if triage.scan and self._ruling and not entry.mount and (info := look(self._path)):
            facts.append(("owner", f"uid {info.st_uid}, {stat.filemode(info.st_mode)}"))
            with suppress(OSError):
                facts.append(("links to", show(os.readlink(self._path))))
            holders = dict.fromkeys(map(str, triage.previewer.view.processes.under(self._path)))
            facts += [("in use", holder) for holder in list(holders)[:_HOLDERS]]
        return facts
