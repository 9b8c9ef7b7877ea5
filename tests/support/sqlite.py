"""Real SQLite databases in each of the states that genie meets. Paths are `machine.path(...)` values."""

import hashlib
import json
import os
import sqlite3
from contextlib import closing
from pathlib import Path

HERMES_SCHEMA = """
CREATE TABLE sessions (id TEXT PRIMARY KEY, source TEXT, started_at REAL, ended_at REAL, message_count INT);
CREATE TABLE messages (
    id INTEGER PRIMARY KEY AUTOINCREMENT, session_id TEXT, role TEXT, content TEXT, timestamp REAL
);
CREATE INDEX idx_messages_session ON messages (session_id, timestamp);
CREATE TABLE gateway_routing (session_key TEXT PRIMARY KEY, entry_json TEXT);
CREATE VIRTUAL TABLE messages_fts USING fts5(content);
CREATE VIRTUAL TABLE messages_fts_trigram USING fts5(content, tokenize='trigram');
CREATE TRIGGER messages_fts_insert AFTER INSERT ON messages BEGIN
    INSERT INTO messages_fts (rowid, content) VALUES (new.id, new.content);
    INSERT INTO messages_fts_trigram (rowid, content) VALUES (new.id, new.content);
END;
"""
_ADD_ROWS = (
    "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {})"
    " INSERT INTO notes (body) SELECT randomblob(1000) FROM n"
)


def execute(path, script):
    with closing(sqlite3.connect(path, isolation_level=None)) as connection:
        connection.executescript("PRAGMA synchronous = OFF;" + script)
    return Path(path)


def database(path, rows=200, deleted=0, mode="delete"):
    """A closed database with a table `notes` of 1,000-byte rows, the first `deleted` of them gone again."""
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    return execute(
        path,
        f"""PRAGMA journal_mode = {mode};
        CREATE TABLE notes (id INTEGER PRIMARY KEY, body BLOB);
        CREATE INDEX notes_by_body ON notes (substr(body, 1, 8));
        {_ADD_ROWS.format(rows)};
        DELETE FROM notes WHERE id <= {deleted};""",
    )


def rollback(path, **shape):
    return database(path, **shape)


def idle_wal(path, **shape):
    """In WAL mode, closed cleanly: no sidecars."""
    return database(path, mode="wal", **shape)


def owner(machine, path, script="SELECT count(*) FROM sqlite_master"):
    """A process that runs `script` and keeps the database open. `close_cleanly` or `crash` ends it."""
    code = (
        "import atexit, sqlite3\n"
        "db = sqlite3.connect(sys.argv[1], isolation_level=None)\n"
        "atexit.register(db.close)\n"
        "db.executescript('PRAGMA synchronous = OFF;' + sys.argv[2])"
    )
    return machine.spawn(code, path, script)


def close_cleanly(process):
    process.stdin.close()
    process.wait()


def crash(process):
    process.kill()
    process.wait()


def live_writer(machine, path, **shape):
    """Held open, with 100 new rows and 50 deletions that are only in the WAL. Returns the process."""
    script = f"PRAGMA wal_autocheckpoint = 0; {_ADD_ROWS.format(100)}; DELETE FROM notes WHERE id <= 50"
    return owner(machine, idle_wal(path, **shape), script)


def leftover_wal(machine, path, shm=True, **shape):
    """As `live_writer`, after its process was killed."""
    crash(live_writer(machine, path, **shape))
    if not shm:
        os.unlink(f"{path}-shm")
    return Path(path)


def hot_journal(machine, path):
    """Killed in the middle of a transaction that had already spilled into the file."""
    crash(
        owner(
            machine, rollback(path), "PRAGMA cache_size = 1; BEGIN; UPDATE notes SET body = randomblob(1500)"
        )
    )
    return Path(path)


def busy_writer(machine, path, statement="INSERT INTO notes (body) VALUES (randomblob(1000))", wait=0):
    """Commits without a pause, waiting `wait` seconds for a lock. Returns a call that gives its errors."""
    code = (
        "import select, sqlite3\n"
        "db = sqlite3.connect(sys.argv[1], isolation_level=None, timeout=float(sys.argv[3]))\n"
        "db.executescript('PRAGMA synchronous = OFF;' + sys.argv[2])\n"
        "print(flush=True)\n"
        "while not select.select([0], [], [], 0.001)[0]:\n"
        "    try: db.executescript(sys.argv[2])\n"
        "    except sqlite3.Error as error: print(error)\n"
    )
    process = machine.spawn(code, path, statement, wait)

    def errors():
        process.stdin.close()
        return process.stdout.read().decode().split()

    return errors


def hermes_state(path, sessions=None, unended=(), routed=()):
    """A closed `state.db` with both full-text indexes. `sessions` maps each id to its number of messages."""
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    execute(path, "PRAGMA journal_mode = wal;" + HERMES_SCHEMA)
    with closing(sqlite3.connect(path)) as db, db:
        db.execute("PRAGMA synchronous = OFF")
        for key, messages in ({"20260101_000000_abc123": 4} if sessions is None else sessions).items():
            ended = None if key in unended else 2.0
            db.execute("INSERT INTO sessions VALUES (?, 'cli', 1.0, ?, ?)", (key, ended, messages))
            for turn in range(messages):
                text = f"please explain {hashlib.sha512(f'{key}{turn}'.encode()).hexdigest()} again"
                role = "assistant" if turn % 2 else "user"
                db.execute("INSERT INTO messages VALUES (NULL, ?, ?, ?, 1.0)", (key, role, text))
        for key in routed:
            db.execute("INSERT INTO gateway_routing VALUES (?, ?)", (key, json.dumps({"session_id": key})))
    return Path(path)


def corrupt(path, page=5):
    """Overwrite one page in the middle, leaving the header sound."""
    with open(path, "r+b") as file:
        file.seek(4096 * (page - 1))
        file.write(b"\xff" * 4096)
    return Path(path)


def own_figures(path, scratch):
    """What SQLite itself says, asked of a copy in the folder `scratch`: the PRAGMAs, and bytes by b-tree."""
    Path(scratch).mkdir(exist_ok=True)
    for suffix in ("", "-wal"):
        if os.path.exists(f"{path}{suffix}"):
            Path(scratch, f"copy{suffix}").write_bytes(Path(f"{path}{suffix}").read_bytes())
    with closing(sqlite3.connect(Path(scratch, "copy"))) as db:
        names = ("page_size", "page_count", "freelist_count")
        pragmas = {name: db.execute(f"PRAGMA {name}").fetchone()[0] for name in names}
        return pragmas, dict(db.execute("SELECT name, sum(pgsize) FROM dbstat GROUP BY name"))


def untouched(folder):
    """The folder and its files with their bytes, owner, mtime and ctime, to compare before and after."""
    seen = {}
    for path in [Path(folder), *Path(folder).iterdir()]:
        info = path.lstat()
        digest = path.is_file() and hashlib.sha256(path.read_bytes()).hexdigest()
        seen[path.name] = (digest, info.st_uid, info.st_mtime_ns, info.st_ctime_ns)
    return seen
