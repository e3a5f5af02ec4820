"""Which of the user's words a guard may store: those in too many texts to point to anyone."""

from collections import Counter
from collections.abc import Callable, Iterable

from textward.text.proofreading.usage import FEWEST_TEXTS

_FEWEST_FOR_A_NAME = 12


class Holders:
    def __init__(self) -> None:
        self.texts = Counter[str]()
        """How many distinct ones hold each word."""
        self._uncapitalised = Counter[str]()
        self._seen: set[int] = set()

    def add(self, words: frozenset[str], written: Iterable[str]) -> None:
        """A text's words in lower case, and as they are written."""
        if hash(words) not in self._seen:  # copies that differ in case, numbers or links are one text
            self._seen.add(hash(words))
            self.texts.update(words)
            self._uncapitalised.update(words.intersection(written))

    def anonymous(self, is_name: Callable[[str], bool]) -> list[str]:
        return [
            word
            for word, count in self.texts.items()
            if count >= _FEWEST_FOR_A_NAME
            or (count >= FEWEST_TEXTS and 2 * self._uncapitalised[word] >= count and not is_name(word))
        ]
