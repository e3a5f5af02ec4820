"""SEM (Wang et al. 2021): the model reads each cluster of synonyms as its most frequent word."""

from collections.abc import Callable, Sequence
from functools import lru_cache

from textward.errors import InputError
from textward.text.lexicon import load_lexicon
from textward.text.neighbours import words_by_frequency
from textward.text.opposites import are_opposites
from textward.text.synonym_code import CODABLE, SynonymCode
from textward.text.tones import MARKED, tones
from textward.text.word_lists import is_function_word, is_negation, is_number_word, is_offensive
from textward.training.parts import Setup, Texts

_SAMPLED_ROWS, _SAMPLED_CHARACTERS = 1000, 2000
_LEAST_CHANGED = 0.05  # of the words


class Sem(Texts):
    """The code comes from the shipped tables alone, so it holds nothing of the user's data."""

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        clusters = english_clusters(self.settings.neighbours, self.settings.distance)
        code = SynonymCode(clusters, setup.classifier.special_tokens().every)
        rows = setup.examples[:: max(1, len(setup.examples) // _SAMPLED_ROWS)]
        words = [word for row in rows for text in row.fields for word in text[:_SAMPLED_CHARACTERS].split()]
        changed = sum(code.written(word) != word for word in words) / max(1, len(words))
        if changed < _LEAST_CHANGED:
            raise InputError(
                f"The method {setup.method} merges English synonyms, and would change only {changed:.1%} of the words "
                "in this data. If the data is English, raise --set distance=...; if not, choose another method."
            )
        setup.classifier.synonym_code = code


@lru_cache(maxsize=2)
def english_clusters(neighbours: int, distance: float) -> dict[str, list[str]]:
    lexicon, least_cosine = load_lexicon(), round(1 - distance / 2, 9) + 1e-9  # the distance must be under, not at
    words = [word for word in words_by_frequency() if CODABLE.fullmatch(word) and not _stands_alone(word)]
    return clustered(words, lambda word: lexicon.neighbours(word, least_cosine)[:neighbours])


def clustered(words: Sequence[str], synonyms: Callable[[str], Sequence[str]]) -> dict[str, list[str]]:
    """For each code, the other words that it stands for. `words` come by falling frequency, synonyms nearest first."""
    known = set(words)
    codes: dict[str, str] = {}
    members: dict[str, list[str]] = {}

    def admits(code: str, word: str) -> bool:
        """A chain of synonyms can lead from a word to its opposite, so every member has a say."""
        return not any(_clash(word, member) for member in members.get(code, ()))

    for word in words:
        if word in codes:
            continue
        near = [other for other in synonyms(word) if other in known]
        code = next((codes[other] for other in near if other in codes and admits(codes[other], word)), word)
        for other in (word, *near):
            if other not in codes and admits(code, other):
                codes[other] = code
                members.setdefault(code, []).append(other)
    return {code: cluster[1:] for code, cluster in members.items() if len(cluster) > 1}


def _stands_alone(word: str) -> bool:
    """Words that are near in the vectors and yet not alike: "but" and "just", or an insult and a mild word."""
    return is_negation(word) or is_number_word(word) or is_function_word(word) or is_offensive(word)


def _clash(word: str, other: str) -> bool:
    first, second = tones().get(word, 0), tones().get(other, 0)
    return (min(first, second) <= -MARKED and max(first, second) >= MARKED) or are_opposites(word, other)
