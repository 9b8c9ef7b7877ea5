"""The system's own stores: apt's and dnf's downloads, and the journal. None has a dry run with sizes."""

import os
import re
import stat
from collections.abc import Iterator

from genie_tui.engine.model import Command, Kind, Ruling
from genie_tui.engine.rules.judge.hooks import Found
from genie_tui.engine.rules.judge.view import View
from genie_tui.engine.rules.tool_commands import NotOffered, installed, offer, offers, wanted_store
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


def find(view: View) -> Iterator[Found]:
    for tool, rule in (("apt", apt), ("dnf", dnf), ("journalctl", journal)):
        yield from offers(tool, view, [rule(view)])


def apt(view: View) -> Iterator[Ruling]:
    host = view.host
    if not (store := wanted_store(view, host.at("/var/cache/apt/archives"))):
        return
    files = [entry for folder in (store, f"{store}/partial") for entry in children(folder)]
    sizes = [allocated(i) for path, i in files if stat.S_ISREG(i.st_mode) and not path.endswith("/lock")]
    if not sum(sizes):
        return
    argv = [installed(view, "apt-get", store), "clean"]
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
    yield offer(store, Kind.CACHE, _allowed(view, store, command), loss)


def dnf(view: View) -> Iterator[Ruling]:
    host = view.host
    is_dnf5 = os.path.realpath(find_program("dnf", host.search_path) or "/").endswith("dnf5")
    if not (store := wanted_store(view, host.at("/var/cache/libdnf5" if is_dnf5 else "/var/cache/dnf"))):
        return
    files = [(path, info) for path, info in entries_under(store, view.stop) if stat.S_ISREG(info.st_mode)]
    sizes = [allocated(info) for path, info in files if path.endswith(_DNF_FILES) or "/repodata/" in path]
    if not sum(sizes):
        return
    elsewhere = () if host.root == "/" else (f"--installroot={host.root}", "--releasever=/")
    argv = (installed(view, "dnf", store), *elsewhere, "clean", "all")
    command = Command(argv, sum(sizes), f"{count(len(sizes), 'file')} of downloaded packages and metadata")
    loss = "Nothing is uninstalled; dnf downloads its metadata again on its next run."
    yield offer(store, Kind.CACHE, _allowed(view, store, command), loss)


def journal(view: View) -> Iterator[Ruling]:
    for place in ("/var/log/journal", "/run/log/journal"):
        if not (store := wanted_store(view, view.host.at(place))):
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
        program = installed(view, "journalctl", store)
        argv = (program, f"--directory={store}", f"--vacuum-size={JOURNAL_KEEPS_MIB}M")
        command = Command(argv, sum(sizes), f"the oldest {count(len(sizes), 'archived journal file')}")
        loss = f"The oldest system logs are gone for good; up to {JOURNAL_KEEPS_MIB} MiB of the newest stay."
        yield offer(store, Kind.LOG, _allowed(view, store, command), loss)


def _vacuumed(folder: str) -> Iterator[int]:
    """The sizes of the archived files beyond the limit, which applies to each folder on its own."""
    named = ((_ARCHIVED.fullmatch(os.path.basename(path)), info) for path, info in children(folder))
    archives = [(match[1] or match[2], allocated(info)) for match, info in named if match]
    total = 0
    for _, amount in sorted(archives, reverse=True):
        total += amount
        if total > JOURNAL_KEEPS_MIB * MIB:
            yield amount


def _allowed(view: View, store: str, command: Command) -> Command:
    if view.host.uid not in (0, os.lstat(store).st_uid):
        line = command_line("sudo", *command.argv)
        raise NotOffered(f"{size(command.frees)} in {show(store)} needs root to free: {line}")
    return command
