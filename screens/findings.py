"""Where the space went: df's figure in parts, then the findings as they arrive."""

from rich.text import Text

from genie_tui.engine.insight.findings.investigation import Investigation, investigate
from genie_tui.engine.insight.findings.model import Finding
from genie_tui.engine.insight.findings.report import account_rows, details
from genie_tui.engine.text import count, show, size
from genie_tui.screens.base import ListScreen, PageScreen, bind
from genie_tui.widgets.paint import bar, fit, full_path, line, prose, spread

_KIND_WIDTH = 21


class FindingsScreen(ListScreen[str | None]):
    """Dismissed with the path to show in the browser."""

    BINDINGS = bind(("enter", "jump"), ("i,right,l", "evidence"), ("c", "checked"))
    KEYS = (("Enter", "go there"), ("i", "all the evidence"), ("c", "what was checked"), ("Esc", "back"))
    DETAIL_LINES = 6

    def __init__(self) -> None:
        super().__init__()
        self._latest: Investigation | None = None  # written by the thread
        self._found: Investigation | None = None  # what is on screen

    def on_mount(self) -> None:
        triage = self.triage

        def work() -> None:
            tree = triage.scan.wait(self.stop) if triage.scan else triage.tree
            for state in investigate(triage.session, tree, self.stop, triage.growth):
                self._latest = state

        self.background(work, lambda _: None)

    def progress(self) -> object:
        return id(self._latest) if self._latest else self.triage.tree.version

    def redraw(self) -> None:
        """Findings that arrive are ranked in among the others; a cursor that was moved stays on its own."""
        chosen, self._found = self._current if self.rows.cursor else None, self._latest
        if chosen in self._findings:
            self.rows.cursor = self._findings.index(chosen)
        super().redraw()

    @property
    def _findings(self) -> tuple[Finding, ...]:
        return self._found.findings if self._found else ()

    @property
    def _current(self) -> Finding | None:
        return self._findings[self.rows.cursor] if self._findings else None

    def head(self) -> list[Text]:
        if not self._found:
            so_far = (
                f"Waiting for the scan: {size(self.triage.tree.root.bytes)} so far" if self.working else ""
            )
            return [line((" Where the space went", "bold")), line(), line(f" {so_far}")]
        account = self._found.account
        lines = [line(" ", (fit(account.heading, self.width - 2), "bold"))]
        for part, (amount, label) in zip(account.parts, account_rows(account), strict=True):
            meter = bar(part.bytes / (account.volume.used_bytes or 1), 8)
            surprising = part.name not in ("visible", "not-scanned") and account.is_large(part.name)
            words = f"  {amount:>10}  {meter}  {fit(label, self.width - 25)}"
            lines.append(line((words, "bold yellow" if surprising else "")))
        if account.reserve:
            lines.append(line((f" {account.reserve}.", "dim")))
        titles = line((f"  {'at stake':>10}  {'finding':<{_KIND_WIDTH}}  path", "dim"))
        return [*lines, line(), spread(titles, self._status(self._found), self.width)]

    def _status(self, found: Investigation) -> Text:
        if found.working_on and self.working:
            return line((f"checking: {found.working_on}", "yellow"))
        return line((count(len(found.findings), "finding"), "dim"))

    def row_count(self) -> int:
        return len(self._findings)

    def row(self, index: int) -> Text:
        finding = self._findings[index]
        path = fit(show(finding.path), self.width - _KIND_WIDTH - 17)
        return line(
            f"  {size(finding.bytes):>10}  ", (f"{finding.label:<{_KIND_WIDTH}}", "cyan"), f"  {path}"
        )

    def details(self) -> list[Text]:
        if not (finding := self._current):
            return prose("" if self.working else "No findings. Press c to see what was checked.", self.width)
        lines = prose(f"{finding.summary}.", self.width, style="bold")
        lines += prose(f"Next: {finding.advice}", self.width)
        return [*lines, *(part for said in finding.evidence for part in prose(said, self.width, 3, "dim"))]

    def action_jump(self) -> None:
        if finding := self._current:
            self.dismiss(finding.place)

    def action_evidence(self) -> None:
        if finding := self._current:
            self.app.push_screen(EvidenceScreen(finding))

    def action_checked(self) -> None:
        if self._found:
            self.app.push_screen(CheckedScreen(self._found))


class EvidenceScreen(PageScreen[None]):
    def __init__(self, finding: Finding) -> None:
        super().__init__()
        self._finding = finding

    def page(self) -> list[Text]:
        finding = self._finding
        lines = [
            line(f" {finding.label}, {size(finding.bytes)} at stake"),
            *full_path(finding.path, self.width),
        ]
        lines += [line(), *prose(f"{finding.summary}.", self.width, style="bold"), line()]
        *evidence, advice = details(finding)
        return [*lines, *_bullets(evidence, self.width), line(), *prose(advice, self.width)]


class CheckedScreen(PageScreen[None]):
    def __init__(self, found: Investigation) -> None:
        super().__init__()
        self._found = found

    def page(self) -> list[Text]:
        found = self._found
        checked = _bullets([f"{check.topic}: {check.looked_at}" for check in found.checks], self.width)
        lines = [line((" Checked so far" if found.working_on else " Checked", "bold")), *checked]
        if found.unchecked:
            lines += [line(), line((" Not checked", "bold yellow")), *_bullets(found.unchecked, self.width)]
        return lines


def _bullets(sentences: list[str], width: int) -> list[Text]:
    folded = (prose(sentence, width, 3) for sentence in sentences)
    return [line(" - ", part[3:]) if at == 0 else part for lines in folded for at, part in enumerate(lines)]
