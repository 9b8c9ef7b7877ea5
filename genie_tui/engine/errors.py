"""Every error that genie raises on purpose. Each message is one line that names the cause."""

from threading import Event


class GenieError(Exception):
    """Something could not be done."""


class BadInput(GenieError):
    """An argument, a setting or an input file is wrong. Nothing was changed."""


class Refused(GenieError):
    """The guard said no. Nothing was changed."""


class Stopped(GenieError):
    """The operator, or a signal, asked to stop."""

    def __init__(self, message: str = "stopped") -> None:
        super().__init__(message)


def cause(error: BaseException) -> str:
    """The reason in an error, without Python's `[Errno 13]` and quoting."""
    if isinstance(error, OSError) and error.strerror:
        return error.strerror
    if isinstance(error, RuntimeError) and str(error) == "can't start new thread":
        return "no thread can be started: the limit on processes (ulimit -u) or on memory is reached"
    return str(error) or type(error).__name__


def check_stop(stop: Event | None) -> None:
    if stop and stop.is_set():
        raise Stopped
