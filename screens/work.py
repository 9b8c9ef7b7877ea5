"""Slow work, kept off the event loop."""

import asyncio
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from typing import Any, TypeVar

from textual.app import App

from genie_tui.screens.triage import Triage

Found = TypeVar("Found")


async def in_thread(work: Callable[[], Found]) -> Found:
    """Textual's own threads are few, and are waited for at exit. One on a dead mount would never end."""
    future: Future[Found] = Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return await asyncio.wrap_future(future)


def study(app: App[Any], triage: Triage, first: bool = False) -> None:
    """Have the rules look at the scan afresh. The work outlives the screen that asked for it."""
    for job in triage.begin_study(first):
        app.run_worker(in_thread(job), group="study")


@contextmanager
def leaving_on_a_fault(app: App[Any]) -> Iterator[None]:
    """The app returns the error, and the command line says it in one line, with no traceback."""
    try:
        yield
    except Exception as error:
        app.exit(error, return_code=1)
