"""An investigation as lines of text, as JSON, and as a Markdown audit that is only ever appended to."""

import contextlib
import os
import re
import stat

from genie_tui.engine.errors import GenieError, cause
from genie_tui.engine.insight.findings.investigation import Investigation
from genie_tui.engine.insight.findings.missing import Reconciliation
from genie_tui.engine.insight.findings.model import Finding, Fix
from genie_tui.engine.text import plain, show, size, span, when


def account_rows(account: Reconciliation) -> list[tuple[str, str]]:
    """Each part's size and label."""
    return [
        (size(part.bytes) if part.bytes >= 0 else f"-{size(-part.bytes)}", part.label)
        for part in account.parts
    ]


def details(finding: Finding) -> list[str]:
    """What stands under a finding's summary."""
    return [
        *finding.evidence,
        *(f"Not checked: {line}" for line in finding.unchecked),
        f"Next: {finding.advice}",
    ]


def fix_lines(fix: Fix) -> list[str]:
    return [plain(line) for line in fix.change.expandtabs(4).removesuffix("\n").split("\n")]


def outlook(found: Investigation) -> list[str]:
    """Where the volume is heading, and what became of earlier fixes."""
    trend = found.trend
    heading = (
        [f"{show(found.account.volume.point)} over the last {span(trend.seconds)}: {trend}"] if trend else []
    )
    return [*heading, *(one.summary for one in found.follow_ups)]


def as_json(finding: Finding) -> dict[str, object]:
    names = ("kind", "path", "bytes", "summary", "advice")
    lists = {"evidence": list(finding.evidence), "unchecked": list(finding.unchecked)}
    row = {name: getattr(finding, name) for name in names} | lists | dict(finding.facts)
    if fix := finding.fix:
        row["fix"] = {name: getattr(fix, name) for name in ("path", "text", "how", "change", "frees", "then")}
    return row


def markdown(found: Investigation) -> str:
    account, findings = found.account, found.causes
    lines = [
        f"## Disk audit of {_escaped(show(found.path))}, {when(found.started)}",
        "",
        f"{_escaped(account.heading)}.",
        "",
    ]
    lines += ["| size | bytes | where |", "|--:|--:|---|"]
    for part, (amount, label) in zip(account.parts, account_rows(account), strict=True):
        lines.append(f"| {amount} | {part.bytes:,} | {_escaped(label)} |")
    if account.reserve:
        lines += ["", f"{account.reserve}."]
    lines += [line for said in outlook(found) for line in ("", f"{_escaped(said)}.")]
    for number, finding in enumerate(findings, 1):
        lines += ["", f"### {number}. {size(finding.bytes)}: {_escaped(show(finding.path))}"]
        lines += ["", f"{_escaped(finding.summary)}.", ""]
        lines += [f"- {_escaped(line)}" for line in details(finding)]
        if fix := finding.fix:
            lines += ["", f"{_escaped(fix.how)}:", "", *(f"    {line}" for line in fix_lines(fix))]
            lines += ["", _escaped(fix.outcome)] if fix.outcome else []
    lines += [*([] if findings else ["", "No findings."]), "", "### What was checked", ""]
    lines += [f"- {check.topic}: {_escaped(check.looked_at)}" for check in found.checks]
    lines += [f"- Not checked: {_escaped(line)}" for line in found.unchecked]
    return "\n".join([*lines, ""])


def _escaped(text: str) -> str:
    """File names must not turn into links, emphasis or HTML."""
    return re.sub(r"[\\`*\[\]<|]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", text)


def append_audit(file: str, audit: str) -> None:
    """Raises `GenieError`, and then the file is as it was."""
    is_new = not os.path.lexists(file)
    try:
        fd = os.open(file, os.O_WRONLY | os.O_APPEND | os.O_CREAT | os.O_NONBLOCK | os.O_NOCTTY, 0o600)
        try:
            _append(fd, audit.encode())
        finally:
            os.close(fd)
    except OSError as error:
        if is_new:
            with contextlib.suppress(OSError):
                os.unlink(file)
        raise GenieError(f"the report could not be written to {show(file)}: {cause(error)}") from None


def _append(fd: int, audit: bytes) -> None:
    os.set_blocking(fd, True)
    before = os.fstat(fd)
    rest = memoryview(b"\n" + audit if before.st_size else audit)
    written = 0
    try:
        while written < len(rest):
            written += os.write(fd, rest[written:])
        if stat.S_ISREG(before.st_mode):
            os.fsync(fd)
    except OSError:
        if written and os.fstat(fd).st_size == before.st_size + written:  # no one else has added to it
            os.ftruncate(fd, before.st_size)
        raise
