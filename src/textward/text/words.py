"""Words with their spans, in any script."""

from collections.abc import Sequence
from typing import NamedTuple

import regex

from textward.text.edits import Fields

_LETTERS = r"[[\p{L}\p{N}]--\p{Han}][[\p{L}\p{N}\p{M}_]--\p{Han}]*+"
_DOMAINS = "com|org|net|edu|gov|info|biz|io|ly|co|uk|de|fr|cn|tv|app|xyz|mobi"
_TOKEN = regex.compile(
    rf"""
      (?P<markup> </?[a-z][a-z0-9]{{0,12}}(?:\s[\w-]{{1,30}}=[^<>]{{0,500}})?\s?/?> | &\#?\w{{1,10}}; | \#\d{{1,6}}; )
    | (?P<address>
          (?:[a-z]{{3,5}}://|www\.)[^\s<>"\p{{Han}}]++
        | [\w.+-]{{1,64}}+@[\w-]++(?:\.[\w-]++)++
        | @[\w--\p{{Han}}]++
        | (?:[a-z0-9-]{{1,63}}+\.){{1,4}}(?:{_DOMAINS})\b(?:/[^\s<>"]*+)?
      )
    | \p{{Han}}
    | (?:\p{{L}}\.){{2,8}}+(?!\p{{L}})
    | {_LETTERS} (?: (?: ['’ʼ\-\u2010\u2011] | \p{{Cf}}++ | (?<=\d)[.,:/](?=\d) ) {_LETTERS} )*+
    """,
    regex.VERBOSE | regex.IGNORECASE | regex.VERSION1,
)


class Word(NamedTuple):
    field: int
    start: int
    end: int
    text: str
    is_address: bool
    """A link, an e-mail address or a handle."""


def split_words(fields: Fields) -> list[Word]:
    """Contractions, hyphenated words, numbers and addresses stay whole; each Chinese character is a word.

    Punctuation, emoji and HTML markup are not words.
    """
    return [
        Word(field, match.start(), match.end(), match[0], match.lastgroup == "address")
        for field, text in enumerate(fields)
        for match in _TOKEN.finditer(text)
        if match.lastgroup != "markup"
    ]


def phrase_positions(words: Sequence[Word], phrases: Sequence[str]) -> set[int]:
    """The positions of the words that make up any of `phrases`, whatever their case."""
    lowered = [word.text.casefold() for word in words] if phrases else []
    found: set[int] = set()
    for phrase in phrases:
        wanted = [word.text.casefold() for word in split_words((phrase,))]
        for start in range(len(lowered)):
            if lowered[start : start + len(wanted)] == wanted:
                found.update(range(start, start + len(wanted)))
    return found
