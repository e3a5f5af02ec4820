"""How often the user's texts use each dictionary word, and the commonest way to say a thing."""

from collections import Counter
from collections.abc import Iterable, Mapping
from functools import lru_cache

from textward.text.edits import Fields
from textward.text.lexicon import in_case_of, load_lexicon
from textward.text.word_lists import LONGEST_WORD, is_negation, is_offensive, is_stop_word
from textward.text.words import Word, split_words

_CACHED_WORDS = 16384


def count_words(inputs: Iterable[Fields]) -> Counter[str]:
    return Counter(word.text.lower() for fields in inputs for word in split_words(fields) if not word.is_address)


def dictionary_words(counts: Mapping[str, int]) -> dict[str, int]:
    """Only these can be swapped, so no other word of the user's texts is kept."""
    lexicon = load_lexicon()
    return {word: counts[word] for word in sorted(counts) if lexicon.wordnet(word) or lexicon.neighbours(word)}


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
