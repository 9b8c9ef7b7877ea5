"""File names that tell what a folder holds. The scan workers import this, so it imports nothing."""

SQLITE_MAGIC = b"SQLite format 3\0"
DATABASE_SUFFIXES = (".db", ".sqlite", ".sqlite3", ".db3", ".lbug", ".duckdb")
SIDECAR_SUFFIXES = ("-wal", "-shm", "-journal")
KEY_SUFFIXES = (".pem", ".key", ".p12", ".pfx", ".jks", ".keystore", ".kdbx", ".ppk", ".env", ".tfstate")
KEY_NAMES = frozenset(
    {
        *("id_rsa", "id_dsa", "id_ecdsa", "id_ed25519", "id_ecdsa_sk", "id_ed25519_sk"),
        *(".env.local", ".env.production", ".env.prod", ".netrc", ".pgpass", ".git-credentials"),
        *("auth.json", "credentials", "credentials.json", "secrets.json", "secrets.yaml", "secrets.yml"),
        *("wallet.dat", "kubeconfig", ".pypirc", ".htpasswd", ".ssh", ".gnupg", ".aws"),
    }
)
SERVER_MARKS = {
    "PG_VERSION": "PostgreSQL",
    "ibdata1": "MySQL",
    "WiredTiger": "MongoDB",
}
REDIS_NAMES = frozenset({"dump.rdb", "appendonly.aof", "appendonlydir"})
BUILD_OUTPUT = frozenset({"node_modules", "target", ".venv", "venv", "__pycache__"})
TOOL_CACHES = {".pytest_cache": "pytest", ".mypy_cache": "mypy", ".ruff_cache": "ruff"}
BACKUP_FOLDERS = frozenset({"backup", "backups", "Backup", "Backups", ".backups", "state-snapshots"})

NAMES = frozenset(
    {
        *(".git", "HEAD", ".aioson", ".hermes", "CACHEDIR.TAG", "pyvenv.cfg"),
        *KEY_NAMES,
        *SERVER_MARKS,
        *REDIS_NAMES,
        *BACKUP_FOLDERS,
        *(BUILD_OUTPUT - {"__pycache__"}),  # too many, and too small, to be worth remembering
    }
)
SUFFIXES = (*DATABASE_SUFFIXES, *SIDECAR_SUFFIXES, *KEY_SUFFIXES)


def in_installed_package(path: str) -> bool:
    """Names there are some library's own: botocore has `data/backup/2018-11-15`, and certifi a `.pem`."""
    return "/site-packages/" in path or "/dist-packages/" in path or "/node_modules/" in path
