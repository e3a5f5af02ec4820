"""What is known of words before any data is seen. NOTICE.txt names the tables' sources and builders."""

import hashlib
import lzma
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

FOLDER = Path(__file__).parent
LETTERS = " abcdefghijklmnopqrstuvwxyz"  # the space stands for a word's edge
USUAL = "!"
"""In the filter of foreign words, this is put before those that are among a language's commonest."""
PAIR_CORPUS, RAREST_PAIR = 1.025e12, 1e5
"""The words of the text that `pair_lifts` was counted in, and the count from which it lists a pair."""

_PROBES = 5
_CODES = {letter: code for code, letter in enumerate(LETTERS)}


class English(NamedTuple):
    """Zipf frequencies of lower-case spellings: 3 is once in a million words, 6 once in a thousand."""

    words: dict[str, float]
    """Those in the dictionary."""
    names: dict[str, float]
    others: dict[str, float]
    """Seen in English text: more names, slang, abbreviations, and some slips."""


@cache
def english() -> English:
    table = English({}, {}, {})
    for line in lzma.decompress((FOLDER / "english.tsv.xz").read_bytes()).decode().splitlines():
        kind, zipf, words = line.split("\t")
        getattr(table, kind).update(dict.fromkeys(words.split(), float(zipf)))
    return table


@cache
def pair_lifts() -> dict[str, dict[str, int]]:
    """For a word and one that follows it: how much more often than by chance, in tenths of a power of ten."""
    rows = (line.split("\t") for line in lzma.decompress((FOLDER / "pairs.tsv.xz").read_bytes()).decode().split("\n"))
    return {
        first: dict(zip(map(sys.intern, seconds.split()), map(int, lifts.split()), strict=True))
        for first, seconds, lifts in rows
    }


def is_foreign(word: str) -> bool:
    """Whether another language uses the word about as much as English does, or more. Wrong for 2% of other strings."""
    bits = _read("foreign.bin")
    return all(bits[bit >> 3] >> (bit & 7) & 1 for bit in filter_bits(word, 8 * len(bits)))


def filter_bits(word: str, size: int) -> Iterator[int]:
    """The word's places in a Bloom filter."""
    digest = hashlib.blake2b(word.encode(errors="replace"), digest_size=8).digest()
    first, step = divmod(int.from_bytes(digest), 1 << 32)
    return ((first + probe * step) % size for probe in range(_PROBES))


def surprise(word: str) -> float:
    """Minus the logarithm, to base 10, of the chance that a rare name or coinage is spelt so."""
    tenths = _read("trigrams.bin")
    return sum([tenths[index] for index in trigrams(word)]) / 10


def trigrams(word: str) -> Iterator[int]:
    index = 0
    for letter in word + " ":
        index = index % len(LETTERS) ** 2 * len(LETTERS) + _CODES.get(letter, 0)
        yield index


@cache
def _read(name: str) -> bytes:
    return (FOLDER / name).read_bytes()
