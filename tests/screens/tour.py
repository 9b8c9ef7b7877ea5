"""Visits every screen of the demo mess and writes down what each draws, colours included.

It runs as root in a mount namespace of its own, on a tmpfs at /mnt, so that paths and sizes never vary.
To accept a change: GENIE_UPDATE_SNAPSHOTS=1 pytest tests/screens/test_snapshots.py
"""

import asyncio
import json
import os
import re
import sys

from genie_tui.demo.mess import Mess
from tests.support.fence import Fence
from tests.support.machine import DAY, Machine
from tests.support.tui import browse

STOPS = (
    ("browser", ()),
    ("browser-home", ("enter", "enter", "down", "down")),
    ("details", ("i",)),
    ("databases", ("escape", "D")),
    ("breakdown", ("enter",)),
    ("treemap", ("escape", "escape", "t")),
    ("ages", ("escape", "A")),
    ("big-files", ("escape", "b")),
    ("findings", ("escape", "w")),
    ("volumes", ("escape", "v")),
    ("help", ("escape", "question_mark")),
    ("proposals", ("escape", "p", "a")),
    ("kept", ("i",)),
    ("question", ("escape", "f")),
    ("confirmation", ("escape", "d")),
    ("result", (*"delete", "enter")),
    ("history", ("enter", "H")),
)


def picture(operator):
    """The text, then one letter for the style of each cell. Digits are masked: dates and pids vary."""
    text, paint = [], []
    for strip in operator.app.screen._compositor.render_strips():
        text.append(re.sub(r"\d", "0", strip.text).rstrip())
        paint.append("".join(letter(segment.style) * segment.cell_length for segment in strip).rstrip())
    return "\n".join([*text, "=" * 80, *paint]).rstrip() + "\n"


def letter(style):
    """r g y b m c for the terminal's own colours, upper case if bold; `?` for one that a theme could hide."""
    if not style:
        return " "
    if style.bgcolor and not style.bgcolor.is_default:
        return "?"
    if style.color and not style.color.is_default:
        name = "rgybmc"[style.color.number - 1] if style.color.number in range(1, 7) else "?"
        return name.upper() if style.bold else name
    return "#" if style.reverse else "+" if style.bold else "." if style.dim else " "


async def tour(size):
    Fence().folder = "/mnt"
    machine = Machine("/mnt")
    moment = machine.now() + 30.5 * DAY
    machine.now = lambda: moment
    Mess("/mnt", machine.now(), machine.environ, small=True).build()
    database = machine.path("~/.hermes/state.db")
    machine.spawn("open('/proc/self/comm', 'w').write('hermes'); held = open(sys.argv[1])", database)
    pictures = {}
    async with browse(machine, size=size) as operator:
        for name, keys in STOPS:
            await operator.press(*keys)
            pictures[name] = picture(operator)
    machine.close()
    return pictures


if __name__ == "__main__":
    os.write(1, json.dumps(asyncio.run(tour(tuple(map(int, sys.argv[1:]))))).encode())
