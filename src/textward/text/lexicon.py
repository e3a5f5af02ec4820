"""Where attacks and defences get their synonyms: the shipped English tables, or a user's file."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import Literal

from textward.text import grammar
from textward.text.grammar import CLASS_OF_TAG, Context
from textward.text.neighbours import LOWEST_COSINE, MOST_NEIGHBOURS, neighbour_table
from textward.text.opposites import are_opposites
from textward.text.synonym_files import read_synonym_file
from textward.text.tables import read_table, tables_digest
from textward.text.tones import is_english
from textward.text.word_lists import LONGEST_WORD, is_function_word, is_negation, is_number_word, is_offensive
from textward.text.wordnet import wordnet_synonyms

__all__ = ["Context", "Lexicon", "Source", "in_case_of", "load_lexicon", "synonyms_anywhere"]

RULES_VERSION = 2
"""Raise this whenever a change to the code or the word lists changes a lexicon's answers."""

Source = Literal["wordnet", "neighbours", "both", "held_out", "all"]

_CACHED_WORDS = 16384
_CLOSE_COSINE = 0.75
# In the table of fitting synonyms, a mark before each one tells which sources offer it. A capital means close.
_MARKS_OF_SOURCE = {"wordnet": "wb", "neighbours": "nb", "both": "wnb", "held_out": "h", "all": "wnbh"}


class Lexicon(ABC):
    """Synonyms, and judgements on swapping one word for another. Every method takes any string."""

    has_held_out = False
    """Whether it has a source that training never uses."""

    def __init__(self, name: str, content_digest: str = "") -> None:
        self.name = name
        identity = f"{RULES_VERSION} {tables_digest()} {content_digest}"
        self.fingerprint = hashlib.sha256(identity.encode()).hexdigest()[:16]

    def wordnet(self, word: str) -> Sequence[str]:
        """PWWS's candidates, sorted: the synonyms of every sense, neither inflected nor filtered."""
        return self._all_synonyms(word) if len(word) <= LONGEST_WORD else ()

    def neighbours(self, word: str, min_cosine: float = LOWEST_COSINE) -> Sequence[str]:
        """TextFooler's candidates: up to 50, nearest first, in the word's case. None has a cosine under 0.5."""
        if len(word) > LONGEST_WORD:
            return ()
        nearest = self._nearest(word.lower())[:MOST_NEIGHBOURS]
        return in_case_of(word, [new for new, cosine in nearest if cosine >= min_cosine])

    def fitting(self, word: str, context: Context, source: Source = "both") -> Sequence[str]:
        """The synonyms that fit the word's place, best first, in the word's case."""
        return in_case_of(word, self._fitting(word, context, source, close=False)) if _has_synonyms(word) else ()

    def close(self, word: str, context: Context, source: Source = "both") -> Sequence[str]:
        """Those of the fitting synonyms that mean nearly the same."""
        return in_case_of(word, self._fitting(word, context, source, close=True)) if _has_synonyms(word) else ()

    def same_part_of_speech(self, word: str, new: str, context: Context) -> bool:
        """TextFooler's check, which lets nouns and verbs stand for each other. Unknown words pass."""
        old_tag, new_tag = grammar.tag(word, context), grammar.tag(new, context)
        if old_tag is None or new_tag is None:
            return True
        classes = {CLASS_OF_TAG[old_tag], CLASS_OF_TAG[new_tag]}
        return len(classes) == 1 or classes == {"noun", "verb"}

    def are_opposites(self, word: str, new: str) -> bool:
        """Whether the words are antonyms, directly, indirectly or by a negating affix, in any case or inflection."""
        return are_opposites(word, new)

    @abstractmethod
    def _all_synonyms(self, word: str) -> Sequence[str]: ...

    @abstractmethod
    def _nearest(self, word: str) -> list[tuple[str, float]]: ...

    @abstractmethod
    def _fitting(self, word: str, context: Context, source: Source, close: bool) -> Sequence[str]: ...


class _ShippedLexicon(Lexicon):
    has_held_out = True

    def __init__(self) -> None:
        super().__init__(f"WordNet 3.0 + counter-fitted neighbours + Moby (v{RULES_VERSION})")

    def _all_synonyms(self, word: str) -> Sequence[str]:
        return wordnet_synonyms(word)

    def _nearest(self, word: str) -> list[tuple[str, float]]:
        return neighbour_table().nearest(word)

    def _fitting(self, word: str, context: Context, source: Source, close: bool) -> Sequence[str]:
        tag = grammar.tag(word, context)
        if tag is None or grammar.is_capitalised_name(word, context):
            return ()
        return _listed_synonyms(word.lower(), tag, source, close)


class _FileLexicon(Lexicon):
    def __init__(self, path: Path) -> None:
        file = read_synonym_file(path)
        super().__init__(path.name, file.digest)
        self._look_up = lru_cache(maxsize=_CACHED_WORDS // 4)(file.nearest)

    def _all_synonyms(self, word: str) -> Sequence[str]:
        return tuple(sorted(in_case_of(word, [new for new, _ in self._nearest(word.lower())])))

    def _nearest(self, word: str) -> list[tuple[str, float]]:
        return self._look_up(word)

    def _fitting(self, word: str, context: Context, source: Source, close: bool) -> Sequence[str]:
        if source == "held_out":
            return ()
        nearest = self._nearest(word.lower())
        harmless = _harmless(word, (new for new, cosine in nearest if cosine >= _CLOSE_COSINE or not close))
        if not harmless or not grammar.word_classes(word) or not is_english(word, context):
            return harmless
        # The user chose these words, so the tagger overrules them only where it is sure.
        classes = {CLASS_OF_TAG[tag] for tag in grammar.plausible_tags(word, context)}
        return [new for new in harmless if classes & (grammar.word_classes(new) or classes)]


def load_lexicon(synonyms: str | Path | None = None) -> Lexicon:
    """The shipped lexicon, or one that draws only on the given file. Tables are read on first use."""
    return _shipped_lexicon() if synonyms is None else _FileLexicon(Path(synonyms))


@cache
def _shipped_lexicon() -> Lexicon:
    return _ShippedLexicon()


def synonyms_anywhere(word: str) -> list[str]:
    """The shipped synonyms that may fit a lower-case word in some place. None is from the held-out source."""
    tags = CLASS_OF_TAG if _has_synonyms(word) else ()
    return list(dict.fromkeys(new for tag in tags for new in _marked(word, tag, "both", close=False)))


@lru_cache(maxsize=_CACHED_WORDS)
def _listed_synonyms(word: str, tag: str, source: Source, close: bool) -> tuple[str, ...]:
    return _harmless(word, _marked(word, tag, source, close))


def _marked(word: str, tag: str, source: Source, close: bool) -> list[str]:
    marks = _MARKS_OF_SOURCE[source].upper() + ("" if close else _MARKS_OF_SOURCE[source])
    return [entry[1:] for entry in read_table("fitting").get(f"{word} {tag}", "").split() if entry[0] in marks]


def _has_synonyms(word: str) -> bool:
    return not (len(word) > LONGEST_WORD or is_function_word(word) or is_negation(word) or is_number_word(word))


def _harmless(word: str, candidates: Iterable[str]) -> tuple[str, ...]:
    return tuple(
        new
        for new in candidates
        if not (is_negation(new) or is_number_word(new) or is_offensive(new) or are_opposites(word, new))
    )


def in_case_of(word: str, candidates: Sequence[str]) -> tuple[str, ...]:
    if not word[:1].isupper():
        return tuple(candidates)
    recase = str.upper if word.isupper() and len(word) > 1 else str.capitalize
    return tuple(new for new in dict.fromkeys(map(recase, candidates)) if new != word)  # "ß" and "ss" can merge
