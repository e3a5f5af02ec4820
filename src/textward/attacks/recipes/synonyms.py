"""Published attacks that swap words for synonyms from a table."""

from functools import partial

from textward.attacks import candidates, constraints, rankings
from textward.attacks.recipe import Recipe
from textward.attacks.searches.greedy import ranked_greedy
from textward.text.word_lists import is_function_word, is_stop_word

RECIPES = (
    Recipe(
        "textfooler",
        "Counter-fitted neighbours, checked by part of speech and a sentence encoder (Jin et al. 2020).",
        sources=(candidates.embedding_neighbours,),
        skips=is_function_word,
        search=partial(ranked_greedy, ranking=rankings.by_deletion, constraint=constraints.sentence_similarity),
        needs=("scores", "similarity"),
    ),
    Recipe(
        "pwws",
        "WordNet synonyms, in order of word saliency times the best swap's effect (Ren et al. 2019).",
        sources=(candidates.wordnet_synonyms,),
        skips=is_stop_word,
        search=partial(ranked_greedy, ranking=rankings.by_weighted_saliency),
    ),
)
