"""A folder's files by age, what each limit would free, and the way to thin it."""

import time
from threading import Event

from rich.text import Text

from genie_tui.engine.insight.ages import LIMITS, Histogram, Limit, histogram
from genie_tui.engine.plan.model import Plan
from genie_tui.engine.plan.thinning import LeftOut, plan_thinning
from genie_tui.engine.scan.tree import AgeBucket
from genie_tui.engine.session import Session
from genie_tui.engine.text import count, show, size
from genie_tui.screens.base import ListScreen, bind
from genie_tui.screens.confirmation import ConfirmationScreen, run_if_approved
from genie_tui.widgets.glyphs import glyphs
from genie_tui.widgets.paint import bar, fit, line, prose, spread

_MOST_REASONS = 5


class AgesScreen(ListScreen[None]):
    BINDINGS = bind(("enter,d", "thin"), ("A", "back"))
    KEYS = (("Enter", "list the files to delete"), ("Esc", "back"))

    def __init__(self, folder: str) -> None:
        super().__init__()
        self._folder = folder
        self._ages: Histogram | None = None
        self._read_at: object = None
        self._rested_at = 0.0

    def progress(self) -> object:
        return self.triage.tree.version, self.triage.scanning

    def redraw(self) -> None:
        tree = self.triage.tree
        rested = not self.triage.scanning or time.monotonic() > self._rested_at
        if rested and not self.working and self._read_at != tree.version:
            self._read_at, self._rested_at = tree.version, time.monotonic() + 1
            self.background(lambda: histogram(tree, self._folder), lambda ages: setattr(self, "_ages", ages))
        super().redraw()

    def head(self) -> list[Text]:
        ages = self._ages or Histogram(())
        total = line(("scanning  " * self.triage.scanning, "yellow"), size(ages.bytes))
        title = line((f" Ages in {fit(show(self._folder), self.width - total.cell_len - 12)}", "bold"))
        lines = [spread(title, total, self.width), self._titles("last changed", "size")]
        limit, largest = LIMITS[self.rows.cursor], max(map(self._weight, ages.buckets), default=0)
        ends = [*(bucket.days for bucket in ages.buckets[1:]), None]
        for bucket, end in zip(ages.buckets, ends, strict=False):
            span = f"{bucket.days} to {end} days" if end else f"over {bucket.days} days"
            goes = bucket.days >= limit
            meter = bar(self._weight(bucket) / (largest or 1), self._meter)
            figures = _figures(span if bucket.days else "under 1 day", bucket.bytes, bucket.files)
            lines.append(
                line(figures, (meter, "yellow" * goes), (" old" * (goes and bucket.files > 0), "yellow"))
            )
        roomy = self.app.size.height >= 19
        return [*(lines if roomy else lines[:1]), line(), self._titles("delete files", "frees")]

    def _weight(self, part: AgeBucket | Histogram | Limit) -> int:
        """Empty files cost only inodes, so where all are empty the bars count files."""
        return part.bytes if self._ages and self._ages.bytes else part.files

    def _titles(self, first: str, second: str) -> Text:
        return line((f"  {first:<15}{second:>11}{'files':>11}", "dim"))

    @property
    def _meter(self) -> int:
        return max(0, min(80, self.width - 47))

    def row_count(self) -> int:
        return len(LIMITS) if self._ages else 0

    def row(self, index: int) -> Text:
        assert self._ages
        limit = self._ages.limits[index]
        share = self._weight(limit) / (self._weight(self._ages) or 1)
        figures = _figures(f"over {limit.days} days", limit.bytes, limit.files)
        return line(figures, (bar(share, self._meter, glyphs().empty), "yellow"), f" {share:>4.0%}")

    def details(self) -> list[Text]:
        if self._ages is None:
            return prose("Reading...", self.width)
        limit = self._ages.limits[self.rows.cursor]
        if not self._ages.files:
            untimed = "No file here has a time. ncdu exports times only with -e."
            words = "There are no files here, hard-linked ones apart." if self.triage.scan else untimed
        elif not limit.files:
            words = f"A {limit.days}-day limit frees nothing: every file here is younger."
        else:
            words = (
                f"A {limit.days}-day limit frees up to {size(limit.bytes)} in {count(limit.files, 'file')}. "
            )
            words += (
                "Guarded, open and protected files stay, and so do repositories. You see the list first."
                if self.triage.scan
                else "Ages are as of the export."
            )
        return prose(words, self.width)

    def action_thin(self) -> None:
        if self.triage.scan is None:
            self.tell(line(("Refused: ", "bold red"), "an imported scan is read-only."))
        elif self._ages:
            days = LIMITS[self.rows.cursor]
            run_if_approved(self, ThinningScreen(self.triage.session, self._folder, days), self.redraw)


def _figures(name: str, amount: int, files: int) -> str:
    return f"  {name:<15}{size(amount):>11}{files:>11,}  "


class ThinningScreen(ConfirmationScreen):
    """The usual confirmation, led by the old files that stay."""

    def __init__(self, session: Session, folder: str, days: int) -> None:
        self._left_out: tuple[LeftOut, ...] = ()

        def make_plan(stop: Event) -> Plan:
            plan, self._left_out = plan_thinning(session, folder, days, stop)
            return plan

        super().__init__(make_plan)
        self._about = f"Files under {show(folder)} last changed over {days} days ago."

    def page(self) -> list[Text]:
        lines, left_out = prose(self._about, self.width), self._left_out
        if left_out:
            files, amount = sum(one.files for one in left_out), sum(one.bytes for one in left_out)
            lines.append(
                line((f" Left out, and staying: {count(files, 'item')}, {size(amount)}", "bold green"))
            )
        for one in left_out[:_MOST_REASONS]:
            example = show(one.example.rpartition("/")[2]) + f" and {one.files - 1:,} more" * (one.files > 1)
            lines += prose(f"{example} ({size(one.bytes)}): {one.reason}", self.width, 3)
        if others := left_out[_MOST_REASONS:]:
            lines.append(line(f"   and {sum(one.files for one in others):,} more, for other reasons"))
        return [*lines, line(), *super().page()]
