"""The few shapes that genie draws. All are in the Linux console's font, and have ASCII stand-ins."""

import sys
from dataclasses import dataclass
from functools import cache


@dataclass(frozen=True)
class Glyphs:
    full: str = "█"
    half: str = "▌"
    empty: str = "░"
    rule: str = "─"
    upright: str = "│"
    joint: str = "┴"
    shades: str = "█▓▒"
    """For the parts of one bar, so that they differ without colour."""
    frame: str = "┌┐└┘─│"
    chosen_frame: str = "╔╗╚╝═║"
    edges: str = "▌▀▘"
    """The right side, the bottom and the corner of a tile, each with a gap to the next tile."""


ASCII = Glyphs("#", "|", ".", "-", "|", "+", "#=+", "++++-|", "####=#", "   ")


@cache
def encoding() -> str:
    """That of the stream which Textual draws on."""
    return getattr(sys.__stderr__, "encoding", None) or "ascii"


@cache
def glyphs() -> Glyphs:
    return Glyphs() if encoding().lower().replace("-", "") == "utf8" else ASCII


def printable(text: str) -> str:
    """Spell out what the terminal cannot show before it is measured, so that columns stay in line."""
    return text if text.isascii() else text.encode(encoding(), "backslashreplace").decode(encoding())
