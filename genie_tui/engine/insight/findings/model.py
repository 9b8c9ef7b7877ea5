"""What an investigation hands back."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from genie_tui.engine.system.paths import lineage, look

_PERIODS = {"now": "growing now", "3 days": "changed lately", "last scan": "grew since last scan"}
_GONE = ("deleted-open", "dead-retention", "growth")


@dataclass(frozen=True)
class Finding:
    """Names inside the sentences have been through `text.show`."""

    kind: str
    path: str
    bytes: int
    """The space at stake, by which findings are ranked."""
    summary: str
    advice: str
    evidence: tuple[str, ...] = ()
    unchecked: tuple[str, ...] = ()
    """What the evidence cannot show."""
    facts: Mapping[str, object] = field(default_factory=dict)
    """More keys for JSON, such as `pid`."""

    @property
    def label(self) -> str:
        """The kind in an operator's words."""
        return _PERIODS.get(str(self.facts.get("period")), self.kind.replace("-", " "))

    @property
    def place(self) -> str:
        """The path, or the nearest folder above it when it is deleted or missing."""
        return (
            next((path for path in lineage(self.path) if look(path)), "/")
            if self.kind in _GONE
            else self.path
        )


@dataclass(frozen=True)
class Checked:
    """What one line of inquiry looked at, so that finding nothing also means something."""

    topic: str
    looked_at: str
    unchecked: tuple[str, ...] = ()


def ranked(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda finding: (-finding.bytes, finding.kind, finding.path))


def some(sentences: Iterable[str], most: int = 5) -> tuple[str, ...]:
    """The first few, and how many more there are."""
    every = list(dict.fromkeys(sentences))
    return tuple(every) if len(every) <= most + 1 else (*every[:most], f"and {len(every) - most:,} more")
