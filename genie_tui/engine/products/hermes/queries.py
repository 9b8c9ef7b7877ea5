"""What genie asks of a Hermes `state.db`. It runs in the SQLite reader, on the standard library alone."""

import random
import re
import sqlite3
from contextlib import closing
from typing import Any

_RECENT_MESSAGES = 50
_WORDS_TRIED = 3
_INDEXES = {"messages_fts": "unicode61", "messages_fts_trigram": "trigram"}  # each with its tokenizer
_SAMPLE_CHARACTERS = 500_000
# Whole words only: the index would not find a part of `café` or of `abcd1`.
_WORD = re.compile(r"(?<!\S)[A-Za-z]{4,40}(?=[.,;:!?]?(?:\s|$))")
_FIND = """
    SELECT s.id FROM messages_fts f JOIN messages m ON m.id = f.rowid JOIN sessions s ON s.id = m.session_id
    WHERE messages_fts MATCH ? AND f.rowid = ?
"""
_SESSION = "SELECT (SELECT count(*) FROM messages WHERE session_id = s.id) FROM sessions s WHERE id = ?"


def search(connection: sqlite3.Connection) -> dict[str, Any]:
    """Search for a word of a recent message, as Hermes would. `integrity_check` misses an emptied index."""
    connection.execute("BEGIN")
    if not {"sessions", "messages", "messages_fts"} <= _tables(connection):
        return {"indexed": False}
    recent = connection.execute(
        "SELECT id, CAST(content AS TEXT) FROM messages WHERE role = 'user' AND content <> ''"
        f" ORDER BY id DESC LIMIT {_RECENT_MESSAGES}"
    )
    for message, content in recent:
        if words := _WORD.findall(content)[:_WORDS_TRIED]:
            found = any(connection.execute(_FIND, (f'"{word}"', message)).fetchone() for word in words)
            return {"indexed": True, "message": message, "found": found}
    return {"indexed": True, "message": None}


def sessions(connection: sqlite3.Connection, ids: list[str]) -> dict[str, Any]:
    """The sessions that have not ended, the gateway's routes, and the message count of each of `ids`."""
    connection.execute("BEGIN")
    unended = connection.execute("SELECT CAST(id AS TEXT) FROM sessions WHERE ended_at IS NULL").fetchall()
    routes = []
    if "gateway_routing" in _tables(connection):
        routes = connection.execute("SELECT CAST(entry_json AS TEXT) FROM gateway_routing").fetchall()
    counts = {key: row[0] for key in ids if (row := connection.execute(_SESSION, (key,)).fetchone())}
    return {
        "unended": [key for (key,) in unended],
        "routes": [entry for (entry,) in routes if entry],
        "messages": counts,
    }


def _tables(connection: sqlite3.Connection) -> set[str]:
    return {name for (name,) in connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}


def optimizing_frees(connection: sqlite3.Connection) -> dict[str, Any]:
    """The free pages, and what merging each search index would drop: the entries of deleted messages."""
    connection.execute("BEGIN")
    free, page = (
        connection.execute(f"PRAGMA {name}").fetchone()[0] for name in ("freelist_count", "page_size")
    )
    tables = _tables(connection)
    indexes = (name for name in _INDEXES if {f"{name}_data", f"{name}_docsize"} <= tables)
    dead = (_index_bytes(connection, name) - _merged_bytes(connection, name) for name in indexes)
    return {"bytes": free * page + sum(max(0, amount) for amount in dead)}


def _index_bytes(connection: sqlite3.Connection, index: str) -> int:
    return int(connection.execute(f"SELECT total(length(block)) FROM {index}_data").fetchone()[0])


def _merged_bytes(connection: sqlite3.Connection, index: str) -> int:
    """Index a sample of the messages in memory, in two halves, and go on at the second half's rate.

    The first half pays for the common words, which a bigger index stores only once too.
    """
    rows = connection.execute(f"SELECT id, sz FROM {index}_docsize").fetchall()
    tokens = {row: _varint(packed) for row, packed in rows}
    order = random.Random(0).sample(list(tokens), len(tokens))
    points = [(0, 0)]
    with closing(sqlite3.connect(":memory:")) as memory:
        memory.execute(f"CREATE VIRTUAL TABLE sample USING fts5(content, tokenize='{_INDEXES[index]}')")
        added = indexed = 0
        for _ in range(2):
            characters = 0
            while order and characters < _SAMPLE_CHARACTERS:
                row, added = order.pop(), added + 1
                (text,) = connection.execute(
                    f"SELECT content FROM {index} WHERE rowid = ?", (row,)
                ).fetchone()
                clean = str(text or "").encode(errors="replace").decode()
                memory.execute("INSERT INTO sample (rowid, content) VALUES (?, ?)", (added, clean))
                characters, indexed = characters + len(clean) + 1, indexed + tokens[row]
            memory.execute("INSERT INTO sample (sample) VALUES ('optimize')")
            points.append((indexed, _index_bytes(memory, "sample")))
    (half, half_bytes), (whole, whole_bytes) = points[1:]
    rate = (whole_bytes - half_bytes) / (whole - half or 1)
    return round(whole_bytes + rate * (sum(tokens.values()) - whole))


def _varint(packed: bytes) -> int:
    """A row's number of tokens, as SQLite packs it: seven bits a byte, the highest first."""
    number = 0
    for byte in packed:
        number = number << 7 | byte & 0x7F
        if byte < 0x80:
            break
    return number
