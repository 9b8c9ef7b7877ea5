"""Lists and tests archives, dumps and compressed files, by reading each once."""

import os
import re
import time
import zlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from threading import Event
from typing import IO, Literal

from genie_tui.engine.errors import Stopped, cause, check_stop
from genie_tui.engine.system import streams
from genie_tui.engine.system.dumps import SQLITE, Outline, form_of, outline
from genie_tui.engine.system.paths import open_regular
from genie_tui.engine.system.sqlite_schema import least_size
from genie_tui.engine.system.streams import CHUNK, HEAD, Pace, Readable, Stream, Untestable, format_of
from genie_tui.engine.text import MIB, plain

_TAR_BLOCK = 512
_TAR_FOLDER_DUMP = b"D"  # GNU tar writes these only with --listed-incremental
_LONGEST_HEADER = 4 * MIB  # tarfile would read one of any length into memory
_LONGEST_NAME = 512
_DATA_NAME = re.compile(r"sql|dump|dmp|backup|\.(db|dat|bak)|/[^./]*$|^[^./]*$", re.IGNORECASE)
_ZIP_ENCRYPTED = 1
CUT_SHORT = "it is cut short"
POSTGRES_TABLE_OF_CONTENTS = "toc.dat"


@dataclass(frozen=True)
class Reading:
    """What reading a file showed. `detail` says why the result is not `ok`."""

    result: Literal["ok", "corrupt", "unchecked"]
    detail: str = ""
    files: Mapping[str, int] | None = None
    """For a zip or a tar, the size of each file in it. Links count as empty files."""
    outlines: Mapping[str, Outline] = field(default_factory=dict)
    """What each database or dump among those files holds."""
    outline: Outline | None = None
    """What it holds, if it is itself a database or a dump."""
    incremental: bool = False
    size: int = 0
    head: bytes = b""
    """The length and the start of the decompressed stream; not set for a zip."""


def list_zip(path: str) -> Reading:
    """A zip's table of contents. It is written last, so this is a cheap test for a killed run."""
    return _attempt(path, lambda file: _read_zip(file, None, ()))


def read_through(
    path: str, *, timeout: float, name: str = "", search_path: Sequence[str] = (), stop: Event | None = None
) -> Reading:
    """Read any file to its end, checking every checksum that its format has. Raises only `Stopped`.

    `name` says what the file should be.
    """
    pace = _pace(timeout, stop)

    def read(file: IO[bytes]) -> Reading:
        packing = format_of(file.read(HEAD))
        file.seek(0)
        if packing == "zip":
            return _read_zip(file, pace, search_path)
        with streams.unpacked(file, pace, search_path) as stream:
            if format_of(stream.head) == "tar":
                reading = _read_tar(stream, search_path)
            else:
                reading = Reading("ok", outline=_outline(stream, os.path.basename(name)))
            stream.drain()
            return replace(reading, size=stream.size, head=stream.head)

    return _attempt(path, read)


def restore_to_nowhere(
    path: str, *, timeout: float, search_path: Sequence[str] = (), stop: Event | None = None
) -> Reading:
    """Have pg_restore read all of a custom dump, compressed or not, or of the folder that a toc.dat is in."""
    folder, name = os.path.split(path)
    argv = ["pg_restore", "--file=/dev/null", *([folder] if name == POSTGRES_TABLE_OF_CONTENTS else [])]

    def read(file: IO[bytes]) -> Reading:
        with streams.unpacked(file, _pace(timeout, stop), search_path) as stream:
            try:
                list(streams.piped(argv, stream, search_path))
            except ChildProcessError as error:
                raise Untestable(f"{error}: it is damaged, or from a later PostgreSQL") from error
        return Reading("ok")

    return _attempt(path, read)


def _pace(timeout: float, stop: Event | None) -> Pace:
    deadline = time.monotonic() + timeout

    def pace() -> None:
        check_stop(stop)
        if time.monotonic() > deadline:
            raise Untestable(f"not read within {timeout:.0f} seconds")

    return pace


def _attempt(path: str, read: Callable[[IO[bytes]], Reading]) -> Reading:
    import lzma
    import tarfile
    import zipfile

    try:
        with open_regular(path) as file:
            return read(file)
    except EOFError:
        return Reading("corrupt", CUT_SHORT)
    except OSError as error:  # gzip and bz2 report damage as an OSError without a number
        return Reading("unchecked" if error.errno else "corrupt", plain(cause(error)))
    except zipfile.BadZipFile as error:
        return Reading("corrupt", CUT_SHORT if "not a zip file" in str(error) else plain(cause(error)))
    except (zlib.error, lzma.LZMAError, tarfile.TarError) as error:
        return Reading("corrupt", plain(cause(error)))
    except Stopped:
        raise
    except Exception as error:  # on odd input the standard parsers raise almost anything
        return Reading("unchecked", plain(cause(error)))


def _outline(stream: Stream, name: str) -> Outline | None:
    found = outline(stream, stream.head, name)
    if found and form_of(stream.head) == SQLITE:
        stream.drain()
        if stream.size < least_size(stream.head):
            return replace(found, damage=CUT_SHORT)
    return found


def _may_be_data(name: str, size: int) -> bool:
    """Looking into each of a site's small files would triple the time. A database is whole pages."""
    return size > 0 and (size > CHUNK or size % 512 == 0 or bool(_DATA_NAME.search(name)))


def _inner(file: Readable, name: str, pace: Pace, search_path: Sequence[str]) -> dict[str, Outline]:
    """The outline of one file in an archive, if it is a database or a dump."""
    import lzma

    try:
        with streams.unpacked(file, pace, search_path) as stream:
            found = _outline(stream, os.path.basename(name))
    except (EOFError, OSError, Untestable, zlib.error, lzma.LZMAError) as error:
        pace()
        found = Outline(damage=CUT_SHORT if isinstance(error, EOFError) else plain(cause(error)))
    return {name: found} if found else {}


def _read_zip(file: IO[bytes], pace: Pace | None, search_path: Sequence[str]) -> Reading:
    import zipfile

    outlines: dict[str, Outline] = {}
    with zipfile.ZipFile(file) as archive:
        entries = [entry for entry in archive.infolist() if not entry.is_dir()]
        if pace:
            if any(entry.flag_bits & _ZIP_ENCRYPTED for entry in entries):
                raise Untestable("it is encrypted")
            for entry in entries:
                with archive.open(entry) as packed:
                    stream = Stream(streams.chunks_of(packed), pace)
                    if _may_be_data(entry.filename, entry.file_size):
                        outlines |= _inner(stream, _tidy(entry.filename), pace, search_path)
                    stream.drain()
    files = {_tidy(entry.filename): entry.file_size for entry in entries}
    return Reading("ok", files=files, outlines=outlines)


class _Bounded:
    """Lets tarfile read a stream only up to `limit`."""

    def __init__(self, stream: Stream) -> None:
        self.stream, self.limit = stream, _LONGEST_HEADER

    def read(self, size: int) -> bytes:
        import tarfile

        if self.stream.position > self.limit:
            raise tarfile.ReadError("a header in it claims an impossible length")
        return self.stream.read(size)


def _read_tar(stream: Stream, search_path: Sequence[str]) -> Reading:
    import tarfile

    files: dict[str, int] = {}
    outlines: dict[str, Outline] = {}
    incremental, bounded = False, _Bounded(stream)
    with tarfile.open(fileobj=bounded, mode="r|", bufsize=CHUNK) as archive:  # type: ignore[call-overload]
        while entry := archive.next():
            bounded.limit, name = archive.offset + _LONGEST_HEADER, _tidy(entry.name)
            archive.members.clear()
            archive.pax_headers.clear()
            if entry.type == _TAR_FOLDER_DUMP:
                incremental = True
            elif not entry.isdir():
                files[name] = files.get(_tidy(entry.linkname), 0) if entry.islnk() else entry.size
            if entry.isreg() and not entry.issparse() and _may_be_data(name, entry.size):
                outlines |= _inner(archive.extractfile(entry), name, stream.pace, search_path)
        end = archive.offset
    stream.drain()
    # tarfile takes a missing or damaged header for the end. A real end is zeros, and nothing else.
    if stream.last_data > end:
        raise tarfile.ReadError("a header in it is damaged")
    if stream.size < end + _TAR_BLOCK:
        raise EOFError
    return Reading("ok", files=files, outlines=outlines, incremental=incremental)


def _tidy(name: str) -> str:
    """A very long name is shortened, since an archive can hold far more of them than memory can."""
    name = os.path.normpath(name).lstrip("/")
    if len(name) <= _LONGEST_NAME:
        return name
    return f"{name[:200]}...{zlib.crc32(os.fsencode(name)):08x}...{name[-200:]}"
