"""Attacks that change characters."""

from functools import partial

from textward.attacks import candidates, constraints, rankings
from textward.attacks.recipe import Recipe
from textward.attacks.searches.greedy import ranked_greedy
from textward.text.word_lists import is_stop_word

RECIPES = (
    Recipe(
        "deepwordbug",
        "Four random character edits for each important word (Gao et al. 2018).",
        sources=(candidates.random_bugs,),
        skips=is_stop_word,
        search=partial(ranked_greedy, ranking=rankings.by_masking, constraint=constraints.character_distance),
    ),
)
