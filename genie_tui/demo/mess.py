"""A small machine in trouble, with something of every class. All of it is real: SQLite, git, tar."""

import json
import os
import shutil
import sqlite3
import tarfile
from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass
from datetime import UTC, datetime

from genie_tui.engine.system import commands
from genie_tui.engine.system.walk import entries_under
from genie_tui.engine.text import DAY, MIB

HERMES = "root/.hermes"
STATE_DB = f"{HERMES}/state.db"
AGENT_LOG = f"{HERMES}/logs/trace.log"
_LOG_LINE = b"DEBUG gateway: polled 3 platforms, 0 new messages, queue depth 0, latency 41 ms\n"
_SCHEMA = """
CREATE TABLE sessions (id TEXT PRIMARY KEY, ended_at REAL);
CREATE TABLE messages (id INTEGER PRIMARY KEY, session_id TEXT, role TEXT, content TEXT);
INSERT INTO sessions VALUES ('first', 1);
"""
_SEARCH = """
CREATE VIRTUAL TABLE messages_fts USING fts5(content);
INSERT INTO messages_fts (rowid, content) SELECT id, content FROM messages;
"""


@dataclass(frozen=True)
class Mess:
    root: str
    now: float
    environ: Mapping[str, str]
    small: bool = False
    """For a box with little room: everything at a seventh of its size."""

    def build(self) -> None:
        self._write("root/.config/genie/config.yaml", b"min_usage_percent: 0\n")
        self._write("root/.ssh/id_ed25519", b"not a real key\n", days=400)
        self._agent()
        self._backups()
        self._clones()
        for package, mebibytes in (("torch", 9), ("numpy", 3), ("scipy", 4)):
            self._blob(f"root/.cache/pip/wheels/{package}.whl", mebibytes, days=30)
        self._blob("root/.npm/_cacache/content-v2/sha512/9f/typescript", 5, days=45)
        self._blob("root/.cache/ms-playwright/chromium-1187/chrome", 7, days=60)
        self._blob("tmp/build-x81kq/bundle.bin", 6, days=10)
        self._blob("tmp/upload-in-progress/part-1", 1, days=0)
        self._log("var/log/syslog", 1, days=0)
        self._log("var/log/syslog.1", 3, days=8)
        self._blob("srv/media/conference-2024.mp4", 18, days=500)
        self._blob("srv/media/installer.iso", 11, days=120)

    def _agent(self) -> None:
        self._write(f"{HERMES}/config.yaml", b"model: demo\n")
        self._write(f"{HERMES}/.env", b"API_KEY=not-a-real-key\n")
        self._write(f"{HERMES}/memories/MEMORY.md", b"The operator prefers short answers.")
        self._write(f"{HERMES}/memories/USER.md", b"Runs one small server.")
        self._write(
            f"{HERMES}/skills/deploy/SKILL.md", b"---\nname: deploy\ndescription: Ship the site\n---\n"
        )
        self._write(f"{HERMES}/cron/jobs.json", b'{"jobs": []}\n')
        for days in (0, 9, 10):
            self._log(
                f"{HERMES}/cron/output/0a1b2c3d4e5f/{self._date(days, '%Y-%m-%d_%H-%M-%S')}.md", 0.3, days
            )
        self._log(f"{HERMES}/logs/agent.log.1", 4, days=12)
        self._log(AGENT_LOG, 104, days=0)
        self._database(self._path(STATE_DB))
        for days in (1, 19):
            name = self._date(days, "%Y%m%d-%H%M%S") + "-pre-update"
            folder = f"{HERMES}/state-snapshots/{name}"
            copy = shutil.copyfile(self._path(STATE_DB), self._path(f"{folder}/state.db"))
            manifest = {"id": name, "label": "pre-update", "files": {"state.db": os.path.getsize(copy)}}
            self._write(f"{folder}/manifest.json", json.dumps(manifest).encode())
            self._age(folder, days)

    def _database(self, path: str) -> None:
        """A third of its pages are free, so that there is bloat to look at."""
        rows = 1000 if self.small else 7000
        with closing(sqlite3.connect(path)) as database:
            database.executescript("PRAGMA synchronous = off;" + _SCHEMA)
            message = "please summarise the deployment notes " * 14
            database.executemany(
                "INSERT INTO messages VALUES (NULL, 'first', 'user', ?)", [(message,)] * rows
            )
            if database.execute("SELECT sqlite_compileoption_used('ENABLE_FTS5')").fetchone()[0]:
                database.executescript(_SEARCH)
            database.executescript("CREATE TABLE old AS SELECT * FROM messages; DROP TABLE old;")
            database.execute("PRAGMA journal_mode = wal")

    def _backups(self) -> None:
        site = self._blob("srv/www/site/catalogue.bin", 5, days=40)
        for days in (2, 9, 16):
            name = f"root/backups/site-{self._date(days, '%Y-%m-%d')}.tar"
            with tarfile.open(self._path(name), "w") as archive:
                archive.add(site, "site/catalogue.bin")
            self._age(name, days)

    def _clones(self) -> None:
        git = shutil.which("git", path=self.environ.get("PATH"))
        if git is None:
            return
        who = ["-c", "user.name=Demo", "-c", "user.email=demo@example.invalid", "-c", "commit.gpgsign=false"]
        for name, unpushed in (("old-prototype", False), ("website", True)):
            clone, remote = f"root/projects/{name}", self._path(f"srv/git/{name}.git")
            self._write(f"{clone}/package.json", b"{}\n")
            self._write(f"{clone}/.gitignore", b"node_modules\n")
            self._blob(f"{clone}/node_modules/bundler/index.js", 4, days=30)
            steps = [["init", "--bare", remote], ["init"], ["add", "."], ["commit", "-m", "Start"]]
            steps += [["remote", "add", "origin", remote], ["push", "-u", "origin", "HEAD"]]
            steps += [["commit", "--allow-empty", "-m", "Work that is nowhere else"]] * unpushed
            for step in steps:
                commands.run([git, *who, *step], env=self.environ, timeout=20, cwd=self._path(clone))
            self._age(clone, 30)

    def _date(self, days: float, layout: str) -> str:
        return datetime.fromtimestamp(self.now - days * DAY, UTC).strftime(layout)

    def _path(self, name: str) -> str:
        path = os.path.join(self.root, name)
        os.makedirs(os.path.dirname(path), exist_ok=True)
        return path

    def _bytes(self, mebibytes: float) -> int:
        return int(mebibytes * MIB / (7 if self.small else 1))

    def _blob(self, name: str, mebibytes: float, days: float) -> str:
        return self._write(name, os.urandom(self._bytes(mebibytes) + 1), days)

    def _log(self, name: str, mebibytes: float, days: float) -> None:
        self._write(name, _LOG_LINE * 1000, days, times=self._bytes(mebibytes) // len(_LOG_LINE * 1000) + 1)

    def _write(self, name: str, data: bytes, days: float = 3, times: int = 1) -> str:
        with open(self._path(name), "wb") as file:
            file.writelines([data] * times)
        self._age(name, days)
        return file.name

    def _age(self, name: str, days: float) -> None:
        top, then = self._path(name), self.now - days * DAY
        for path in [top, *(path for path, _ in (entries_under(top) if os.path.isdir(top) else ()))]:
            os.utime(path, (then, then))
