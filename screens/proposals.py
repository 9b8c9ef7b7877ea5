"""The guided path: what the rules propose, in two groups, for a yes, a no or a keep-for-good."""

from typing import ClassVar

from rich.text import Text
from textual.binding import BindingType

from genie_tui.engine.plan.goal import choose
from genie_tui.engine.plan.proposals import Survey
from genie_tui.engine.text import command_line, count, parse_size, size
from genie_tui.screens.base import ListScreen, bind
from genie_tui.screens.confirmation import confirm
from genie_tui.screens.kept import KeptScreen, keep_for_good
from genie_tui.screens.proposal_list import CATEGORY, GROUP, PATH, ProposalList, Row
from genie_tui.screens.question import QuestionScreen
from genie_tui.widgets.paint import gauge, line, prose, spread, verdict_sentence

_ABOUT_SAFE = "A rule has evidence that each of these can go. Press a to take them all, then d to confirm."
_ABOUT_DECISIONS = (
    "Only you can tell. Answer each path with y or n. A guarded one is the only copy of something."
)


class ProposalsScreen(ListScreen[None]):
    BINDINGS: ClassVar[list[BindingType]] = bind(
        ("y", "answer(True)"),
        ("n", "answer(False)"),
        ("space", "flip"),
        ("a", "all_safe"),
        ("K", "keep"),
        ("enter,right,l,left,h", "fold"),
        ("tab", "other_group"),
        ("f", "goal"),
        ("i", "kept"),
        ("d", "confirm"),
    )
    KEYS = (
        ("a", "all safe"),
        ("y/n", "yes/no"),
        ("d", "confirm"),
        ("K", "keep"),
        ("f", "target"),
        ("i", "what stays"),
        ("Esc", "back"),
    )

    def __init__(self) -> None:
        super().__init__()
        self.list = ProposalList()
        self._survey: Survey | None = None
        self._goal_says = ""
        self._wants_all_safe = False

    @property
    def current(self) -> Row | None:
        return self.list.rows[self.rows.cursor] if self.row_count() else None

    def head(self) -> list[Text]:
        volume, plan, width = self.triage.volume, self.list.plan, self.width
        chosen = (f" Chosen: {count(len(plan.items), 'item')}, {size(plan.frees)}.", "bold")
        after = f" Free afterwards: {size(volume.free_after(plan.frees))}." if volume else ""
        reserve = volume.reserve_owed if volume else 0
        notes = self._goal_says or f"The first {size(reserve)} freed refills the root reserve." * bool(
            reserve
        )
        groups = [row for row in self.list.rows if row.depth == GROUP]
        totals = ", ".join(f"{size(row.frees)} {'safe' if row.safe else 'your decision'}" for row in groups)
        totals = "still checking..." if self.triage.surveying else totals + " (Tab)" * (len(groups) > 1)
        return [
            *([gauge(volume, width)] if volume else []),
            line(chosen, (after, "bold green" if plan.frees else "")),
            *prose(notes, width, style="yellow" if self._goal_says else "dim"),
            spread(line(), line((totals, "dim")), width),
        ]

    def row_count(self) -> int:
        if self._survey is not self.triage.survey:
            self._take(self.triage.survey)
        return len(self.list.rows)

    def row(self, index: int) -> Text:
        return self.list.draw(self.list.rows[index], self.width)

    def details(self) -> list[Text]:
        if (row := self.current) is None:
            waiting = "Checking backups, clones and caches..." * self.triage.surveying
            return prose(waiting or "No rule has a proposal here. Press i for what stays.", self.width)
        if row.depth == GROUP:
            return prose(_ABOUT_SAFE if row.safe else _ABOUT_DECISIONS, self.width)
        ruling = row.items[0].ruling
        lead = "Enter opens or closes it. For the biggest, " * (row.depth == CATEGORY)
        runs = f"Runs `{command_line(*ruling.command.argv)}`. " if ruling.command and not lead else ""
        return prose(line(lead, runs, verdict_sentence(ruling, capital=not lead)), self.width)

    def _take(self, survey: Survey | None) -> None:
        here = self.list.rows[self.rows.cursor].title if self.list.rows else None
        self._survey = survey
        self.list.load(survey.proposals if survey else ())
        titles = [row.title for row in self.list.rows]
        self.rows.cursor = (
            titles.index(here) if here in titles else max(0, min(self.rows.cursor, len(titles) - 1))
        )
        self._choose_for_goal()
        self.list.answer(self.list.safe * self._wants_all_safe, True)

    def _choose_for_goal(self) -> None:
        goal, volume = self.triage.goal, self.triage.volume
        if goal and volume and self._survey:
            choice = choose(self.list.not_declined, goal, volume)
            self.list.answer(filter(self.list.answer_to, self.list.safe), None)
            self.list.answer(choice.items, True)
            self._goal_says = choice.summary

    def action_answer(self, answer: bool) -> None:
        if (row := self.current) is None:
            return
        at = self.rows.cursor
        if answer and row.depth != PATH and not row.safe:  # an owner's decision is about one exact path
            if row.depth == CATEGORY and not self.list.is_open(row):
                self.list.fold(at)
            self.rows.cursor = self.list.first_answerable(at)
        else:
            self._wants_all_safe = self._wants_all_safe and (answer or not row.safe)
            self.list.answer(row.items, answer)
            self.rows.cursor = self.list.after(at)
        self.redraw()

    def action_flip(self) -> None:
        if row := self.current:
            self.action_answer(not all(map(self.list.answer_to, row.items)))

    def action_all_safe(self) -> None:
        self._wants_all_safe = True  # also what is still being checked; the confirmation shows each
        self.list.answer(self.list.safe, True)
        self.redraw()

    def action_fold(self) -> None:
        if self.current:
            self.rows.cursor = self.list.fold(self.rows.cursor)
            self.redraw()

    def action_other_group(self) -> None:
        groups = [at for at, row in enumerate(self.list.rows) if row.depth == GROUP]
        self.rows.cursor = self.rows.top = next((at for at in groups if at > self.rows.cursor), 0)
        self.redraw()

    def action_keep(self) -> None:
        if (row := self.current) and row.depth == PATH:
            keep_for_good(self, row.title)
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
        self.row_count()
        if (plan := self.list.plan).items:
            confirm(self, lambda stop: plan, self._ran)
        elif self.triage.surveying and self._wants_all_safe:
            self.tell("Still checking. What is safe is chosen as it is proven; then press d again.", "")
        else:
            self.tell("Nothing is chosen yet. Press a for all that is safe, or y on a path.", "")

    def _ran(self) -> None:
        self.triage.goal = None
        self.dismiss()
