"""Whether one backup holds what another does."""

from collections.abc import Mapping

from genie_tui.engine.rules.backups.model import CLOCK_SLACK, BackupFile, Member, is_state_db
from genie_tui.engine.text import count, show, size

_NEARLY_ALL_PATHS = 0.95
_NEARLY_ALL_BYTES = 0.9
_SETTLING = 600  # seconds
_STUB = 1 << 16  # bytes; no more than a schema or an error message


def gap(newer: Member, older: Member, allow_state_db: bool, now: float) -> str:
    """Why `newer` does not cover `older`, as a sentence. Empty if it does."""
    if newer.flaw:
        return f"the newer {newer.label} {newer.flaw}"
    if newer.items is None or older.items is None:
        return f"genie cannot compare its contents with {newer.label}"
    if (newer.time, newer.modified) <= (older.time, older.modified):
        return f"{newer.label} is no newer"
    if max(older.modified - newer.modified, older.touched - newer.touched) > CLOCK_SLACK:
        return f"{newer.label} has a later date in its name but an earlier mtime"
    held, wanted = newer.items, older.items
    # A backup of nothing but state.db would be left with nothing to compare.
    if not allow_state_db and any(item.size for item in _without_state_db(wanted).values()):
        held, wanted = _without_state_db(held), _without_state_db(wanted)
    lack = _lack(held, wanted)
    if not lack and newer.modified > now - _SETTLING and not _holds_all(held, wanted):
        lack = "holds less, and changed in the last 10 minutes, so its job may only have paused"
    return lack and f"the newer {newer.label} {lack}"


def _without_state_db(items: Mapping[str, BackupFile]) -> Mapping[str, BackupFile]:
    return {path: item for path, item in items.items() if not is_state_db(path)}


def _lack(held: Mapping[str, BackupFile], wanted: Mapping[str, BackupFile]) -> str:
    missing = {path: item for path, item in wanted.items() if not _stands_in(held.get(path), item)}
    if vital := sorted(path for path, item in missing.items() if item.vital):
        more = f" and {count(len(vital) - 1, 'more vital file')}" if vital[1:] else ""
        return f"{'has no good copy of' if vital[0] in held else 'lacks'} {show(vital[0])}{more}"
    others = sum(not item.vital for item in wanted.values())
    if others - len(missing) < others * _NEARLY_ALL_PATHS or (
        _weight(missing) > _weight(wanted) * (1 - _NEARLY_ALL_BYTES)
    ):
        biggest = max(missing, key=lambda path: missing[path].size)
        return f"lacks {len(missing):,} of its {count(len(wanted), 'file')}, such as {show(biggest)}"
    if _weight(held) * 2 < _weight(wanted):
        return f"is under half its size ({size(_weight(held))} against {size(_weight(wanted))})"
    return ""


def _holds_all(held: Mapping[str, BackupFile], wanted: Mapping[str, BackupFile]) -> bool:
    return wanted.keys() <= held.keys() and _weight(held) >= _weight(wanted) * _NEARLY_ALL_BYTES


def _stands_in(new: BackupFile | None, old: BackupFile) -> bool:
    if new is None or old.form not in ("", new.form):
        return False
    if old.vital and new.size < _STUB < old.size and new.size * 10 < old.size:
        return False
    return new.size == old.size if old.exact else new.size > 0 or old.size == 0


def _weight(items: Mapping[str, BackupFile]) -> int:
    return sum(item.size for item in items.values())
