"""What the browser draws: its head, its columns and its rows."""

import stat
from dataclasses import dataclass

from rich.text import Text

from genie_tui.engine.model import Kind, Ruling, Verdict
from genie_tui.engine.scan.listing import Entry, remark
from genie_tui.engine.system.volumes import CRITICAL_PERCENT
from genie_tui.engine.text import count, show, size, span
from genie_tui.screens.folder import Folder
from genie_tui.screens.triage import Triage
from genie_tui.widgets.paint import KIND_COLOURS, VERDICT_COLOURS, aside, bar, fit, gauge, line, prose, spread

_WIDE = 130  # columns from which each row also gives its reason
# Beside a folder, "never" would read as if nothing in it could go.
_WORTH_SAYING = {False: (Verdict.GUARDED, Verdict.NEVER), True: (Verdict.GUARDED,)}


@dataclass(frozen=True)
class Preview:
    """What is known about one row beyond its size."""

    ruling: Ruling
    holder: str = ""
    trim_frees: int | None = None


def head(folder: Folder, width: int) -> list[Text]:
    triage = folder.triage
    node = triage.tree.find(folder.path)
    total = "scanning"
    if node:
        amount = size(node.apparent if folder.apparent else node.bytes) + " apparent" * folder.apparent
        at_least = "scanning: " if node.pending else "at least " * triage.tree.incomplete(folder.path)
        total = f"{at_least}{amount}, {count(node.items, 'item')}"
    mode = " read-only " if triage.session.read_only else " dry run " * triage.session.rehearsing
    right = line((mode, "reverse"), " " * bool(mode), total)
    where = line(" ", (fit(show(folder.path), width - right.cell_len - 4), "bold"))
    top = gauge(triage.volume, width) if triage.volume else line((" An imported scan", "bold"))
    return [top, *_situation(triage, width), spread(where, right, width), _titles(folder, width)]


def _situation(triage: Triage, width: int) -> list[Text]:
    volume, survey = triage.volume, triage.survey
    if triage.scan is None:
        return prose("Sizes are as exported. Nothing can be changed from here.", width)
    alarm = ""
    if volume and volume.critical:
        alarm = "Critically full. " * (volume.used_percent >= CRITICAL_PERCENT)
        alarm += "Out of inodes (C). " * ((volume.inodes_used_percent or 0) >= CRITICAL_PERCENT)
    safe, offered = triage.safe_under["/"], triage.offered_under["/"]
    if triage.trouble:
        found = line((f"The rules could not finish: {triage.trouble}.", "red"))
    elif survey is None:
        found = line("Checking what can go...")
    elif safe:
        found = line((f"{size(safe)} can go safely (p).", "bold green"))
    else:
        found = line(
            f"{size(offered)} can go if you decide so (p)." if offered else "No rule has a proposal."
        )
    missing = f"{triage.missing} (w)." if triage.missing else ""
    first, second = line((alarm, "bold red"), found), line((missing, "yellow"))
    sentences = (
        [line(first, " ", second)] if first.cell_len + second.cell_len + 2 < width else [first, second]
    )
    sentences += map(line, triage.notices)
    return [text for sentence in sentences for text in prose(sentence, width)][:5]


def _extras(folder: Folder, width: int) -> list[str]:
    """The optional columns that fit. The one being sorted by always does."""
    wanted = ["bar", *["growth"] * bool(folder.triage.growth), "count", "age"]
    if folder.order in ("count", "age", "growth"):
        wanted = list(dict.fromkeys([folder.order, *wanted]))
    room = (
        0 if width < 72 else 1 + (width >= 80 and "growth" in wanted) if width < 100 else (width - 70) // 12
    )
    shown = wanted[: max(room, wanted[0] != "bar")]
    return [column for column in ("bar", "growth", "count", "age") if column in shown]


def _bar_width(width: int) -> int:
    return 7 if width < _WIDE else 20


def _titles(folder: Folder, width: int) -> Text:
    def title(order: str, words: str, cells: int) -> tuple[str, str]:
        sorted_by = folder.order == order
        arrow = ("^" if folder.reverse != (order == "name") else "v") + " "
        return f"{arrow * sorted_by + words:>{cells}}", "bold" if sorted_by else "dim"

    names = {"growth": "grew by", "count": "items", "age": "age"}
    extras = [
        title(column, names[column], 11) if column in names else " " * (_bar_width(width) + 1)
        for column in _extras(folder, width)
    ]
    filtered = f"  matching '{folder.filter}'" * bool(folder.filter)
    middle = (f"  {'class':<9} {'can go':>11}  ", "dim")
    return line(title("size", "size", 13), *extras, middle, title("name", "name", 0), (filtered, "bold"))


def row(folder: Folder, entry: Entry, preview: Preview | None, width: int) -> Text:
    triage, path = folder.triage, folder.path_of(entry)
    lower_bound = entry.is_folder and triage.tree.incomplete(path)
    amount = (
        "-" if entry.mount else ("~" if entry.partial else ">" * lower_bound) + size(folder.weight(entry))
    )
    kind = preview.ruling.kind if preview else None
    colour = KIND_COLOURS[kind or Kind.OTHER]
    marked = path in triage.marks
    text = line(
        " ",
        ("*" if marked else " ", "bold"),
        (f"{amount:>11}", "dim" * entry.partial),
        *(_extra(column, folder, entry, colour, width) for column in _extras(folder, width)),
        (f"  {kind.label if kind else '':<9}", colour),
        _can_go(triage, path, entry, preview),
        "  ",
    )
    ending = "/" if entry.is_folder else "@" * stat.S_ISLNK(entry.mode)
    name = fit(show(entry.name) + ending, width - text.cell_len - 1)
    note = remark(entry, path, triage.tree) or (preview.holder if preview else "")
    text = line(text, (name, "bold" * (marked or entry.is_folder)))
    if width >= _WIDE and preview and triage.scan:
        text.pad_right(max(0, width - _WIDE // 2 - text.cell_len))
        note = note or f"{preview.ruling.verdict}: {preview.ruling.reason}"
    return aside(text, note, width)


def _extra(column: str, folder: Folder, entry: Entry, colour: str, width: int) -> tuple[str, str]:
    if column == "bar":
        return " " + bar(folder.weight(entry) / (folder.largest or 1), _bar_width(width)), colour
    if column == "growth":
        grew = folder.grew(entry)
        words = "?" if grew is None else f"{'+' if grew > 0 else '-'}{size(abs(grew))}" * bool(grew)
        return f"{words:>11}", "red" if (grew or 0) > 0 else "dim"
    age = span(folder.triage.session.host.clock() - entry.mtime) if entry.mtime else ""
    return f"{entry.items:>11,}" if column == "count" else f"{age:>11}", ""


def _can_go(triage: Triage, path: str, entry: Entry, preview: Preview | None) -> tuple[str, str]:
    words, style = "", "dim"
    if safe := triage.safe_under[path]:
        words, style = size(safe), "bold green"
    elif offered := triage.offered_under[path] or (preview and preview.trim_frees):
        words, style = size(offered) + "?", ""
    elif preview and triage.surveying and preview.ruling.kind in (Kind.BACKUP, Kind.CLONE):
        words = "checking"
    elif preview and triage.scan and preview.ruling.verdict in _WORTH_SAYING[entry.is_folder]:
        words, style = preview.ruling.verdict, f"dim {VERDICT_COLOURS[preview.ruling.verdict]}"
    return f" {words:>11}", style


def what_can_go(triage: Triage, path: str, preview: Preview) -> Text:
    """The lead of the detail pane: the way to the space, when the row itself is not it."""
    safe, offered = triage.safe_under[path], triage.offered_under[path]
    if preview.trim_frees:
        return line((f"T trims it and frees {size(preview.trim_frees)}. ", "bold"))
    if preview.ruling.kind is Kind.LIVE_DB and not triage.tree.find(path):
        return line(("Enter shows its bloat. ", "bold"))
    if preview.ruling.verdict is Verdict.AUTO or not triage.tree.find(path) or preview.ruling.proposed:
        return line()
    safely = (f"{size(safe)} in here can go safely. " * bool(safe), "green")
    decision = f"{size(offered - safe)} awaits your decision. " * (offered > safe)
    return line(safely, decision, "As a whole, " * bool(offered))
