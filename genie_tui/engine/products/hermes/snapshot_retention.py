"""Which of one home's snapshots are kept whatever their age. Nothing here touches the disk."""

import os
from collections.abc import Iterable
from dataclasses import dataclass

from genie_tui.engine.text import show


@dataclass(frozen=True)
class Snapshot:
    """Each sentence is empty unless it applies, and completes "it ..."."""

    path: str
    time: float
    incomplete: str = ""
    has_manifest: bool = True
    left_out: str = ""
    """It has all that its manifest lists, but its manifest says that a database was left out."""
    databases: frozenset[str] = frozenset()
    has_state_db: bool = False
    state_db_damaged: bool = False
    pending: str = ""
    pinned: str = ""
    server: bool = False

    @property
    def label(self) -> str:
        return show(os.path.basename(self.path))


def always_kept(snapshots: Iterable[Snapshot], now: float) -> dict[Snapshot, list[str]]:
    """The snapshots that stay, each with every reason. All others are superseded."""
    ordered = sorted(snapshots, key=lambda snapshot: (snapshot.time, snapshot.path), reverse=True)
    kept: dict[Snapshot, list[str]] = {}

    def keep_first(among: list[Snapshot], reason: str, unless_kept: bool = False) -> None:
        if among and not (unless_kept and among[0] in kept):
            kept.setdefault(among[0], []).append(reason)

    for snapshot in ordered:
        if why := snapshot.pinned or snapshot.pending or (snapshot.time > now and "is dated in the future"):
            kept[snapshot] = [f"it {why}"]
    settled = [snapshot for snapshot in ordered if snapshot.time <= now and not snapshot.pending]
    complete = [snapshot for snapshot in settled if not snapshot.incomplete]
    holders = [snapshot for snapshot in complete if snapshot.has_state_db]
    keep_first(settled, "the newest snapshot")
    if whole := [snapshot for snapshot in complete if not snapshot.left_out]:
        which = "complete" if whole[0] is settled[0] else "the newest complete snapshot"
        keep_first(whole, f"{which}, {'with' if whole[0].has_state_db else 'but without'} state.db")
    keep_first(holders, "the newest complete snapshot that holds state.db", unless_kept=True)
    intact = [snapshot for snapshot in holders if not snapshot.state_db_damaged]
    keep_first(intact, "the newest complete snapshot whose state.db is not damaged", unless_kept=True)
    for name in sorted({name for snapshot in complete for name in snapshot.databases}):
        with_it = [snapshot for snapshot in complete if name in snapshot.databases]
        keep_first(with_it, f"the newest snapshot that holds {show(name)}", unless_kept=True)

    # Damage must not make a snapshot deletable: it may be the one that a rule above would have kept.
    doubtful = "no newer snapshot is proven to replace it"
    finished = [snapshot for snapshot in settled if snapshot.has_manifest]
    keep_first(finished, doubtful, unless_kept=True)
    with_state_db = [snapshot for snapshot in (finished if holders else settled) if snapshot.has_state_db]
    keep_first(with_state_db, doubtful, unless_kept=True)
    for snapshot, reasons in kept.items():
        if snapshot.incomplete or snapshot.left_out:
            reasons.append(f"incomplete: it {snapshot.incomplete or snapshot.left_out}")
        if snapshot.state_db_damaged:
            reasons.append("its state.db is damaged")
    return kept
