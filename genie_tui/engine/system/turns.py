"""Runs work side by side while it waits, and in turn while it computes."""

import time
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import TypeVar

A = TypeVar("A")
T = TypeVar("T")
_GLANCE = 0.01  # seconds


def side_by_side(work: Callable[[A], T], things: Iterable[A], most: int) -> list[T]:
    """The results in order. Each thing starts when the last is done, or the processor has time to spare.

    Threads that all make quick system calls spend longer in passing Python's lock around than on their work.
    """
    started: list[Future[T]] = []
    with ThreadPoolExecutor(most) as pool:
        for thing in things:
            started.append(last := pool.submit(work, thing))
            used = time.process_time()
            while wait([last], _GLANCE).not_done and time.process_time() - used > _GLANCE / 3:
                used = time.process_time()
            if last.done() and last.exception():
                break
        try:
            return [one.result() for one in started]
        finally:
            pool.shutdown(cancel_futures=True)
