"""Published attacks that swap words for synonyms from a table."""

import math
from functools import partial

from textward.attacks import candidates, constraints, rankings
from textward.attacks.recipe import Recipe
from textward.attacks.searches.genetic import genetic
from textward.attacks.searches.greedy import ranked_greedy
from textward.attacks.searches.swarm import particle_swarm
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
    Recipe(
        "a2t",
        "Close neighbours for the words with the largest gradient; cheap, and a weak test (Yoo and Qi 2021).",
        sources=(partial(candidates.nearest_neighbours, most=20, least_cosine=0.8, same_class=True),),
        skips=is_stop_word,
        search=partial(
            ranked_greedy,
            ranking=rankings.by_gradient,
            constraint=partial(constraints.similarity_to_original, least_cosine=0.9),
        ),
        needs=("scores", "gradient", "similarity"),
        published_cap=lambda words: max(4, math.ceil(words / 10)),
    ),
    Recipe(
        "ga",
        "A genetic search over each word's eight nearest neighbours (Alzantot et al. 2018).",
        sources=(partial(candidates.nearest_neighbours, most=8, least_cosine=candidates.CLOSE_COSINE),),
        skips=is_stop_word,
        search=genetic,
        published_cap=lambda words: math.ceil(words / 5),
    ),
    Recipe(
        "iga",
        "A genetic search that starts from every word's best swap and may change a word again (Wang et al. 2019).",
        sources=(partial(candidates.nearest_neighbours, least_cosine=candidates.CLOSE_COSINE),),
        skips=is_stop_word,
        search=partial(genetic, improved=True),
        published_cap=lambda words: math.ceil(words / 5),
    ),
    Recipe(
        "pso",
        "A particle swarm over synonyms of the same part of speech, from WordNet and not HowNet (Zang et al. 2020).",
        sources=(candidates.same_class_synonyms,),
        skips=is_stop_word,
        search=particle_swarm,
    ),
)
