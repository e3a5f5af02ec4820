"""How often the user's texts use each dictionary word, and the commonest way to say a thing."""

from collections import Counter
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import NamedTuple

from textward.guards.cleaning.holders import Holders
from textward.text.edits import Fields
from textward.text.grammar import is_usually_a_name
from textward.text.lexicon import in_case_of, load_lexicon
from textward.text.word_lists import LONGEST_WORD, is_negation, is_offensive, is_stop_word
from textward.text.words import Word, split_words

_CACHED_WORDS = 16384


class Frequencies(NamedTuple):
    every: list[int]
    """The count of each word, without the word."""
    kept: dict[str, int]
    """Only words that can be swapped, and that are in too many texts to point to anyone. Others count as unseen."""


def count_words(inputs: Iterable[Fields]) -> Frequencies:
    uses, holders, lexicon = Counter[str](), Holders(), load_lexicon()
    for fields in inputs:
        written = [word.text for word in split_words(fields) if not word.is_address]
        uses.update(map(str.lower, written))
        holders.add(frozenset(word.lower() for word in written if word[0].isalpha()), written)
    kept = (word for word in holders.anonymous(is_usually_a_name) if lexicon.wordnet(word) or lexicon.neighbours(word))
    return Frequencies(list(uses.values()), {word: uses[word] for word in sorted(kept)})


def may_change(word: Word) -> bool:
    plain = len(word.text) <= LONGEST_WORD and word.text.replace("-", "").isalpha()
    return plain and not (is_stop_word(word.text) or is_negation(word.text))


class CommonestSynonyms:
    """Among a word itself, its WordNet synonyms and its nearest `neighbours`. Ties go to the word, then by spelling."""

    def __init__(self, counts: Mapping[str, int], neighbours: int) -> None:
        self._counts = counts
        self._neighbours = neighbours
        self._commonest = lru_cache(_CACHED_WORDS)(self._look_up)

    def __call__(self, word: str) -> str:
        new = self._commonest(word.lower())
        return word if new == word.lower() else next(iter(in_case_of(word, [new])), word)

    def _look_up(self, word: str) -> str:
        lexicon = load_lexicon()
        others = {new.lower() for new in (*lexicon.wordnet(word), *lexicon.neighbours(word)[: self._neighbours])}
        harmless = sorted(new for new in others if new in self._counts and not (is_negation(new) or is_offensive(new)))
        return max([word, *harmless], key=lambda candidate: self._counts.get(candidate, 0))
