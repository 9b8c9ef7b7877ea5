"""Whether two short texts are about the same thing."""

import re

_WORD = re.compile(r"\w{3,}")
_FILLER = re.compile(
    "the|and|for|with|from|into|that|this|these|when|what|how|you|your|are|can|will|not|any|all|its|via"
    "|use|uses|used|using|user|skill|skills"
)


def keywords(text: str) -> frozenset[str]:
    return frozenset(
        word.removesuffix("s") for word in _WORD.findall(text.lower()) if not _FILLER.fullmatch(word)
    )


def alike(one: frozenset[str], other: frozenset[str]) -> bool:
    """Whether each shares at least half of its keywords with the other. One word is no evidence."""
    shared = len(one & other)
    return shared > 1 and 2 * shared >= max(len(one), len(other))
