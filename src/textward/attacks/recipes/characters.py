"""Attacks that change characters."""

from functools import partial

from textward.attacks import bugs, candidates, constraints, disguises, rankings
from textward.attacks.recipe import Recipe
from textward.attacks.searches.chance import greedy_and_blind, independent_glyphs
from textward.attacks.searches.greedy import ranked_greedy
from textward.attacks.searches.slots import best_slots
from textward.attacks.searches.steepest import steepest_ascent
from textward.text.word_lists import is_stop_word

RECIPES = (
    Recipe(
        "textbugger",
        "Spaces, deletions, swaps, look-alikes and five neighbours, checked by a sentence encoder (Li et al. 2019).",
        sources=(bugs.textbugger_bugs, partial(candidates.nearest_neighbours, most=5)),
        skips=is_stop_word,
        search=partial(
            ranked_greedy,
            ranking=rankings.by_deletion,
            constraint=partial(constraints.similarity_to_original, least_cosine=0.8),
        ),
        needs=("scores", "similarity"),
    ),
    Recipe(
        "deepwordbug",
        "Four random character edits for each important word (Gao et al. 2018).",
        sources=(candidates.random_bugs,),
        skips=is_stop_word,
        search=partial(ranked_greedy, ranking=rankings.by_masking, constraint=constraints.character_distance),
    ),
    Recipe(
        "pruthi",
        "The worst of all the typing errors inside words, one at a time (Pruthi et al. 2019).",
        sources=(bugs.inner_typos,),
        skips=is_stop_word,
        search=steepest_ascent,
        published_cap=lambda words: 2,
    ),
    Recipe(
        "charmer",
        "Any character, in the places where a space does most harm (Abad Rocamora et al. 2024).",
        sources=(bugs.spaces_in_slots,),
        search=best_slots,
    ),
    Recipe(
        "viper",
        "Accented and look-alike letters at random; needs only labels (Eger et al. 2019).",
        sources=(disguises.redrawn_glyphs,),
        search=independent_glyphs,
        needs=(),
        vouched=True,
    ),
    Recipe(
        "invisible",
        "Zero-width characters, homoglyphs, backspaces and reordering controls (Boucher et al. 2022).",
        sources=(disguises.bad_characters,),
        search=greedy_and_blind,
        needs=(),
        vouched=True,
        published_cap=lambda words: 5,
    ),
    Recipe(
        "evasion",
        "What people type to pass a filter: l33t, s p a c e d, d.o.t.t.e.d, streeeetched, m*sked and emoji.",
        sources=(disguises.broken_up, disguises.leet, disguises.stretched, disguises.masked_vowels),
        search=greedy_and_blind,
        needs=(),
        vouched=True,
    ),
)
