"""Notices that a scan waits for the disk, and then has an ext4 volume's metadata fetched in bulk."""

import os
import re
import threading
import time
from collections.abc import Iterable
from contextlib import suppress

from genie_tui.engine.scan.tree import Tree
from genie_tui.engine.system.mounts import Mount
from genie_tui.engine.system.paths import read_head

_LOOK_EVERY = 0.005  # seconds, at first; later a twentieth of the time that the scan has run
_LEAST_READ = 512 << 10
_COLD_BYTES_PER_ITEM = 100  # a scan with nothing cached reads about 700
_LONGEST_HOLD = 20.0  # seconds


class ColdWatch:
    def __init__(self, tree: Tree, mount: Mount, stop: threading.Event) -> None:
        self._tree, self._mount, self._stop = tree, mount, stop
        self.cold = False
        self._started = self._next_look = time.monotonic()
        self._fetcher: threading.Thread | None = None
        self._hold_until = 0.0
        self._fetched = threading.Event()

    @property
    def patience(self) -> float:
        """How long the scan may wait for its workers before it calls `look` again."""
        return (
            0.1 if self.cold and not self.holds_back else max(_LOOK_EVERY, self._next_look - time.monotonic())
        )

    @property
    def holds_back(self) -> bool:
        """A walk beside the bulk read would ask for the same blocks, one request at a time."""
        return bool(self._fetcher and self._fetcher.is_alive() and time.monotonic() < self._hold_until)

    @property
    def fetched(self) -> bool:
        return self._fetched.is_set()

    def look(self, workers: Iterable[int]) -> None:
        now = time.monotonic()
        if self.cold or now < self._next_look:
            return
        self._next_look = now + min(0.1, max(_LOOK_EVERY, (now - self._started) / 20))
        read = sum(map(_bytes_read, workers))
        self.cold = read >= max(_LEAST_READ, _COLD_BYTES_PER_ITEM * self._tree.root.items)
        if self.cold and self._worth_fetching():
            self._hold_until = now + _LONGEST_HOLD
            self._fetcher = threading.Thread(target=self._fetch, name="bulk read", daemon=True)
            with suppress(RuntimeError):  # no thread to spare
                self._fetcher.start()

    def _fetch(self) -> None:
        from genie_tui.engine.scan.ext4 import fetch_metadata

        if fetch_metadata(self._mount, self._stop):
            self._fetched.set()

    def _worth_fetching(self) -> bool:
        """Only for a whole volume, most of which is still to be read."""
        tree, mount = self._tree, self._mount
        if (
            mount.fstype not in ("ext4", "ext3")
            or (mount.point, mount.root) != (tree.path, "/")
            or tree.exclude
        ):
            return False
        try:
            volume = os.statvfs(tree.path)
        except OSError:
            return False
        return 2 * tree.root.items < volume.f_files - volume.f_ffree


def _bytes_read(pid: int) -> int:
    found = re.search(rb"^read_bytes: (\d+)", read_head(f"/proc/{pid}/io", 512), re.M)
    return int(found[1]) if found else 0
