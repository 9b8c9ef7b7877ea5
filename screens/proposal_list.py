"""The proposals as rows (groups, categories, paths), with the operator's answers so far."""

from collections.abc import Iterable
from dataclasses import dataclass

from rich.text import Text

from genie_tui.engine.model import Action, Verdict
from genie_tui.engine.plan.model import Item, Plan, assemble
from genie_tui.engine.plan.proposals import by_category
from genie_tui.engine.text import count, show, size
from genie_tui.widgets.paint import aside, fit, line

GROUP, CATEGORY, PATH = range(3)
_OPEN_AT_FIRST = 4  # a category with more paths starts closed
_WIDE = 120  # columns from which each path also gives its reason
_HOW = {Action.DELETE: "", Action.EMPTY: "its contents", Action.COMMAND: "by its own tool"}


@dataclass(frozen=True)
class Row:
    depth: int
    title: str
    items: tuple[Item, ...]
    frees: int

    @property
    def safe(self) -> bool:
        return self.items[0].verdict is Verdict.AUTO


class ProposalList:
    def __init__(self) -> None:
        self.rows: list[Row] = []
        self.plan = Plan()
        """All that has a yes."""
        self._items: tuple[Item, ...] = ()
        self._answers: dict[tuple[str, Action, Verdict], bool] = {}
        self._flipped: set[tuple[bool, str]] = set()

    @property
    def safe(self) -> list[Item]:
        return [item for item in self._items if item.verdict is Verdict.AUTO]

    @property
    def not_declined(self) -> list[Item]:
        return [item for item in self._items if self.answer_to(item) is not False]

    def load(self, items: tuple[Item, ...]) -> None:
        """Take a newer survey. An answer stands for as long as its path, action and verdict do."""
        self._items = items
        self._arrange()
        self.answer((), None)

    def answer_to(self, item: Item) -> bool | None:
        return self._answers.get(_key(item))

    def answer(self, items: Iterable[Item], answer: bool | None) -> None:
        for item in items:
            if answer is None:
                self._answers.pop(_key(item), None)
            else:
                self._answers[_key(item)] = answer
        self.plan = assemble(filter(self.answer_to, self._items))

    def is_open(self, category: Row) -> bool:
        return (len(category.items) <= _OPEN_AT_FIRST) != ((category.safe, category.title) in self._flipped)

    def fold(self, index: int) -> int:
        """Open or close the category at or above a row, and return where it is."""
        while self.rows[index].depth == PATH:
            index -= 1
        if (row := self.rows[index]).depth == CATEGORY:
            self._flipped ^= {(row.safe, row.title)}
            self._arrange()
        return index

    def first_answerable(self, index: int) -> int:
        """Past any headings, to a path or a closed category."""
        while index + 1 < len(self.rows) and self.rows[index + 1].depth > self.rows[index].depth:
            index += 1
        return index

    def after(self, index: int) -> int:
        """The next row to answer once this one, with all that is under it, has its answer."""
        later = (
            at for at in range(index + 1, len(self.rows)) if self.rows[at].depth <= self.rows[index].depth
        )
        return self.first_answerable(next(later, index))

    def draw(self, row: Row, width: int) -> Text:
        answers = set(map(self.answer_to, row.items))
        mark = "yes" if answers == {True} else "no" if answers == {False} else "some" * (True in answers)
        lead = line((f" {mark:>5}", "bold green" if True in answers else "dim"), f" {size(row.frees):>10}  ")
        if row.depth == GROUP:
            return line(lead, (row.title, "bold green" if row.safe else "bold yellow"))
        if row.depth == CATEGORY:
            title = f"{'-' if self.is_open(row) else '+'} {row.title}"
            return line(lead, (title, "bold"), (f"  {count(len(row.items), 'path')}", "dim"))
        ruling = row.items[0].ruling
        how = (
            ("guarded", "yellow")
            if ruling.verdict is Verdict.GUARDED
            else (_HOW.get(ruling.action, ruling.action), "dim")
        )
        text = line(lead, "  ", fit(show(ruling.path), width - lead.cell_len - len(how[0]) - 5), "  ", how)
        if width < _WIDE:
            return text
        text.pad_right(max(0, width // 2 - text.cell_len))
        return aside(text, ruling.reason, width)

    def _arrange(self) -> None:
        self.rows = []
        decisions = [item for item in self._items if item.verdict is not Verdict.AUTO]
        for title, items in (("SAFE TO FREE", self.safe), ("YOUR DECISION", decisions)):
            if items:
                self.rows.append(Row(GROUP, title, tuple(items), assemble(items).frees))
            safest_first = sorted(by_category(items).items(), key=lambda pair: pair[1][0].verdict.strictness)
            for category, group in safest_first:
                heading = Row(CATEGORY, category or "Other", tuple(group), sum(item.frees for item in group))
                paths = [Row(PATH, item.path, (item,), item.frees) for item in group]
                self.rows += [heading, *(paths if self.is_open(heading) else ())]


def _key(item: Item) -> tuple[str, Action, Verdict]:
    return item.path, item.ruling.action, item.verdict
