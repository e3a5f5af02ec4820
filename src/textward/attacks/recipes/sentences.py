"""Attacks on whole sentences. They have no cap on words, so their figures stand apart."""

from functools import partial

from textward.attacks.paraphrasing import paraphrase
from textward.attacks.recipe import Recipe
from textward.attacks.sentence_appending import append_sentences
from textward.attacks.sentence_order import reorder
from textward.attacks.sentence_rule import keeps_substance

_sentence_level = partial(Recipe, sources=(), needs=("similarity",), sentence_rule=keeps_substance)

RECIPES = (
    _sentence_level(
        "paraphrase",
        "A language model's rewrites of the most important sentences, checked by a sentence encoder.",
        search=paraphrase,
        needs=("paraphrases", "similarity"),
    ),
    _sentence_level(
        "word-order",
        "Words, phrases and clauses change places, in the manner of PAWS (Zhang et al. 2019).",
        search=reorder,
    ),
    _sentence_level(
        "append",
        "Up to three neutral sentences added at the end, in the manner of T3 (Wang et al. 2020).",
        search=append_sentences,
    ),
)
