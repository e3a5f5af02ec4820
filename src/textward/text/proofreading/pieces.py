"""A text as the proofreader sees it: words, the parts of compound ones, and pauses."""

import re
from typing import NamedTuple

from textward.text.spelling import english
from textward.text.word_lists import CLITICS, LONGEST_WORD
from textward.text.words import split_words

PAUSE = "."
"""Stands for any punctuation, and for a text's two ends."""

SIGILS = "@#"
"""They begin a handle or a hashtag, and are part of its piece."""

_PAUSING = re.compile(r"[.,;:!?()\[\]\n<\"]|--|[–—]")
_PART = re.compile(r"[^'’`\-\u2010\u2011]+")
_LEADING = frozenset("#.,?!_")  # before a word, they begin a hashtag or are a slip
_CURRENCIES = frozenset("$£€¥")
_MAY_BE_A_SLIP = re.compile(r"@\w+|[a-z]{3,}\.[a-z]{2,4}")  # "lov.ly"
_AFTER_APOSTROPHE = CLITICS | {"t", "em"}


class Piece(NamedTuple):
    start: int
    end: int
    word: str
    """In lower case."""
    is_fixed: bool = False
    """Whether it stays as it is, unless it proves to be the end of a broken word."""


def split_pieces(text: str) -> list[Piece]:
    """The first and the last are pauses."""
    pieces, done, whole = [Piece(0, 0, PAUSE, True)], 0, english().words
    for _, start, end, written, is_address in split_words((text,)):
        sign = text[start - 1 : start]
        if sign in _LEADING and written.isalpha() and text[max(0, start - 2) : start - 1] in ("", " "):
            start, written = start - 1, sign + written
        if done and text[done:start] != " " and _PAUSING.search(text, done, start):
            pieces.append(Piece(done, start, PAUSE, True))
        word, done = written.lower().replace("’", "'"), end
        if len(word) != len(written) or len(word) > LONGEST_WORD:  # "İ" grows
            pieces.append(Piece(start, end, word[:LONGEST_WORD], True))
        elif word[0] == "@" and sign.isalnum():  # no handle, but a sign inside a word
            pieces.append(Piece(start + 1, end, word[1:]))
        elif is_address or (sign in _CURRENCIES and word[0].isdigit()):
            pieces.append(Piece(start, end, word, not _MAY_BE_A_SLIP.fullmatch(word)))
        elif word in whole or word.isalnum() or word[0] == sign:
            is_stem = text[end : end + 4].lower() in (" n't", " n’t")  # as in "ca n't"
            pieces.append(Piece(start, end, word, is_stem or _is_clitic(text, start, word)))
        else:
            pieces += [
                Piece(start + part.start(), start + part.end(), part[0], _is_clitic(word, part.start(), part[0]))
                for part in _PART.finditer(word)
            ]
    pieces.append(Piece(len(text), len(text), PAUSE, True))
    return pieces


def _is_clitic(text: str, start: int, word: str) -> bool:
    return word in _AFTER_APOSTROPHE and text[start - 1 : start] in ("'", "’", "`")
