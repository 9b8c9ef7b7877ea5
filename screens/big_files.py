"""The biggest files of the whole scan, and the newest big ones."""

import os

from rich.text import Text

from genie_tui.engine.model import Ruling
from genie_tui.engine.scan.tree import BigFile
from genie_tui.engine.text import count, show, size, span
from genie_tui.screens.base import ListScreen, bind
from genie_tui.widgets.paint import KIND_COLOURS, fit, key_hints, line, prose, spread, verdict_sentence


class BigFilesScreen(ListScreen[str | None]):
    """Dismisses with the path to show in the browser."""

    BINDINGS = bind(
        ("enter,right,l", "choose"),
        ("tab", "switch"),
        ("s", "order(False)"),
        ("M", "order(True)"),
        ("b", "back"),
    )

    def __init__(self) -> None:
        super().__init__()
        self._newest = False
        self._files: list[BigFile] = []
        self._listed: object = None
        self._asked: object = None
        self._rulings: dict[str, tuple[int, Ruling]] = {}  # each with the version of the rules behind it

    @property
    def _current(self) -> BigFile | None:
        return self._files[self.rows.cursor] if self.rows.cursor < len(self._files) else None

    def head(self) -> list[Text]:
        total = line(("scanning  " * self.triage.scanning, "yellow"), count(len(self._files), "file"))
        words = " Newest big files in " if self._newest else " Biggest files in "
        where = fit(show(self.triage.tree.path), self.width - total.cell_len - len(words) - 3)
        titles = f" {'size':>11} {'changed':>11}  {'class':<9}  path"
        return [spread(line((words + where, "bold")), total, self.width), line(), line((titles, "dim"))]

    def row_count(self) -> int:
        tree = self.triage.tree
        if self._listed != (tree.version, self._newest):
            self._listed, followed = (tree.version, self._newest), self.rows.cursor and self._current
            self._files = tree.newest_files() if self._newest else tree.biggest_files()
            self.rows.cursor = self._files.index(followed) if followed and followed in self._files else 0
        return len(self._files)

    def row(self, index: int) -> Text:
        file = self._files[index]
        age = span(self.triage.session.host.clock() - file.mtime) if file.mtime else "?"
        ruling = self._ruling(file) if self.triage.scan else None
        kind = (f"{ruling.kind.label:<9}", KIND_COLOURS[ruling.kind]) if ruling else " " * 9
        text = line(f" {size(file.bytes):>11} {age:>11}  ", kind, "  ")
        inside = show(file.path[len(self.triage.tree.path) :].lstrip("/"))
        return line(text, fit(inside, self.width - text.cell_len - 1))

    def _ruling(self, file: BigFile) -> Ruling | None:
        return self._rulings[file.path][1] if file.path in self._rulings else None

    def details(self) -> list[Text]:
        if (file := self._current) is None:
            return prose(f"No file of 1 MiB or more{' so far' * self.triage.scanning}.", self.width)
        folder, name = map(show, os.path.split(file.path))
        name = fit(name, self.width - 20)
        where = line(" ", fit(folder.rstrip("/"), self.width - line(name).cell_len - 3), "/", (name, "bold"))
        ruling = self._ruling(file)
        return [where, *(prose(verdict_sentence(ruling), self.width) if ruling else [])]

    def footer(self) -> Text:
        other = "biggest first" if self._newest else "newest first"
        return key_hints((("Enter", "go to it"), ("Tab", other), ("Esc", "back")), self.width)

    def redraw(self) -> None:
        super().redraw()
        triage, version = self.triage, self.triage.version
        visible = (self._files[index].path for index in self.rows.visible_rows)
        due = [path for path in visible if self._rulings.get(path, (None,))[0] != version]
        if due and not self.working and self._asked != (due, version):  # a failure is not retried
            self._asked = due, version
            self.background(lambda: {p: (version, triage.ruling(p)) for p in due}, self._rulings.update)

    def action_order(self, newest: bool) -> None:
        self._newest, self.rows.cursor = newest, 0
        self.redraw()

    def action_switch(self) -> None:
        self.action_order(not self._newest)

    def action_choose(self) -> None:
        if file := self._current:
            self.dismiss(file.path)
