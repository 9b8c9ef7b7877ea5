"""One folder as a picture: each tile's area is its size, and its colour its class."""

import os
import time
from collections import Counter

from rich.text import Text

from genie_tui.engine.model import Kind, Ruling
from genie_tui.engine.scan.listing import Entry, one_level
from genie_tui.engine.text import count, show, size
from genie_tui.screens.base import ListScreen, bind
from genie_tui.widgets.glyphs import glyphs
from genie_tui.widgets.paint import KIND_COLOURS, fit, line, prose, spread, verdict_sentence
from genie_tui.widgets.treemap import Box, Label, draw, neighbour, squarify

_SMALLEST_TILE = 24  # cells; what is smaller could carry no label, and shares one tile
_MOST_TILES = 150


class TreemapScreen(ListScreen[str | None]):
    """Dismisses with the path to show in the browser."""

    BINDINGS = bind(
        ("left,h", "step(-1, 0)"),
        ("right,l", "step(1, 0)"),
        ("up,k", "step(0, -1)"),
        ("down,j", "step(0, 1)"),
        ("tab,pagedown", "next(1)"),
        ("shift+tab,pageup", "next(-1)"),
        ("enter", "choose"),
        ("t", "back"),
    )
    KEYS = (("Arrows", "move"), ("Enter", "go to it"), ("Tab", "next by size"), ("Esc", "back"))
    WITH_CURSOR = False

    def __init__(self, folder: str) -> None:
        super().__init__()
        self._folder = folder
        self._entries: list[Entry] = []
        self._rulings: dict[str, Ruling] = {}
        self._read_at: object = None
        self._rested_at = 0.0
        self._chosen = ""  # a name, so that the cursor stays put while the scan reorders the tiles
        self._boxes: list[Box] = []
        self._alone = 0  # how many entries have a tile of their own
        self._lines: list[Text] = []

    @property
    def _cursor(self) -> int:
        names = [entry.name for entry in self._entries[: _MOST_TILES + 1]]
        return min(names.index(self._chosen), len(self._boxes) - 1) if self._chosen in names else 0

    def progress(self) -> object:
        return super().progress(), self.triage.scanning

    def redraw(self) -> None:
        rested = not self.triage.scanning or time.monotonic() > self._rested_at
        if rested and not self.working and self._read_at != (now := self.progress()):
            self._read_at, self._rested_at = now, time.monotonic() + 1
            self.background(self._read, self._take)
        super().redraw()

    def _read(self) -> tuple[list[Entry], dict[str, Ruling]]:
        entries = [entry for entry in one_level(self.triage.source, self._folder) if entry.bytes]
        least = sum(entry.bytes for entry in entries) / (4 * _MOST_TILES)
        judged = [entry for entry in entries[:_MOST_TILES] if entry.bytes >= least or entry is entries[0]]
        return entries, {entry.name: self.triage.ruling(self._path(entry)) for entry in judged}

    def _take(self, found: tuple[list[Entry], dict[str, Ruling]]) -> None:
        self._entries, self._rulings = found

    def _path(self, entry: Entry) -> str:
        return os.path.join(self._folder, entry.name)

    def row_count(self) -> int:
        width, height, entries = self.width - 2, self.rows.page, self._entries
        total = sum(entry.bytes for entry in entries)
        least = max(1, total * _SMALLEST_TILE // max(1, width * height))
        big = sum(entry.bytes >= least for entry in entries[: len(self._rulings)])
        self._alone = len(self._rulings) if len(entries) == big + 1 else big
        alone, rest = entries[: self._alone], entries[self._alone :]
        labels, weights = list(map(self._label, alone)), [max(entry.bytes, least) for entry in alone]
        if rest:
            amount = sum(entry.bytes for entry in rest)
            labels.append(Label(f"{len(rest):,} small", size(amount), "", "dim"))
            weights.append(max(amount, least))
        self._boxes = squarify(weights, width, height)
        self._lines = draw(self._boxes, labels, self._cursor)
        return len(self._lines)

    def _label(self, entry: Entry) -> Label:
        kind = self._rulings[entry.name].kind
        name, amount = show(entry.name) + "/" * entry.is_folder, "~" * entry.partial + size(entry.bytes)
        return Label(name, amount, kind.label if self.triage.scan else "", KIND_COLOURS[kind])

    def row(self, index: int) -> Text:
        return self._lines[index]

    def head(self) -> list[Text]:
        total = line(
            ("scanning  " * self.triage.scanning, "yellow"), size(sum(entry.bytes for entry in self._entries))
        )
        title = line((f" Treemap of {fit(show(self._folder), self.width - total.cell_len - 15)}", "bold"))
        return [spread(title, total, self.width), self._legend()]

    def _legend(self) -> Text:
        if not self.triage.scan:
            return line((" An imported scan has no classes.", "dim"))
        totals = Counter[Kind]()
        for entry in self._entries[: self._alone]:
            totals[self._rulings[entry.name].kind] += entry.bytes
        legend = line()
        for with_sizes in (True, False):
            keys = (
                line(
                    " ",
                    (glyphs().full, KIND_COLOURS[kind]),
                    f" {kind.label}",
                    f" {size(amount)} " * with_sizes,
                )
                for kind, amount in totals.most_common()
            )
            if (legend := line(*keys)).cell_len <= self.width:
                break
        return legend

    def details(self) -> list[Text]:
        if not self._boxes:
            return prose("Reading..." if self.working else "Nothing here takes any space.", self.width)
        entry, total = self._entries[self._cursor], sum(entry.bytes for entry in self._entries)
        if self._cursor >= self._alone:
            rest = self._entries[self._alone :]
            amount = size(sum(entry.bytes for entry in rest))
            words = f"{count(len(rest), 'small item')}, {amount} in all. Enter goes to the biggest of them."
            return prose(words, self.width)
        ruling = self._rulings[entry.name]
        facts = line(
            f"  {size(entry.bytes)}, {entry.bytes / total:.0%}",
            (f"  {ruling.kind.label}" * bool(self.triage.scan), KIND_COLOURS[ruling.kind]),
        )
        name = fit(self._label(entry).name, self.width - facts.cell_len - 2)
        return [line(" ", (name, "bold"), facts), *prose(verdict_sentence(ruling), self.width)]

    def action_step(self, right: int, down: int) -> None:
        if self._boxes:
            self._select(neighbour(self._boxes, self._cursor, right, down))

    def action_next(self, by: int) -> None:
        if self._boxes:
            self._select((self._cursor + by) % len(self._boxes))

    def _select(self, index: int) -> None:
        self._chosen = self._entries[index].name
        self.redraw()

    def action_choose(self) -> None:
        if self._boxes:
            self.dismiss(self._path(self._entries[self._cursor]))
