"""One worker process, as the scanner sees it."""

import marshal
import os
import select
import time
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from genie_tui.engine.errors import cause
from genie_tui.engine.scan import native
from genie_tui.engine.scan.protocol import AGE_DAYS, HEADER, Answer, Job, Orders
from genie_tui.engine.scan.tree import Node
from genie_tui.engine.system import commands

_BUDGET = 8000  # entries in one answer, at most
_NICENESS = 7
_PLAIN_MARSHAL = 2  # the version that the native worker reads
_TRIAL = 2.0  # seconds


class Task(NamedTuple):
    node: Node
    path: str
    skip: tuple[str, ...] = ()
    strikes: int = 0
    """How many workers died or hung with this folder in hand."""


def request(tasks: list[Task], budget: int) -> tuple[list[Job], int]:
    jobs = [(task.path, list(task.skip)) for task in tasks]
    return jobs, 1 if any(task.strikes for task in tasks) else min(budget, _BUDGET)


class Worker:
    def __init__(self, orders: Orders, in_c: bool) -> None:
        """Raises `OSError` if it cannot start."""
        self.in_c = in_c
        self._process = native.start() if in_c else commands.start_python("genie_tui.engine.scan.worker")
        assert self._process.stdin and self._process.stdout
        self.pid = self._process.pid
        self.input, self.output = self._process.stdin.fileno(), self._process.stdout.fileno()
        os.set_blocking(self.input, False)  # a worker that hangs must not take the scanner with it
        self.unsent, self._received = bytearray(), bytearray()
        self.batches: deque[list[Task]] = deque()
        self.heard = time.monotonic()
        self._send(orders)

    def give(self, tasks: list[Task], budget: int = _BUDGET) -> None:
        if not self.batches:
            self.heard = time.monotonic()
        self.batches.append(tasks)
        self._send(request(tasks, budget))

    def flush(self) -> None:
        """Write as much of `unsent` as the pipe has room for."""
        with suppress(BlockingIOError, BrokenPipeError):  # `answers` will find it dead
            del self.unsent[: os.write(self.input, self.unsent)]

    def answers(self) -> Iterator[tuple[list[Task], Answer]]:
        """Read what has arrived. Raises `EOFError` if the worker has died, or talks nonsense."""
        data = os.read(self.output, 1 << 16)
        if not data:
            raise EOFError
        self.heard = time.monotonic()
        self._received += data
        while len(self._received) >= HEADER.size:
            end = HEADER.size + HEADER.unpack_from(self._received)[0]
            if len(self._received) < end:
                return
            message = self._received[HEADER.size : end]
            del self._received[:end]
            if message:  # an empty one only says "still here"
                try:
                    rows, extras, unreached, owners = marshal.loads(message)
                except (ValueError, TypeError):
                    raise EOFError from None
                yield self.batches.popleft(), (rows, extras, unreached, owners)

    def give_way(self) -> None:
        with suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, self.pid, os.nice(0) + _NICENESS)

    def close(self) -> None:
        commands.end(self._process)

    def _send(self, value: Orders | tuple[list[Job], int]) -> None:
        message = marshal.dumps(value, _PLAIN_MARSHAL)
        self.unsent += HEADER.pack(len(message)) + message
        self.flush()


def worker_in_use() -> str:
    """Which worker a scan would use here, found by trying the native one."""
    try:
        worker = Worker(([0] * len(AGE_DAYS), [], [], [], []), in_c=True)
    except OSError as error:
        return f"Python scan worker; the native one cannot start: {cause(error)}"
    try:
        worker.give([])
        with suppress(EOFError):
            while select.select([worker.output], [], [], _TRIAL)[0]:
                if list(worker.answers()):
                    return "native scan worker"
        return "Python scan worker; the native one does not answer"
    finally:
        worker.close()
