"""How much each folder and big file has grown since the last saved scan."""

import os
from collections import Counter

from genie_tui.engine.errors import GenieError
from genie_tui.engine.store.summaries import Summary, load_summary
from genie_tui.engine.system.host import Host
from genie_tui.engine.system.mounts import read_mounts
from genie_tui.engine.system.paths import is_folder, lineage, within

_DWARFS = 8  # a path this many times bigger than it can have been counts as new


class Growth:
    def __init__(self, summary: Summary) -> None:
        self.since = summary.time
        self._summary = summary
        self._unreadable = frozenset(summary.unreadable)
        self._unlisted = Counter(summary.sizes)  # for each folder, the bytes that no saved name explains
        for path, amount in summary.sizes.items():
            if path != summary.path:
                self._unlisted[self._saved_above(path)] -= amount

    def grew_by(self, path: str, bytes_now: int) -> int | None:
        """Negative if it shrank. None if the saved scan did not see it, or kept too little to tell."""
        summary = self._summary
        if not within(path, summary.path) or (
            self._unreadable and not self._unreadable.isdisjoint(lineage(path))
        ):
            return None
        if path in summary.sizes:
            return bytes_now - summary.sizes[path]
        # It was absent, or too small to be saved.
        room = max(0, self._unlisted[self._saved_above(path)])
        as_folder, as_file = (
            bytes_now >= max(1, _DWARFS * min(room, floor))
            for floor in (summary.folder_floor, summary.file_floor)
        )
        new = as_file if as_file == as_folder or not is_folder(path) else as_folder
        return bytes_now if new else None

    def _saved_above(self, path: str) -> str:
        return next((above for above in lineage(os.path.dirname(path)) if above in self._summary.sizes), "")


def growth_since_last(host: Host, path: str) -> Growth | None:
    """From the newest saved scan that covers a resolved path. Raises `GenieError` if all are damaged."""
    mount = read_mounts().holding(path).point
    summaries, faults = [], []
    for folder in lineage(path):
        try:
            summary = load_summary(host, folder) if within(folder, mount) else None
        except GenieError as fault:
            faults.append(fault)
            continue
        if summary and summary.mount == mount:
            summaries.append(summary)
    if faults and not summaries:
        raise faults[0]
    return Growth(max(summaries, key=lambda summary: summary.time)) if summaries else None
