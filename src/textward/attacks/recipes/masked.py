"""Published attacks that take their words from a masked language model."""

import math

from textward.attacks import rankings
from textward.attacks.masked_filling import MaskedSearch, blank_or_synonyms
from textward.attacks.recipe import Recipe
from textward.attacks.subject import Subject
from textward.text.word_lists import is_stop_word


def _no_stop_word_or_opposite(subject: Subject, position: int, new: str) -> bool:
    return not (is_stop_word(new) or subject.limits.lexicon.are_opposites(subject.words[position].text, new))


def _same_part_of_speech(subject: Subject, position: int, new: str) -> bool:
    return subject.limits.lexicon.same_part_of_speech(subject.words[position].text, new, subject.context(position))


RECIPES = (
    Recipe(
        "bert-attack",
        "What a masked language model reads in each important word's place, with the word in view (Li et al. 2020).",
        sources=(blank_or_synonyms,),
        skips=is_stop_word,
        search=MaskedSearch(
            rankings.by_masking, hidden=False, count=48, accepts=_no_stop_word_or_opposite, least_cosine=0.2
        ),
        needs=("scores", "masked_words", "similarity"),
        published_cap=lambda words: math.ceil(2 * words / 5),
    ),
    Recipe(
        "bae",
        "A masked language model's guesses at each important word, once it is hidden (Garg and Ramakrishnan 2020).",
        sources=(blank_or_synonyms,),
        skips=is_stop_word,
        search=MaskedSearch(
            rankings.by_deletion, hidden=True, count=50, accepts=_same_part_of_speech, least_cosine=0.8
        ),
        needs=("scores", "masked_words", "similarity"),
    ),
)
