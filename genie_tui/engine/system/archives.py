"""Lists and tests archives and compressed files as streams. Nothing is unpacked to disk."""

import contextlib
import os
import select
import time
import zlib
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from threading import Event
from typing import IO, Literal

from genie_tui.engine.errors import Stopped, cause, check_stop
from genie_tui.engine.system import commands
from genie_tui.engine.system.paths import open_regular
from genie_tui.engine.text import plain

HEAD = 4096
_CHUNK = 1 << 16
_TAR_BLOCK = 512
_TAR_FOLDER_DUMP = b"D"  # GNU tar writes these only with --listed-incremental
_ZIP_ENCRYPTED = 1
_MAGIC = {
    "zip": (b"PK\x03\x04", b"PK\x05\x06"),
    "gzip": (b"\x1f\x8b",),
    "bzip2": tuple(b"BZh%d" % level for level in range(1, 10)),
    "xz": (b"\xfd7zXZ\0",),
    "zstd": (b"\x28\xb5\x2f\xfd", b"\x50\x2a\x4d\x18"),
}


@dataclass(frozen=True)
class Reading:
    """What reading a file showed. `detail` says why the result is not `ok`."""

    result: Literal["ok", "corrupt", "unchecked"]
    detail: str = ""
    files: Mapping[str, int] | None = None
    """For a zip or a tar, the size of each file in it. Links count as empty files."""
    incremental: bool = False
    size: int = 0
    head: bytes = b""
    tail: bytes = b""
    """The length and both ends of the decompressed stream; not set for a zip."""


class _Untestable(Exception):
    """Says nothing about the file itself."""


def format_of(head: bytes) -> str | None:
    """`zip`, `tar`, `gzip`, `bzip2`, `xz` or `zstd`, by a file's first bytes."""
    if head[257:262] == b"ustar":
        return "tar"
    return next((name for name, magic in _MAGIC.items() if head.startswith(magic)), None)


def list_zip(path: str) -> Reading:
    """A zip's table of contents. It is written last, so this is a cheap test for a killed run."""
    return _attempt(path, lambda file: _read_zip(file, None))


def read_through(
    path: str, *, timeout: float, search_path: Sequence[str] = (), stop: Event | None = None
) -> Reading:
    """Read any file to its end, checking every checksum that its format has. Raises only `Stopped`."""
    deadline = time.monotonic() + timeout

    def pace() -> None:
        check_stop(stop)
        if time.monotonic() > deadline:
            raise _Untestable(f"not read within {timeout:.0f} seconds")

    def read(file: IO[bytes]) -> Reading:
        packing = format_of(file.read(HEAD))
        file.seek(0)
        if packing == "zip":
            return _read_zip(file, pace)
        chunks = _unzstd(path, search_path, pace) if packing == "zstd" else _unpack(file, packing)
        with contextlib.closing(chunks):
            return _read_stream(_Stream(chunks, pace))

    return _attempt(path, read)


def _attempt(path: str, read: Callable[[IO[bytes]], Reading]) -> Reading:
    import lzma
    import tarfile
    import zipfile

    try:
        with open_regular(path) as file:
            return read(file)
    except EOFError:
        return Reading("corrupt", "it is cut short")
    except OSError as error:  # gzip and bz2 report damage as an OSError without a number
        return Reading("unchecked" if error.errno else "corrupt", plain(cause(error)))
    except zipfile.BadZipFile as error:
        lost = "not a zip file" in str(error)
        return Reading("corrupt", "it is cut short" if lost else plain(cause(error)))
    except (zlib.error, lzma.LZMAError, tarfile.TarError) as error:
        return Reading("corrupt", plain(cause(error)))
    except Stopped:
        raise
    except Exception as error:  # on odd input the standard parsers raise almost anything
        return Reading("unchecked", plain(cause(error)))


def _read_zip(file: IO[bytes], pace: Callable[[], None] | None) -> Reading:
    import zipfile

    with zipfile.ZipFile(file) as archive:
        entries = [entry for entry in archive.infolist() if not entry.is_dir()]
        if pace:
            if any(entry.flag_bits & _ZIP_ENCRYPTED for entry in entries):
                raise _Untestable("it is encrypted")
            for entry in entries:
                with archive.open(entry) as packed:
                    for _ in _chunks(packed):
                        pace()
    return Reading("ok", files={_tidy(entry.filename): entry.file_size for entry in entries})


def _chunks(file: IO[bytes]) -> Iterator[bytes]:
    while chunk := file.read(_CHUNK):
        yield chunk


def _unpack(file: IO[bytes], packing: str | None) -> Generator[bytes, None, None]:
    import bz2
    import gzip
    import lzma

    openers: dict[str | None, Callable[..., IO[bytes]]] = {
        "gzip": gzip.open,  # type: ignore[dict-item]
        "bzip2": bz2.open,
        "xz": lzma.open,
    }
    yield from _chunks(openers[packing](file) if packing in openers else file)


def _unzstd(path: str, search_path: Sequence[str], pace: Callable[[], None]) -> Generator[bytes, None, None]:
    program = commands.find_program("zstd", search_path)
    if not program:
        raise _Untestable("zstd is not installed")
    child = commands.start([program, "-dcq", "--long=31", "--", path], env={})
    try:
        assert child.stdout
        waiting = select.poll()
        waiting.register(child.stdout, select.POLLIN)
        while True:
            while not waiting.poll(100):
                pace()
            if not (chunk := os.read(child.stdout.fileno(), _CHUNK)):
                break
            yield chunk
        if (code := child.wait(5)) < 0:
            raise _Untestable("zstd was killed")
        if code:
            raise OSError("zstd cannot unpack it")
    finally:
        commands.end(child)


class _Stream:
    """Hands decompressed bytes on, and remembers their length and both ends."""

    def __init__(self, chunks: Iterator[bytes], pace: Callable[[], None]) -> None:
        self._chunks, self._pace = chunks, pace
        self.size = 0
        self.last_data = 0  # where the last byte that is not zero ends
        self.tail = self._unread = b""
        while len(self._unread) < HEAD and (chunk := self._next()):
            self._unread += chunk
        self.head = self._unread[:HEAD]

    def read(self, size: int) -> bytes:
        waiting = self._unread or self._next()
        self._unread = waiting[size:]
        return waiting[:size]

    def drain(self) -> None:
        while self._next():
            pass

    def _next(self) -> bytes:
        self._pace()
        chunk = next(self._chunks, b"")
        if data := len(chunk.rstrip(b"\0")):
            self.last_data = self.size + data
        self.size += len(chunk)
        self.tail = (self.tail + chunk[-HEAD:])[-HEAD:]
        return chunk


def _read_stream(stream: _Stream) -> Reading:
    reading = _read_tar(stream) if format_of(stream.head) == "tar" else Reading("ok")
    stream.drain()
    return replace(reading, size=stream.size, head=stream.head, tail=stream.tail)


def _read_tar(stream: _Stream) -> Reading:
    import tarfile

    files: dict[str, int] = {}
    incremental = False
    with tarfile.open(fileobj=stream, mode="r|", bufsize=_CHUNK) as archive:  # type: ignore[call-overload]
        while entry := archive.next():
            archive.members.clear()
            if entry.type == _TAR_FOLDER_DUMP:
                incremental = True
            elif not entry.isdir():
                files[_tidy(entry.name)] = (
                    files.get(_tidy(entry.linkname), 0) if entry.islnk() else entry.size
                )
        end = archive.offset
    stream.drain()
    # tarfile takes a missing or damaged header for the end. A real end is zeros, and nothing else.
    if stream.last_data > end:
        raise tarfile.ReadError("a header in it is damaged")
    if stream.size < end + _TAR_BLOCK:
        raise EOFError
    return Reading("ok", files=files, incremental=incremental)


def _tidy(name: str) -> str:
    return os.path.normpath(name).lstrip("/")
