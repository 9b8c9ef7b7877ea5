"""A plan, written out for the person who has to approve it."""

from collections.abc import Sequence

from rich.text import Text

from genie_tui.engine.model import Action
from genie_tui.engine.plan.model import Item, Plan
from genie_tui.engine.text import command_line, count, show, size
from genie_tui.widgets.paint import KIND_COLOURS, full_path, line, prose, verdict_sentence

_VERBS = {Action.COMMAND: "Clean"}
_ONE_BY_ONE = 12  # more items than this with one fate share their explanation


def describe(plan: Plan, width: int) -> list[Text]:
    """Every path in full, the gravest first. Of a plan that is refused, only what stands in its way."""
    lines: list[Text] = []
    for ruling in plan.refused:
        lines += [*full_path(ruling.path, width), *prose(verdict_sentence(ruling), width, 3), line()]
    if plan.refused:
        return lines
    inside: dict[str, list[str]] = {}
    for path, folder in plan.covered.items():
        inside.setdefault(folder, []).append(path)
    ordered = sorted(plan.items, key=lambda item: (-item.verdict.strictness, -item.frees))
    fates = {item.path: (item.path,) if item.path in inside else _fate(item) for item in ordered}
    alike: dict[object, list[Item]] = {}
    for item in ordered:
        alike.setdefault(fates[item.path], []).append(item)
    for item in ordered:
        if len(group := alike[fates[item.path]]) <= _ONE_BY_ONE:
            lines += _one(item, inside.get(item.path, []), width)
        elif item is group[0]:
            lines += _many(group, width)
    if plan.survivors:
        lines += [line(), line((" What survives, and is checked afterwards:", "bold green"))]
    for seal in plan.survivors:
        lines += [*full_path(seal.path, width, style=""), *prose(seal.survivor.why, width, 3, "dim")]
    return lines


def _fate(item: Item) -> tuple[object, ...]:
    ruling = item.ruling
    return ruling.verdict, ruling.action, ruling.kind, ruling.consequence, ruling.command


def _facts(item: Item, frees: str) -> Text:
    ruling = item.ruling
    verb = _VERBS.get(ruling.action) or ruling.action.capitalize()
    return line(
        (f"   {verb}", "bold"), f", frees {frees}, class ", (ruling.kind.label, KIND_COLOURS[ruling.kind])
    )


def _one(item: Item, also_chosen: list[str], width: int) -> list[Text]:
    ruling, contents = item.ruling, item.target.contents
    files = f" in {count(contents.files, 'file')}" * (contents.is_folder and not ruling.command)
    lines = [*full_path(item.path, width), _facts(item, size(item.frees) + files)]
    lines += prose(verdict_sentence(ruling), width, 3)
    if ruling.action is Action.DELETE and contents.bytes > item.frees:
        shared = f"{size(contents.bytes - item.frees)} is hard-linked, and is freed only with its last name."
        lines += prose(shared, width, 3, "dim")
    if ruling.command:
        lines += prose(f"Runs: {command_line(*ruling.command.argv)}", width, 3, "bold")
        lines += [
            text for part in ruling.command.preview.splitlines() for text in prose(part, width, 5, "dim")
        ]
    if item.target.destination:
        lines += prose(f"To: {show(item.target.destination)}", width, 3, "bold")
    if also_chosen:
        lines += prose("This whole folder goes, not only what you chose inside it:", width, 3, "bold yellow")
        lines += [text for path in also_chosen for text in full_path(path, width, 5, "")]
    return lines


def _many(group: Sequence[Item], width: int) -> list[Text]:
    first = group[0]
    lines = [line((f" {count(len(group), 'path')}, listed below", "bold"))]
    lines += [_facts(first, size(sum(item.frees for item in group)) + " in all")]
    lines += prose(
        line("The first, like the rest, is ", verdict_sentence(first.ruling, capital=False)), width, 3
    )
    for item in group:
        head, *rest = full_path(item.path, width, 15, "")
        lines += [line(f"   {size(item.frees):>10}  ", head.plain[15:]), *rest]
    return lines
