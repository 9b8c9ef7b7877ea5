"""A finished scan, cut down to its biggest folders and files, so that the next one can tell what grew."""

import contextlib
import hashlib
import heapq
import json
import os
import zlib
from collections.abc import Mapping
from dataclasses import dataclass

from genie_tui.engine.errors import GenieError, cause
from genie_tui.engine.scan.tree import Tree
from genie_tui.engine.session import Session
from genie_tui.engine.store.folder import make_folder, write_whole
from genie_tui.engine.system.host import Host
from genie_tui.engine.system.mounts import read_mounts
from genie_tui.engine.system.paths import children, read_whole
from genie_tui.engine.system.volumes import volume_of
from genie_tui.engine.text import MIB, show

_VERSION = 1
_FOLDER = "scans"
_MOST_SUMMARIES = 12
_MOST_FOLDERS = 10_000
_MOST_FILES = 1000
_MOST_STORED, _MOST_UNPACKED = MIB // 2, 16 * MIB
_SPARE_BYTES, _SPARE_INODES = 32 * MIB, 100


@dataclass(frozen=True)
class Summary:
    path: str
    time: float
    mount: str
    """Where the scanned volume was mounted."""
    sizes: Mapping[str, int]
    folder_floor: int
    """No folder that is missing from `sizes` was bigger than this."""
    file_floor: int
    unreadable: list[str]


def save_summary(session: Session, tree: Tree) -> None:
    """Remember a finished scan, if the session may write and there is room. Failing to is no error."""
    host = session.host
    if not session.may_write or tree.root.pending:
        return
    with contextlib.suppress(OSError):
        if _has_room(host) and (data := _packed(tree, host.clock())):
            folder = make_folder(host, host.state_dir, _FOLDER)
            write_whole(_file_for(host, tree.path), data)
            newest_first = sorted(children(folder), key=lambda child: -child[1].st_mtime_ns)
            for path, _ in newest_first[_MOST_SUMMARIES:]:
                if ".summary" in os.path.basename(path):
                    os.unlink(path)


def load_summary(host: Host, path: str) -> Summary | None:
    """The saved scan of this very folder. Raises `GenieError` if it cannot be used."""
    file = _file_for(host, path)
    try:
        return _unpacked(read_whole(file, _MOST_STORED), path)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        fault = f"cannot be read ({cause(error)})"
    except (ValueError, TypeError, KeyError, RecursionError, zlib.error):
        fault = "is damaged, or from another version of genie"
    raise GenieError(f"the saved scan {show(file)} {fault}; browsing {show(path)} saves a new one")


def _file_for(host: Host, path: str) -> str:
    name = hashlib.sha256(os.fsencode(path)).hexdigest()[:16]
    return os.path.join(host.state_dir, _FOLDER, name + ".summary")


def _has_room(host: Host) -> bool:
    volume = volume_of(os.path.realpath(host.state_dir))
    return volume.free_bytes >= _SPARE_BYTES and (not volume.inodes or volume.inodes_free >= _SPARE_INODES)


def _packed(tree: Tree, now: float) -> bytes | None:
    """Where names are very long, fewer of them are kept."""
    for share in (1, 10, 100):
        summary = _summarised(tree, now, _MOST_FOLDERS // share, _MOST_FILES // share)
        text = json.dumps({"version": _VERSION, **vars(summary)}, separators=(",", ":")).encode()
        if len(text) <= _MOST_UNPACKED and len(data := zlib.compress(text)) <= _MOST_STORED:
            return data
    return None


def _summarised(tree: Tree, now: float, most_folders: int, most_files: int) -> Summary:
    sizes: dict[str, int] = {}
    waiting = [(-tree.root.bytes, tree.path, tree.root)]
    while waiting and len(sizes) < most_folders:  # biggest first, so most of a huge tree is never visited
        _, path, node = heapq.heappop(waiting)
        sizes[path] = node.bytes
        for child in node.subfolders():
            heapq.heappush(waiting, (-child.bytes, os.path.join(path, child.name), child))
    files = tree.biggest_files()[:most_files]
    unreadable = list(tree.unreadable)
    return Summary(
        path=tree.path,
        time=now,
        mount=read_mounts().holding(tree.path).point,
        sizes=sizes | {file.path: file.bytes for file in files},
        folder_floor=-waiting[0][0] if waiting else 0,
        file_floor=files[-1].bytes if len(files) == most_files else MIB,
        unreadable=sorted(unreadable, key=len)[:most_folders],
    )


def _unpacked(data: bytes, path: str) -> Summary:
    stream = zlib.decompressobj()
    fields = json.loads(stream.decompress(data, _MOST_UNPACKED + 1))
    if not stream.eof or not isinstance(fields, dict) or fields.pop("version") != _VERSION:
        raise ValueError
    summary = Summary(**fields)
    figures = [summary.folder_floor, summary.file_floor, *dict(summary.sizes).values(), summary.sizes[path]]
    sound = all(isinstance(figure, int) and 0 <= figure < 1 << 64 for figure in figures)
    sound &= all(isinstance(name, str) for name in (summary.mount, *summary.unreadable))
    if not sound or summary.path != path or not 0 <= summary.time < 1 << 40:
        raise ValueError
    return summary
