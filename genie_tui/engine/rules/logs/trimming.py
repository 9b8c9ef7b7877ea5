"""Which files may lose their middle, and which big logs to propose for it."""

import os
import re
import stat
from collections.abc import Collection, Iterator

from genie_tui.engine.errors import cause, check_stop
from genie_tui.engine.model import Action, Kind, Note, Ruling, Verdict
from genie_tui.engine.rules.judge.log_names import is_log
from genie_tui.engine.rules.judge.view import View
from genie_tui.engine.system.log_text import HEAD, TAIL, Cut, choose_cut, is_lines
from genie_tui.engine.system.paths import allocated, children, lineage, look, open_regular, parent_of
from genie_tui.engine.system.processes import Processes, Use
from genie_tui.engine.telltales import REDIS_NAMES, SERVER_MARKS
from genie_tui.engine.text import MIB, size

OFFERED_OVER = 100 * 1000 * 1000
CONSEQUENCE = "Its first 1 MiB and last 10 MiB stay; the lines between them are gone for good."

_WORTHWHILE = MIB
_STORE_MARKS = {
    "LevelDB or RocksDB": re.compile(r"CURRENT|MANIFEST-\d+|\d+\.(ldb|sst)"),
    "Kafka": re.compile(r"\d{20}\.(log|index|timeindex)|leader-epoch-checkpoint|partition\.metadata"),
    "Redis": re.compile("|".join([*map(re.escape, REDIS_NAMES), r".*\.aof(\.manifest)?"])),
}


def database_among(names: Collection[str]) -> str | None:
    """The kind of database whose folder holds these names."""
    for mark, server in SERVER_MARKS.items():
        if mark in names:
            return server
    return next((store for store, mark in _STORE_MARKS.items() if any(map(mark.fullmatch, names))), None)


def examine(path: str, processes: Processes) -> Cut | str:
    """Where a file would be cut, or why it must not be."""
    try:
        with parent_of(path) as (folder, name):
            info = os.lstat(name, dir_fd=folder)
            if objection := _objection(path, info, processes):
                return objection
            with open_regular(name, folder) as file:
                if not is_lines(file.fileno(), info.st_size):
                    return "it is not line-oriented text, so cutting out its middle would corrupt it"
                cut = choose_cut(file.fileno(), info.st_size)
    except OSError as error:
        return f"it cannot be examined: {cause(error)}"
    if cut is None or cut.frees < _WORTHWHILE:
        return "it is already trimmed: next to nothing is stored between its first 1 MiB and last 10 MiB"
    return cut


def _objection(path: str, info: os.stat_result, processes: Processes) -> str | None:
    if not stat.S_ISREG(info.st_mode):
        return "only a plain file can be trimmed"
    for hold in [*processes.holding(info), *processes.under(path)]:
        if hold.use in (Use.MAPPED, Use.PROGRAM):
            return f"it is {hold}, which a trim could crash"
    parent = os.path.dirname(path)
    if database := database_among(os.listdir(parent)) or _server_above(parent):
        return f"it is in a {database} folder, where a log can be the data itself"
    if info.st_nlink > 1:
        return "it has another hard link, which would lose the same lines"
    if info.st_size < HEAD + TAIL + _WORTHWHILE:
        return (
            f"at {size(info.st_size)} it is too small to gain: a trim keeps the first 1 MiB and last 10 MiB"
        )
    return None


def _server_above(folder: str) -> str | None:
    marked = (
        server
        for above in lineage(folder)
        for mark, server in SERVER_MARKS.items()
        if look(os.path.join(above, mark))
    )
    return next(marked, None)


def offer_trim(path: str, processes: Processes) -> int | None:
    """What trimming would free, if this is a log of over 100 MB that can be trimmed."""
    info = look(path)
    if info is None or allocated(info) <= OFFERED_OVER or not is_log(path):
        return None
    cut = examine(path, processes)
    return cut.frees if isinstance(cut, Cut) else None


def find(view: View) -> Iterator[Ruling | Note]:
    if not view.proposing:
        return
    for path in dict.fromkeys(_candidates(view)):
        check_stop(view.stop)
        if not is_log(path) or not view.wants(path) or view.mounts.holding(path).may_hang:
            continue
        if "/.aioson/" in path:  # its own rule knows which of those are logs and which are project memory
            continue
        if offer_trim(path, view.processes) and (info := look(path)):
            writers = dict.fromkeys(hold.process for hold in view.processes.holding(info) if hold.writing)
            what = "a container's log" if path.endswith("-json.log") else "a text log"
            yield Ruling(
                path,
                Kind.LOG,
                Verdict.OWNER,
                (
                    f"{what} of {size(allocated(info))}",
                    *(f"{writer} keeps writing to it, and need not be stopped" for writer in writers),
                ),
                CONSEQUENCE,
                category="Big logs to trim",
                action=Action.TRIM,
                proposed=True,
            )


def _candidates(view: View) -> Iterator[str]:
    """What a scan came across, what is being written, and the places where logs are known to swell."""
    yield from view.found
    for hold in view.processes.holds:
        if hold.writing and hold.inode and not hold.deleted and is_log(hold.path):
            info = look(hold.path)  # a path inside a container may name some other file of ours
            if info and (info.st_dev, info.st_ino) == hold.inode:
                yield hold.path
    host = view.host
    places = [host.at("/var/log"), host.at("/var/lib/docker/containers")]
    for place in map(os.path.realpath, [*places, *(f"{home.path}/logs" for home in host.homes)]):
        for path, info in children(place) if view.wants(place) else ():
            inside = children(path) if stat.S_ISDIR(info.st_mode) else [(path, info)]
            yield from (file for file, about in inside if allocated(about) > OFFERED_OVER)
