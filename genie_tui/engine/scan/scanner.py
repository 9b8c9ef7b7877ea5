"""The parallel scan: worker processes read, and one thread here grows the tree while it is being browsed."""

import os
import select
import stat
import threading
import time
from collections.abc import Iterable
from types import TracebackType

from genie_tui.engine.errors import BadInput, Stopped, cause, check_stop
from genie_tui.engine.scan.globs import Exclusions
from genie_tui.engine.scan.listing import Entry, read_folder
from genie_tui.engine.scan.pool import Task, Worker
from genie_tui.engine.scan.protocol import AGE_DAYS, Orders
from genie_tui.engine.scan.tree import Node, Tree
from genie_tui.engine.system.host import Host
from genie_tui.engine.system.mounts import read_mounts
from genie_tui.engine.system.paths import look, open_folder, overlap
from genie_tui.engine.telltales import NAMES, SUFFIXES
from genie_tui.engine.text import DAY, show

TELLING = (*sorted(NAMES), *("*" + suffix for suffix in SUFFIXES))
_TASKS_IN_BATCH = 48
_SILENCE = 30.0  # seconds without a word before a worker counts as hung


class Scan:
    """Starts at once and runs in the background. It stays on one mount. Close it, or use `with`."""

    def __init__(
        self,
        host: Host,
        path: str,
        silence: float = _SILENCE,
        browsed: bool = False,
        *,
        telling: Iterable[str] = TELLING,
        exclude: Iterable[str] = (),
        wanted: Iterable[str] = (),
    ) -> None:
        """The workers of a `browsed` scan give way, so that the screen answers first.

        The rest are globs. Names that are `telling` become `tree.signs`, and those that are `wanted`
        become `tree.matches`. What is in `exclude` is neither counted nor listed.
        """
        real = os.path.realpath(path)
        try:
            os.close(open_folder(real))
            info = os.lstat(real + "/.")  # needs the right to enter, not only to list
        except OSError as error:
            raise BadInput(f"{show(path)}: {cause(error)}") from None
        self.path = real
        self._excluded, self._telling, self._wanted = Exclusions(exclude), list(telling), list(wanted)
        root = Node(None, "", info.st_blocks, info.st_size, 0, info[8], 1)
        self.tree = Tree(real, root, self._excluded.globs)
        self.tree.own(info.st_uid, info.st_blocks, 0)
        self.mounts = read_mounts()
        self._host, self._silence, self._browsed = host, silence, browsed
        self._lock = threading.Lock()
        self._idle, self._closed = threading.Event(), threading.Event()
        self._focus = real
        self._urgent: list[Task] = [Task(self.tree.root, real)]
        self._later: list[Task] = []
        self._thread = self._start()

    @property
    def done(self) -> bool:
        return self._idle.is_set()

    def finished_within(self, seconds: float) -> bool:
        return self._idle.wait(seconds)

    def wait(self, stop: threading.Event | None = None) -> Tree:
        while not self._idle.wait(0.1):
            check_stop(stop)
        if self._closed.is_set() and self.tree.root.pending:
            raise Stopped
        return self.tree

    def entries(self, path: str) -> list[Entry]:
        entries = read_folder(path, self.mounts)
        if not self._excluded.globs:
            return entries
        return [entry for entry in entries if not self._excluded.cover(path, entry.name)]

    def focus(self, path: str) -> None:
        """Read this folder before the rest."""
        with self._lock:
            tasks, self._urgent, self._later, self._focus = self._later + self._urgent, [], [], path
            self._queue(tasks)

    def rescan(self, path: str, deep: bool = True) -> None:
        """Read a folder again and correct the totals above it. Unless `deep`, trust its subfolders."""
        with self._lock:
            while (node := self.tree.find(path)) is None and path != "/":
                path, deep = os.path.dirname(path), False
            if node is None or self._closed.is_set():
                return
            self.mounts = read_mounts()
            names = [] if deep else [child.name for child in node.subfolders()]
            keep = [name for name in names if _folder(os.path.join(path, name))]
            if fresh := self.tree.replace(path, _folder(path), keep):
                self._queue([Task(fresh, path, tuple(keep))] if fresh.pending else [])
            if self._idle.is_set():
                self._idle.clear()
                self._thread = self._start()

    def close(self) -> None:
        self._closed.set()
        self._thread.join(1.5)

    def __enter__(self) -> "Scan":
        return self

    def __exit__(self, kind: object, error: object, trace: TracebackType | None) -> None:
        self.close()

    def _start(self) -> threading.Thread:
        thread = threading.Thread(target=self._run, name="scan", daemon=True)
        thread.start()
        return thread

    def _queue(self, tasks: list[Task]) -> None:
        if self._focus == self.path:
            self._urgent += tasks
            return
        for task in tasks:
            (self._urgent if overlap(task.path, self._focus) else self._later).append(task)

    def _run(self) -> None:
        workers: list[Worker] = []
        try:
            while not self._closed.is_set():
                with self._lock:
                    self._deal(workers)
                    if not any(worker.batches for worker in workers):
                        self._idle.set()  # under the lock, or a rescan could slip in unseen
                        return
                self._collect(workers)
        finally:
            if self._closed.is_set():
                self._idle.set()
            for worker in workers:
                worker.close()

    def _deal(self, workers: list[Worker]) -> None:
        # More workers than cores, because with a cold cache each one mostly waits for the disk.
        most = min(8, 2 * len(os.sched_getaffinity(0)))
        while queue := self._urgent or self._later:
            worker = min(workers, key=lambda one: len(one.batches), default=None)
            if worker is None or (worker.batches and len(workers) < most):
                worker = self._hire(workers) or worker
            if worker is None:
                self._give_up(queue.pop(), "no worker process could be started")
                continue
            tasks = queue[-max(1, min(_TASKS_IN_BATCH, len(queue) // most)) :]
            if any(task.strikes for task in tasks):
                tasks = tasks[-1:]  # alone, to learn whether it is the culprit
            if len(worker.batches) > 1 or not worker.has_room(tasks):
                return
            del queue[-len(tasks) :]
            worker.give(tasks)

    def _hire(self, workers: list[Worker]) -> Worker | None:
        try:
            workers.append(Worker(self._orders()))
        except OSError:
            return None
        if self._browsed:
            workers[-1].give_way()
        return workers[-1]

    def _orders(self) -> Orders:
        edges = [int(self._host.clock()) - days * DAY for days in AGE_DAYS]
        mounted = [mount.point for mount in self.mounts.below(self.path)]
        return edges, mounted, self._telling, self._excluded.globs, self._wanted

    def _collect(self, workers: list[Worker]) -> None:
        poll = select.poll()
        for worker in workers:
            poll.register(worker.output, select.POLLIN)
        ready = {fd for fd, _ in poll.poll(100)}
        with self._lock:
            for worker in list(workers):
                try:
                    if worker.output in ready:
                        for tasks, answer in worker.answers():
                            unread = self.tree.graft([task.node for task in tasks], answer)
                            self._queue(_carried_over(unread, tasks))
                    elif worker.batches and time.monotonic() - worker.heard > self._silence:
                        self._replace(worker, workers, "it does not answer")
                except EOFError:
                    self._replace(worker, workers, "the process reading it died")

    def _replace(self, worker: Worker, workers: list[Worker], why: str) -> None:
        workers.remove(worker)
        worker.close()
        for position, tasks in enumerate(worker.batches):
            for task in tasks:
                strikes = task.strikes + (position == 0)
                if strikes > 1:
                    self._give_up(task, why)
                else:
                    self._queue([task._replace(strikes=strikes)])

    def _give_up(self, task: Task, why: str) -> None:
        self.tree.unreadable[task.path] = why
        task.node.add(0, 0, pending=-1)
        self.tree.version += 1


def _carried_over(unread: list[tuple[Node, str]], asked: list[Task]) -> list[Task]:
    """A folder that a worker handed back unread keeps its list of names to skip."""
    before = {task.node: task for task in asked if task.skip}
    return [before.get(node) or Task(node, path) for node, path in unread]


def _folder(path: str) -> os.stat_result | None:
    info = look(path)
    return info if info and stat.S_ISDIR(info.st_mode) else None
