"""The browser, read-only on an 80x24 pseudo-terminal."""

import fcntl
import os
import pty
import re
import select
import statistics
import struct
import subprocess
import termios
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from benchmarks.stage import Bench, build, disk, say

ROW = re.compile(rb"\x1b\[[0-9;]*7[0-9;]*m>")  # the cursor's row, in reverse video


class Terminal:
    """genie on an 80x24 pseudo-terminal."""

    def __init__(self, argv: list[str]) -> None:
        self.fd, child = pty.openpty()
        fcntl.ioctl(child, termios.TIOCSWINSZ, struct.pack("4H", 24, 80, 0, 0))
        self.started = time.perf_counter()
        environ = os.environ | {"TERM": "xterm-256color"}
        self.process = subprocess.Popen(argv, stdin=child, stdout=child, stderr=child, env=environ)
        os.close(child)

    def read(self, seconds: float) -> bytes:
        return os.read(self.fd, 1 << 16) if select.select([self.fd], [], [], seconds)[0] else b""

    def until(self, pattern: re.Pattern[bytes]) -> float:
        """The moment at which the pattern appeared."""
        seen, deadline = b"", time.monotonic() + 120
        while not pattern.search(seen):
            if time.monotonic() > deadline:
                raise SystemExit(f"genie never drew {pattern.pattern!r}")
            try:
                seen += self.read(1)
            except OSError:
                raise SystemExit(f"genie ended early: {seen[-300:]!r}") from None
        return time.perf_counter()

    def drain(self, quiet_for: float) -> int:
        total = 0
        while data := self.read(quiet_for):
            total += len(data)
        return total

    def press(self, key: bytes, answer: re.Pattern[bytes] = ROW) -> float:
        while self.read(0):
            pass
        started = time.perf_counter()
        os.write(self.fd, key)
        return self.until(answer) - started

    def family(self) -> list[int]:
        children = Path(f"/proc/{self.process.pid}/task").glob("*/children")
        with suppress(OSError):
            return [self.process.pid, *(int(pid) for file in children for pid in file.read_text().split())]
        return [self.process.pid]

    def memory(self) -> float:
        """PSS in MiB, over genie and its workers."""
        total, own = 0, Path(f"/proc/{self.process.pid}/cmdline").read_bytes()
        for pid in self.family():
            with suppress(OSError, TypeError):
                if pid != self.process.pid and Path(f"/proc/{pid}/cmdline").read_bytes() == own:
                    continue  # just started, and until its exec it shows genie's own memory again
                total += int(re.search(r"Pss: +(\d+)", Path(f"/proc/{pid}/smaps_rollup").read_text())[1])
        return total / 1024


@contextmanager
def browsing(bench: Bench, path: str) -> Iterator[Terminal]:
    terminal = Terminal([*bench.genie, "--read-only", path])
    try:
        yield terminal
    finally:
        terminal.process.terminate()
        terminal.process.wait()
        os.close(terminal.fd)


def keys_while_scanning(terminal: Terminal) -> list[float]:
    """The filter's prompt is drawn by no refresh of the scan, so it can only be the answer to the key."""
    waits = []
    while len(terminal.family()) > 1 and len(waits) < 60:
        waits.append(terminal.press(b"/", re.compile(b"Filter")))
        waits.append(terminal.press(b"\r", re.compile(b"help")))
        time.sleep(0.05)
    return waits


def peak_memory(bench: Bench, path: str) -> float:
    with browsing(bench, path) as terminal:
        terminal.until(ROW)
        peak, busy = 0.0, time.monotonic()
        while time.monotonic() - busy < 3:
            peak = max(peak, terminal.memory())
            busy = time.monotonic() if terminal.read(0.05) or len(terminal.family()) > 1 else busy
        return peak


def first_rows(bench: Bench) -> None:
    launches, waits = [], []
    for _ in range(bench.runs + 2):
        with browsing(bench, bench.path) as terminal:
            launches.append(terminal.until(ROW) - terminal.started)
            waits += keys_while_scanning(terminal)
    launch = statistics.median(launches)
    say("Launch to first rows", f"{launch:.2f} s", "within 0.5 s", launch <= 0.5)
    if len(waits) > 1:
        typical, slow = statistics.median(waits), statistics.quantiles(waits, n=10)[-1]
        say("A key during the scan", f"{typical * 1000:.0f} ms; nine in ten within {slow * 1000:.0f} ms")


def one_folder(bench: Bench) -> None:
    files, opens, pages = bench.scaled(200_000), [], []
    with disk() as volume:
        build(volume.point / "wide/folder", 1, files)
        for _ in range(bench.runs):
            with browsing(bench, str(volume.point / "wide")) as terminal:
                terminal.until(ROW)
                terminal.drain(2)
                opens.append(terminal.press(b"\r", re.compile(rb"file-0\.dat")))
                for _ in range(10):
                    terminal.drain(0.1)
                    pages.append(terminal.press(b"\x1b[6~"))
    opened, paged = statistics.median(opens), statistics.median(pages) * 1000
    say(f"One folder of {files:,} files", f"opens in {opened:.2f} s; a page down takes {paged:.0f} ms")
