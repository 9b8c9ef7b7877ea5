"""How each folder, big file and volume has grown over the saved scans."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from genie_tui.engine.store.summaries import APART, Summary, load_summaries
from genie_tui.engine.system.host import Host
from genie_tui.engine.system.mounts import read_mounts
from genie_tui.engine.system.paths import is_folder, lineage, within
from genie_tui.engine.system.volumes import Volume
from genie_tui.engine.text import DAY, HOUR, MIB, size, span

_DWARFS = 8  # a path this many times bigger than it can have been counts as new
_WINDOW = 7.5 * DAY
_FORESEEABLE = 365 * DAY


@dataclass(frozen=True)
class Trend:
    bytes_per_day: int
    seconds: float
    """How far back the scans behind it go."""
    scans: int
    full_in: float | None
    """Seconds until this alone fills the volume. None unless that is within a year."""

    @property
    def growing(self) -> bool:
        return self.bytes_per_day >= MIB // 4

    def __str__(self) -> str:
        """`+88.0 MiB a day, full in 6 days`."""
        if not self.growing:
            return "not growing"
        until = "" if not self.full_in else f", full in {span(self.full_in)}"
        return f"+{size(self.bytes_per_day)} a day{until}"


class Growth:
    def __init__(self, summaries: Sequence[Summary], now: float) -> None:
        """`summaries` are oldest first. A recent look is passed over, so that it hides nothing."""
        settled = [summary for summary in summaries if now - summary.time >= APART] or [summaries[0]]
        recent = [summary for summary in settled if now - summary.time <= _WINDOW] or settled[-1:]
        self._scans, self._now = [_Scan(summary) for summary in recent], now
        self.since = recent[-1].time

    def grew_by(self, path: str, bytes_now: int) -> int | None:
        """Since `since`; negative if it shrank. None if that scan did not see it, or kept too little."""
        then = self._scans[-1].size_of(path, bytes_now)
        return None if then is None else bytes_now - then

    def trend(self, path: str, bytes_now: int, free_bytes: int = 0) -> Trend | None:
        """For a folder or a big file. None until a scan is an hour old."""
        sizes = [(scan.summary.time, scan.size_of(path, bytes_now)) for scan in self._scans]
        return self._trend(sizes, bytes_now, free_bytes)

    def volume_trend(self, volume: Volume) -> Trend | None:
        """By df's figure, so that deleted and unreadable files count too."""
        sizes = [(scan.summary.time, scan.summary.volume_used) for scan in self._scans]
        return self._trend(sizes, volume.used_bytes, volume.free_bytes)

    def _trend(self, sizes: list[tuple[float, int | None]], bytes_now: int, free: int) -> Trend | None:
        points = [(time, amount) for time, amount in sizes if amount is not None]
        if not points or self._now - points[0][0] < HOUR:
            return None
        steps = [(t2 - t1, b2 - b1) for (t1, b1), (t2, b2) in pairwise([*points, (self._now, bytes_now)])]
        deep = max(MIB, *(gain for _, gain in steps))
        falls = [at for at, (_, gain) in enumerate(steps) if gain <= -deep]
        if len(falls) == 1:  # a clean-up: only what came after it tells whether the cause is gone
            steps = steps[falls[0] + 1 :] or steps
        seconds = max(HOUR, sum(length for length, _ in steps))
        rate = sum(gain for _, gain in steps) / seconds
        full_in = free / rate if free and 0 < free < rate * _FORESEEABLE else None
        return Trend(int(rate * DAY), seconds, len(steps) + 1, full_in)


class _Scan:
    def __init__(self, summary: Summary) -> None:
        self.summary = summary
        self._unreadable = frozenset(summary.unreadable)
        self._unlisted = Counter(summary.sizes)  # for each folder, the bytes that no saved name explains
        for path, amount in summary.sizes.items():
            if path != summary.path:
                self._unlisted[self._saved_above(path)] -= amount

    def size_of(self, path: str, bytes_now: int) -> int | None:
        summary = self.summary
        if not within(path, summary.path) or (
            self._unreadable and not self._unreadable.isdisjoint(lineage(path))
        ):
            return None
        if path in summary.sizes:
            return summary.sizes[path]
        # It was absent, or too small to be saved.
        room = max(0, self._unlisted[self._saved_above(path)])
        as_folder, as_file = (
            bytes_now >= max(1, _DWARFS * min(room, floor))
            for floor in (summary.folder_floor, summary.file_floor)
        )
        new = as_file if as_file == as_folder or not is_folder(path) else as_folder
        return 0 if new else None

    def _saved_above(self, path: str) -> str:
        return next((above for above in lineage(os.path.dirname(path)) if above in self.summary.sizes), "")


def growth_since_last(host: Host, path: str) -> Growth | None:
    """From the saved scans that cover a resolved path. Raises `GenieError` if all are damaged."""
    mount, now = read_mounts().holding(path).point, host.clock()
    folders = [folder for folder in lineage(path) if within(folder, mount)]
    summaries = [one for one in load_summaries(host, folders) if one.mount == mount and one.time <= now]
    return Growth(summaries, now) if summaries else None
