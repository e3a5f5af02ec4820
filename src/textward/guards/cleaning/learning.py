"""Learning the user's words, but no disguises and nothing that points to a person."""

import math
from collections.abc import Iterable

import regex

from textward.guards.cleaning.disguises import STRETCH
from textward.guards.cleaning.guesses import GAIN_OVER_COGNATE
from textward.guards.cleaning.holders import Holders
from textward.guards.cleaning.letters import STYLED
from textward.guards.cleaning.tokens import spelling, split_tokens
from textward.guards.cleaning.verdicts import judge
from textward.guards.cleaning.vocabulary import Vocabulary
from textward.text.word_lists import LONGEST_TARGET

WORD = regex.compile(rf"(?=.{{2,{LONGEST_TARGET}}}$)\p{{L}}[\p{{L}}\p{{M}}]*(?:'\p{{L}}+)?")
"""All that can be learnt: no digits or signs."""

_MOST_WORDS = 50_000
_SMALLEST_CORPUS = 100_000  # words; less data has less say in how common a word is
_OUTNUMBERED = 5
_MIXED = regex.compile(r"(?=.*\p{Latin}).*[\p{Cyrillic}\p{Greek}\p{Armenian}]")


def learn_words(texts: Iterable[str], vocabulary: Vocabulary) -> dict[str, float]:
    """The Zipf frequency of each word in enough of `texts`, whose disguises have been undone."""
    holders = Holders()
    for text in texts:
        tokens = {token for token in split_tokens(text)[1::2] if len(token) <= 2 * LONGEST_TARGET}
        holders.add(frozenset(filter(WORD.fullmatch, map(spelling, tokens))), tokens)
    counts, anonymous = holders.texts, holders.anonymous(vocabulary.english.names.__contains__)

    def is_kept(word: str) -> bool:
        if STRETCH.search(word) or STYLED.search(word) or _MIXED.match(word):
            return False
        repair = judge(word, vocabulary).repair
        if repair is None or repair.gain < GAIN_OVER_COGNATE:
            return True
        if not repair.is_spelling or sorted(word) == sorted(repair.new):
            return False
        # Slang stands beside the word it resembles; a common misspelling is far outnumbered by it.
        return counts[repair.new] < _OUTNUMBERED * counts[word]

    total = max(counts.total(), _SMALLEST_CORPUS)
    kept = sorted(filter(is_kept, anonymous), key=lambda word: (-counts[word], word))[:_MOST_WORDS]
    return {word: round(9 + math.log10(counts[word] / total), 1) for word in sorted(kept)}
