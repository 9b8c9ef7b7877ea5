"""The browser: one level at a time, biggest first.

Other screens are imported at the key that opens them, so that the first rows need not wait for them.
"""

import os
from importlib import import_module
from typing import ClassVar

from rich.text import Text
from textual import events
from textual.binding import BindingType

from genie_tui.engine.errors import GenieError, cause
from genie_tui.engine.model import Action
from genie_tui.engine.scan.listing import Entry
from genie_tui.engine.system.paths import look, within
from genie_tui.engine.text import show, size
from genie_tui.screens import browser_text
from genie_tui.screens.base import ListScreen, bind, edit
from genie_tui.screens.folder import Folder, Order
from genie_tui.screens.previews import Previews
from genie_tui.widgets.paint import key_hints, line, prose, verdict_sentence

_QUICK_FOLDER = 200_000  # bytes of folder entries, about 5,000 names: listed without a thread
_SCREENS = {
    "proposals": "ProposalsScreen",
    "databases": "DatabasesScreen",
    "findings": "FindingsScreen",
    "history": "HistoryScreen",
    "volumes": "VolumesScreen",
    "treemap": "TreemapScreen",
    "ages": "AgesScreen",
    "big_files": "BigFilesScreen",
}
_OF_A_FOLDER = ("treemap", "ages")
_OF_AN_IMPORT = ("treemap", "ages", "big_files", "history")


class BrowserScreen(ListScreen[None]):
    BINDINGS: ClassVar[list[BindingType]] = bind(
        ("enter,right,l", "open"),
        ("backspace,left,h", "up"),
        ("s", "sort('size')"),
        ("n", "sort('name')"),
        ("C", "sort('count')"),
        ("M", "sort('age')"),
        ("g", "sort('growth')"),
        ("a", "apparent"),
        ("slash", "filter"),
        ("r", "rescan"),
        ("space", "mark"),
        ("u", "unmark_all"),
        ("d", "change('delete')"),
        ("T", "change('trim')"),
        ("O", "change('offload')"),
        ("K", "keep"),
        ("i", "details"),
        ("p", "visit('proposals')"),
        ("D", "visit('databases')"),
        ("w", "visit('findings')"),
        ("H", "visit('history')"),
        ("v", "visit('volumes')"),
        ("t", "visit('treemap')"),
        ("A", "visit('ages')"),
        ("b", "visit('big_files')"),
    )
    KEYS = (
        ("Space", "mark"),
        ("d", "delete"),
        ("p", "proposals"),
        ("D", "databases"),
        ("q", "quit"),
        ("w", "where it went"),
        ("t", "treemap"),
        ("H", "history"),
        ("v", "volumes"),
        ("/", "filter"),
        ("?", "help"),
    )

    def __init__(self, folder: Folder, start: str) -> None:
        super().__init__()
        self.folder, self._start = folder, start
        self.previews = Previews(folder.triage)
        self._typing_filter = self._asking = False
        self._on_top = True  # until the first key, the cursor rests on whatever is biggest
        self._loading: object = None
        self._runs = 0  # how many runs the listing has caught up with

    @property
    def current(self) -> Entry | None:
        return self.folder.rows[self.rows.cursor] if self.rows.cursor < len(self.folder.rows) else None

    @property
    def current_path(self) -> str | None:
        return self.current and self.folder.path_of(self.current)

    def on_mount(self) -> None:
        self.go_to(self._start, enter=True)
        if self.triage.goal:
            self.call_later(self.action_visit, "proposals")

    def head(self) -> list[Text]:
        return browser_text.head(self.folder, self.width)

    def row_count(self) -> int:
        if self.folder.outdated:
            self._rearrange()
        return len(self.folder.rows)

    def row(self, index: int) -> Text:
        entry = self.folder.rows[index]
        return browser_text.row(self.folder, entry, self.previews.get(self.folder.path_of(entry)), self.width)

    def details(self) -> list[Text]:
        if (entry := self.current) is None:
            empty = "No name matches the filter." if self.folder.filter else "This folder is empty."
            return prose("Reading..." if self._loading else empty, self.width)
        path = self.folder.path_of(entry)
        if (preview := self.previews.get(path)) is None:
            return []
        lead = browser_text.what_can_go(self.triage, path, preview)
        verdict = verdict_sentence(preview.ruling, capital=not lead.plain.endswith(", "))
        return prose(line(lead, verdict), self.width)

    def footer(self) -> Text:
        if self._typing_filter:
            return line(
                (" Filter: ", "bold"),
                self.folder.filter,
                (" ", "reverse"),
                ("  Enter keeps, Esc clears", "dim"),
            )
        marks = self.triage.marks
        frees = "" if marks.frees is None else f", frees {size(marks.frees)}"
        return key_hints(
            self.KEYS, self.width, line((f"{len(marks)} marked{frees}", "bold")) if marks else None
        )

    def redraw(self) -> None:
        super().redraw()
        visible = [self.folder.rows[index] for index in self.rows.visible_rows]
        if not self._asking and (due := self.previews.due([(self.folder.path_of(e), e) for e in visible])):
            self._asking = True
            self.background(lambda: self.previews.fetch(due), lambda _: setattr(self, "_asking", False))

    def progress(self) -> object:
        return super().progress(), self.triage.scanning, self.folder.outdated

    def takes(self, event: events.Key) -> bool:
        super().takes(event)
        self._on_top = False
        if not self._typing_filter or event.key in ("up", "down", "ctrl+c"):
            return False
        typed = "" if event.key == "escape" else edit(self.folder.filter, event)
        self._typing_filter = event.key not in ("enter", "escape")
        if typed is not None:
            self.folder.filter = typed
            self._rearrange()
        self.redraw()
        return True

    def go_to(self, path: str | None, enter: bool = False) -> None:
        """Show a path: inside it, or with the cursor on it."""
        tree = self.triage.tree
        if path is None:
            return
        if not within(path, tree.path):
            self.tell(f"{show(path)} is outside this scan.")
        elif path == tree.path or (enter and (tree.find(path) or os.path.isdir(path))):
            self._load(path, None)
        else:
            self._load(os.path.dirname(path), os.path.basename(path))

    def reload(self) -> None:
        """List the folder again after a change, or the nearest one that is left."""
        path, name = self.folder.path, self.current and self.current.name
        self._runs = len(self.triage.reports)
        while path != self.triage.tree.path and not os.path.isdir(path):
            path = os.path.dirname(path) if within(path, self.triage.tree.path) else self.triage.tree.path
        self._load(path, name)

    def _load(self, path: str, name: str | None) -> None:
        source, token = self.triage.source, object()

        def arrived(entries: list[Entry]) -> None:
            if self._loading is not token:
                return
            same, self._loading = path == self.folder.path, None
            self.folder.filter = self.folder.filter if same else ""
            self.folder.load(path, entries)
            index = self.folder.index(name) if name else None
            self.rows.cursor = index if index is not None else self.rows.cursor if same and name else 0
            self._on_top = name is None

        self._loading, info = token, look(path) if self.triage.scan else None
        if self.triage.scan:
            self.triage.scan.focus(path)
        if info and info.st_size > _QUICK_FOLDER:
            self.folder.load(path, [])
            self.background(lambda: source.entries(path), arrived)
        else:
            try:
                arrived(source.entries(path))
            except OSError as error:
                self._loading = None
                self.tell(f"{show(path)} cannot be opened: {cause(error)}.", "bold red")
        self.redraw()

    def _rearrange(self) -> None:
        name = None if self._on_top or not self.current else self.current.name
        self.folder.arrange()
        self.rows.cursor = (name and self.folder.index(name)) or 0

    def action_open(self) -> None:
        if (entry := self.current) is None:
            return
        path = self.folder.path_of(entry)
        if entry.mount and entry.is_folder and self.triage.scan:
            self.open_volume(path, may_hang=entry.mount.may_hang)
        elif entry.is_folder:
            self._load(path, None)
        elif self.triage.scan and self.previews.is_database(path):
            from genie_tui.screens.databases import DatabasesScreen

            self.app.push_screen(DatabasesScreen(path))
        else:
            self.action_details()

    def open_volume(self, path: str | None, may_hang: bool = False) -> None:
        if path is None:
            return
        if may_hang:  # opening a dead network mount would freeze the screen
            self.tell(f"Waiting for {show(path)} to answer...")
            self.background(lambda: os.listdir(path), lambda _: self.open_volume(path))
            return
        try:
            self.triage.open(path)
        except GenieError as error:
            self.tell(str(error), "bold red")
        else:
            self.tell("")
            self._load(self.triage.tree.path, None)

    def action_up(self) -> None:
        if self.folder.path == self.triage.tree.path:
            self.tell("This is the top of the scan. v chooses a volume; q quits.", "")
        else:
            self.go_to(self.folder.path)

    def action_back(self) -> None:
        if self.folder.filter:
            self.folder.filter = ""
            self._rearrange()
            self.redraw()
        else:
            self.action_up()

    def action_sort(self, order: Order) -> None:
        if order == "growth" and not self.triage.growth:
            self.tell("There is no earlier scan to compare with. This one is saved if there is room.", "")
            return
        self.folder.reverse = order == self.folder.order and not self.folder.reverse
        self.folder.order = order
        self._rearrange()
        self.redraw()

    def action_apparent(self) -> None:
        self.folder.apparent = not self.folder.apparent
        self._rearrange()
        self.redraw()

    def action_filter(self) -> None:
        self._typing_filter = True
        self.redraw()

    def action_rescan(self) -> None:
        if scan := self.triage.scan:
            scan.rescan(self.folder.path)
            self.triage.measure()
            self.triage.study()
            self.reload()

    def action_details(self) -> None:
        from genie_tui.screens.details import DetailsScreen

        if entry := self.current:
            self.app.push_screen(DetailsScreen(self.folder.path_of(entry), entry))

    def action_visit(self, name: str) -> None:
        """Open `screens/<name>.py`. If it is dismissed with a path, jump there."""
        if self.triage.scan is None and name not in _OF_AN_IMPORT:
            self.tell("That needs the disk itself; this is an imported scan.")
            return

        def returned(path: object) -> None:
            if isinstance(path, str):
                (self.open_volume if name == "volumes" else self.go_to)(path)
            elif self._runs != len(self.triage.reports):
                self.reload()

        make = getattr(import_module(f"{__package__}.{name}"), _SCREENS[name])
        self.app.push_screen(make(self.folder.path) if name in _OF_A_FOLDER else make(), returned)

    def action_mark(self) -> None:
        from genie_tui.screens.marking import toggle_mark

        if path := self.current_path:
            toggle_mark(self, path)

    def action_unmark_all(self) -> None:
        self.triage.marks.clear()
        self.redraw()

    def action_change(self, action: str) -> None:
        from genie_tui.screens.marking import change

        change(self, Action(action), self.current_path, self.reload)

    def action_keep(self) -> None:
        from genie_tui.screens.kept import keep_for_good

        if path := self.current_path:
            keep_for_good(self, path)
