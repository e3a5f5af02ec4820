"""Words with their spans, in any script."""

from collections.abc import Sequence
from typing import NamedTuple

import regex

from textward.text.edits import Fields

_LETTERS = r"[[\p{L}\p{N}]--\p{Han}][[\p{L}\p{N}\p{M}_]--\p{Han}]*+"
_EDGE = r"(?!(?<=[\w--\p{Han}])[\w--\p{Han}])"  # anywhere but between two letters
# Without a path, only endings that are seldom the first word after a full stop make a link.
_DOMAINS = (
    "com|org|net|edu|gov|info|biz|app|dev|xyz|mobi|online|site|shop|store|club|link|live|top|win|icu|vip|"
    "io|ly|co|cc|gl|gg|tk|ml|ws|tv|eu|uk|de|fr|es|nl|pl|ch|ru|ua|cn|jp|kr|br|mx|au|nz|ca|ng|za"
)
_TOKEN = regex.compile(
    rf"""
    (?=\S) (?:
      (?-i:[a-zA-Z]++)(?!\S)  # most words, which need none of the tests below
    | (?P<markup> </?[a-z][a-z0-9]{{0,12}}(?:\s[\w-]{{1,30}}=[^<>]{{0,500}})?\s?/?> | &\#?\w{{1,10}}; | \#\d{{1,6}}; )
    | (?P<address>
          (?:[a-z]{{3,5}}://|www\.)[^\s<>"\p{{Han}}]++
        | [\w.+-]{{1,64}}+@[\w-]++(?:\.[\w-]++)++
        | @[\w--\p{{Han}}]++
        | (?:[a-z0-9-]{{1,63}}+\.){{1,4}}(?:[a-z]{{2,24}}+/[^\s<>"]++ | (?:{_DOMAINS})\b)
      )
    | \p{{Han}}
    | (?:\p{{L}}\.){{2,8}}+(?!\p{{L}})
    | {_LETTERS} (?: (?: ['’ʼ´`\-\u2010\u2011] | &(?:\#0?39|apos); | \p{{Cf}}++ | (?<=\d)[.,:/](?=\d) ) {_LETTERS} )*+
    )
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


def context_of(words: Sequence[Word], position: int) -> tuple[list[str], list[str]]:
    """The words around one, as a lexicon wants them."""
    field = words[position].field
    before, after = words[max(0, position - 4) : position], words[position + 1 : position + 4]
    return [w.text for w in before if w.field == field], [w.text for w in after if w.field == field]


def phrase_positions(fields: Fields, words: Sequence[Word], phrases: Sequence[str]) -> set[int]:
    """The positions of the words that overlap any of `phrases`, whatever their case and spacing."""
    patterns = [r"\s+".join(map(regex.escape, phrase.split())) for phrase in phrases if phrase.strip()]
    covered = {
        (field, offset)
        for pattern in patterns
        for field, text in enumerate(fields)
        for match in regex.finditer(f"{_EDGE}{pattern}{_EDGE}", text, regex.IGNORECASE | regex.VERSION1)
        for offset in range(*match.span())
    }
    if not covered:
        return set()
    return {
        position
        for position, word in enumerate(words)
        if any((word.field, offset) in covered for offset in range(word.start, word.end))
    }


def cased_like(old: str, new: str) -> str:
    capitals, small = sum(map(str.isupper, old)), sum(map(str.islower, old))
    if capitals > max(1, 2 * small):
        return new.upper()
    return new[0].upper() + new[1:] if old[0].isupper() else new
