"""Which databases and tables a dump or a SQLite file holds, read from its bytes in one pass."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass

from genie_tui.engine.system.sqlite_schema import Readable, table_names
from genie_tui.engine.telltales import SQLITE_MAGIC

SQLITE = "SQLite"
POSTGRES_ARCHIVE = "PGDMP"
TEXT = "text"

_TOOLS = (
    b"-- PostgreSQL database dump",
    b"-- PostgreSQL database cluster dump",
    b"-- MySQL dump",
    b"-- MariaDB dump",
    b"/*!40101 SET @OLD_CHARACTER_SET_CLIENT",  # either of those two, with --skip-comments
    b"PRAGMA foreign_keys=OFF;\nBEGIN TRANSACTION;",
)
# A line that a tool writes first, and the one that it writes only after a good run.
_CLOSED_BY = {
    b"-- PostgreSQL database dump": b"-- PostgreSQL database dump complete",
    b"-- PostgreSQL database cluster dump": b"-- PostgreSQL database cluster dump complete",
    b"-- MySQL dump": b"-- Dump completed",
    b"-- MariaDB dump": b"-- Dump completed",
    b"/*!40101 SET @OLD_COLLATION_CONNECTION": b"/*!40101 SET COLLATION_CONNECTION=@OLD",
    b"BEGIN TRANSACTION;": b"COMMIT;",
}
_BRACKETS = sorted({*_CLOSED_BY, *_CLOSED_BY.values()}, key=len, reverse=True)
_NAME = rb"""(?:"[^"\n]*"|`[^`\n]*`|'[^'\n]*'|\[[^]\n]*]|[^\s"`'\[(;])+"""
_STATEMENTS = {
    "bracket": rb"(?P<bracket>" + b"|".join(map(re.escape, _BRACKETS)) + rb")",
    "database": rb"(?:USE|CREATE DATABASE(?: /\*[^*\n]*\*/| IF NOT EXISTS)?) (?P<database>NAME)",
    "server": rb"-- Host: (?P<host>\S+) +Database: (?P<server>[^\r\n]*)",
    "connect": rb"""\\connect (?:-reuse-previous=on "dbname=)?(?P<connect>'[^\n]*'|NAME)""",
    "table": rb"CREATE (?:UNLOGGED |VIRTUAL |OR REPLACE )?TABLE (?:IF NOT EXISTS )?(?P<table>NAME)",
    "rows": rb"(?:COPY|LOCK TABLES|-- Dumping data for table) (?P<rows>NAME)",
    "inserted": rb"(?P<inserted>INSERT|REPLACE) ",
    "owner": rb"ALTER TABLE NAME OWNER TO (?P<owner>NAME)",
}
_LINE = re.compile(rb"\n(?:" + b"|".join(_STATEMENTS.values()).replace(b"NAME", _NAME) + rb")")
_BINARY = re.compile(rb"[\x00-\x08\x0e-\x1a\xf8-\xff]")
_CHUNK = 1 << 16
_LONGEST_START = 1024  # of a line, which is enough for any name
_MOST_PARTS = 200_000


@dataclass(frozen=True, slots=True)
class Outline:
    """What a dump or a database holds."""

    parts: frozenset[str] = frozenset()
    """Each as a sentence would name it, such as `the table shop.orders`. They are not safe to show."""
    finished: bool = False
    """Something in it shows that its tool got to the end."""
    damage: str = ""
    """Why `parts` may not be all that it was meant to hold."""


def form_of(head: bytes) -> str:
    """What a database or a dump is by its first bytes: SQLite, one tool's dump, text, or empty if unknown."""
    if head.startswith(SQLITE_MAGIC):
        return SQLITE
    if head.startswith(POSTGRES_ARCHIVE.encode()):
        return POSTGRES_ARCHIVE
    tool = next((start for start in _TOOLS if start in head[:256]), b"")
    return tool.decode() or (TEXT if head.strip() and not _BINARY.search(head) else "")


def outline(file: Readable, head: bytes, name: str) -> Outline | None:
    """None unless it is a database or a dump. Text counts only if `name` says SQL. Raises as `file` does."""
    form = form_of(head)
    if form == SQLITE:
        try:
            return Outline(frozenset(f"the table {table}" for table in table_names(file)), finished=True)
        except ValueError as error:
            return Outline(damage=str(error))
    if not form or (form == TEXT and not re.search(r"\.(p?sql|dump|dmp)\b", name, re.IGNORECASE)):
        return None
    return _of_statements(_statements(file, form), form)


def _statements(file: Readable, form: str) -> Iterator[re.Match[bytes]]:
    rest = b"\n"
    while chunk := file.read(_CHUNK):
        # pg_dump's archives list their statements uncompressed, each after a length that ends in a zero.
        text = rest + (chunk.replace(b"\0", b"\n") if form == POSTGRES_ARCHIVE else chunk)
        last = text.rfind(b"\n")
        yield from _LINE.finditer(text, 0, last)
        rest = text[last : last + _LONGEST_START]
    yield from _LINE.finditer(rest)


def _of_statements(statements: Iterator[re.Match[bytes]], form: str) -> Outline:
    parts: set[str] = set()
    awaited: list[bytes] = []  # several dumps can follow one another in a file, and each must be closed
    database, opened = "", False
    for match in statements:
        kind = str(match.lastgroup)
        if kind == "bracket":
            if match[kind] in _CLOSED_BY and not (awaited and match[kind].startswith(b"BEGIN")):
                awaited.append(_CLOSED_BY[match[kind]])
                opened = True
            elif awaited[-1:] == [match[kind]]:
                awaited.pop()
        elif kind == "inserted":  # an empty table has no INSERT, so this counts for the whole database
            parts.add(f"rows in {database or 'its tables'}")
        elif kind == "owner":
            parts.add(f"tables that {_plain(match[kind])} owns")
        elif kind in ("table", "rows"):
            table = f"{database}.{_plain(match[kind])}".lstrip(".")
            parts.add(f"the table {table}" if kind == "table" else f"the rows of {table}")
        else:
            database = _plain(match[kind])
            parts.add(f"the database {database}" if database else "all databases")
            parts.update([f"data from the server {_plain(match['host'])}"] if match["host"] else [])
        if len(parts) + len(awaited) > _MOST_PARTS:
            return Outline(damage="it has too many tables to compare")
    if form == POSTGRES_ARCHIVE:  # only pg_restore can say whether it is whole
        return Outline(frozenset(parts), finished=True, damage="" if parts else "it lists no database")
    cut = form != TEXT and (awaited or not opened)
    return Outline(
        frozenset(parts), opened and not awaited, "the dump stops before its closing line" if cut else ""
    )


def _plain(name: bytes) -> str:
    return os.fsdecode(name[:_LONGEST_START].translate(None, b"\"`'"))
