"""Upkeep removes litter and then does its chores, each under a manifest. History shows them as one run."""

import json
import os

from genie_tui.engine.system.paths import read_whole
from genie_tui.engine.system.writing import write_file
from genie_tui.engine.text import MIB

_LARGEST = 64 * MIB


def join_runs(first: str | None, second: str | None) -> str | None:
    """Fold one finished manifest into the one before it, and return the result. On failure both stay."""
    if not (first and second) or first == second:
        return first or second
    try:
        opening, *records, end = read_whole(first, _LARGEST).splitlines(keepends=True)
        next_opening, *next_records, _ = read_whole(second, _LARGEST).splitlines(keepends=True)
        intent = json.loads(opening)
        intent["items"] += json.loads(next_opening)["items"]
        opening = json.dumps(intent, separators=(",", ":")).encode() + b"\n"
        write_file(first, b"".join([opening, *records, *next_records, end]))
        os.unlink(second)
    except (OSError, ValueError):
        return second
    return first
