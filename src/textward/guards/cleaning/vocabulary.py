"""The words that the cleaner knows, from English and from the user's data, and searches among them."""

import math
import re
from collections.abc import Mapping
from functools import cached_property

from textward.text.spelling import english, is_foreign
from textward.text.spelling.near_words import NearWords
from textward.text.word_lists import LONGEST_TARGET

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
        return (self._one_slip if slips == 1 else self._two_slips)(word)

    def matching(self, masked: str) -> list[str]:
        """The targets that have some letter for each asterisk, and otherwise the same."""
        if len(masked) not in self._lists:
            self._lists[len(masked)] = "\n".join(["", *self._one_slip.by_length.get(len(masked), ())])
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
    def _one_slip(self) -> NearWords:
        return NearWords((word for word in self.targets if len(word) <= LONGEST_TARGET), 1)

    @cached_property
    def _two_slips(self) -> NearWords:
        far = (
            word for word, zipf in self.targets.items() if zipf >= _RAREST_FAR_TARGET and len(word) <= LONGEST_TARGET
        )
        return NearWords(far, 2)
