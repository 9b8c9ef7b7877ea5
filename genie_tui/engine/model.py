"""The words that every stage shares: classes, verdicts, rulings and checks."""

from collections.abc import Callable
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Literal


class Kind(StrEnum):
    """What a path is. Users see this as its *class*."""

    BACKUP = "backup"
    CLONE = "clone"
    CACHE = "cache"
    LIVE_DB = "live-db"
    PROTECTED = "protected"
    LOG = "log"
    TEMP = "temp"
    OTHER = "other"

    @property
    def label(self) -> str:
        return "live DB" if self is Kind.LIVE_DB else self.value


class Verdict(StrEnum):
    """Who decides whether a path goes, from the mildest to the strictest."""

    AUTO = "auto"
    OWNER = "owner"
    GUARDED = "guarded"
    NEVER = "never"

    @property
    def strictness(self) -> int:
        return _STRICTNESS[self]


_STRICTNESS = {verdict: rank for rank, verdict in enumerate(Verdict)}


class Action(StrEnum):
    """How space is freed."""

    DELETE = "delete"
    EMPTY = "empty"  # delete what a folder or a file holds, and leave it in place
    COMPRESS = "compress"
    TRIM = "trim"
    OFFLOAD = "offload"
    COMMAND = "command"
    THIN = "thin"  # delete a frozen list of the paths under a folder
    RELEASE = "release"  # empty a log that was deleted while a process still writes to it


@dataclass(frozen=True)
class Survivor:
    """Something that must still be there for a removal to be as safe as its ruling says."""

    path: str
    why: str
    live: bool = False  # it may change; it only has to remain the same file or folder
    same_as: str = ""  # a copy that may go only if it still has exactly this file's bytes


@dataclass(frozen=True)
class Piece:
    """A file or folder that a command lets go of, such as a layer of an image."""

    path: str
    bytes: int
    holders: int = 1
    """It goes only when this many commands have let go of it."""


@dataclass(frozen=True)
class Command:
    """A tool's own clean-up, exactly as it will be run."""

    argv: tuple[str, ...]
    frees: int
    preview: str = ""
    cwd: str = "/"
    user: int | None = None
    pieces: tuple[Piece, ...] = ()
    """What goes, where that does not all lie under the ruling's path. `frees` leaves out the shared ones."""
    needs_room: bool = False
    """The tool must write to the same volume before it removes anything, so it runs after the others."""
    opaque: bool = False
    """No file shows what it frees, so that is measured on the volume."""
    takes: tuple[str, ...] = ()
    """Folders that it deletes or empties without asking whether anything uses them."""


@dataclass(frozen=True)
class Ruling:
    """What one path is, who decides about it, and why.

    `path` is absolute, with no symlink above its last name. Names inside the sentences have been
    through `text.show`.
    """

    path: str
    kind: Kind
    verdict: Verdict
    reasons: tuple[str, ...]
    consequence: str
    """One sentence: what is lost if it goes. For `never`, the proper way to shrink it."""
    category: str = ""
    """The heading under which it is proposed, such as `Old snapshots`."""
    action: Action = Action.DELETE
    tier: int | None = None
    proposed: bool = False
    """Offered to the operator. A rule's other rulings are listed as kept."""
    whole: bool = False
    """The ruling speaks for the whole folder: names inside it (`.env`, `state.db`) do not count."""
    survivors: tuple[Survivor, ...] = ()
    series: str = ""
    """Set on superseded members of one backup series: typing one of their names accepts them all."""
    idle_before: float | None = None
    """The evidence holds only while nothing inside was modified after this time."""
    command: Command | None = None
    rule: str = ""
    """The stable id of the rule that proposes it, such as `docker.dangling-images`."""
    product: str = ""
    """The software that it belongs to, such as `PostgreSQL`."""
    what: str = ""
    """What it is in a few words, such as `PostgreSQL WAL` or `container web`."""
    members: tuple[str, ...] = ()
    """If any, the action is on these paths under the folder. The folder and all else in it stay."""
    destination: str = ""
    """For `Action.OFFLOAD`: the folder that takes the archive."""
    packed: bool = False
    """For `Action.OFFLOAD`: whether the archive is compressed."""
    afterwards: Command | None = None
    """Run once all of it is deleted, to tell its tool that it has gone."""
    doubt: str = ""
    """Why it needs a person even if its rule is approved in advance."""
    together: bool = False
    """If one of the members has to stay, all of them do."""
    outdated: Callable[[], str] | None = field(default=None, compare=False, repr=False)
    """Asked just before the change, about evidence that the path itself does not show: why it has lapsed."""

    @property
    def reason(self) -> str:
        return "; ".join(self.reasons)


def key_of(ruling: Ruling) -> tuple[object, ...]:
    """One path is changed in one way; but a store can have several commands, and a folder several lists."""
    return ruling.path, ruling.command and ruling.command.argv, ruling.members[:1]


@dataclass(frozen=True)
class Note:
    """A line of the report that is about no one path, such as `Backup freshness: ok`."""

    text: str
    warning: bool = False
    failure: bool = False
    """Part of the work could not be done, so the run is not complete."""


@dataclass(frozen=True)
class Advice:
    """Space that only the operator can free, with a command that genie never runs."""

    product: str
    path: str
    bytes: int
    summary: str
    """What holds the space, and what freeing it costs."""
    command: str


@dataclass(frozen=True)
class Check:
    """One thing that verification looked at."""

    check: str
    path: str
    result: Literal["ok", "failed", "unchecked"]
    detail: str


@dataclass(frozen=True)
class Result:
    """What became of one approved path."""

    path: str
    action: str
    outcome: Literal["done", "planned", "skipped", "failed", "interrupted"]
    freed_bytes: int = 0
    error: str | None = None
    note: str = ""

    @property
    def remark(self) -> str:
        """The note, ready to show."""
        return f"To restore: {self.note}" if self.note and self.action == Action.OFFLOAD else self.note
