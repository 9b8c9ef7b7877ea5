"""The system's own stores: apt's and dnf's downloads, and the journal. None has a dry run with sizes."""

import os
import re
import stat
from collections.abc import Iterator

from genie_tui.engine.model import Command, Kind, Ruling
from genie_tui.engine.rules.context import Context
from genie_tui.engine.rules.tools.offer import NotOffered, installed, offer, wanted_store
from genie_tui.engine.system.commands import find_program
from genie_tui.engine.system.paths import allocated, children, within
from genie_tui.engine.system.walk import entries_under
from genie_tui.engine.text import MIB, command_line, count, show, size

JOURNAL_KEEPS_MIB = 100
_ARCHIVED = re.compile(
    r".*@[0-9a-f]{32}-[0-9a-f]{16}-([0-9a-f]{16})\.journal|.*@([0-9a-f]{16})-\w{16}\.journal~"
)
_MACHINE_FOLDER = re.compile(r"[0-9a-f]{32}(\..+)?")
_DNF_FILES = (".rpm", ".solv", ".solvx")


def apt(context: Context) -> Iterator[Ruling]:
    host = context.host
    if not (store := wanted_store(context, host.at("/var/cache/apt/archives"))):
        return
    files = [entry for folder in (store, f"{store}/partial") for entry in children(folder)]
    sizes = [allocated(i) for path, i in files if stat.S_ISREG(i.st_mode) and not path.endswith("/lock")]
    if not sum(sizes):
        return
    argv = [installed(context, "apt-get", store), "clean"]
    if host.root != "/":
        # `clean` also empties lists/partial and drops the indexes; the settings in /etc may place each.
        places = {
            "Dir::Cache::archives": store,
            "Dir::Cache::pkgcache": host.at("/var/cache/apt/pkgcache.bin"),
            "Dir::Cache::srcpkgcache": host.at("/var/cache/apt/srcpkgcache.bin"),
            "Dir::State::lists": host.at("/var/lib/apt/lists"),
        }
        touched = [*places.values(), f"{store}/partial", host.at("/var/lib/apt/lists/partial")]
        if not all(within(os.path.realpath(path), host.root) for path in touched):
            return
        argv += [word for key, path in places.items() for word in ("-o", f"{key}={path}")]
    command = Command(tuple(argv), sum(sizes), count(len(sizes), "downloaded package"))
    loss = "Nothing is uninstalled; apt downloads a package again if it needs it."
    yield offer(store, Kind.CACHE, _allowed(context, store, command), loss)


def dnf(context: Context) -> Iterator[Ruling]:
    host = context.host
    is_dnf5 = os.path.realpath(find_program("dnf", host.search_path) or "/").endswith("dnf5")
    if not (store := wanted_store(context, host.at("/var/cache/libdnf5" if is_dnf5 else "/var/cache/dnf"))):
        return
    files = [(path, info) for path, info in entries_under(store, context.stop) if stat.S_ISREG(info.st_mode)]
    sizes = [allocated(info) for path, info in files if path.endswith(_DNF_FILES) or "/repodata/" in path]
    if not sum(sizes):
        return
    elsewhere = () if host.root == "/" else (f"--installroot={host.root}", "--releasever=/")
    argv = (installed(context, "dnf", store), *elsewhere, "clean", "all")
    command = Command(argv, sum(sizes), f"{count(len(sizes), 'file')} of downloaded packages and metadata")
    loss = "Nothing is uninstalled; dnf downloads its metadata again on its next run."
    yield offer(store, Kind.CACHE, _allowed(context, store, command), loss)


def journal(context: Context) -> Iterator[Ruling]:
    for place in ("/var/log/journal", "/run/log/journal"):
        if not (store := wanted_store(context, context.host.at(place))):
            continue
        machines = [
            (p, info) for p, info in children(store) if _MACHINE_FOLDER.fullmatch(os.path.basename(p))
        ]
        if any(stat.S_ISLNK(info.st_mode) for _, info in machines):
            continue  # journalctl would follow it out of the store
        sizes = [
            amount for folder in (store, *(path for path, _ in machines)) for amount in _vacuumed(folder)
        ]
        if not sum(sizes):
            continue
        program = installed(context, "journalctl", store)
        argv = (program, f"--directory={store}", f"--vacuum-size={JOURNAL_KEEPS_MIB}M")
        command = Command(argv, sum(sizes), f"the oldest {count(len(sizes), 'archived journal file')}")
        loss = f"The oldest system logs are gone for good; up to {JOURNAL_KEEPS_MIB} MiB of the newest stay."
        yield offer(store, Kind.LOG, _allowed(context, store, command), loss)


def _vacuumed(folder: str) -> Iterator[int]:
    """The sizes of the archived files beyond the limit, which applies to each folder on its own."""
    named = ((_ARCHIVED.fullmatch(os.path.basename(path)), info) for path, info in children(folder))
    archives = [(match[1] or match[2], allocated(info)) for match, info in named if match]
    total = 0
    for _, amount in sorted(archives, reverse=True):
        total += amount
        if total > JOURNAL_KEEPS_MIB * MIB:
            yield amount


def _allowed(context: Context, store: str, command: Command) -> Command:
    if context.host.uid not in (0, os.lstat(store).st_uid):
        line = command_line("sudo", *command.argv)
        raise NotOffered(f"{size(command.frees)} in {show(store)} needs root to free: {line}")
    return command
