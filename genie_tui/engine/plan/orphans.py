"""What `--investigate` finds to be unused, as proposals, or as advice where deleting it is not the cure."""

from collections.abc import Iterator
from dataclasses import replace

from genie_tui.engine.insight.findings.model import Finding
from genie_tui.engine.insight.findings.orphans import orphans
from genie_tui.engine.model import Advice, Ruling
from genie_tui.engine.rules.judge.view import View
from genie_tui.engine.rules.references import why_needed
from genie_tui.engine.rules.scanned import as_known, stands_alone
from genie_tui.engine.text import command_line


def find(view: View) -> Iterator[Ruling | Advice]:
    for finding in (one for tree in view.trees for one in orphans(view, tree) if view.wants(one.path)):
        if finding.facts["orphan"] == "model-store":
            yield from _second_store(finding)
        elif command := finding.facts.get("command"):
            yield Advice(
                "CUDA", finding.path, finding.bytes, f"{finding.summary}. {finding.advice}", str(command)
            )
        elif stands_alone(view, finding.path) and not why_needed(view, finding.path):
            yield _unused(view, finding)


def _unused(view: View, finding: Finding) -> Ruling:
    reasons = (*finding.evidence, f"not checked: {', '.join(finding.unchecked)}")
    loss = "Whatever uses it after all stops working until you install it again."
    ruling = as_known(view, finding.path, reasons, loss)
    return replace(
        ruling, category="Unused runtimes", proposed=True, rule=f"orphans.{finding.facts['orphan']}"
    )


def _second_store(finding: Finding) -> Iterator[Advice]:
    """Only what both stores hold is freed by merging them."""
    if twice := int(str(finding.facts["duplicated_bytes"])):
        merge = command_line("cp", "-an", "--", f"{finding.path}/.", str(finding.facts["duplicate_of"]))
        command = f"{merge} && {command_line('genie', '--remove', finding.path)}"
        yield Advice("", finding.path, twice, f"{finding.summary}. {finding.advice}", command)
