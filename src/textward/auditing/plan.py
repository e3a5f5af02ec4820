"""What all the trials of a run share, and how much each may ask."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from textward.attacks.limits import Limits
from textward.attacks.recipe import Recipe
from textward.attacks.requests import Aid
from textward.attacks.subject import Subject
from textward.models.classifier import Classifier
from textward.models.slopes import Differentiate


class Effort(NamedTuple):
    """The queries that a cascade may spend on one text."""

    for_each_word: int
    fewest: int
    most: int


# A word has about 400 edits. Where one may change, normal tries all in a short text, thorough in any sentence.
EFFORTS = {
    "quick": Effort(45, 200, 1_800),
    "normal": Effort(200, 4_000, 8_000),
    "thorough": Effort(1_000, 25_000, 40_000),
}

MOST_CHARACTERS = 300_000_000
"""All that is sent for one example, so that no text can stall a run: 300 queries on a megabyte."""

_FEWEST_QUERIES = 10
_LONG_TEXT, _LONG_TEXT_SHARE = 80, 0.5  # past so many words queries cost more, and there are fewer, down to a share
_SINGLE_ATTACK = 3  # times the most that a cascade gets, so that a published attack on a sentence runs to its own end
_COARSE = 4  # times the effort, as a label tells so much less than a score


@dataclass(frozen=True)
class Plan:
    classifier: Classifier
    recipes: Sequence[Recipe]
    """Each runs on the examples still standing."""
    limits: Limits
    effort: str
    max_queries: int | None
    seed: int
    apart: Sequence[Recipe] = ()
    """Each runs on every example that the model gets right, and has figures of its own."""
    target: int | None = None
    single_draw: bool = False
    """Whether a random model's first answer stands, as in the papers."""
    gradient: Differentiate | None = None
    glances: bool = False
    """Whether a guarded model can be asked without its detector."""
    tolerance: float = 0.0
    """Of the screening engine."""
    unlabelled: bool = False

    @property
    def may_glance(self) -> bool:
        """The papers' attacks see only the final answer, and a proof must see every one."""
        return not (self.limits.published or any(recipe.open_ended for recipe in self.recipes))

    def consults(self, aid: Aid) -> bool:
        by_limits = aid == "similarity" and self.limits.checks_similarity
        return by_limits or any(recipe.uses(aid) for recipe in (*self.recipes, *self.apart))

    def lacking(self, has_scores: bool) -> set[str]:
        """What an attack may need that the model doesn't give."""
        return {need for need, has in (("scores", has_scores), ("gradient", self.gradient)) if not has}

    def budget(self, characters: int) -> int:
        """All the queries for a text of that length."""
        affordable = max(_FEWEST_QUERIES, MOST_CHARACTERS // max(1, characters))
        return min(affordable, self.max_queries or affordable)

    def work(self, recipe: Recipe, subject: Subject) -> int:
        """The candidates that --effort lets an attack try on one example."""
        if recipe.open_ended:
            return MOST_CHARACTERS
        for_each_word, fewest, most = EFFORTS[self.effort]
        if not recipe.is_cascade:
            return most * _SINGLE_ATTACK
        most = int(most * min(1, max(_LONG_TEXT_SHARE, _LONG_TEXT / max(1, len(subject.seen)))))
        return min(max(for_each_word * len(subject.seen), fewest), most) * (_COARSE if subject.coarse else 1)


class Terms(NamedTuple):
    """A plan's plain values, from which any process that has the model and the attacks makes the same plan."""

    effort: str
    max_queries: int | None
    seed: int
    target: str | None
    precision: str
    unlabelled: bool

    def plan(self, loaded: Classifier, recipes: Sequence[Recipe], limits: Limits) -> Plan:
        classifier = loaded if limits.published else loaded.noise_free()
        by_words = [recipe for recipe in recipes if not recipe.sentence_rule]
        single_draw = limits.published and loaded.noise_free() is not loaded
        uses_gradient = any(recipe.uses("gradient") for recipe in recipes)
        return Plan(
            classifier,
            recipes=by_words or recipes,
            apart=[recipe for recipe in recipes if recipe.sentence_rule and by_words],
            limits=limits,
            effort=self.effort,
            max_queries=self.max_queries,
            seed=self.seed,
            target=None if self.target is None else classifier.classes.index(self.target),
            single_draw=single_draw,
            gradient=classifier.gradient("float32" if single_draw else self.precision) if uses_gradient else None,
            unlabelled=self.unlabelled,
        )
