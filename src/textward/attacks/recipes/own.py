"""The default cascade, and its searches on their own."""

from functools import partial

from textward.attacks import edit_space, rankings
from textward.attacks.options import Source
from textward.attacks.recipe import Recipe, Stage
from textward.attacks.searches.exhaustive import exhaustive
from textward.attacks.searches.greedy import ranked_greedy

_CASCADE = (
    Stage("gradient", partial(ranked_greedy, ranking=rankings.by_masking), ("gradient",), lambda _: 0.2),
    Stage("greedy", partial(ranked_greedy, ranking=rankings.by_deletion, patience=8), ("scores",), lambda _: 1),
    Stage("hard-label", exhaustive, (), lambda _: 1),
)
RECIPES = (
    Recipe("auto", "The default.", edit_space.SAMPLED, _CASCADE, needs=(), reserve=edit_space.COMPLETE),
    Recipe(
        "exhaustive", "All.", edit_space.SAMPLED, exhaustive, needs=(), reserve=edit_space.COMPLETE, open_ended=True
    ),
)
HELD_OUT = Recipe("held-out", "", (edit_space.held_out_synonyms,), _CASCADE, needs=())


def with_source(name: str, source: Source) -> Recipe:
    """The cascade over a user's own edits."""
    return Recipe(name, "", (source,), _CASCADE, needs=(), vouched=True)
