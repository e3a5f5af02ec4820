"""Build the cleaner's tables. A change to them raises `RULES_VERSION` in `guards/cleaning/cleaner.py`."""

import argparse
import lzma
import string
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import regex
import wordfreq

from textward.guards.cleaning.letters import plain
from textward.text.spelling import FOLDER, LETTERS, USUAL, filter_bits, trigrams

LANGUAGES = "bg ca cs da de el es fi fil fr hu id is it lt lv mk ms nb nl pl pt ro ru sh sk sl sv tr uk vi"
UNSEEN = 0.8  # the Zipf frequency of a dictionary word that wordfreq lacks
RAREST_OTHER = 1.3
USUAL_FROM = 4.6
BITS_A_WORD = 8
LATIN_WORD = regex.compile(r"\p{Latin}+(?:'\p{Latin}+)?")
CYRILLIC_WORD = regex.compile(r"\p{Cyrillic}+")
CLITICS = {"n't": 6.0, "na": 4.0}  # as tokenisers write "do n't" and "gon na"
VOWELS = "aeiou"


def frequencies(language: str, size: str) -> dict[str, float]:
    bands = wordfreq.get_frequency_list(language, size)
    return {word: round(9 - index / 100, 1) for index, band in enumerate(bands) for word in band}


def usual_slips(word: str) -> Iterator[str]:
    """What a writer may have meant who swapped two inner letters, dropped one, or was unsure of a vowel or a double."""
    for index in range(1, len(word)):
        before, letter, after = word[:index], word[index], word[index + 1 :]
        yield before + letter * 2 + after
        if letter == before[-1]:
            yield before + after
        if after:
            yield before + after[0] + letter + after[1:]
        if len(word) > 6 and after:
            yield from (before + lost + letter + after for lost in string.ascii_lowercase)
            if letter in VOWELS:
                yield from (before + vowel + after for vowel in ("", *VOWELS))


def english_kinds(zipfs: dict[str, float], lists: list[Path]) -> dict[str, dict[str, float]]:
    entries = {entry for path in lists for entry in path.read_text(encoding="utf-8").split()}
    entries = {entry for entry in entries if not entry.endswith("'s") or zipfs.get(entry, 0) >= 5}
    words = {entry: zipfs.get(entry, UNSEEN) for entry in entries if entry.islower()} | CLITICS
    words |= {word: zipfs[word] for word in ("i", "i'm", "i've", "i'll", "i'd")}
    names = {name: zipfs.get(name, UNSEEN) for name in map(str.lower, entries) if name not in words}

    def is_misspelt(word: str) -> bool:  # a frequency list counts "recieve" and "definately" too
        if len(word) < 5 or (len(word) < 7 and zipfs[word] >= 3):  # more likely a name, as "manny" is
            return False
        return any(words.get(meant, 0) >= max(zipfs[word] + 1.4, 3.3) for meant in usual_slips(word))

    others = {
        word: zipf
        for word, zipf in zipfs.items()
        if zipf >= RAREST_OTHER and word not in words and word not in names and not word.endswith("'s")
        if LATIN_WORD.fullmatch(word) and not is_misspelt(word)
    }
    return {"words": words, "names": names, "others": others}


def english_table(kinds: dict[str, dict[str, float]]) -> bytes:
    bands = defaultdict(list)
    for kind, words in kinds.items():
        for word, zipf in sorted(words.items()):
            bands[kind, -zipf].append(word)
    lines = (f"{kind}\t{-rarity}\t{' '.join(words)}" for (kind, rarity), words in sorted(bands.items()))
    return lzma.compress("\n".join(lines).encode())


def foreign_filter(english: dict[str, float]) -> bytes:
    keys = set()
    for language in LANGUAGES.split():
        for word, zipf in frequencies(language, "small").items():
            if word.isalpha() and zipf >= english.get(word, 0) - 0.3:  # every list holds some English
                keys |= {word, USUAL + word} if zipf >= USUAL_FROM else {word}
    for language in ("ru", "uk"):  # rare words too, if they look like English ones
        for word, zipf in frequencies(language, "large").items():
            if zipf >= 2 and CYRILLIC_WORD.fullmatch(word) and english.get(plain(word), 0) >= 3:
                keys.add(word)
    bits = np.zeros(len(keys) * BITS_A_WORD // 8 * 8, dtype=bool)
    bits[[bit for key in keys for bit in filter_bits(key, len(bits))]] = True
    return np.packbits(bits, bitorder="little").tobytes()


def trigram_table(words: list[str]) -> bytes:
    indices = [index for word in words if word.isascii() and word.isalpha() for index in trigrams(word)]
    counts = np.bincount(indices, minlength=len(LETTERS) ** 3).reshape(-1, len(LETTERS)) + 0.1
    return np.round(-10 * np.log10(counts / counts.sum(axis=1, keepdims=True))).astype(np.uint8).tobytes()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lists", type=Path, nargs="+", help="the lists of Debian's wamerican-large and wbritish-large")
    zipfs = frequencies("en", "large")
    kinds = english_kinds(zipfs, parser.parse_args().lists)
    tables = {
        "english.tsv.xz": english_table(kinds),
        "foreign.bin": foreign_filter(zipfs),
        "trigrams.bin": trigram_table([word for words in kinds.values() for word in words]),
    }
    for name, table in tables.items():
        (FOLDER / name).write_bytes(table)
        print(f"{name}: {len(table) / 1e6:.2f} MB")


if __name__ == "__main__":
    main()
