"""The table names of a SQLite file that SQLite itself cannot open, because it is compressed or in an archive.

It reads the schema's b-tree in page order (https://www.sqlite.org/fileformat2.html), so a stream will do.
"""

import heapq
import struct
from collections.abc import Iterator
from typing import Protocol

_HEADER = 100
_INTERIOR, _LEAF = 5, 13
_ENCODINGS = {2: "utf-16-le", 3: "utf-16-be"}
_MOST_PAGES = 20_000


class Readable(Protocol):
    def read(self, size: int, /) -> bytes: ...

    def seek(self, offset: int, /) -> int:
        """A stream raises `ValueError` if asked to go back."""


def least_size(head: bytes) -> int:
    """The least that a database with this header can measure."""
    changes, pages, valid_for = struct.unpack_from(">24xII60xI", head.ljust(_HEADER, b"\0"))
    return _page_size(head) * int(max(pages, 1) if changes == valid_for else 1)


def table_names(file: Readable) -> set[str]:
    """Raises `ValueError` if the schema cannot be read."""
    try:
        header = file.read(_HEADER)
        encoding = _ENCODINGS.get(header[59], "utf-8")
        rows = (_texts(record, encoding) for record in _records(file, header))
        return {name for kind, name in rows if kind == "table" and not name.startswith("sqlite_")}
    except (ValueError, LookupError, struct.error) as error:
        raise ValueError("its list of tables cannot be read") from error


def _page_size(head: bytes) -> int:
    size = int.from_bytes(head[16:18])
    return 65536 if size == 1 else max(size, 512)


def _records(file: Readable, header: bytes) -> Iterator[memoryview]:
    size, waiting = _page_size(header), [1]
    seen: set[int] = set()
    while waiting:
        number = heapq.heappop(waiting)
        if number < 1 or number in seen or len(seen) + len(waiting) > _MOST_PAGES:
            raise ValueError(number)
        seen.add(number)
        start = _HEADER if number == 1 else 0
        file.seek((number - 1) * size + start)
        page = memoryview(header[:start] + file.read(size - start))
        kind, cells, rightmost = struct.unpack_from(">B2xH3xI", page, start)
        if kind not in (_INTERIOR, _LEAF) or len(page) < size:
            raise ValueError(number)
        offsets = struct.unpack_from(f">{cells}H", page, start + (8 if kind == _LEAF else 12))
        if kind == _LEAF:  # each record follows its length and its row id
            yield from (page[_number(page, _number(page, at)[1])[1] :] for at in offsets)
        else:
            for child in (rightmost, *(int.from_bytes(page[at : at + 4]) for at in offsets)):
                heapq.heappush(waiting, child)


def _texts(record: memoryview, encoding: str) -> tuple[str, str]:
    """The first two columns of a row of the schema: the type of a thing, and its name."""
    body, at = _number(record, 0)
    kind, at = _number(record, at)
    name, _ = _number(record, at)
    middle = body + (kind - 13) // 2
    end = middle + (name - 13) // 2
    return str(record[body:middle], encoding), str(record[middle:end], encoding, "replace")


def _number(data: memoryview, at: int) -> tuple[int, int]:
    """A variable-length integer, and where it ends."""
    value = 0
    for end in range(at, at + 9):
        value = value << 7 | data[end] & 0x7F
        if data[end] < 0x80:
            break
    return value, end + 1
