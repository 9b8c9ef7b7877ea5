"""Text files as editors save them."""

import re
from functools import lru_cache

# Left to choose among all that it knows, charset_normalizer garbles paths written in cp1252.
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]
_PASTED_INDENT = re.compile("(?m)^[ \xa0]+|(?<=[:-])\xa0+|(?<!\xa0)\xa0+$")


@lru_cache(maxsize=32)  # keep lists are read again before every deletion
def encoding_of(data: bytes) -> str:
    """The codec that reads these bytes. Raises `ValueError` if they are not text."""
    from charset_normalizer import from_bytes  # slow to import, and many runs read no text

    matches = from_bytes(data, cp_isolation=_ENCODINGS, threshold=1, preemptive_behaviour=False)
    if not matches:
        raise ValueError("it is not text; save it as UTF-8")
    # The library ranks readings by how much they resemble prose, which a short list of paths does not.
    return max(matches, key=lambda one: (_ascii_share(str(one)), one.encoding == "utf_8")).encoding


def _ascii_share(text: str) -> int:
    return len(text.encode("ascii", "ignore")) - 3 * text.count("\0")


def decode(data: bytes) -> str:
    """The text, with plain line ends. Raises `ValueError` if it is not text."""
    return tidied(data.decode(encoding_of(data))) if data else ""


def tidied(text: str) -> str:
    # Marks turn up inside a file when two files are joined; Ctrl+Z is how DOS ends one.
    text = text.replace("\ufeff", "").rstrip("\x1a").replace("\r\n", "\n").replace("\r", "\n")
    return _PASTED_INDENT.sub(lambda gap: " " * len(gap[0]), text) if "\xa0" in text else text
