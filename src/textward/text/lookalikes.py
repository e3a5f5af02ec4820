"""Letters that look the same, from Unicode's list of confusable characters."""

import unicodedata
from functools import cache

from confusable_homoglyphs import confusables

_SCRIPTS = ("CYRILLIC", "GREEK", "LATIN", "ARMENIAN")  # in order of how well ordinary fonts match them


@cache
def lookalikes(letter: str) -> tuple[str, ...]:
    """Letters of the same case that pass for `letter`, most convincing first."""
    confusable = {entry["c"] for entry in confusables.confusables_data.get(letter, ())}
    ranked = [
        (_SCRIPTS.index(script), other)
        for other in confusable
        if len(other) == 1
        and other.isalpha()
        and unicodedata.is_normalized("NFKC", other)
        and unicodedata.category(other) == unicodedata.category(letter)
        and (script := unicodedata.name(other, "?").split()[0]) in _SCRIPTS
    ]
    return tuple(other for _, other in sorted(ranked))


def looks_the_same(word: str, other: str) -> bool:
    return len(word) == len(other) and all(a == b or b in lookalikes(a) for a, b in zip(word, other, strict=True))
