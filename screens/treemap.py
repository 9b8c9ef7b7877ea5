"""One folder as a picture: each tile's area is its size, and its colour its class."""

import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field

from rich.text import Text

from genie_tui.engine.model import Kind
from genie_tui.engine.scan.listing import Entry, one_level
from genie_tui.engine.text import count, show
from genie_tui.screens.base import ListScreen
from genie_tui.screens.keys import HERE, MOVE, table
from genie_tui.screens.previews import Preview, preview
from genie_tui.screens.story import MOST_LISTED, verdict_lines
from genie_tui.screens.triage import Triage
from genie_tui.widgets.paint import KIND_COLOURS, fit, legend, line, prose, spread
from genie_tui.widgets.treemap import Box, Tile, arrange, draw, neighbour

_MOST_TILES = 150  # what is less than one part in this many gets no tile of its own
_DEEPEST = 4
_NEARLY_ALL = 0.9  # a folder with this much of it in one child shares that child's tile


@dataclass(frozen=True)
class Picture:
    total: int = 0
    entries: list[Entry] = field(default_factory=list)
    """All that the folder holds, heaviest first. The first few have the tiles."""
    tiles: list[Tile] = field(default_factory=list)
    previews: list[Preview] = field(default_factory=list)
    by_class: Mapping[Kind, int] = field(default_factory=dict)


def _read(triage: Triage, folder: str) -> Picture:
    entries = _heaviest_first(triage, folder)
    total = sum(map(triage.weight, entries))
    least = total / _MOST_TILES
    big = [entry for at, entry in enumerate(entries) if at < 2 or triage.weight(entry) >= least]
    tiles = [_tile(triage, os.path.join(folder, entry.name), entry, least, 1) for entry in big]
    previews = [preview(triage, os.path.join(folder, entry.name), entry) for entry in big]
    return Picture(total, entries, tiles, previews, triage.by_class(folder))


def _heaviest_first(triage: Triage, folder: str) -> list[Entry]:
    return sorted(filter(triage.weight, one_level(triage.source, folder)), key=triage.weight, reverse=True)


def _tile(triage: Triage, path: str, entry: Entry, least: float, depth: int) -> Tile:
    weight, name, inside = triage.weight(entry), show(entry.name), list[Entry]()
    kind = preview(triage, path, entry).kind
    while (node := triage.tree.find(path)) and node.entries <= MOST_LISTED and weight >= 3 * least:
        with suppress(OSError):
            inside = _heaviest_first(triage, path)
        if not inside or triage.weight(inside[0]) < weight * _NEARLY_ALL or len(name) > 200:
            break
        entry, inside = inside[0], []
        path, name = os.path.join(path, entry.name), f"{name}/{show(entry.name)}"
    big = [one for one in inside if triage.weight(one) >= least and depth < _DEEPEST]
    children = (_tile(triage, os.path.join(path, one.name), one, least, depth + 1) for one in big)
    amount = "~" * entry.partial + triage.figure(weight)
    return Tile(
        name + "/" * entry.is_folder,
        weight,
        amount,
        kind.label * bool(triage.scan),
        KIND_COLOURS[kind],
        tuple(children),
    )


class TreemapScreen(ListScreen[str | None]):
    """Dismisses with the path to show in the browser."""

    BINDINGS = [  # noqa: RUF012
        *table(
            HERE,
            ("enter", "choose", "go to it", "Show this tile in the list"),
            ("tab,pagedown", "next(1)", "next", "Move to the next tile by size"),
            ("shift+tab,pageup", "next(-1)", "", "Move to the tile before"),
            ("plus,equals_sign", "zoom_in", "zoom in", "Fill the screen with this folder"),
            ("minus,backspace", "zoom_out", "zoom out", "Show the folder above"),
            ("t", "back", "", "Close the treemap"),
        ),
        *table(
            MOVE,
            ("left,h", "step(-1, 0)", "", "Move left"),
            ("right,l", "step(1, 0)", "", "Move right"),
            ("up,k", "step(0, -1)", "", "Move up"),
            ("down,j", "step(0, 1)", "", "Move down"),
        ),
    ]
    WITH_CURSOR = False

    def __init__(self, folder: str) -> None:
        super().__init__()
        self._folder, self._picture = folder, Picture()
        self._chosen = ""  # a name, so that the cursor stays put while the scan reorders the tiles
        self._boxes: list[Box] = []
        self._alone = 0  # how many entries have a tile of their own
        self._lines: list[Text] = []

    @property
    def _cursor(self) -> int:
        names = [entry.name for entry in self._picture.entries[: _MOST_TILES + 1]]
        return min(names.index(self._chosen), len(self._boxes) - 1) if self._chosen in names else 0

    def catch_up(self) -> None:
        triage, folder = self.triage, self._folder
        self.once("read", (folder, triage.stamp), lambda: (folder, _read(triage, folder)), self._take)

    def _take(self, found: tuple[str, Picture]) -> None:
        if found[0] == self._folder:
            self._picture = found[1]

    def row_count(self) -> int:
        picture = self._picture
        tiles, self._boxes = arrange(picture.tiles, picture.total, self.width - 2, self.rows.page)
        self._alone = sum(mine is shown for mine, shown in zip(picture.tiles, tiles, strict=False))
        self._boxes = self._boxes if picture.entries else []
        self._lines = draw(tiles, self._boxes, self._cursor)
        return len(self._lines)

    def row(self, index: int) -> Text:
        return line(" ", self._lines[index])

    def head(self) -> list[Text]:
        total = line(("scanning  " * self.triage.scanning, "yellow"), self.triage.worded(self._picture.total))
        title = line((f" Treemap of {fit(show(self._folder), self.width - total.cell_len - 15)}", "bold"))
        keys = legend(self._picture.by_class, self.width, shaded=False)
        note = line((" An imported scan has no classes." * (not self.triage.scan), "dim"))
        return [spread(title, total, self.width), *(keys[:2] or [note])]

    def details(self, width: int) -> list[Text]:
        triage, picture, at = self.triage, self._picture, self._cursor
        if not self._boxes:
            return prose("Reading..." if self.working("read") else "Nothing here takes any space.", width)
        if at >= self._alone:
            rest = picture.entries[self._alone :]
            amount = triage.worded(sum(map(triage.weight, rest)))
            return prose(
                f"{count(len(rest), 'small item')}, {amount} in all. Enter goes to the biggest.", width
            )
        entry, known, tile = picture.entries[at], picture.previews[at], picture.tiles[at]
        facts = line(
            f"  {triage.worded(tile.weight)}, {tile.weight / picture.total:.0%}  ", (known.what, "dim")
        )
        name = fit(show(entry.name) + "/" * entry.is_folder, max(12, width - facts.cell_len - 2))
        return [line(" ", (name, "bold"), facts), *verdict_lines(triage, self._path, entry, known, width)]

    @property
    def _path(self) -> str:
        return os.path.join(self._folder, self._picture.entries[self._cursor].name)

    def action_step(self, right: int, down: int) -> None:
        if self._boxes:
            self._chosen = self._picture.entries[neighbour(self._boxes, self._cursor, right, down)].name

    def action_next(self, by: int) -> None:
        if self._boxes:
            self._chosen = self._picture.entries[(self._cursor + by) % len(self._boxes)].name

    def action_zoom_in(self) -> None:
        if self._boxes and self.triage.tree.find(self._path):
            self._zoom(self._path, "")

    def action_zoom_out(self) -> None:
        if self._folder != self.triage.tree.path:
            self._zoom(*os.path.split(self._folder))

    def _zoom(self, folder: str, chosen: str) -> None:
        self._folder, self._chosen, self._picture = folder, chosen, Picture()

    def action_choose(self) -> None:
        if self._boxes:
            self.dismiss(self._path)
