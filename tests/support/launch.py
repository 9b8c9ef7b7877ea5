"""genie in a process of its own, on pipes or on a terminal."""

import fcntl
import json
import os
import re
import select
import struct
import subprocess
import sys
import termios
import time
from contextlib import suppress
from pathlib import Path

from tests.support.machine import Ran

PATIENCE = 60
_ESCAPE = re.compile(rb"\x1b\[[0-?]*[ -/]*[@-~]")


def eventually(condition, between=lambda: time.sleep(0.01)):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        between()


class Genie:
    """`options` go to `launched.main`: `slow` is the seconds that each unlink takes."""

    def __init__(self, machine, *argv, env=None, stdin=subprocess.DEVNULL, stdout=-1, stderr=-1, **options):
        setup = {"root": str(machine.root), "ahead": machine.ahead, **options}
        environ = {
            **machine.environ,
            "PATH": "",  # following every link in it would take a third of the run
            "TMPDIR": str(machine.path("/tmp")),
            "TERM": "xterm-256color",
            "LANG": "C.UTF-8",
            "PYTHONPATH": str(Path(__file__).parents[2]),
            **(env or {}),
        }
        self.process = subprocess.Popen(
            [sys.executable, "-B", "-m", "tests.support.launched", json.dumps(setup), *map(str, argv)],
            stdin=stdin,
            stdout=stdout,
            stderr=stderr,
            env=environ,
            cwd="/",
            start_new_session=True,
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with self.process:
            self.process.kill()

    def finish(self):
        out, err = self.process.communicate(timeout=PATIENCE)
        return Ran(self.process.returncode, os.fsdecode(out or b""), os.fsdecode(err or b""))

    def children(self):
        found = []
        for listing in Path(f"/proc/{self.process.pid}/task").glob("*/children"):
            with suppress(OSError):
                found += map(int, listing.read_text().split())
        return found


def launch(machine, *argv, **options):
    with Genie(machine, *argv, **options) as genie:
        return genie.finish()


def alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] not in "ZX"
    except OSError:
        return False


class Terminal(Genie):
    """With `controlling=False` a hang-up sends no signal, as when ssh dies behind sudo."""

    def __init__(self, machine, *argv, size=(80, 24), controlling=True, typed_ahead="", **options):
        self.master, self.slave = os.openpty()
        self.raw, self._seen = b"", 0
        self.resize(*size)
        self.modes = termios.tcgetattr(self.slave)
        self.type(typed_ahead)
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), self.slave)
        super().__init__(machine, *argv, controlling=controlling, **streams | options)

    def __exit__(self, *_):
        super().__exit__()
        self.drop()

    @property
    def text(self):
        return _ESCAPE.sub(b"", self.raw).decode(errors="replace")

    @property
    def restored(self):
        on_main_screen = self.raw.rfind(b"\x1b[?1049l") >= self.raw.rfind(b"\x1b[?1049h")
        cursor_shown = self.raw.rfind(b"\x1b[?25h") >= self.raw.rfind(b"\x1b[?25l")
        return on_main_screen and cursor_shown and termios.tcgetattr(self.slave) == self.modes

    def resize(self, columns, lines):
        fcntl.ioctl(self.master, termios.TIOCSWINSZ, struct.pack("4H", lines, columns, 0, 0))

    def type(self, keys):
        os.write(self.master, keys.encode())

    def read(self, wait=0.02):
        while self.master >= 0 and select.select([self.master], [], [], wait)[0]:
            self.raw += os.read(self.master, 1 << 16)
            wait = 0

    def expect(self, words):
        """Wait for words that come after those last expected."""

        def shown():
            ended = self.process.poll() is not None
            self.read()
            assert words in self.text[self._seen :] or not ended, self.text[-3000:]
            return words in self.text[self._seen :]

        try:
            eventually(shown, lambda: None)
        except AssertionError as error:
            raise AssertionError(f"no {words!r} in: {self.text[-3000:]}") from error
        self._seen = self.text.index(words, self._seen) + len(words)

    def delete_first_row(self, name):
        self.expect(name)
        self.type("d")
        self.expect("and press Enter to go ahead")
        self.type("delete\r")

    def stall(self):
        """As Ctrl+S does, or a network that has stopped."""
        termios.tcflow(self.slave, termios.TCOOFF)

    def drop(self):
        if self.master >= 0:
            os.close(self.master)
            os.close(self.slave)
            self.master = -1

    def exit_code(self):
        eventually(lambda: self.process.poll() is not None, lambda: self.read() or time.sleep(0.005))
        self.read(0)
        return self.process.returncode
