"""What the self-check finds, and the changes that it wants to make."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class ActionItem:
    """Something for the operator, or the agent, to do."""

    text: str
    urgent: bool = False


@dataclass(frozen=True)
class Chore:
    """A change that removes no file: a rewrite, a move or a commit."""

    action: str
    path: str
    what: str
    """In the imperative, such as `remove 2 duplicate entries`."""
    do: Callable[[], str] = field(repr=False, compare=False)
    """Rechecks, acts, and says what it did. Raises `GenieError` or `OSError`, having lost nothing."""


@dataclass
class Section:
    """One area of the report. `facts` says for programs what `lines` says for people."""

    area: str
    lines: list[str] = field(default_factory=list)
    facts: dict[str, Any] = field(default_factory=dict)
    items: list[ActionItem] = field(default_factory=list)
    chores: list[Chore] = field(default_factory=list)


def some(phrases: list[str], separator: str = ", ", most: int = 8) -> str:
    """The first few, for a line of the report. The JSON has them all."""
    more = f" and {len(phrases) - most:,} more" if len(phrases) > most else ""
    return separator.join(phrases[:most]) + more
