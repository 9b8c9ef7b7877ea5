"""Runs every line of inquiry over one finished scan."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from threading import Event

from genie_tui.engine.errors import GenieError, cause, check_stop
from genie_tui.engine.insight.findings.causes import from_advice, merged
from genie_tui.engine.insight.findings.clones import repositories
from genie_tui.engine.insight.findings.concentration import concentration
from genie_tui.engine.insight.findings.growing_now import first_sample, growing_now
from genie_tui.engine.insight.findings.inquiry import Inquiry, Question
from genie_tui.engine.insight.findings.missing import Reconciliation
from genie_tui.engine.insight.findings.model import Checked, Finding, ranked
from genie_tui.engine.insight.findings.model_stores import model_stores
from genie_tui.engine.insight.findings.old_files import age_cliffs
from genie_tui.engine.insight.findings.retention import dead_retention
from genie_tui.engine.insight.findings.runtimes import orphan_runtimes
from genie_tui.engine.insight.findings.since_last_scan import recent_files, since_last_scan
from genie_tui.engine.insight.findings.space import missing_space
from genie_tui.engine.insight.findings.write_only import write_only
from genie_tui.engine.insight.findings.writers import real_writers
from genie_tui.engine.insight.growth import Growth, Trend
from genie_tui.engine.model import Advice
from genie_tui.engine.rules.judge.hooks import Product
from genie_tui.engine.rules.judge.view import View
from genie_tui.engine.scan.tree import Tree
from genie_tui.engine.session import Session
from genie_tui.engine.text import show

SAMPLE_SECONDS = 3.0

_INQUIRIES: dict[str, Question] = {
    "missing space": missing_space,
    "concentration": concentration,
    "growth since the last scan": since_last_scan,
    "recent growth": recent_files,
    "age cliff": age_cliffs,
    "write-only data": write_only,
    "the real writer": real_writers,
    "dead retention": dead_retention,
    "duplicate clones, LFS": repositories,
    "duplicate model stores": model_stores,
    "orphan runtimes": orphan_runtimes,
}
_QUICK = (missing_space, concentration, age_cliffs, write_only, dead_retention)


@dataclass(frozen=True)
class Investigation:
    path: str
    started: float
    account: Reconciliation
    findings: tuple[Finding, ...] = ()
    """Ranked by the space at stake."""
    checks: tuple[Checked, ...] = ()
    working_on: str = ""
    """The topic that comes next; empty when all is done."""

    trend: Trend | None = None
    """Of the volume."""

    @cached_property
    def causes(self) -> tuple[Finding, ...]:
        """What people read: the findings, merged into one for each cause."""
        return tuple(merged(self.findings))

    @property
    def unchecked(self) -> list[str]:
        return list(dict.fromkeys(line for check in self.checks for line in check.unchecked))


def investigate(
    session: Session,
    tree: Tree,
    stop: Event | None = None,
    earlier: Growth | None = None,
    *,
    products: tuple[Product, ...] = (),
    advice: Iterable[Advice] = (),
) -> Iterator[Investigation]:
    """All that is known so far, after each line of inquiry; the last is complete. Changes nothing."""
    view = View.of(session, products, stop)
    try:
        inquiry = Inquiry(view, tree, earlier)
        account = inquiry.account
        sample = first_sample(inquiry)  # the second look comes last, some seconds later
    except OSError as error:
        raise GenieError(f"{show(tree.path)}: {cause(error)}") from None
    inquiries: dict[str, Question] = {
        **_INQUIRIES,
        "growing now": lambda inquiry: growing_now(inquiry, sample, SAMPLE_SECONDS),
    }
    state = Investigation(tree.path, view.now, account, _advised(inquiry, advice))
    for topic, ask in inquiries.items():
        yield replace(state, working_on=topic)
        check_stop(inquiry.stop)
        try:
            results = list(ask(inquiry))
        except OSError as error:
            results = [Checked(topic, "nothing", (f"{topic}: {cause(error)}",))]
        state = _with(state, results)
    yield state


def top_cause(view: View, tree: Tree, advice: Iterable[Advice] = ()) -> Finding | None:
    """The biggest cause that can be told without waiting or starting a program. For a finished scan."""
    try:
        inquiry = Inquiry(view, tree)
        results = [result for ask in _QUICK for result in ask(inquiry)]
    except OSError:
        return None
    causes = merged([*_advised(inquiry, advice), *(one for one in results if isinstance(one, Finding))])
    return next((one for one in causes if one.bytes >= inquiry.big or one.kind == "inodes"), None)


def _advised(inquiry: Inquiry, advice: Iterable[Advice]) -> tuple[Finding, ...]:
    return tuple(from_advice(one) for one in advice if inquiry.covers(one.path))


def _with(state: Investigation, results: list[Finding | Checked]) -> Investigation:
    new = [result for result in results if isinstance(result, Finding)]
    # That a file has grown says all that "changed lately" does.
    every = [*state.findings, *new]
    grown = {finding.path for finding in every if finding.facts.get("period") in ("now", "last scan")}
    kept = [f for f in every if not (f.path in grown and f.facts.get("period") == "3 days")]
    checks = (*state.checks, *(result for result in results if isinstance(result, Checked)))
    return replace(state, findings=tuple(ranked(kept)), checks=checks)
