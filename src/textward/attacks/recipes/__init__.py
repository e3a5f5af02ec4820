"""Attacks by name."""

from collections.abc import Iterable

from textward.attacks.recipe import Recipe
from textward.attacks.recipes import characters, masked, own, sentences, synonyms
from textward.errors import InputError
from textward.text.display import quoted

RECIPES = {recipe.name: recipe for group in (own, synonyms, masked, characters, sentences) for recipe in group.RECIPES}


def find_recipes(attacks: Iterable[str | Recipe]) -> list[Recipe]:
    found = {}
    for attack in attacks:
        recipe = attack if isinstance(attack, Recipe) else RECIPES.get(str(attack).strip().lower())
        if recipe is None:
            raise InputError(f"Unknown attack {quoted(attack)}. Choose from {', '.join(RECIPES)}, or module:function.")
        found[recipe.name] = recipe
    return list(found.values()) or [RECIPES["auto"]]
