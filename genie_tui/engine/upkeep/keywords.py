"""Whether two short texts are about the same thing."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

_WORD = re.compile(r"\w{3,}")
_RAREST, _NEAREST = 20, 50
_FILLER = re.compile(
    "the|and|for|with|from|into|that|this|these|when|what|how|you|your|are|can|will|not|any|all|its|via"
    "|use|uses|used|using|user|skill|skills"
)


def keywords(text: str) -> frozenset[str]:
    return frozenset(
        word.removesuffix("s") for word in _WORD.findall(text.lower()) if not _FILLER.fullmatch(word)
    )


def alike_pairs(texts: Sequence[frozenset[str]]) -> Iterator[tuple[int, int]]:
    """The places of texts that are alike, in linear time. Past 50 texts with one word, some are missed.

    Two texts that share half their words must share one among the rarer half of each.
    """
    frequency = Counter(word for text in texts for word in text)
    having: dict[str, list[int]] = {}
    for place, text in enumerate(texts):
        shared = sorted(
            (word for word in text if frequency[word] > 1), key=lambda word: (frequency[word], word)
        )
        rare = shared[: max(0, len(shared) - (len(text) - 1) // 2)][:_RAREST]
        candidates = {earlier for word in rare for earlier in having.get(word, [])[-_NEAREST:]}
        yield from ((earlier, place) for earlier in sorted(candidates) if _alike(texts[earlier], text))
        for word in rare:
            having.setdefault(word, []).append(place)


def _alike(one: frozenset[str], other: frozenset[str]) -> bool:
    """Whether each shares at least half of its keywords with the other. One word is no evidence."""
    shared = len(one & other)
    return shared > 1 and 2 * shared >= max(len(one), len(other))
