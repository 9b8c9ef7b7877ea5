"""A squarified treemap in character cells (Bruls, Huizing and van Wijk), as lines of text."""

from collections.abc import Sequence
from typing import NamedTuple

from rich.cells import cell_len
from rich.text import Text

from genie_tui.widgets.glyphs import glyphs
from genie_tui.widgets.paint import fit, line

_TALL = 3  # a cell is twice as tall as wide, and labels want tiles wider still


class Box(NamedTuple):
    x: int
    y: int
    width: int
    height: int


class Label(NamedTuple):
    name: str
    amount: str
    kind: str
    colour: str


def squarify(weights: Sequence[int], width: int, height: int) -> list[Box]:
    """Boxes that fill the area, for positive weights in falling order. The last may find no room."""
    boxes: list[Box] = []
    x = y = 0
    while len(boxes) < len(weights) and width > 0 and height > 0:
        rest, upright = weights[len(boxes) :], width >= height * _TALL
        along, across = (height, width) if upright else (width, height)
        shape = width / (height * _TALL) if upright else height * _TALL / width
        strip = _strip(rest[:along], sum(rest), shape)
        more = len(strip) < len(rest)
        thick = max(1, min(round(across * sum(strip) / sum(rest)), across - more))
        start = 0
        for at in range(1, len(strip) + 1):
            end = min(max(round(along * sum(strip[:at]) / sum(strip)), start + 1), along - len(strip) + at)
            boxes.append(
                Box(x, y + start, thick, end - start) if upright else Box(x + start, y, end - start, thick)
            )
            start = end
        x, width = (x + thick, width - thick) if upright else (x, width)
        y, height = (y, height) if upright else (y + thick, height - thick)
    return boxes


def _strip(weights: Sequence[int], total: int, shape: float) -> Sequence[int]:
    """The first weights, while one more makes the worst tile squarer. `shape` is long side / short."""

    def worst(strip: Sequence[int]) -> float:
        thick = shape * sum(strip) / total
        return max(max(side / thick, thick / side) for side in (weight / sum(strip) for weight in strip))

    taken = 1
    while taken < len(weights) and worst(weights[: taken + 1]) <= worst(weights[:taken]):
        taken += 1
    return weights[:taken]


def neighbour(boxes: Sequence[Box], index: int, right: int, down: int) -> int:
    """The box that shares most of the edge in that direction; the same one at the rim."""
    here = boxes[index]

    def shared(other: Box) -> int:
        first, second = (here, other) if right + down > 0 else (other, here)
        if right:
            touching = first.x + first.width == second.x
            return touching * (min(here.y + here.height, other.y + other.height) - max(here.y, other.y))
        touching = first.y + first.height == second.y
        return touching * (min(here.x + here.width, other.x + other.width) - max(here.x, other.x))

    best = max(range(len(boxes)), key=lambda at: shared(boxes[at]))
    return best if shared(boxes[best]) > 0 else index


def draw(boxes: Sequence[Box], labels: Sequence[Label], chosen: int) -> list[Text]:
    lines = [line(" ") for _ in range(max((box.y + box.height for box in boxes), default=0))]
    for at in sorted(range(len(boxes)), key=lambda at: boxes[at].x):
        for y, text in enumerate(_tile(boxes[at], labels[at], at == chosen), boxes[at].y):
            lines[y].append_text(text)
    return lines


def _tile(box: Box, label: Label, chosen: bool) -> list[Text]:
    """A frame with the name in its top edge. Frames and the `>` keep it readable without colour."""
    shapes, room, colour = glyphs(), box.width - 2, label.colour
    corners, side = ("++++", "|") if shapes.rule.isascii() else ("┌┐└┘", "│")
    fill, stress = (shapes.full, "bold reverse") if chosen else (shapes.empty, "bold")
    if room < 1:
        return [line((fill * box.width, colour))] * box.height

    def between(ends: str, words: str, padding: str, style: str = "") -> Text:
        rest = padding * (room - cell_len(words))
        return line((ends[0], colour), (words, style), (rest + ends[1], colour))

    def fitting(*choices: str) -> str:
        return next((words for words in choices if cell_len(words) <= room), "")

    name = ">" * chosen + fit(label.name, room - chosen)
    if box.height == 1:
        return [between("[]", fitting(f"{name} {label.amount}", name), fill, stress)]
    both = fitting(f"{label.amount} {label.kind}".rstrip())
    facts = [both] if both else [fitting(label.amount), fitting(label.kind)]
    inner = [*facts, *[""] * box.height][: box.height - 2]
    below = next(iter(facts[len(inner) :]), "")
    return [
        between(corners[:2], name, shapes.rule, stress),
        *(between(side * 2, words and fitting(words + " ", words), fill) for words in inner),
        between(corners[2:], below, shapes.rule),
    ]
