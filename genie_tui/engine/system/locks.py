"""Locks that need no lock file, and so no free space."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def locked(folder: str, wait: bool = False) -> Iterator[None]:
    """Hold a folder's `flock`. Unless told to wait, raises `BlockingIOError` if someone else has it."""
    fd = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        fcntl.flock(fd, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
        yield
    finally:
        os.close(fd)
