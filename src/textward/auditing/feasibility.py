"""Refusing, before any query is sent, an audit that could not be carried out."""

from collections.abc import Sequence

from textward.attacks.recipes import RECIPES
from textward.attacks.searches.exhaustive import count_texts
from textward.attacks.subject import Subject
from textward.auditing.plan import Plan
from textward.data.dataset import Example
from textward.errors import InputError
from textward.text.display import quoted

MOST_EXHAUSTIVE_TEXTS = 3_000_000
"""For one example."""


def check_feasible(plan: Plan, examples: Sequence[Example]) -> None:
    for recipe in plan.recipes:
        if "gradient" in recipe.needs and not plan.gradient:
            raise InputError(
                f"The attack {quoted(recipe.name)} needs gradients, and {quoted(plan.classifier.name, 300)} gives "
                "none. Audit a Transformer by its name or folder, or use auto, which does without them."
            )
    if RECIPES["exhaustive"] in plan.recipes and plan.max_queries is None:
        for example in examples:
            _check_exhaustive(plan, example)


def _check_exhaustive(plan: Plan, example: Example) -> None:
    fields = example.fields
    subject = Subject(fields, plan.limits, visible=plan.classifier.visible(fields), score=0, budget=0, seed=plan.seed)
    most = min(MOST_EXHAUSTIVE_TEXTS, plan.budget(sum(map(len, fields))))
    positions, options = RECIPES["exhaustive"].prepare(subject)
    if count_texts(subject, positions, options, most) > most:
        one_word = "--max-changed 0.00001 allows one word only; or use" if subject.most_edits > 1 else "Use"
        raise InputError(
            f"Too many texts for exhaustive: changing up to {subject.most_edits:,} of the {subject.length:,} words "
            f"of row {example.row} makes over {most:,}. {one_word} shorter texts, or give --max-queries to try the "
            "first so many, which proves nothing."
        )
