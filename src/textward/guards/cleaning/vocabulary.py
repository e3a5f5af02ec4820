"""The words that the cleaner knows, from English and from the user's data, and searches among them."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cached_property

from rapidfuzz import process
from rapidfuzz.distance import OSA

from textward.guards.cleaning.tables import english, is_foreign

LONGEST_TARGET = 30
_RAREST_TARGET = 2.0
_RAREST_NAME = 3.2
_SHORTEST_NAME = 5
_RAREST_FAR_TARGET = 2.7
_ENGLISH_SHARE = 0.65


class Vocabulary:
    """Frequencies are on the Zipf scale, and 0 for what is not known."""

    def __init__(self, learnt: Mapping[str, float]) -> None:
        self.learnt = learnt
        self.english = table = english()
        self.targets = {word: zipf for word, zipf in table.words.items() if zipf >= _RAREST_TARGET}
        """The words that a repair may write."""
        for names in (table.names, table.others):
            for name, zipf in names.items():
                if zipf < _RAREST_NAME:  # the commonest come first
                    break
                if len(name) >= _SHORTEST_NAME and not re.search(r"(.)\1\1", name):
                    self.targets[name] = zipf
        for word, zipf in learnt.items():
            self.targets[word] = round(math.log10((10**zipf + 10 ** self.in_english(word)) / 2), 2)
        known = sum(10**zipf for word, zipf in learnt.items() if table.words.get(word, 0) >= 3)
        self._data_is_english = known > _ENGLISH_SHARE * sum(10**zipf for zipf in learnt.values())
        self._indexes: dict[tuple[int, int], dict[str, list[str]]] = {}
        self._lists: dict[int, str] = {}

    def in_english(self, word: str) -> float:
        table = self.english
        return table.words.get(word) or table.names.get(word) or table.others.get(word, 0.0)

    def frequency(self, word: str) -> float:
        return self.targets.get(word) or self.in_english(word)

    def is_word(self, word: str) -> bool:
        return word in self.english.words or word in self.learnt

    def is_only_learnt(self, word: str) -> bool:
        """Whether the word is of the data's own language, of which only some forms are known."""
        if word not in self.learnt or word in self.english.words:
            return False
        if self._data_is_english or word in self.english.names:
            return self.in_english(word) < 4 and is_foreign(word)
        return True

    def near(self, word: str, slips: int) -> list[str]:
        """The targets within one slip, or most of those within two."""
        found: list[str] = []
        for length in range(max(2, len(word) - slips), min(LONGEST_TARGET, len(word) + slips) + 1):
            index = self._index(length, slips)
            for key in _keys(word, length, slips, shifts=(-1, 0, 1)):
                found += index.get(key, ())
        matches = process.extract(word, found, scorer=OSA.distance, score_cutoff=slips, limit=None)
        return sorted({match[0] for match in matches})

    def matching(self, masked: str) -> list[str]:
        """The targets that have some letter for each asterisk, and otherwise the same."""
        if len(masked) not in self._lists:
            self._lists[len(masked)] = "\n".join(["", *self._by_length.get(len(masked), ())])
        return re.findall("\n(" + re.escape(masked).replace(r"\*", r"\w") + ")", self._lists[len(masked)])

    @cached_property
    def leet_handles(self) -> frozenset[str]:
        """Such as "@wful": with an "a" they are common words, and without it they are none."""
        return frozenset(
            "@" + word[1:]
            for word, zipf in self.english.words.items()
            if word[0] == "a" and zipf >= 3 and len(word) > 2 and word[1:] not in self.english.words
            if len(word) > 4 or zipf >= 5.5
            if self.in_english(word[1:]) < zipf - 1
        )

    @cached_property
    def _by_length(self) -> dict[int, list[str]]:
        groups = defaultdict(list)
        for word in self.targets:
            groups[len(word)].append(word)
        return groups

    def _index(self, length: int, slips: int) -> dict[str, list[str]]:
        """Built on demand, as one text needs few lengths."""
        if (length, slips) not in self._indexes:
            index = defaultdict(list)
            for word in self._by_length.get(length, ()):
                if slips == 1 or self.targets[word] >= _RAREST_FAR_TARGET:
                    for key in _keys(word, length, slips, shifts=(0,)):
                        index[key].append(word)
            self._indexes[length, slips] = index
        return self._indexes[length, slips]


def _keys(word: str, length: int, slips: int, shifts: tuple[int, ...]) -> Iterator[str]:
    """One more part of a word of that length than there are slips, so that one part is whole."""
    head, tail = (length // 2, (length - 1) // 2) if slips == 1 else (3, 3)
    yield "<" + word[:head]
    yield ">" + word[max(0, len(word) - tail) :]
    if slips > 1:
        yield from (word[3 + shift : 6 + shift] for shift in shifts)
