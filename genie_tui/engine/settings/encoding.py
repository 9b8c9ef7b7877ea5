"""Text files as editors save them."""

import codecs
import re

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
)
_STRAY_BYTE = re.compile("[\udc80-\udcff]")
_PASTED_INDENT = re.compile("(?m)^[ \xa0]+|(?<=[:-])\xa0+|\xa0+$")


def encoding_of(data: bytes) -> str:
    for mark, name in _MARKS:
        if data.startswith(mark):
            return name
    head = data[:64]
    for nulls, others, name in ((head[1::2], head[::2], "utf-16-le"), (head[::2], head[1::2], "utf-16-be")):
        if nulls.count(0) * 2 > len(nulls) and 0 not in others:
            return name
    return "utf-8"


def decode(data: bytes) -> str:
    """The text, with plain line ends. Bytes that are not UTF-8 are read as Windows wrote them."""
    encoding = encoding_of(data)
    text = data.decode(encoding, "surrogateescape" if encoding.startswith("utf-8") else "replace")
    text = _STRAY_BYTE.sub(lambda byte: bytes([ord(byte[0]) & 0xFF]).decode("cp1252", "replace"), text)
    # Marks turn up inside a file when two files are joined; Ctrl+Z is how DOS ends one.
    text = text.replace("\ufeff", "").rstrip("\x1a").replace("\r\n", "\n").replace("\r", "\n")
    return _PASTED_INDENT.sub(lambda gap: " " * len(gap[0]), text) if "\xa0" in text else text
