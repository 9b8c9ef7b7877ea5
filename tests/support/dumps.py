"""Dumps made by the real pg_dump and mariadb-dump, from servers that live for a second or two."""

import glob
import os
import shutil
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

_ROWS = "SELECT n, md5(n::text) FROM generate_series(1, 2000) n"
# `twin` has the tables of `shop`, so only its name tells the two apart.
_TABLES = {"shop": ("orders", "Odd Name"), "twin": ("orders", "Odd Name"), "blog": ("posts", "tags")}


def _run(*argv, **options):
    return subprocess.run(list(map(str, argv)), check=True, capture_output=True, cwd="/", **options).stdout


@contextmanager
def _folder():
    """Outside pytest's own, which PostgreSQL's user cannot enter."""
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder)


def postgres_dumps():
    """Each dump's bytes, under the arguments that made it. A folder dump is a dict of files."""
    found = glob.glob("/usr/lib/postgresql/*/bin/initdb") or [shutil.which("initdb")]
    if not found[0] or not shutil.which("pg_restore"):
        pytest.skip("needs PostgreSQL")
    programs, user = Path(found[0]).parent, {"user": "nobody"} if os.geteuid() == 0 else {}
    with _folder() as folder:
        folder.chmod(0o777)
        control = (programs / "pg_ctl", "-D", folder / "data", "-l", folder / "log", "-w")
        _run(programs / "initdb", "-N", "-A", "trust", "-U", "admin", folder / "data", **user)
        _run(*control, "-o", f"-c listen_addresses= -c fsync=off -k {folder}", "start", **user)

        def client(name, *words):
            return _run(programs / name, "-h", folder, "-U", "admin", *words)

        try:
            for database, tables in _TABLES.items():
                client("createdb", database)
                client("psql", database, *(f'-cCREATE TABLE "{table}" AS {_ROWS}' for table in tables))
            client("psql", "twin", "-cCREATE ROLE ana", "-cALTER TABLE orders OWNER TO ana")
            ways = [f"{form}{name}" for form in ("", "-Fc ", "-Ft ", "--inserts ") for name in _TABLES]
            ways += ["-s shop", "-T orders shop", "--exclude-table-data=orders shop"]
            made = {way: client("pg_dump", *way.split()) for way in ways}
            for name in _TABLES:
                client("pg_dump", "-Fd", "-f", folder / name, name)
                made[f"-Fd {name}"] = {file.name: file.read_bytes() for file in (folder / name).iterdir()}
            made["all"] = client("pg_dumpall")
            made["all but twin"] = client("pg_dumpall", "--exclude-database=twin")
            return made
        finally:
            _run(*control, "-m", "immediate", "stop", **user)


def mariadb_dumps():
    server = shutil.which("mariadbd", path=f"{os.environ['PATH']}:/usr/sbin")
    if not server or not shutil.which("mariadb-dump"):
        pytest.skip("needs MariaDB")
    with _folder() as folder:
        socket = f"--socket={folder}/socket"
        options = ["--skip-networking", "--skip-grant-tables", "--innodb-log-file-size=4M", socket]
        options += ["--user=root"] if os.geteuid() == 0 else []
        with subprocess.Popen(
            [server, "--no-defaults", f"--datadir={folder}", *options], stderr=subprocess.DEVNULL
        ) as running:
            try:
                while not (folder / "socket").exists():
                    assert running.poll() is None, "mariadbd did not start"
                    time.sleep(0.05)
                script = "".join(
                    f"CREATE DATABASE IF NOT EXISTS {name}; USE {name};"
                    f"CREATE TABLE `{table}` AS SELECT seq, md5(seq) FROM seq_1_to_2000;"
                    for name, tables in _TABLES.items()
                    for table in tables
                )
                _run("mariadb", "--no-defaults", socket, "-e", script)
                ways = [
                    f"{form}{name}" for form in ("", "--skip-comments ", "--compact ") for name in _TABLES
                ]
                ways += ["-B shop twin", "-B shop blog", "--ignore-table-data=shop.orders shop"]
                return {way: _run("mariadb-dump", "--no-defaults", socket, *way.split()) for way in ways}
            finally:
                running.kill()
