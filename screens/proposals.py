"""The guided path: what the rules propose, in two groups, for a yes, a no or a keep-for-good."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from rich.text import Text
from textual.binding import BindingType

from genie_tui.engine.goal import choose
from genie_tui.engine.model import Action, Verdict
from genie_tui.engine.plan import Item, Plan, assemble
from genie_tui.engine.proposals import Survey, by_category
from genie_tui.engine.text import command_line, count, parse_size, show, size
from genie_tui.screens.base import ListScreen, bind
from genie_tui.screens.confirmation import confirm
from genie_tui.screens.kept import KeptScreen
from genie_tui.screens.question import QuestionScreen
from genie_tui.screens.routes import keep_for_good
from genie_tui.widgets.paint import VERDICT_COLOURS, fit, gauge, line, prose, spread, verdict_sentence

_OPEN_AT_FIRST = 4  # a category with more paths starts closed
Key = tuple[str, Action]


@dataclass(frozen=True)
class _Row:
    depth: int
    """0 for a group, 1 for a category, 2 for a path."""
    title: str
    items: tuple[Item, ...]

    @property
    def safe(self) -> bool:
        return self.items[0].verdict is Verdict.AUTO


class ProposalsScreen(ListScreen[None]):
    BINDINGS: ClassVar[list[BindingType]] = bind(
        ("y", "answer(True)"),
        ("n", "answer(False)"),
        ("space", "flip"),
        ("a", "all_safe"),
        ("K", "keep"),
        ("enter,right,l,left,h", "fold"),
        ("f", "goal"),
        ("i", "kept"),
        ("d", "confirm"),
    )
    KEYS = (
        *(("a", "all safe"), ("y/n", "yes/no"), ("d", "confirm"), ("K", "keep for good")),
        *(("f", "target"), ("i", "what stays"), ("Esc", "back")),
    )

    def __init__(self) -> None:
        super().__init__()
        self._survey: Survey | None = None
        self._list: list[_Row] = []
        self._answers: dict[Key, bool] = {}
        self._toggled: set[tuple[bool, str]] = set()
        self._plan = Plan()
        self._goal_says = ""
        self._wants_all_safe = False

    def head(self) -> list[Text]:
        volume, frees, width = self.triage.volume, self._plan.frees, self.width
        chosen = f" Chosen: {count(len(self._plan.items), 'item')}, {size(frees)}."
        after = f" Free afterwards: {size(volume.free_after(frees))}" if volume else ""
        summary = line((chosen, "bold"), (after, "bold green" if frees else ""))
        status = line(("still checking" * self.triage.surveying, "dim"))
        meter = [gauge(volume, width)] if volume else []
        return [
            *meter,
            spread(summary, status, width),
            *prose(self._goal_says, width, style="yellow"),
            line(),
        ]

    def row_count(self) -> int:
        if self._survey is not self.triage.survey:
            self._survey = self.triage.survey
            self._arrange()
            self._choose_for_goal()
            self._answer_all(
                [item for item in self._proposals if self._wants_all_safe and _is_safe(item)], True
            )
        return len(self._list)

    def row(self, index: int) -> Text:
        row = self._list[index]
        answers = {self._answers.get(_key(item)) for item in row.items}
        mark = "yes" if answers == {True} else "no" if answers == {False} else "some" * (True in answers)
        lead = line(
            (f" {mark:>5}", "bold green" if True in answers else "dim"),
            f" {size(sum(i.frees for i in row.items)):>10}  ",
        )
        if row.depth == 0:
            return line(lead, (row.title, "bold green" if row.safe else "bold yellow"))
        if row.depth == 1:
            return line(
                lead,
                (f"{'-' if self._is_open(row) else '+'} {row.title}", "bold"),
                (f"  {count(len(row.items), 'path')}", "dim"),
            )
        ruling = row.items[0].ruling
        word = (
            "guarded"
            if ruling.verdict is Verdict.GUARDED
            else ruling.action
            if ruling.action is not Action.DELETE
            else ""
        )
        path = fit(show(ruling.path), self.width - lead.cell_len - len(word) - 6)
        return line(lead, "  ", path, ("  " + word, "dim " + VERDICT_COLOURS[ruling.verdict]))

    def details(self) -> list[Text]:
        if not self._list:
            waiting = self.triage.surveying
            return prose(
                "Checking backups, clones and caches..." if waiting else "No rule has a proposal here.",
                self.width,
            )
        row = self._list[self.rows.cursor]
        ruling = row.items[0].ruling
        if row.depth == 2:
            runs = f" Runs: {command_line(*ruling.command.argv)}" if ruling.command else ""
            return prose(line(verdict_sentence(ruling), runs), self.width)
        if row.depth == 1:
            return prose(
                line("Enter opens or closes it. The biggest: ", verdict_sentence(ruling)), self.width
            )
        safe = (
            "A rule has evidence that each of these can go. Press a to take them all, then d to see the list."
        )
        return prose(
            safe if row.safe else "Probably fine, but only you can tell. Answer each path with y or n.",
            self.width,
        )

    @property
    def _proposals(self) -> tuple[Item, ...]:
        return self._survey.proposals if self._survey else ()

    def _is_open(self, row: _Row) -> bool:
        return (len(row.items) <= _OPEN_AT_FIRST) != ((row.safe, row.title) in self._toggled)

    def _arrange(self) -> None:
        here = self._list[self.rows.cursor] if self._list else None
        self._list = []
        for title, safe in (("SAFE TO FREE", True), ("YOUR DECISION", False)):
            if items := tuple(item for item in self._proposals if _is_safe(item) == safe):
                self._list.append(_Row(0, title, items))
                categories = by_category(items).items()
                for category, group in sorted(categories, key=lambda pair: pair[1][0].verdict.strictness):
                    self._list.append(header := _Row(1, category or "Other", tuple(group)))
                    self._list += [_Row(2, item.path, (item,)) for item in group if self._is_open(header)]
        same = (
            at
            for at, row in enumerate(self._list)
            if here and (row.title, row.safe) == (here.title, here.safe)
        )
        self.rows.cursor = next(same, min(self.rows.cursor, max(len(self._list) - 1, 0)))

    def _answer_all(self, items: Sequence[Item], answer: bool) -> None:
        self._answers |= {_key(item): answer for item in items}
        self._plan = assemble(item for item in self._proposals if self._answers.get(_key(item)))

    def _choose_for_goal(self) -> None:
        goal, volume = self.triage.goal, self.triage.volume
        if goal and volume and self._survey:
            choice = choose(
                (i for i in self._proposals if self._answers.get(_key(i)) is not False), goal, volume
            )
            safe = {_key(item) for item in self._survey.safe()}
            self._answers = {
                key: answer for key, answer in self._answers.items() if not answer or key not in safe
            }
            self._goal_says = choice.summary
            self._answer_all(choice.items, True)

    def action_answer(self, answer: bool) -> None:
        if not self._list:
            return
        row, at = self._list[self.rows.cursor], self.rows.cursor
        if answer and row.depth < 2 and not row.safe:  # an owner's decision is about one exact path
            if row.depth == 1 and not self._is_open(row):
                self.action_fold()
            self.rows.move(1)
        else:
            self._wants_all_safe = False
            self._answer_all(row.items, answer)
            later = (
                index for index in range(at + 1, len(self._list)) if self._list[index].depth <= row.depth
            )
            self.rows.cursor = next(later, at)
        while (
            self.rows.cursor + 1 < len(self._list)
            and self._list[self.rows.cursor + 1].depth > self._list[self.rows.cursor].depth
        ):
            self.rows.move(1)  # past headings, to the next thing that can be answered
        self.redraw()

    def action_flip(self) -> None:
        if self._list:
            self.action_answer(
                not all(self._answers.get(_key(item)) for item in self._list[self.rows.cursor].items)
            )

    def action_all_safe(self) -> None:
        self._wants_all_safe = True  # also those that are still being checked; the confirmation shows each
        self._answer_all([item for item in self._proposals if _is_safe(item)], True)
        self.redraw()

    def action_fold(self) -> None:
        categories = [at for at, row in enumerate(self._list[: self.rows.cursor + 1]) if row.depth == 1]
        if categories and self._list[self.rows.cursor].depth:
            self.rows.cursor = categories[-1]
            row = self._list[self.rows.cursor]
            self._toggled ^= {(row.safe, row.title)}
            self._arrange()
            self.redraw()

    def action_keep(self) -> None:
        if self._list and self._list[self.rows.cursor].depth == 2:
            keep_for_good(self, self._list[self.rows.cursor].title)
        else:
            self.tell("Move to one path to keep it for good.", "")

    def action_goal(self) -> None:
        def chosen(typed: str | None) -> None:
            if typed:
                self.triage.goal, self._wants_all_safe = parse_size(typed), False
                self._choose_for_goal()

        notes = ["genie picks the safest set that frees this much. Write it like 500M or 2.5G."]
        self.app.push_screen(QuestionScreen("How much space do you need?", notes, parse_size), chosen)

    def action_kept(self) -> None:
        self.app.push_screen(KeptScreen(self._survey or Survey()))

    def action_confirm(self) -> None:
        plan = self._plan
        if plan.items:
            confirm(self, lambda stop: plan, self._ran)
        else:
            self.tell("Nothing is chosen yet. Press a for all that is safe, or y on a path.", "")

    def _ran(self) -> None:
        self.triage.goal = None
        self.call_later(self.action_back)


def _key(item: Item) -> Key:
    return item.path, item.ruling.action


def _is_safe(item: Item) -> bool:
    return item.verdict is Verdict.AUTO
