"""Small pieces of styled text. Everything is built as `Text`, so no name ever meets a markup parser."""

import math
import re
from collections.abc import Iterable

from rich.cells import cell_len, chop_cells, set_cell_size
from rich.text import Text

from genie_tui.engine.model import Kind, Ruling, Verdict
from genie_tui.engine.system.volumes import Volume
from genie_tui.engine.text import plain, show, size
from genie_tui.widgets.glyphs import glyphs, printable

KIND_COLOURS = {
    Kind.BACKUP: "magenta",
    Kind.CLONE: "blue",
    Kind.CACHE: "green",
    Kind.LIVE_DB: "red",
    Kind.PROTECTED: "yellow",
    Kind.LOG: "cyan",
    Kind.TEMP: "green",
    Kind.OTHER: "default",
}
VERDICT_COLOURS = {
    Verdict.AUTO: "green",
    Verdict.OWNER: "default",
    Verdict.GUARDED: "yellow",
    Verdict.NEVER: "red",
}
VERDICT_WORDS = {
    Verdict.AUTO: "Safe",
    Verdict.OWNER: "Your decision",
    Verdict.GUARDED: "Guarded",
    Verdict.NEVER: "Never",
}
CHECK_STYLES = {"ok": "green", "done": "green", "planned": "green", "failed": "bold red"}


def line(*parts: str | tuple[str, str] | Text) -> Text:
    """Strings, or (string, style) pairs, side by side."""
    text = Text(end="")
    for part in parts:
        if isinstance(part, Text):
            text.append_text(part)
        else:
            words, style = (part, None) if isinstance(part, str) else part
            text.append(printable(plain(words)), style)
    return text


def fit(words: str, width: int) -> str:
    """Shorten in the middle: names tend to differ at their ends."""
    words = printable(words)
    if cell_len(words) <= width:
        return words
    if width < 8:
        return set_cell_size(words, max(width, 0))
    tail = set_cell_size(words[::-1], (width - 3) * 3 // 5)[::-1]
    return set_cell_size(words, width - 3 - cell_len(tail)) + "..." + tail


def aside(text: Text, note: str, width: int) -> Text:
    """A dim note after a row, as much of it as fits."""
    room, note = width - text.cell_len - 3, printable(note)
    if room < 10 or not note:
        return text
    return line(
        text, ("  " + (note if cell_len(note) <= room else set_cell_size(note, room - 3) + "..."), "dim")
    )


def spread(left: Text, right: Text, width: int) -> Text:
    """One piece at each edge of the line; the right one gives way."""
    gap = width - left.cell_len - right.cell_len - 1
    return line(left, " " * gap, right) if gap > 0 else left


def prose(text: str | Text, width: int, indent: int = 1, style: str = "") -> list[Text]:
    """A sentence folded at its spaces."""
    whole = line((text, style)) if isinstance(text, str) else text
    room, lines, start, end = max(width - indent - 1, 10), [], 0, 0
    for word in re.finditer(r"\S+", whole.plain):
        if cell_len(whole.plain[start : word.end()]) > room and end > start and cell_len(word[0]) <= room:
            lines.append(whole[start:end])
            start = word.start()
        while cell_len(whole.plain[start : word.end()]) > room:  # a long path
            cut = start + len(chop_cells(whole.plain[start : start + 2 * room], room)[0])
            lines.append(whole[start:cut])
            start = cut
        end = word.end()
    return [line(" " * indent, piece) for piece in [*lines, *([whole[start:end]] if end > start else [])]]


def full_path(path: str, width: int, indent: int = 1, style: str = "bold") -> list[Text]:
    """A path on as many lines as it needs. It is never cut."""
    pieces = chop_cells(printable(show(path)), max(width - indent - 1, 10))
    return [line(" " * indent, (piece, style)) for piece in pieces]


def bar(fraction: float, width: int, empty: str = " ") -> str:
    halves = round(min(max(fraction, 0), 1) * width * 2)
    return (glyphs().full * (halves // 2) + glyphs().half * (halves % 2)).ljust(width, empty)


def rule(width: int, below: int = 0) -> Text:
    """A line across the screen, which says how many rows are out of sight below."""
    label = f" {below:,} more below {glyphs().rule * 2}" * bool(below)
    return line(" ", (label.rjust(width - 2, glyphs().rule), "dim"))


def key_hints(hints: Iterable[tuple[str, str]], width: int, lead: Text | None = None) -> Text:
    """As many hints as fit, in order. The last one is always shown."""
    *optional, last = (line("  ", (key, "bold"), f" {does}") for key, does in hints)
    text = line(" ", lead) if lead else line()
    for hint in optional:
        if text.cell_len + hint.cell_len + last.cell_len > width:
            break
        text = line(text, hint)
    return line(text, last) if lead else line(text, last)[1:]


def verdict_sentence(ruling: Ruling, capital: bool = True) -> Text:
    """`Guarded: the newest snapshot. You can no longer roll back.`"""
    word = VERDICT_WORDS[ruling.verdict] if capital else VERDICT_WORDS[ruling.verdict].lower()
    return line(
        (word + ":", f"bold {VERDICT_COLOURS[ruling.verdict]}"), f" {ruling.reason}. {ruling.consequence}"
    )


def fullness_colour(volume: Volume) -> str:
    return "red" if volume.critical else "yellow" if volume.fullness >= 80 else "green"


def gauge(volume: Volume, width: int) -> Text:
    """A volume on one line."""
    inodes = volume.inodes_used_percent
    figures = line(
        (f" {math.ceil(volume.used_percent):>3}%", "bold"),
        f"  {size(volume.free_bytes)} free of {size(volume.total_bytes)}",
        (
            "  inodes n/a" if inodes is None else f"  inodes {math.ceil(inodes)}%",
            "bold red" * ((inodes or 0) > 94),
        ),
    )
    name = line(" ", (fit(show(volume.point), max(12, width // 5)), "bold"), f"  {volume.mount.fstype} ")
    cells = min(40, width - name.cell_len - figures.cell_len - 2)
    meter = " " + bar(volume.used_percent / 100, cells, glyphs().empty) if cells >= 5 else ""
    return line(name, (meter, fullness_colour(volume)), figures)
