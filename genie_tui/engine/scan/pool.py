"""One worker process, as the scanner sees it."""

import marshal
import os
import time
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from genie_tui.engine.scan.protocol import HEADER, Answer, Orders
from genie_tui.engine.scan.tree import Node
from genie_tui.engine.system import commands
from genie_tui.engine.system.paths import write_all

_BUDGET = 2500  # entries in one answer
_NICENESS = 7
_PIPE = 60_000


class Task(NamedTuple):
    node: Node
    path: str
    skip: tuple[str, ...] = ()
    strikes: int = 0
    """How many workers died or hung with this folder in hand."""


class Worker:
    def __init__(self, orders: Orders) -> None:
        self._process = commands.start_python("genie_tui.engine.scan.worker")
        assert self._process.stdin and self._process.stdout
        self._input, self.output = self._process.stdin.fileno(), self._process.stdout.fileno()
        self._received = bytearray()
        self.batches: deque[list[Task]] = deque()
        self.heard = time.monotonic()
        self._send(orders)

    def has_room(self, tasks: list[Task]) -> bool:
        """A second batch saves a round trip, if it fits the pipe: else each side could wait for the other."""
        weight = sum(4 * (len(task.path) + 64 * len(task.skip)) + 32 for task in tasks)
        return not self.batches or weight < _PIPE

    def give(self, tasks: list[Task]) -> None:
        if not self.batches:
            self.heard = time.monotonic()
        self.batches.append(tasks)
        budget = 1 if tasks[0].strikes else _BUDGET
        self._send(([(task.path, list(task.skip)) for task in tasks], budget))

    def answers(self) -> Iterator[tuple[list[Task], Answer]]:
        """Read what has arrived. Raises `EOFError` if the worker has died."""
        data = os.read(self.output, 1 << 20)
        if not data:
            raise EOFError
        self.heard = time.monotonic()
        self._received += data
        while len(self._received) >= HEADER.size:
            end = HEADER.size + HEADER.unpack_from(self._received)[0]
            if len(self._received) < end:
                return
            message, self._received = self._received[HEADER.size : end], self._received[end:]
            if message:  # an empty one only says "still here"
                yield self.batches.popleft(), marshal.loads(message)

    def give_way(self) -> None:
        with suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, self._process.pid, os.nice(0) + _NICENESS)

    def close(self) -> None:
        commands.end(self._process)

    def _send(self, request: object) -> None:
        message = marshal.dumps(request)  # type: ignore[arg-type]
        with suppress(BrokenPipeError):  # `answers` will find it dead
            write_all(self._input, HEADER.pack(len(message)) + message)
