"""Every rule of no product. To add one, write its `find` and list it here."""

from genie_tui.engine.rules import (
    caches,
    copies,
    deleted_open,
    filesystem_md,
    git_garbage,
    leaks,
    leftovers,
    temp,
    versions,
)
from genie_tui.engine.rules.backups import finder as backups
from genie_tui.engine.rules.clones import finder as clones
from genie_tui.engine.rules.judge.hooks import Finder
from genie_tui.engine.rules.logs import rotated, trimming

RULES: dict[str, Finder] = {
    "backups": backups.find,
    "clones": clones.find,
    "git's garbage": git_garbage.find,
    "logs": rotated.find,
    "temp": temp.find,
    "caches": caches.find,
    "leftovers": leftovers.find,
    "old versions": versions.find,
    "identical copies": copies.find,
    "leaks": leaks.find,
    "big logs": trimming.find,
    "deleted logs": deleted_open.find,
    "FILESYSTEM.md": filesystem_md.find,
}
PROVERS = ("backups", "clones", "leftovers")
"""The rules that can speak for something that turns up inside another proposal."""
