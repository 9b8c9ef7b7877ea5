"""The parts that several reports share, each as text and as JSON."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict
from typing import Any

from genie_tui.cli.output import Output
from genie_tui.engine.facade.basics import (
    Action,
    Check,
    Note,
    Result,
    Ruling,
    command_line,
    count,
    show,
    size,
)
from genie_tui.engine.facade.freeing import Item, by_category

_LISTED = 12  # paths under one heading, where the list is not itself what is being approved
_MARKS = {"ok": "ok", "failed": "FAILED", "unchecked": "unchecked"}


def proposal_row(item: Item) -> dict[str, Any]:
    ruling = item.ruling
    row: dict[str, Any] = {
        "path": item.path,
        "class": ruling.kind,
        "verdict": ruling.verdict,
        "action": ruling.action,
        "tier": ruling.tier,
        "bytes": item.frees,
        "reason": ruling.reason,
        "consequence": ruling.consequence,
        "category": ruling.category,
        "rule": ruling.rule,
        "product": ruling.product,
        "what": ruling.what,
        "inodes": item.inodes,
    }
    row |= {"members": ruling.members} if ruling.members else {}
    return row | ({"command": list(ruling.command.argv)} if ruling.command else {})


def kept_row(ruling: Ruling) -> dict[str, Any]:
    return {
        "path": ruling.path,
        "class": ruling.kind,
        "verdict": ruling.verdict,
        "reasons": list(ruling.reasons),
        "product": ruling.product,
        "what": ruling.what,
    }


def named(ruling: Ruling) -> str:
    """A path, with what it is where its name may not say."""
    files = f"{count(len(ruling.members), 'path')} in " * bool(ruling.members)
    return files + show(ruling.path) + f" ({ruling.what})" * bool(ruling.what)


def say_items(out: Output, items: Iterable[Item], every_path: bool = False) -> None:
    for category, group in by_category(items).items():
        if category:
            rules = ", ".join(dict.fromkeys(item.ruling.rule for item in group if item.ruling.rule))
            out.say(
                f"  {category}: {size(sum(item.frees for item in group))}" + f" (rule {rules})" * bool(rules)
            )
        listed = group if every_path or out.verbose else group[:_LISTED]
        same_loss = len({item.ruling.consequence for item in listed}) == 1
        for item in listed:
            ruling = item.ruling
            out.say(f"  {size(item.frees):>10}  {ruling.action:<8} {named(ruling)}")
            if ruling.command:
                out.say(f"{'':14}runs: {command_line(*ruling.command.argv)}")
            if every_path and ruling.members:
                shown = ruling.members if out.verbose else ruling.members[:_LISTED]
                out.say(*(f"{'':14}{show(path)}" for path in shown))
                if more := len(ruling.members) - len(shown):
                    out.say(f"{'':14}and {more:,} more (--verbose lists each)")
            if len(listed) <= _LISTED or ruling.action is not Action.COMPRESS:
                loss = "" if same_loss and len(listed) > 1 else f" {ruling.consequence}"
                out.explain(f"{ruling.kind.label}, {ruling.verdict}: {ruling.reason}.{loss}", 14)
        if rest := group[len(listed) :]:
            freed = size(sum(item.frees for item in rest))
            out.say(f"  {freed:>10}  in {len(rest):,} more (--verbose lists each)")
        if same_loss and len(listed) > 1:
            out.explain(f"For each: {listed[0].ruling.consequence}", 14)


def say_kept(out: Output, kept: Sequence[Ruling]) -> None:
    out.add("kept", map(kept_row, kept))
    if not out.verbose:
        if kept:
            out.heading(
                f"Kept: {count(len(kept), 'path')} that a rule looked at. --verbose says why each stays."
            )
        return
    if kept:
        out.heading("Kept, and why")
    for ruling in sorted(kept, key=lambda ruling: (ruling.kind, ruling.path)):
        out.say(f"  {ruling.kind.label:<9} {named(ruling)}")
        out.explain(f"{ruling.verdict}: {ruling.reason}", 12)


def say_notes(out: Output, notes: Sequence[Note]) -> None:
    if notes:
        out.say("")
    for note in notes:
        out.explain(note.text)
        if note.warning:
            out.data.setdefault("warnings", []).append(note.text)
        if note.failure:
            out.fail()


def say_results(out: Output, results: Sequence[Result]) -> None:
    """Every result that needs attention, and enough of the rest."""
    fine = sorted((r for r in results if not r.error), key=lambda result: -result.freed_bytes)
    listed = [result for at, result in enumerate(fine) if at < _LISTED or result.note or out.verbose]
    for result in [*listed, *(result for result in results if result.error)]:
        out.say(
            f"  {result.outcome:<11} {size(result.freed_bytes):>10}  {result.action:<8} {show(result.path)}"
        )
        if result.error:
            out.explain(result.error, 14)
        if result.note:
            out.say(f"{'':14}{result.remark}")
    if len(fine) > len(listed):
        out.say(f"  and {len(fine) - len(listed):,} smaller ones done (--verbose lists each)")


def say_checks(out: Output, checks: Sequence[Check]) -> None:
    out.add("checks", map(asdict, checks))
    if checks:
        out.heading("Checks")
    for check in checks:
        out.say(f"  {_MARKS.get(check.result, check.result):<9} {check.check}: {show(check.path)}")
        out.explain(check.detail, 12)
