"""A run: its progress, which can be stopped, and then the proof."""

from collections import Counter
from collections.abc import Sequence
from typing import ClassVar

from rich.text import Text

from genie_tui.engine.errors import cause
from genie_tui.engine.model import Check, Result
from genie_tui.engine.plan.model import Plan
from genie_tui.engine.run.executor import Progress, Report, execute
from genie_tui.engine.text import count, show, size
from genie_tui.screens.base import Keys, PageScreen, bind
from genie_tui.widgets.glyphs import glyphs
from genie_tui.widgets.paint import CHECK_STYLES, bar, fit, full_path, gauge, key_hints, line, prose

_LISTED = 200


class ResultScreen(PageScreen[None]):
    BINDINGS = bind(("enter", "close"))
    KEYS: ClassVar[Keys] = (("Enter", "back"), ("q", "quit"))

    def __init__(self, plan: Plan) -> None:
        super().__init__()
        self.plan = plan
        self.report: Report | None = None
        self._error = ""
        self._now = Progress(0, "", 0)

    @property
    def running(self) -> bool:
        return self.report is None and not self._error

    def on_mount(self) -> None:
        triage, guarded = self.triage, [item.path for item in self.plan.guarded]
        triage.pause()
        triage.running = self.stop

        def run() -> Report:
            with triage.changing:
                report = execute(
                    triage.session, self.plan, guarded, stop=self.stop, on_progress=self._advance
                )
                triage.reports.append(report)  # here, so that the summary has it even if the terminal is gone
            triage.changed(report)
            return report

        self.background(run, self._finished)

    def _advance(self, progress: Progress) -> None:
        self._now = progress

    def _finished(self, report: Report) -> None:
        self.report = report
        self.rewrite()

    def failed(self, error: Exception) -> None:
        self._error = cause(error)
        self.triage.study()
        self.rewrite()

    def progress(self) -> object:
        return self._now, self.stop.is_set()

    def head(self) -> list[Text]:
        if self.report:
            style = "bold green" if self.report.complete else "bold red"
            meters = [gauge(volume, self.width) for volume in self.report.volumes]
            return [
                *prose(self.report.headline, self.width, style=style),
                *meters,
                *_tally(self.report.checks),
                line(),
            ]
        if self._error:
            return prose(f"Not run: {self._error}.", self.width, style="bold red")
        now, total = self._now, len(self.plan.items)
        doing = "Stopping" if self.stop.is_set() else "Verifying" if now.done == total else "Working"
        fraction = max(now.bytes / (self.plan.frees or 1), now.done / total)
        return [
            line((f" {doing}: {now.done:,} of {count(total, 'item')} done", "bold")),
            line(" ", (bar(fraction, self.width - 2, glyphs().empty), "green")),
            line(" ", fit(show(now.path), self.width - 2)),
        ]

    def page(self) -> list[Text]:
        if self.report is None:
            return []
        report = self.report
        where = (
            show(report.manifest) if report.manifest else "no volume had room, so it is printed when you quit"
        )
        manifest = [] if report.measured_bytes is None else [line(), *prose(f"Manifest: {where}", self.width)]
        warning = prose(report.manifest_warning, self.width, style="yellow")
        return [*outcome_lines(report.results, report.checks, self.width), *manifest, *warning]

    def footer(self) -> Text:
        return key_hints([("Esc", "stop after this file")], self.width) if self.running else super().footer()

    def action_back(self) -> None:
        if self.running:
            self.stop.set()
            self.redraw()
        else:
            self.dismiss()

    def action_close(self) -> None:
        if not self.running:
            self.dismiss()


def _tally(checks: Sequence[Check]) -> list[Text]:
    counts = Counter(check.result for check in checks)
    parts = [(f" {number} {word}.", CHECK_STYLES.get(word, "yellow")) for word, number in counts.items()]
    return [line(" Checks:", *parts)] if parts else []


def outcome_lines(results: Sequence[Result], checks: Sequence[Check], width: int) -> list[Text]:
    """What went wrong comes first, so that it is never below the fold."""
    failed = [check for check in checks if check.result == "failed"]
    lines = _check_lines(failed, width)
    ordered = sorted(results, key=lambda result: (not result.error, -result.freed_bytes))
    lines += [text for result in ordered[:_LISTED] for text in _result_lines(result, width)]
    if len(ordered) > _LISTED:
        lines.append(line(f" and {len(ordered) - _LISTED:,} more; genie --history last --json lists each"))
    if rest_of_checks := [check for check in checks if check.result != "failed"]:
        lines += [line(), *_check_lines(rest_of_checks, width)]
    return lines


def _result_lines(result: Result, width: int) -> list[Text]:
    outcome = (f" {result.outcome:<7}", CHECK_STYLES.get(result.outcome, "yellow"))
    lead = line(outcome, f" {size(result.freed_bytes):>10}  ", (f"{result.action:<9}", "dim"))
    together = line(lead, show(result.path))
    lines = [together] if together.cell_len < width else [lead, *full_path(result.path, width, 3, "")]
    return [*lines, *prose(result.error or "", width, 3, "yellow"), *prose(result.remark, width, 3)]


def _check_lines(checks: Sequence[Check], width: int) -> list[Text]:
    lines = []
    for check in checks:
        word = "FAILED" if check.result == "failed" else check.result
        text = line((check.check, "bold"), f" {show(check.path)}: {check.detail}")
        first, *rest = prose(text, width, 11)
        lines += [line((f" {word:<10}", CHECK_STYLES.get(check.result, "yellow")), first[11:]), *rest]
    return lines
