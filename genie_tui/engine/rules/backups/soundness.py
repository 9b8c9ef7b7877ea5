"""Whether one file of a backup is intact: a glance that costs little, and a test in full."""

import os
import re
import struct
from collections.abc import Callable
from dataclasses import replace

from genie_tui.engine.errors import cause, check_stop
from genie_tui.engine.rules.judge import backup_names as names
from genie_tui.engine.rules.judge.view import View
from genie_tui.engine.system import commands
from genie_tui.engine.system.archives import HEAD, Reading, format_of, list_zip, read_through
from genie_tui.engine.system.paths import identity, look, open_regular, read_head
from genie_tui.engine.system.sqlite.check import integrity
from genie_tui.engine.telltales import DATABASE_SUFFIXES, SQLITE_MAGIC
from genie_tui.engine.text import MIB, plain, show

SQLITE = "SQLite"

_SMALL = MIB  # reading this much costs about what opening it does
_READABLE = (".zip", ".tar", ".tgz", ".tbz", ".tbz2", ".txz", ".tzst", ".gz", ".bz2", ".xz", ".zst", ".zstd")
_TARS = tuple(suffix for suffix in names.ARCHIVES if suffix.startswith(".t"))
_POSTGRES_ARCHIVE = b"PGDMP"
# How a dump tool starts its output, and what it writes only after a good run.
_DUMP_ENDINGS = {
    b"-- PostgreSQL database dump": b"-- PostgreSQL database dump complete",
    b"-- PostgreSQL database cluster dump": b"-- PostgreSQL database cluster dump complete",
    b"-- MySQL dump": b"-- Dump completed",
    b"-- MariaDB dump": b"-- Dump completed",
    b"PRAGMA foreign_keys=OFF;\nBEGIN TRANSACTION;": b"\nCOMMIT;",
}
_BINARY = re.compile(rb"[\x00-\x08\x0e-\x1a\xf8-\xff]")
_DIGEST = re.compile(rb"(?<![0-9a-f])(?:[0-9a-f]{32}){1,4}(?![0-9a-f])|\b[0-9a-f]{40}\b", re.IGNORECASE)
_ALGORITHMS = {32: "md5", 40: "sha1", 64: "sha256", 128: "sha512"}


def form_of(head: bytes) -> str:
    """What a database or a dump is by its first bytes: SQLite, one tool's dump, text, or empty if unknown."""
    if head.startswith(SQLITE_MAGIC):
        return SQLITE
    for start in (_POSTGRES_ARCHIVE, *_DUMP_ENDINGS):
        if start in head[:256]:
            return start.decode()
    return "text" if head.strip() and not _BINARY.search(head) else ""


def glance(view: View, path: str, name: str) -> Reading:
    """What a header, a zip's table or a small archive shows. `name` says what the file should be."""
    try:
        with open_regular(path) as file:
            head, size = file.read(HEAD), os.fstat(file.fileno()).st_size
    except OSError as error:
        return Reading("unchecked", cause(error))
    packing = format_of(head)
    if packing == "zip":
        return list_zip(path)
    if packing and size <= _SMALL:
        return prove(view, path, name)
    if not packing and name.lower().endswith(_READABLE):
        return Reading("corrupt", "it is not the archive that its name says" if size else "it is empty")
    return Reading("ok", head=head) if packing else _by_header(Reading("ok", size=size, head=head), name)


def prove(view: View, path: str, name: str) -> Reading:
    """Read all of it. The result is remembered for as long as the file stays the same."""
    return _remembered(view, "backup test", [path, f"{path}-wal"], lambda: _prove(view, path, name))


def _prove(view: View, path: str, name: str) -> Reading:
    head, info = read_head(path, HEAD), look(path)
    timeout = 120 + (info.st_size if info else 0) / MIB  # only a disk slower than 1 MiB/s runs out
    if head.startswith(SQLITE_MAGIC):
        checked = integrity(path, timeout=timeout, stop=view.stop)
        return Reading(checked.result, plain(checked.detail.partition("\n")[0]), head=head)
    if head.startswith(_POSTGRES_ARCHIVE):
        return _restore_to_nowhere(view, path, timeout)
    reading = read_through(path, timeout=timeout, search_path=view.host.search_path, stop=view.stop)
    if reading.result != "ok" or reading.files is not None:
        return reading
    if names.unpacked(name).endswith(_TARS) and not name.lower().endswith(names.OPAQUE):
        return Reading("corrupt", "there is no tar archive in it")
    for start, ending in _DUMP_ENDINGS.items():
        if start in reading.head[:256] and ending not in reading.tail:
            return Reading("corrupt", "the dump stops before its closing line")
    return _by_header(reading, name)


def _by_header(reading: Reading, name: str) -> Reading:
    head, bare = reading.head, names.unpacked(name)
    problem = ""
    if head.startswith(SQLITE_MAGIC):
        problem = "it is cut short" if reading.size < _sqlite_size(head) else ""
    elif bare.endswith(names.DUMPS) and not head.strip():
        problem = "it is empty"
    elif head and not any(head) and bare.endswith((*DATABASE_SUFFIXES, *names.DUMPS)):
        problem = "it starts with nothing but zeros"
    elif head and name.lower().endswith((".sqlite", ".sqlite3", "state.db")):
        problem = "it is no SQLite database"
    return replace(reading, result="corrupt", detail=problem) if problem else reading


def _sqlite_size(head: bytes) -> int:
    """The least that a database with this header can measure."""
    page_size, changes, pages, valid_for = struct.unpack_from(">16xH6xII60xI", head.ljust(100, b"\0"))
    page_size = 65536 if page_size == 1 else max(page_size, 512)
    return int(page_size * (max(pages, 1) if changes == valid_for else 1))


def _restore_to_nowhere(view: View, path: str, timeout: float) -> Reading:
    program = commands.find_program("pg_restore", view.host.search_path)
    if not program:
        return Reading("unchecked", "pg_restore is not installed")
    ran = commands.run([program, "--file=/dev/null", path], env={}, timeout=timeout, stop=view.stop)
    # It also fails on a good dump from a later version, so a failure proves no damage.
    return Reading("ok", head=_POSTGRES_ARCHIVE) if ran.ok else Reading("unchecked", plain(ran.complaint))


def check_digest(view: View, path: str, checksum_file: str) -> Reading:
    """Compare a file with the digest stored beside it. A checksum file without one proves nothing."""
    lines = read_head(checksum_file, MIB).splitlines()
    own = [line for line in lines if os.fsencode(os.path.basename(path)) in line] or lines[:1]
    found = _DIGEST.search(own[0]) if own else None
    if not found or len(found[0]) not in _ALGORITHMS:
        return Reading("ok")

    def compare() -> Reading:
        import hashlib

        digest = hashlib.new(_ALGORITHMS[len(found[0])], usedforsecurity=False)
        try:
            with open_regular(path) as file:
                while chunk := file.read(MIB):
                    check_stop(view.stop)
                    digest.update(chunk)
        except OSError as error:
            return Reading("unchecked", cause(error))
        if digest.hexdigest() == found[0].decode().lower():
            return Reading("ok")
        return Reading("corrupt", f"it does not match {show(os.path.basename(checksum_file))}")

    return _remembered(view, "backup digest", [path, checksum_file], compare)


def _remembered(view: View, what: str, paths: list[str], find: Callable[[], Reading]) -> Reading:
    infos = [look(path) for path in paths]
    key = (
        what,
        *(info and (identity(info), info.st_size, info.st_mtime_ns, info.st_ctime_ns) for info in infos),
    )
    return view.session.remembered(key, find)
