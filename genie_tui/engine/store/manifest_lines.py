"""The lines of a manifest. Each is a JSON object, but for the lists of files, which format 2 keeps short.

Such a line is `[shared, rest, files]`. Its folder is the first `shared` characters of the folder before it
(after a `begin`, of that item's path) followed by `rest`. `files` has a name, allocated bytes, size and
mtime for each; where that is long, it is one string: the same JSON, compressed by zlib, in base 64.
"""

import base64
import json
import zlib
from collections.abc import Iterator, Sequence
from typing import Any, BinaryIO

from genie_tui.engine.text import MIB

FORMAT = 2
Record = dict[str, Any]
_PLAIN_BYTES_A_FILE = 48
_LONGEST_LINE = 64 * MIB
_MOST_DAMAGE = 100
_WHOLE_UP_TO, _OTHERWISE_READ = 512 * MIB, 4 * MIB


def as_line(record: object) -> bytes:
    return json.dumps(record, separators=(",", ":")).encode() + b"\n"


def files_line(before: str, folder: str, rows: Sequence[tuple[str, int, int, int]]) -> bytes:
    shared = len(before)
    while not folder.startswith(before[:shared]):
        shared = max(0, before.rfind("/", 0, shared))
    files = as_line(rows)[:-1]
    if len(files) > _PLAIN_BYTES_A_FILE * len(rows):
        files = min(files, b'"%s"' % base64.b64encode(zlib.compress(files)), key=len)
    return b"[%d,%s,%s]\n" % (shared, json.dumps(folder[shared:]).encode(), files)


def records(file: BinaryIO, with_files: bool = True) -> Iterator[tuple[int, Record] | str]:
    """Each record with its line number, spelled out as in format 1; or a sentence on what is wrong."""
    length, folder, damaged = file.seek(0, 2), "", 0
    file.seek(0)
    if too_big := length > _WHOLE_UP_TO:
        yield f"it is larger than {_WHOLE_UP_TO // MIB} MiB, so only its start was read"
    longest = _OTHERWISE_READ if too_big else _LONGEST_LINE
    for number, line in enumerate(iter(lambda: file.readline(longest), b""), 1):
        if damaged > _MOST_DAMAGE or (too_big and file.tell() > _OTHERWISE_READ):
            return
        if not with_files and line.startswith((b"[", b'{"record":"removing"')) and number > 1:
            continue
        try:
            record = _spelled_out(json.loads(line), folder)
            if record.get("format", FORMAT) not in (1, FORMAT):
                yield f"it has format {ascii(record['format'])[:20]}, and this genie reads 1 and {FORMAT}"
                return
            folder = record["path"] if record["record"] == "begin" else record.get("folder", folder)
            yield number, record
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError, zlib.error):
            folder, damaged = "", damaged + 1  # the folders that build on this line are unknown too
            yield damage_at(number)
            if len(line) == longest:
                return


def damage_at(number: int) -> str:
    return f"line {number} is damaged or cut short"


def _spelled_out(record: Any, before: str) -> Any:
    if not isinstance(record, list):
        return record
    shared, rest, files = record
    if not 0 <= shared <= len(before):
        raise ValueError
    if isinstance(files, str):
        files = json.loads(zlib.decompressobj().decompress(base64.b64decode(files), 4 * MIB))
    return {"record": "removing", "folder": before[:shared] + rest, "files": files}
