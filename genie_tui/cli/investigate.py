"""`--investigate`: where the space went, and what is growing."""

import os
from argparse import Namespace
from collections import Counter
from dataclasses import asdict

from genie_tui.cli.du import finish_scan
from genie_tui.cli.output import Output
from genie_tui.cli.scope import starting_point
from genie_tui.cli.volumes import volume_row
from genie_tui.engine.errors import BadInput
from genie_tui.engine.insight.findings.investigation import Investigation, investigate
from genie_tui.engine.insight.findings.missing import Reconciliation
from genie_tui.engine.insight.findings.report import account_rows, append_audit, as_json, details, markdown
from genie_tui.engine.scan.scanner import Scan
from genie_tui.engine.session import Session
from genie_tui.engine.store.summaries import save_summary
from genie_tui.engine.text import count, show, size

_OF_ONE_KIND = 12


def run(args: Namespace, session: Session, out: Output) -> None:
    path = starting_point(session.host, args.path)
    if not os.path.isdir(path):
        raise BadInput(f"{show(args.path)}: not a folder")
    with Scan(session.host, path) as scan:
        tree = finish_scan(scan, out)
    states = investigate(session, tree, out.stop)
    found = next(states)
    _say_account(out, found.account)
    for found in states:
        out.progress(f"Looking at: {found.working_on}")
    _say_findings(out, found)
    _say_checks(out, found)
    save_summary(session, tree)
    if args.report is None:
        return
    if session.may_write:
        append_audit(args.report, markdown(found))
        out.data["report"] = os.path.abspath(args.report)
        out.heading(f"Appended to {show(args.report)}")
    else:
        out.warn(f"{show(args.report)} was not written: this run writes nothing")


def _say_account(out: Output, account: Reconciliation) -> None:
    out.add("volumes", [volume_row(account.volume)])
    parts = [asdict(part) for part in account.parts]
    out.data["reconciliation"] = {"used_bytes": account.volume.used_bytes, "parts": parts}
    out.heading(f"{account.heading}.")
    out.say(*(f"  {amount:>10}  {label}" for amount, label in account_rows(account)))
    if account.reserve:
        out.say(f"{account.reserve}.")


def _say_findings(out: Output, found: Investigation) -> None:
    out.add("findings", map(as_json, found.findings))
    out.heading("Findings, by the space at stake" if found.findings else "No findings.")
    seen: Counter[str] = Counter()
    for finding in found.findings:
        seen[finding.kind] += 1
        if seen[finding.kind] <= _OF_ONE_KIND:
            out.say("", f"{size(finding.bytes):>12}  {finding.kind}  {show(finding.path)}")
            out.explain(f"{finding.summary}.", 14)
            for line in details(finding):
                out.explain(line, 16)
    for kind, number in seen.items():
        if number > _OF_ONE_KIND:
            out.heading(
                f"{'':14}and {count(number - _OF_ONE_KIND, 'smaller one')} of {kind} (--json lists each)"
            )


def _say_checks(out: Output, found: Investigation) -> None:
    out.add("checked", map(asdict, found.checks))
    out.heading("Checked")
    for check in found.checks:
        out.explain(f"{check.topic}: {check.looked_at}", 2)
    if found.unchecked:
        out.heading("Not checked")
    for line in found.unchecked:
        out.explain(line, 2)
